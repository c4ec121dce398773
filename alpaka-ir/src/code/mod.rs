//! The typed, structured IR. Its doc comments are its specification.
//!
//! A [`Function`] is a tree of statements over scalars. Calls are already inlined and aggregates
//! already split. A [`Reg`] is defined once and is visible to the later statements of its list, at
//! any depth. What must outlive a list, or change, goes through a [`Var`].
//!
//! Every [`Op`] that does not touch memory is total: it never traps. Checks are statements of their
//! own, so passes may move arithmetic freely.
//!
//! Back ends take a [`Program`]: a function that is validated and holds no [`High`] statement.
//! An emitter whose instructions define less than these operations do asks for
//! [`Legalisations`](crate::backend::Legalisations), which say what it may then assume of the operands.

#![forbid(unsafe_code)]

mod bounds;
mod builder;
mod definitions;
pub mod eval;
mod fold;
mod function;
mod fused;
mod halves;
mod matrix;
mod op;
mod print;
mod stmt;
mod tile;
mod types;
mod validate;

pub use builder::Builder;
pub use definitions::Definitions;
pub use function::{Function, Region, RegionId, Site};
pub use fused::Fused;
pub use halves::HalfConversion;
pub use matrix::{
    CooperativeOp, CopyOp, Fragment, GroupMatrixOp, GroupSums, Lines, MatrixOp, MatrixStmt, Role,
    SWIZZLE_BYTES, Swizzled, TensorMap, WarpMatrixOp,
};
pub use op::{
    Approximation, AtomicOp, BinaryOp, CompareOp, Op, Order, Position, Scope, UnaryOp, WarpOp,
};
pub use stmt::{
    Check, For, High, Label, MessageId, Note, ParallelFor, Stmt, Workers, loop_depth, size, walk,
};
pub use tile::{Factor, Lambda, Patch, Tile, TileOp, TileStmt};
pub use types::{Const, Reg, Space, Type, Value, Var};
pub use validate::{Invalid, Program};
