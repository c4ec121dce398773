//! What the vectoriser must know of a whole function before it starts.

#![forbid(unsafe_code)]

mod divergence;
mod liveness;
mod survey;
mod writes;

pub use divergence::{Divergence, Form, exact_stride};
pub use liveness::Liveness;
pub use survey::Survey;
pub use writes::Writes;

use alpaka_ir::{Function, Op, Stmt, Value, walk};

/// Names a statement of a function that does not move.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key(usize);

impl Key {
    fn of(stmt: &Stmt) -> Self {
        Self(std::ptr::from_ref(stmt).addr())
    }
}

/// The operation that defines each register, and whether anything uses it.
pub struct Definitions {
    ops: Vec<Option<Op>>,
    is_used: Vec<bool>,
}

impl Definitions {
    pub fn of(function: &Function) -> Self {
        let ids = function.ids as usize;
        let (mut ops, mut is_used) = (vec![None; ids], vec![false; ids]);
        walk(&function.body, &mut |stmt| {
            if let Stmt::Let(reg, op) = stmt {
                ops[reg.id as usize] = Some(*op);
            }
            stmt.operands(|value| {
                if let Value::Reg(reg) = value {
                    is_used[reg.id as usize] = true;
                }
            });
        });
        Self { ops, is_used }
    }

    pub fn get(&self, value: Value) -> Option<Op> {
        match value {
            Value::Reg(reg) => self.ops[reg.id as usize],
            Value::Const(_) => None,
        }
    }

    /// The pointer from which `pointer` comes by offsets.
    pub fn root(&self, mut pointer: Value) -> Value {
        while let Some(Op::Offset { base, .. }) = self.get(pointer) {
            pointer = base;
        }
        pointer
    }

    pub fn is_used(&self, reg: alpaka_ir::Reg) -> bool {
        self.is_used[reg.id as usize]
    }
}
