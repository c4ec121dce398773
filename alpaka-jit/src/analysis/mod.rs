//! What the vectoriser must know of a whole function before it starts.

#![forbid(unsafe_code)]

mod divergence;
mod liveness;
mod patterns;
mod survey;
mod writes;

pub use divergence::{Divergence, Form, exact_stride};
pub use liveness::Liveness;
pub use patterns::Patterns;
pub use survey::Survey;
pub use writes::Writes;

use alpaka_ir::{BinaryOp, Function, High, Op, Stmt, Value, walk};
use std::collections::{HashMap, HashSet};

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
    cursors: HashSet<Value>,
    /// By its id, where the index of each counted loop starts.
    starts: HashMap<u32, Value>,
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
        let mut found = Self {
            ops,
            is_used,
            cursors: HashSet::new(),
            starts: HashMap::new(),
        };
        walk(&function.body, &mut |stmt| {
            if let Stmt::High(High::For(counted)) = stmt {
                found.starts.insert(counted.index.id, counted.start);
            }
            if let Stmt::Store(pointer, next) = *stmt
                && let Some(Op::Binary(BinaryOp::Add, count, step)) = found.get(next)
                && step.known() == Some(1)
                && found.get(count) == Some(Op::Load(pointer))
            {
                found.cursors.insert(count);
            }
        });
        found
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

    /// Where it starts, if a loop's index has this id.
    pub fn start_of(&self, id: u32) -> Option<Value> {
        self.starts.get(&id).copied()
    }

    /// Whether it is a count that was loaded, and stored again with one more.
    pub fn is_cursor(&self, value: Value) -> bool {
        match self.get(value) {
            Some(Op::Cast(narrow)) => self.is_cursor(narrow),
            _ => self.cursors.contains(&value),
        }
    }

    pub fn is_used(&self, reg: alpaka_ir::Reg) -> bool {
        self.is_used[reg.id as usize]
    }
}
