//! Small queries on the IR that many passes share.

use alpaka_ir::{Op, Stmt, Value, walk};

pub use alpaka_ir::{Definitions, size};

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
