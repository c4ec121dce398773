//! How the IR's types and values look in PTX.
//!
//! An integer narrower than 32 bits lives in a 32-bit register, extended as its sign demands.
//! A shared pointer has 32 bits, as that space is small.

use alpaka_ir::{Const, Space, Type};
use std::fmt;

/// A kind of register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Pred,
    B32,
    B64,
    F32,
    F64,
}

impl Class {
    pub const ALL: [Self; 5] = [Self::Pred, Self::B32, Self::B64, Self::F32, Self::F64];

    pub fn of(ty: Type) -> Self {
        match ty {
            Type::Bool => Self::Pred,
            Type::I8 | Type::I16 | Type::I32 | Type::U8 | Type::U16 | Type::U32 => Self::B32,
            Type::Ptr(Space::Shared) => Self::B32,
            Type::I64 | Type::U64 | Type::Ptr(_) => Self::B64,
            Type::F32 => Self::F32,
            Type::F64 => Self::F64,
        }
    }

    pub fn prefix(self) -> &'static str {
        match self {
            Self::Pred => "%p",
            Self::B32 => "%r",
            Self::B64 => "%rd",
            Self::F32 => "%f",
            Self::F64 => "%fd",
        }
    }
}

/// The type suffix of an instruction that ignores signs.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pred => "pred",
            Self::B32 => "b32",
            Self::B64 => "b64",
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

/// The type suffix of arithmetic on a value's whole register.
pub fn register_type(ty: Type) -> &'static str {
    match Class::of(ty) {
        Class::Pred => "pred",
        Class::B32 if ty.is_signed() => "s32",
        Class::B32 => "u32",
        Class::B64 if ty.is_signed() => "s64",
        Class::B64 => "u64",
        Class::F32 => "f32",
        Class::F64 => "f64",
    }
}

/// The type suffix of a load or a store.
pub fn memory_type(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "s8",
        Type::I16 => "s16",
        Type::U8 => "u8",
        Type::U16 => "u16",
        _ => register_type(ty),
    }
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Class, u32),
    Immediate(Const),
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Register(class, number) => write!(f, "{}{number}", class.prefix()),
            Self::Immediate(value) => match Class::of(value.ty()) {
                Class::F32 => write!(f, "0f{:08X}", value.bits()),
                Class::F64 => write!(f, "0d{:016X}", value.bits()),
                Class::Pred | Class::B32 | Class::B64 => write!(f, "{}", value.int() as i64),
            },
        }
    }
}
