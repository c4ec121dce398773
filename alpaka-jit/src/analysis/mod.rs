//! What the vectoriser must know of a whole function before it starts.

#![forbid(unsafe_code)]

mod divergence;
mod groups;
mod liveness;
mod patterns;
mod survey;
mod writes;

pub use divergence::{Divergence, Form, exact_stride};
pub use groups::{Grouper, Member};
pub use liveness::Liveness;
pub use patterns::Patterns;
pub use survey::Survey;
pub use writes::Writes;

use alpaka_ir::{BinaryOp, Function, High, Op, Stmt, Value, walk};
use std::collections::{HashMap, HashSet};
use std::ops::Deref;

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
    ops: alpaka_ir::Definitions,
    is_used: Vec<bool>,
    cursors: HashSet<Value>,
    /// By its id, where the index of each counted loop starts.
    starts: HashMap<u32, Value>,
}

impl Deref for Definitions {
    type Target = alpaka_ir::Definitions;

    fn deref(&self) -> &Self::Target {
        &self.ops
    }
}

impl Definitions {
    pub fn of(function: &Function) -> Self {
        let mut is_used = vec![false; function.ids as usize];
        walk(&function.body, &mut |stmt| {
            stmt.operands(|value| {
                if let Value::Reg(reg) = value {
                    is_used[reg.id as usize] = true;
                }
            });
        });
        let mut found = Self {
            ops: alpaka_ir::Definitions::of(&function.body),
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
