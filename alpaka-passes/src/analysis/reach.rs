//! Finds whether a kernel may read or write the memory behind each parameter.
//!
//! The host uses this to propagate failures: a failed launch marks the buffers that it may have written,
//! and a launch that may read a marked buffer fails too.

use crate::inspect::{Definitions, accessed};
use alpaka_ir::kernel::Staged;
use alpaka_ir::{AtomicOp, Function, Op, Space, Stmt, Type, Value, walk};

/// What a kernel may do through one parameter.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    /// Whether it may read.
    pub reads: bool,
    /// Whether it may write.
    pub writes: bool,
}

/// The [`Reach`] of each parameter. Only the entries for pointers to writable buffers are meaningful.
pub fn of_params(function: &Function) -> Vec<Reach> {
    let definitions = Definitions::of(&function.body);
    let mut reaches = vec![Reach::default(); function.params.len()];
    walk(&function.body, &mut |stmt| {
        let Some(pointer) =
            accessed(stmt).filter(|pointer| pointer.ty() == Type::Ptr(Space::Global))
        else {
            return;
        };
        let (reads, writes) = match stmt {
            Stmt::Store(..) | Stmt::StorePack(..) => (false, true),
            Stmt::Let(_, Op::Atomic { op, .. }) => (true, !matches!(op, AtomicOp::Load)),
            _ => (true, false),
        };
        let root = definitions.root(pointer);
        // If the root is not a parameter, a branch selected the view, so assume that it may be any parameter.
        let places = function
            .params
            .iter()
            .position(|&param| root == Value::Reg(param))
            .map_or(0..reaches.len(), |place| place..place + 1);
        for reach in &mut reaches[places] {
            reach.reads |= reads;
            reach.writes |= writes;
        }
    });
    reaches
}

/// For each buffer, whether some load or atomic operation has a pointer that is derived directly from it.
pub fn read_buffers(staged: &Staged) -> Vec<bool> {
    let Function { params, body, .. } = &staged.function;
    let (definitions, mut roots) = (Definitions::of(body), Vec::new());
    walk(body, &mut |stmt| {
        if let (Stmt::Let(..) | Stmt::LoadPack(..), Some(pointer)) = (stmt, accessed(stmt)) {
            roots.push(definitions.root(pointer));
        }
    });
    staged
        .buffers
        .iter()
        .map(|buffer| roots.contains(&params[buffer.position].into()))
        .collect()
}
