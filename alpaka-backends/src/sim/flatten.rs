//! Turns a program's tree into instructions.

use super::access;
use super::code::{Access, Atomic, Change, Instruction, Kernel, Place, Slot, Source, Typed};
use super::storage::POISON;
use super::variation::Variation;
use alpaka_ir::{
    AtomicOp, BinaryOp, CompareOp, Const, Error, Label, Note, Op, Program, Reg, Result, Scope,
    Site, Space, Stmt, Type, Value, Var, WarpOp, walk,
};
use std::collections::{HashMap, HashSet};

pub fn flatten(program: &Program, variation: Variation) -> Result<Kernel> {
    let function = program.function();
    let mut used = HashSet::new();
    walk(&function.body, &mut |stmt| {
        stmt.operands(|value| _ = used.insert(value))
    });
    let mut flattener = Flattener {
        kernel: Kernel {
            name: function.name.clone(),
            block: program.block().into(),
            variation,
            regions: function.regions.clone(),
            instructions: Vec::new(),
            frame: Vec::new(),
            params: Vec::new(),
            variables: Vec::new(),
            places: Vec::new(),
            loops: Vec::new(),
        },
        used,
        slots: HashMap::new(),
        places: HashMap::new(),
        leaves: HashMap::new(),
        note: None,
        barriers: 0,
    };
    let params = function
        .params
        .iter()
        .map(|&param| flattener.typed(param.into()));
    flattener.kernel.params = params.collect();
    flattener.body(&function.body)?;
    flattener.push(Instruction::End);
    if flattener.places.len() > usize::from(u16::MAX) {
        let reason = format!(
            "it reaches memory at more than {} places in its source, which is the simulator's limit",
            u16::MAX
        );
        return Err(Error::unsupported(&function.name, reason));
    }
    Ok(flattener.kernel)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Occupant {
    Value(Value),
    Var(Var),
}

struct Flattener<'a> {
    kernel: Kernel,
    /// What is an operand somewhere.
    used: HashSet<Value>,
    slots: HashMap<Occupant, Slot>,
    places: HashMap<Place, u16>,
    /// The places of the jumps that wait for the end of each open block.
    leaves: HashMap<Label, Vec<usize>>,
    /// The note that waits for what it describes.
    note: Option<(Site, &'a [Value])>,
    barriers: usize,
}

impl<'a> Flattener<'a> {
    fn slot(&mut self, occupant: Occupant) -> Slot {
        *self.slots.entry(occupant).or_insert_with(|| {
            let slot = self.kernel.frame.len();
            let poison = |ty: Type| Const::new(ty, u64::from_le_bytes([POISON; 8]));
            let first = match occupant {
                Occupant::Value(Value::Const(value)) => value,
                Occupant::Value(Value::Reg(reg)) => poison(reg.ty),
                Occupant::Var(var) => {
                    self.kernel.variables.push(slot);
                    poison(var.ty)
                }
            };
            self.kernel.frame.push(first.bits());
            slot
        })
    }

    fn value(&mut self, value: Value) -> Slot {
        self.slot(Occupant::Value(value))
    }

    fn typed(&mut self, value: Value) -> Typed {
        (self.value(value), value.ty())
    }

    fn values<const N: usize>(&mut self, values: [Value; N]) -> [Slot; N] {
        values.map(|value| self.value(value))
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

    fn site(&mut self) -> Option<Site> {
        self.note.take().map(|(site, _)| site)
    }

    fn access(&mut self, pointer: Value, ty: Type, is_narrow: bool) -> Access {
        let source = self.note.take().map(|(site, index)| {
            let place = Place { site, is_narrow };
            let place = *self.places.entry(place).or_insert_with(|| {
                self.kernel.places.push(place);
                (self.kernel.places.len() - 1) as u16
            });
            Source {
                place,
                index: index.iter().map(|&index| self.typed(index)).collect(),
            }
        });
        Access {
            pointer: self.value(pointer),
            space: pointer.ty().space().unwrap_or(Space::Local),
            ty,
            source,
        }
    }

    fn body(&mut self, body: &'a [Stmt]) -> Result<()> {
        body.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &'a Stmt) -> Result<()> {
        let instruction = match stmt {
            Stmt::Let(reg, op) => self.op(*reg, *op),
            Stmt::Set(var, value) => {
                Instruction::Copy(self.slot(Occupant::Var(*var)), self.value(*value))
            }
            Stmt::Store(pointer, value) => Instruction::Store(
                [self.value(*value)].into(),
                self.access(*pointer, value.ty(), false),
            ),
            Stmt::LoadPack(regs, pointer) => Instruction::Load(
                regs.iter().map(|&reg| self.value(reg.into())).collect(),
                self.access(*pointer, regs[0].ty, false),
            ),
            Stmt::StorePack(pointer, values) => Instruction::Store(
                values.iter().map(|&value| self.value(value)).collect(),
                self.access(*pointer, values[0].ty(), false),
            ),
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
                let (start, site) = (self.next(), self.site());
                self.body(body)?;
                let instructions = start..self.next() + 1;
                self.kernel
                    .loops
                    .extend(site.map(|site| (instructions, site)));
                Instruction::Repeat(start)
            }
            Stmt::Leave(label) => {
                let leave = self.reserve();
                self.leaves.entry(*label).or_default().push(leave);
                return Ok(());
            }
            Stmt::Barrier => {
                self.barriers += 1;
                Instruction::Barrier(self.barriers, self.site())
            }
            Stmt::WarpBarrier(mask) => Instruction::WarpBarrier(self.value(*mask), self.site()),
            Stmt::Fence(order, scope) => Instruction::Fence(*order, *scope),
            Stmt::Note(Note::At(site, index)) => {
                self.note = Some((site, index));
                return Ok(());
            }
            Stmt::Note(Note::Failure) => Instruction::Failure,
            Stmt::Matrix(_) => return Err(crate::messages::no_matrix_unit()),
            Stmt::High(_) | Stmt::Note(Note::Size(..)) => {
                return Err(crate::messages::not_lowered());
            }
        };
        self.push(instruction);
        Ok(())
    }

    fn branch(&mut self, condition: Value, then: &'a [Stmt], otherwise: &'a [Stmt]) -> Result<()> {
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
        let (to, mask) = (self.value(reg.into()), Const::new(reg.ty, u64::MAX).bits());
        let is_unsigned = |ty: Type| !ty.is_float() && !ty.is_signed();
        match op {
            Op::Position(position) => Instruction::Position(to, position),
            Op::Unary(op, a) => Instruction::Unary(to, op, self.typed(a)),
            Op::Binary(op, a, b) => {
                let (a, b) = (self.typed(a), self.typed(b));
                match op {
                    BinaryOp::Add if reg.ty.is_int() => Instruction::Add(to, a.0, b.0, mask),
                    BinaryOp::Sub if reg.ty.is_int() => Instruction::Sub(to, a.0, b.0, mask),
                    BinaryOp::Mul if reg.ty.is_int() => Instruction::Mul(to, a.0, b.0, mask),
                    BinaryOp::And => Instruction::And(to, a.0, b.0),
                    _ => Instruction::Binary(to, op, a, b),
                }
            }
            Op::Compare(op, a, b)
                if is_unsigned(a.ty())
                    || a.ty().is_int() && matches!(op, CompareOp::Eq | CompareOp::Ne) =>
            {
                Instruction::CompareBits(to, op, self.value(a), self.value(b))
            }
            Op::Compare(op, a, b) => Instruction::Compare(to, op, self.typed(a), self.typed(b)),
            Op::Select(condition, a, b) => {
                Instruction::Select(to, self.value(condition), self.value(a), self.value(b))
            }
            Op::MulAdd(a, b, c) => {
                Instruction::MulAdd(to, [a, b, c].map(|value| self.typed(value)))
            }
            Op::Cast(a) if is_unsigned(a.ty()) && reg.ty.is_int() => {
                Instruction::And(to, self.value(a), self.value(Value::of(Type::U64, mask)))
            }
            Op::Cast(a) => Instruction::Cast((to, reg.ty), self.typed(a)),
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
            } => Instruction::Offset(to, self.value(base), self.value(index), self.value(stride)),
            Op::Load(pointer) => {
                Instruction::Load([to].into(), self.access(pointer, reg.ty, false))
            }
            Op::Atomic {
                op,
                pointer,
                order,
                scope,
            } => {
                let change = match op {
                    AtomicOp::Load => Change::Nothing,
                    AtomicOp::Swap(new) if self.used.contains(&reg.into()) => {
                        Change::Swap(self.value(new))
                    }
                    AtomicOp::Swap(new) => Change::Store(self.value(new)),
                    AtomicOp::Update(op, operand) => Change::Update(op, self.value(operand)),
                    AtomicOp::CompareExchange(expected, new) => {
                        Change::CompareExchange(self.value(expected), self.value(new))
                    }
                };
                Instruction::Atomic(
                    to,
                    Atomic { change, order },
                    self.access(pointer, reg.ty, scope == Scope::Block),
                )
            }
            Op::Tally(_) => unreachable!("only kernels for CUDA have one"),
            Op::Warp(WarpOp::Active) => {
                self.note = None;
                Instruction::Active(to)
            }
            Op::Warp(WarpOp::Ballot(mask, vote)) => {
                Instruction::Ballot(to, self.values([mask, vote]), self.site())
            }
            Op::Warp(WarpOp::Shuffle(mask, value, lane)) => {
                Instruction::Shuffle(to, self.values([mask, value, lane]), self.site())
            }
        }
    }
}
