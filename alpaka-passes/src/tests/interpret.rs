//! Runs a lowered function, one thread after another. It knows only the statements that the tests have needed.

use alpaka_ir::{Const, Function, Label, Op, Position, Space, Stmt, Type, Value, eval};
use std::collections::BTreeMap;

/// What the threads store in global memory, by address. Each parameter points to a buffer of its own, and a
/// read-only one holds its own addresses. A variable that was never assigned is zero.
pub fn stores(function: &Function, threads: usize) -> BTreeMap<u64, u64> {
    let mut global = BTreeMap::new();
    for index in 0..threads as u64 {
        let mut names = vec![0; function.ids as usize];
        for (buffer, param) in (1..).zip(&function.params) {
            names[param.id as usize] = buffer << 16;
        }
        let mut thread = Thread {
            index,
            names,
            local: BTreeMap::new(),
            global: &mut global,
        };
        thread.run(&function.body).expect("no jump is left");
    }
    global
}

struct Thread<'a> {
    index: u64,
    /// The bits of the registers and variables, by their ids.
    names: Vec<u64>,
    local: BTreeMap<u64, u64>,
    global: &'a mut BTreeMap<u64, u64>,
}

impl Thread<'_> {
    fn value(&self, value: Value) -> Const {
        match value {
            Value::Const(known) => known,
            Value::Reg(reg) => Const::new(reg.ty, self.names[reg.id as usize]),
        }
    }

    /// An `Err` is a jump out of `body`.
    fn run(&mut self, body: &[Stmt]) -> Result<(), Label> {
        body.iter().try_for_each(|stmt| self.step(stmt))
    }

    fn step(&mut self, stmt: &Stmt) -> Result<(), Label> {
        match *stmt {
            Stmt::Let(reg, op) => self.names[reg.id as usize] = self.bits(op, reg.ty),
            Stmt::Set(var, value) => self.names[var.id as usize] = self.value(value).bits(),
            Stmt::Store(pointer, value) => {
                let (address, bits) = (self.value(pointer).bits(), self.value(value).bits());
                match pointer.ty().space() {
                    Some(Space::Local) => self.local.insert(address, bits),
                    _ => self.global.insert(address, bits),
                };
            }
            Stmt::If(condition, ref then, ref otherwise) => {
                let holds = self.value(condition).bits() == 1;
                self.run(if holds { then } else { otherwise })?;
            }
            Stmt::Block(label, ref body) => match self.run(body) {
                Err(target) if target != label => return Err(target),
                _ => {}
            },
            Stmt::Loop(ref body) => loop {
                self.run(body)?;
            },
            Stmt::Leave(label) => return Err(label),
            _ => panic!("cannot run {stmt:?}"),
        }
        Ok(())
    }

    fn bits(&self, op: Op, ty: Type) -> u64 {
        let bits = |value| self.value(value).bits();
        match op {
            Op::Position(Position::Thread) => self.index,
            Op::Get(var) => self.names[var.id as usize],
            Op::Unary(op, a) => eval::unary(op, self.value(a)).bits(),
            Op::Binary(op, a, b) => eval::binary(op, self.value(a), self.value(b)).bits(),
            Op::Compare(op, a, b) => eval::compare(op, self.value(a), self.value(b)).bits(),
            Op::MulAdd(a, b, c) => {
                eval::mul_add(self.value(a), self.value(b), self.value(c)).bits()
            }
            Op::Cast(a) => eval::cast(self.value(a), ty).bits(),
            Op::Bitcast(a) => bits(a),
            Op::Select(holds, a, b) => bits(if bits(holds) == 1 { a } else { b }),
            Op::Address(region) => (region.0 as u64) << 16,
            Op::Offset {
                base,
                index,
                stride,
                ..
            } => bits(base).wrapping_add(bits(index).wrapping_mul(bits(stride))),
            Op::Load(pointer) => match pointer.ty().space() {
                Some(Space::ReadOnly) => bits(pointer),
                Some(Space::Local) => self.local.get(&bits(pointer)).copied().unwrap_or(0),
                _ => self.global.get(&bits(pointer)).copied().unwrap_or(0),
            },
            _ => panic!("cannot compute {op:?}"),
        }
    }
}
