//! Where SPIR-V for OpenCL and for Vulkan differ.

use super::instruction::{Access, Id, TypeId};
use super::writer::Writer;
use alpaka_ir::{
    BinaryOp, Label, MatrixStmt, Order, Position, RegionId, Result, Space, Stmt, Type, UnaryOp,
    Value,
};
use spirv::MemorySemantics;

/// The rules of the API that takes a module. A value of it is the state that those rules need.
pub trait Environment: Sized {
    /// Whether it must be said of each operation on floats that it may not be fused.
    const MARKS_EXACT_FLOATS: bool;

    /// The type of the registers that hold such pointers.
    fn pointer_type(writer: &mut Writer<'_, Self>, space: Space) -> TypeId;

    fn position(writer: &mut Writer<'_, Self>, position: Position) -> Id;

    fn address(writer: &mut Writer<'_, Self>, region: RegionId) -> Id;

    fn offset(writer: &mut Writer<'_, Self>, base: Value, index: Value, stride: Value) -> Id;

    /// A pointer of the IR as one to `count` values of `ty`.
    fn typed(writer: &mut Writer<'_, Self>, pointer: Value, ty: Type, count: usize) -> Id;

    /// The operands of a plain load or store.
    fn access(space: Space, bytes: usize) -> Access;

    /// An operation that has no instruction in the core, or whose instruction takes only some types.
    fn unary(writer: &mut Writer<'_, Self>, op: UnaryOp, ty: Type, a: Id) -> Result<Id>;

    /// The same.
    fn binary(writer: &mut Writer<'_, Self>, op: BinaryOp, ty: Type, ids: [Id; 2]) -> Result<Id>;

    fn mul_add(writer: &mut Writer<'_, Self>, ty: Type, operands: [Id; 3]) -> Id;

    fn semantics(order: Order) -> MemorySemantics;

    /// Comes before each atomic access and each fence that is `SeqCst`.
    fn order_totally(_writer: &mut Writer<'_, Self>) {}

    fn matrix(_writer: &mut Writer<'_, Self>, _stmt: &MatrixStmt) -> Result<()> {
        Err(crate::messages::no_matrix_unit())
    }

    fn branch(writer: &mut Writer<'_, Self>, condition: Id, arms: [&[Stmt]; 2]) -> Result<()>;

    /// The writer's `exits` must have the label while the body is written.
    fn block(writer: &mut Writer<'_, Self>, label: Label, body: &[Stmt]) -> Result<()>;

    fn repeat(writer: &mut Writer<'_, Self>, body: &[Stmt]) -> Result<()>;
}
