//! Flattens a program into a list of instructions, so that a thread can stop at a barrier and go on.

use super::access;
use super::storage::POISON;
use alpaka_core::Result;
use alpaka_core::ir::{
    AtomicOp, BinaryOp, CompareOp, Const, Label, Op, Position, Program, Reg, Region, Stmt, Type,
    UnaryOp, Value, Var, WarpOp,
};
use std::collections::HashMap;

/// An index into a thread's frame, which holds its registers, variables and constants alike.
pub type Slot = u32;

/// One step. A result goes to the first slot, which already has the result's type.
#[derive(Debug)]
pub enum Instruction {
    /// Also converts between types of one size.
    Copy(Slot, Slot),
    Position(Slot, Position),
    Unary(Slot, UnaryOp, Slot),
    Binary(Slot, BinaryOp, [Slot; 2]),
    Compare(Slot, CompareOp, [Slot; 2]),
    Select(Slot, [Slot; 3]),
    MulAdd(Slot, [Slot; 3]),
    Cast(Slot, Slot),
    /// From a base, an index and a stride.
    Offset(Slot, [Slot; 3]),
    /// One access, for a single value or a pack.
    Load {
        values: Box<[Slot]>,
        pointer: Slot,
    },
    Store {
        values: Box<[Slot]>,
        pointer: Slot,
    },
    /// At a pointer.
    Atomic(Slot, Slot, Change),
    Active(Slot),
    /// From a mask and a vote.
    Ballot(Slot, [Slot; 2]),
    /// From a mask, a value and a lane.
    Shuffle(Slot, [Slot; 3]),
    /// With a mask.
    WarpBarrier(Slot),
    Jump(usize),
    JumpUnless(Slot, usize),
    /// With its number in source order, for messages.
    Barrier(usize),
    End,
}

/// An [`AtomicOp`] on slots.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Nothing,
    Swap(Slot),
    Update(BinaryOp, Slot),
    CompareExchange([Slot; 2]),
}

/// A program that is ready to run.
pub struct Kernel {
    pub name: String,
    pub threads: u32,
    pub regions: Vec<Region>,
    pub instructions: Vec<Instruction>,
    /// The frame that a thread starts with: constants, and poison in every other slot.
    pub frame: Vec<Const>,
    pub params: Vec<Slot>,
    /// The only slots that a thread can read before it writes them.
    pub variables: Vec<Slot>,
}

impl Kernel {
    pub fn new(program: &Program) -> Result<Self> {
        let function = program.function();
        let mut flattener = Flattener {
            kernel: Self {
                name: function.name.clone(),
                threads: program.threads(),
                regions: function.regions.clone(),
                instructions: Vec::new(),
                frame: Vec::new(),
                params: Vec::new(),
                variables: Vec::new(),
            },
            slots: HashMap::new(),
            leaves: HashMap::new(),
            barriers: 0,
        };
        let params = function.params.iter().map(|&param| flattener.reg(param));
        flattener.kernel.params = params.collect();
        flattener.body(&function.body)?;
        flattener.push(Instruction::End);
        Ok(flattener.kernel)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Occupant {
    Value(Value),
    Var(Var),
}

struct Flattener {
    kernel: Kernel,
    slots: HashMap<Occupant, Slot>,
    /// The places of the jumps that wait for the end of each open block.
    leaves: HashMap<Label, Vec<usize>>,
    barriers: usize,
}

impl Flattener {
    fn slot(&mut self, occupant: Occupant) -> Slot {
        *self.slots.entry(occupant).or_insert_with(|| {
            let slot = self.kernel.frame.len() as Slot;
            let poison = |ty: Type| Const::new(ty, u64::from_le_bytes([POISON; 8]));
            self.kernel.frame.push(match occupant {
                Occupant::Value(Value::Const(value)) => value,
                Occupant::Value(Value::Reg(reg)) => poison(reg.ty),
                Occupant::Var(var) => {
                    self.kernel.variables.push(slot);
                    poison(var.ty)
                }
            });
            slot
        })
    }

    fn value(&mut self, value: Value) -> Slot {
        self.slot(Occupant::Value(value))
    }

    fn values<const N: usize>(&mut self, values: [Value; N]) -> [Slot; N] {
        values.map(|value| self.value(value))
    }

    fn reg(&mut self, reg: Reg) -> Slot {
        self.value(reg.into())
    }

    fn next(&self) -> usize {
        self.kernel.instructions.len()
    }

    fn push(&mut self, instruction: Instruction) {
        self.kernel.instructions.push(instruction);
    }

    /// Keeps a place for a jump whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.push(Instruction::End);
        self.next() - 1
    }

    fn land_jump(&mut self, from: usize) {
        self.kernel.instructions[from] = Instruction::Jump(self.next());
    }

    fn body(&mut self, body: &[Stmt]) -> Result<()> {
        body.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<()> {
        let instruction = match stmt {
            Stmt::Let(reg, op) => self.op(*reg, *op),
            Stmt::Set(var, value) => {
                Instruction::Copy(self.slot(Occupant::Var(*var)), self.value(*value))
            }
            Stmt::Store(pointer, value) => Instruction::Store {
                values: [self.value(*value)].into(),
                pointer: self.value(*pointer),
            },
            Stmt::LoadPack(regs, pointer) => Instruction::Load {
                values: regs.iter().map(|&reg| self.reg(reg)).collect(),
                pointer: self.value(*pointer),
            },
            Stmt::StorePack(pointer, values) => Instruction::Store {
                values: values.iter().map(|&value| self.value(value)).collect(),
                pointer: self.value(*pointer),
            },
            Stmt::If(condition, then, otherwise) => {
                return self.branch(*condition, then, otherwise);
            }
            Stmt::Block(label, body) => {
                self.body(body)?;
                for leave in self.leaves.remove(label).unwrap_or_default() {
                    self.land_jump(leave);
                }
                return Ok(());
            }
            Stmt::Loop(body) => {
                let start = self.next();
                self.body(body)?;
                Instruction::Jump(start)
            }
            Stmt::Leave(label) => {
                let leave = self.reserve();
                self.leaves.entry(*label).or_default().push(leave);
                return Ok(());
            }
            Stmt::Barrier => {
                self.barriers += 1;
                Instruction::Barrier(self.barriers)
            }
            Stmt::WarpBarrier(mask) => Instruction::WarpBarrier(self.value(*mask)),
            // Every access is seen at once.
            Stmt::Fence(..) => return Ok(()),
            Stmt::High(_) => return Err(crate::messages::not_lowered()),
        };
        self.push(instruction);
        Ok(())
    }

    fn branch(&mut self, condition: Value, then: &[Stmt], otherwise: &[Stmt]) -> Result<()> {
        let condition = self.value(condition);
        let test = self.reserve();
        self.body(then)?;
        let skip = (!otherwise.is_empty()).then(|| self.reserve());
        self.kernel.instructions[test] = Instruction::JumpUnless(condition, self.next());
        self.body(otherwise)?;
        if let Some(skip) = skip {
            self.land_jump(skip);
        }
        Ok(())
    }

    fn op(&mut self, reg: Reg, op: Op) -> Instruction {
        let to = self.reg(reg);
        match op {
            Op::Position(position) => Instruction::Position(to, position),
            Op::Unary(op, a) => Instruction::Unary(to, op, self.value(a)),
            Op::Binary(op, a, b) => Instruction::Binary(to, op, self.values([a, b])),
            Op::Compare(op, a, b) => Instruction::Compare(to, op, self.values([a, b])),
            Op::Select(condition, a, b) => Instruction::Select(to, self.values([condition, a, b])),
            Op::MulAdd(a, b, c) => Instruction::MulAdd(to, self.values([a, b, c])),
            Op::Cast(a) => Instruction::Cast(to, self.value(a)),
            Op::Bitcast(a) => Instruction::Copy(to, self.value(a)),
            Op::Get(var) => Instruction::Copy(to, self.slot(Occupant::Var(var))),
            Op::Address(region) => {
                let address = Value::of(Type::U64, access::address_of(region.0));
                Instruction::Copy(to, self.value(address))
            }
            Op::Offset {
                base,
                index,
                stride,
                confined: _,
            } => Instruction::Offset(to, self.values([base, index, stride])),
            Op::Load(pointer) => Instruction::Load {
                values: [to].into(),
                pointer: self.value(pointer),
            },
            // One thread runs at a time, which satisfies every ordering and scope.
            Op::Atomic {
                op,
                pointer,
                order: _,
                scope: _,
            } => {
                let change = match op {
                    AtomicOp::Load => Change::Nothing,
                    AtomicOp::Swap(new) => Change::Swap(self.value(new)),
                    AtomicOp::Update(op, operand) => Change::Update(op, self.value(operand)),
                    AtomicOp::CompareExchange(expected, new) => {
                        Change::CompareExchange(self.values([expected, new]))
                    }
                };
                Instruction::Atomic(to, self.value(pointer), change)
            }
            Op::Warp(WarpOp::Active) => Instruction::Active(to),
            Op::Warp(WarpOp::Ballot(mask, vote)) => {
                Instruction::Ballot(to, self.values([mask, vote]))
            }
            Op::Warp(WarpOp::Shuffle(mask, value, lane)) => {
                Instruction::Shuffle(to, self.values([mask, value, lane]))
            }
        }
    }
}
