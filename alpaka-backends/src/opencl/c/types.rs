//! How the IR's types and constants look in C.

use alpaka_ir::{Const, Space, Type};

/// A pointer is a number: see [`Writer::roots`](super::writer::Writer::roots).
pub fn name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::I8 => "char",
        Type::I16 => "short",
        Type::I32 => "int",
        Type::I64 => "long",
        Type::U8 => "uchar",
        Type::U16 => "ushort",
        Type::U32 => "uint",
        Type::U64 | Type::Ptr(_) => "ulong",
        Type::F32 => "float",
        Type::F64 => "double",
    }
}

/// The type of `count` values in one access.
pub fn pack_name(ty: Type, count: usize) -> String {
    if count == 1 {
        name(ty).into()
    } else {
        format!("{}{count}", name(ty))
    }
}

pub fn qualifier(space: Space) -> &'static str {
    match space {
        Space::Global => "__global",
        Space::ReadOnly => "__global const",
        Space::Shared => "__local",
        Space::Local => "__private",
        Space::Table => "__constant",
    }
}

/// Floats are given by their bits, which is exact for NaNs and infinities too.
pub fn literal(value: Const) -> String {
    let (ty, bits) = (value.ty(), value.bits());
    match ty {
        Type::Bool => (bits != 0).to_string(),
        Type::U32 => format!("{bits}U"),
        Type::U64 => format!("{bits}UL"),
        _ => from_bits(ty, &format!("{bits:#x}UL")),
    }
}

/// The number of type `ty` that has the low bits of an integer expression.
pub fn from_bits(ty: Type, bits: &str) -> String {
    let low = format!("({})({bits})", name(ty.unsigned()));
    if ty == ty.unsigned() {
        low
    } else {
        format!("as_{}({low})", name(ty))
    }
}

/// An integer as one whose arithmetic wraps. C would promote a narrower one to a signed `int`.
pub fn wrapping(ty: Type, value: &str) -> String {
    match ty {
        Type::U32 | Type::U64 => value.into(),
        Type::I64 => format!("(ulong){value}"),
        _ => format!("(uint){value}"),
    }
}
