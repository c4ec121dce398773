//! Small queries on the IR that many passes share.

use alpaka_ir::{Op, Stmt, Value, walk};

/// The number of statements, at all depths. The checker's notes do not count, so that a pass's size
/// limits give the same result with and without them.
pub fn size(body: &[Stmt]) -> usize {
    let mut count = 0;
    walk(body, &mut |stmt| {
        count += usize::from(!matches!(stmt, Stmt::Note(_)))
    });
    count
}

/// Whether `test` holds for a statement at any depth.
pub fn contains(body: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
    body.iter().any(|stmt| stmt.any(&test))
}

pub fn is_barrier(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Barrier)
}

/// The pointer through which a statement reads or writes.
pub fn accessed(stmt: &Stmt) -> Option<Value> {
    match *stmt {
        Stmt::Let(_, Op::Load(pointer) | Op::Atomic { pointer, .. })
        | Stmt::Store(pointer, _)
        | Stmt::LoadPack(_, pointer)
        | Stmt::StorePack(pointer, _) => Some(pointer),
        _ => None,
    }
}

/// The operation that defines each register.
pub struct Definitions(Vec<Option<Op>>);

impl Definitions {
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

/// Whether `body` may jump out of itself: whether it has a `Leave` of a label that is defined outside it.
pub fn leaves_early(body: &[Stmt]) -> bool {
    let mut own = Vec::new();
    let mut leaves = false;
    walk(body, &mut |stmt| match stmt {
        Stmt::Block(label, _) => own.push(label),
        Stmt::Leave(label) => leaves |= !own.contains(&label),
        _ => {}
    });
    leaves
}
