//! From a register back to its operation.

use super::{Op, Stmt, Value, walk};

/// The operation that defines each register.
pub struct Definitions(Vec<Option<Op>>);

impl Definitions {
    /// Those in `body`, at any depth.
    pub fn of(body: &[Stmt]) -> Self {
        let mut definitions = Vec::new();
        walk(body, &mut |stmt| {
            if let Stmt::Let(reg, op) = stmt {
                let id = reg.id as usize;
                definitions.resize(definitions.len().max(id + 1), None);
                definitions[id] = Some(*op);
            }
        });
        Self(definitions)
    }

    /// `None` for a constant, a parameter or a loop's index.
    pub fn get(&self, value: Value) -> Option<Op> {
        match value {
            Value::Reg(reg) => *self.0.get(reg.id as usize)?,
            Value::Const(_) => None,
        }
    }

    /// The pointer from which `pointer` is derived by any number of offsets.
    pub fn root(&self, pointer: Value) -> Value {
        match self.get(pointer) {
            Some(Op::Offset { base, .. }) => self.root(base),
            _ => pointer,
        }
    }
}
