//! Finds the buffers that a kernel only ever updates. Nothing sees their values before its end, so an update may
//! be delayed, or merged with another.

use crate::inspect::{Definitions, accessed};
use alpaka_ir::{
    AtomicOp, BinaryOp, Function, High, Op, Order, Reg, Scope, Space, Stmt, TileOp, Type, Value,
    walk,
};
use std::collections::{HashMap, HashSet};

/// A relaxed atomic update, in a scope that leaves out the host.
#[derive(Clone, Copy, PartialEq)]
pub struct Update {
    pub op: BinaryOp,
    pub ty: Type,
    pub pointer: Value,
    pub scope: Scope,
}

impl Update {
    /// The update, with its result and its operand.
    pub fn of(stmt: &Stmt) -> Option<(Self, Reg, Value)> {
        let &Stmt::Let(
            result @ Reg { ty, .. },
            Op::Atomic {
                op: AtomicOp::Update(op, operand),
                pointer,
                order: Order::Relaxed,
                // The host may be watching one of `System`.
                scope: scope @ (Scope::Block | Scope::Device),
            },
        ) = stmt
        else {
            return None;
        };
        let update = Self {
            op,
            ty,
            pointer,
            scope,
        };
        Some((update, result, operand))
    }
}

/// The parameters through which the kernel does nothing but one kind of [`Update`], whose result it does not use.
pub fn only_updated(function: &Function) -> HashSet<Value> {
    let (definitions, mut used) = (Definitions::of(&function.body), HashSet::new());
    walk(&function.body, &mut |stmt| {
        stmt.operands(|value| _ = used.insert(value))
    });
    let mut kinds = HashMap::new();
    walk(&function.body, &mut |stmt| {
        let pointer = match stmt {
            Stmt::High(High::Tile(tile)) => match tile.op {
                TileOp::Load(_, patch) | TileOp::Store(patch, _) => Some(patch.data),
                _ => None,
            },
            _ => accessed(stmt),
        };
        if let Some(pointer) = pointer.filter(|it| it.ty() == Type::Ptr(Space::Global)) {
            let kind = Update::of(stmt)
                .filter(|&(_, result, _)| !used.contains(&result.into()))
                .map(|(update, ..)| (update.op, update.ty));
            let common = kinds.entry(definitions.root(pointer)).or_insert(kind);
            common.take_if(|common| Some(*common) != kind);
        }
    });
    // Any other root is a view that a branch has selected, and so may be any buffer.
    let is_param = |root: &Value| function.params.iter().any(|&param| *root == param.into());
    if !kinds.keys().all(is_param) {
        return HashSet::new();
    }
    (kinds
        .into_iter()
        .filter_map(|(root, kind)| kind.and(Some(root))))
    .collect()
}
