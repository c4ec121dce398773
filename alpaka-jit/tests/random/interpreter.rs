//! What a generated program means.

use crate::generator::{BLOCKS, Generated};
use alpaka_ir::{
    BinaryOp, CompareOp, Const, High, Label, MessageId, Op, Position, Reg, Space, Stmt, Type,
    Value, eval,
};
use std::collections::HashSet;

pub struct Outcome {
    pub output: Vec<u8>,
    /// The block, the thread, the message and its values, for each thread that fails.
    pub faults: Vec<(usize, usize, MessageId, Vec<u64>)>,
    /// The registers and variables that ever need more than 32 bits.
    pub wide: HashSet<u32>,
}

enum Jump {
    To(Label),
    Fault(MessageId, Vec<u64>),
}

/// A pointer is an offset into the one buffer or region of its space.
struct Thread<'a> {
    position: [usize; 2],
    values: Vec<u64>,
    input: &'a [u8],
    local: Vec<u8>,
    outcome: &'a mut Outcome,
}

pub fn run(program: &Generated) -> Outcome {
    let mut outcome = Outcome {
        output: program.blank_output(),
        faults: Vec::new(),
        wide: HashSet::new(),
    };
    let function = &program.function;
    for (block, thread) in
        (0..BLOCKS).flat_map(|block| (0..program.threads).map(move |thread| (block, thread)))
    {
        let mut running = Thread {
            position: [block, thread],
            values: vec![0; function.ids as usize],
            input: &program.input,
            local: vec![0; function.regions[0].size],
            outcome: &mut outcome,
        };
        for (&param, &bits) in function.params[2..].iter().zip(&program.numbers) {
            running.set(param.id, Const::new(param.ty, bits));
        }
        if let Err(Jump::Fault(message, values)) = running.body(&function.body) {
            outcome.faults.push((block, thread, message, values));
        }
    }
    outcome
}

impl Thread<'_> {
    fn get(&self, value: Value) -> Const {
        match value {
            Value::Const(constant) => constant,
            Value::Reg(Reg { id, ty }) => Const::new(ty, self.values[id as usize]),
        }
    }

    fn note(&mut self, id: u32, value: Const) {
        if value.bits() >> 32 != 0 {
            self.outcome.wide.insert(id);
        }
    }

    fn set(&mut self, id: u32, value: Const) {
        self.note(id, value);
        self.values[id as usize] = value.bits();
    }

    fn body(&mut self, body: &[Stmt]) -> Result<(), Jump> {
        body.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<(), Jump> {
        match stmt {
            Stmt::Let(reg, op) => self.set(reg.id, self.result(reg.ty, *op)),
            Stmt::Set(var, value) => self.set(var.id, self.get(*value)),
            Stmt::Store(pointer, value) => {
                let (at, value) = (self.get(*pointer).bits() as usize, self.get(*value));
                let (size, is_local) = (value.ty().size(), pointer.ty() == Type::Ptr(Space::Local));
                let memory = if is_local {
                    &mut self.local
                } else {
                    &mut self.outcome.output
                };
                memory[at..at + size].copy_from_slice(&value.bits().to_le_bytes()[..size]);
            }
            Stmt::If(condition, then, _) if self.get(*condition).bits() == 1 => self.body(then)?,
            Stmt::If(.., otherwise) => self.body(otherwise)?,
            Stmt::Block(label, body) => match self.body(body) {
                Err(Jump::To(target)) if target == *label => {}
                other => other?,
            },
            Stmt::Loop(body) => loop {
                self.body(body)?;
            },
            Stmt::Leave(label) => return Err(Jump::To(*label)),
            Stmt::High(High::For(counted)) => {
                let [mut index, end, step] =
                    [counted.start, counted.end, counted.step].map(|value| self.get(value));
                [index, end]
                    .into_iter()
                    .for_each(|bound| self.note(counted.index.id, bound));
                while eval::compare(CompareOp::Lt, index, end).bits() == 1 {
                    self.set(counted.index.id, index);
                    self.body(&counted.body)?;
                    index = eval::binary(BinaryOp::Add, index, step);
                    self.note(counted.index.id, index);
                }
            }
            Stmt::High(High::Check(check)) if self.get(check.holds).bits() == 0 => {
                let values = check.values.iter().map(|&value| self.get(value).bits());
                return Err(Jump::Fault(check.message, values.collect()));
            }
            Stmt::High(High::Check(_)) => {}
            other => unreachable!("{other:?} is never generated"),
        }
        Ok(())
    }

    fn result(&self, ty: Type, op: Op) -> Const {
        let get = |value| self.get(value);
        let bits = match op {
            Op::Unary(op, a) => return eval::unary(op, get(a)),
            Op::Binary(op, a, b) => return eval::binary(op, get(a), get(b)),
            Op::Compare(op, a, b) => return eval::compare(op, get(a), get(b)),
            Op::MulAdd(a, b, c) => return eval::mul_add(get(a), get(b), get(c)),
            Op::Cast(a) => return eval::cast(get(a), ty),
            Op::Select(condition, a, b) => get([b, a][get(condition).bits() as usize]).bits(),
            Op::Bitcast(a) => get(a).bits(),
            Op::Get(var) => self.values[var.id as usize],
            Op::Position(Position::Thread) => self.position[1] as u64,
            Op::Position(_) => self.position[0] as u64,
            Op::Address(_) => 0,
            Op::Offset {
                base,
                index,
                stride,
                ..
            } => get(base).bits() + get(index).bits() * get(stride).bits(),
            Op::Load(pointer) => {
                let memory = match pointer.ty() {
                    Type::Ptr(Space::Local) => &self.local,
                    Type::Ptr(Space::ReadOnly) => self.input,
                    _ => &self.outcome.output,
                };
                let bytes = memory[get(pointer).bits() as usize..][..ty.size()].iter();
                bytes
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
            }
            other => unreachable!("{other:?} is never generated"),
        };
        Const::new(ty, bits)
    }
}
