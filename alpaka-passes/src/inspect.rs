//! Small queries on the IR that many passes share.

use alpaka_ir::{High, MatrixOp, Op, RegionId, Space, Stmt, Type, Value, walk};
use std::collections::HashMap;

pub use alpaka_ir::{Definitions, size};

/// Whether `test` holds for a statement at any depth.
pub fn contains(body: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
    body.iter().any(|stmt| stmt.any(&test))
}

pub fn is_barrier(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Barrier | Stmt::Let(_, Op::Tally(_)))
}

pub fn is_warp_operation(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::WarpBarrier(_) | Stmt::Let(_, Op::Warp(_)))
}

pub fn is_grid_barrier(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::High(High::GridBarrier))
}

/// One such statement becomes many, so a loop with one is not short.
pub fn is_tile_operation(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::High(High::Tile(_)))
}

pub fn is_check(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::High(High::Check(_)))
}

/// The pointer through which a statement reads or writes.
pub fn accessed(stmt: &Stmt) -> Option<Value> {
    match *stmt {
        Stmt::Let(_, Op::Load(pointer) | Op::Atomic { pointer, .. })
        | Stmt::Store(pointer, _)
        | Stmt::LoadPack(_, pointer)
        | Stmt::StorePack(pointer, _) => Some(pointer),
        Stmt::Matrix(ref matrix) if matches!(matrix.op, MatrixOp::Cooperative(_)) => {
            matrix.operands.first().copied()
        }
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

/// The pointer of a load from memory that nothing writes while the kernel runs.
pub fn read_only_load(stmt: &Stmt) -> Option<Value> {
    match *stmt {
        Stmt::Let(_, Op::Load(pointer)) | Stmt::LoadPack(_, pointer) => {
            Some(pointer).filter(|pointer| pointer.ty() == Type::Ptr(Space::ReadOnly))
        }
        _ => None,
    }
}

/// The pointers that are seen to point into a region. Any other may point anywhere.
pub fn regions_of_pointers(body: &[Stmt]) -> HashMap<Value, RegionId> {
    let mut regions = HashMap::new();
    walk(body, &mut |stmt| match *stmt {
        Stmt::Let(reg, Op::Address(region)) => _ = regions.insert(reg.into(), region),
        Stmt::Let(reg, Op::Offset { base, .. }) if let Some(&region) = regions.get(&base) => {
            regions.insert(reg.into(), region);
        }
        _ => {}
    });
    regions
}
