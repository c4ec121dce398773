//! Types, and the operands that have them.

/// Where a pointer points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    /// A buffer that the launch may write.
    Global,
    /// A buffer that nothing writes during the launch.
    ReadOnly,
    /// A region with one copy for each block.
    Shared,
    /// A region with one copy for each thread. Its bytes are read in numbers of the size that they were written in.
    Local,
    /// A region of constant bytes.
    Table,
}

/// The type of a value. `usize` and `isize` are `U64` and `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs, reason = "named after Rust's types")]
pub enum Type {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    /// A byte address. It takes eight bytes in memory, in every space.
    Ptr(Space),
}

impl Type {
    /// The size in memory, which is also the alignment.
    #[inline(always)]
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Ptr(_) => 8,
        }
    }

    /// The size in bits.
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    /// The bits of a float's fraction.
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::F32 => f32::MANTISSA_DIGITS - 1,
            _ => f64::MANTISSA_DIGITS - 1,
        }
    }

    /// Whether this is a signed integer.
    #[inline(always)]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is an integer, of either sign.
    #[inline(always)]
    pub const fn is_int(self) -> bool {
        self.is_signed() || matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Whether this is `F32` or `F64`.
    #[inline(always)]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The space of a pointer.
    pub const fn space(self) -> Option<Space> {
        match self {
            Self::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Self {
        Self::unsigned_of(self.size())
    }

    /// The unsigned integer of so many bytes, which are a power of two, or the widest if there is none that large.
    pub const fn unsigned_of(bytes: usize) -> Self {
        match bytes {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }
}

/// A scalar that is known: a type and its bits, zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Const {
    ty: Type,
    bits: u64,
}

impl Const {
    /// The value of `ty` with the low bits of `bits`.
    #[inline(always)]
    pub const fn new(ty: Type, bits: u64) -> Self {
        let bits = match ty {
            Type::Bool => bits & 1,
            _ => bits & (u64::MAX >> (64 - ty.bits())),
        };
        Self { ty, bits }
    }

    /// The float of type `ty` that is nearest to `value`.
    pub const fn float(ty: Type, value: f64) -> Self {
        match ty {
            Type::F32 => Self::new(ty, (value as f32).to_bits() as u64),
            _ => Self::new(ty, value.to_bits()),
        }
    }

    /// Its type.
    #[inline(always)]
    pub const fn ty(self) -> Type {
        self.ty
    }

    /// Its bits, zero-extended.
    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// The number that an integer or a `Bool` stands for.
    #[inline(always)]
    pub const fn int(self) -> i128 {
        if self.ty.is_signed() {
            let unused = 64 - self.ty.bits();
            ((self.bits << unused) as i64 >> unused) as i128
        } else {
            self.bits as i128
        }
    }
}

/// A value that one statement defines and nothing changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    /// Unique in the function, and below [`Function::ids`](super::Function::ids).
    pub id: u32,
    /// Its type.
    pub ty: Type,
}

/// A mutable scalar of one thread. It needs no declaration, and holds some value until it is set, which code may compute with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var {
    /// Unique in the function, and below [`Function::ids`](super::Function::ids).
    pub id: u32,
    /// Its type.
    pub ty: Type,
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// Known now. Never a pointer.
    Const(Const),
    /// Known when the kernel runs.
    Reg(Reg),
}

impl Value {
    /// A constant with the low bits of `bits`.
    pub const fn of(ty: Type, bits: u64) -> Self {
        Self::Const(Const::new(ty, bits))
    }

    /// A `Bool` constant.
    pub const fn bool(value: bool) -> Self {
        Self::of(Type::Bool, value as u64)
    }

    /// A `U64` constant.
    pub const fn index(value: usize) -> Self {
        Self::of(Type::U64, value as u64)
    }

    /// Its type.
    #[inline(always)]
    pub const fn ty(self) -> Type {
        match self {
            Self::Const(value) => value.ty,
            Self::Reg(reg) => reg.ty,
        }
    }

    /// The bits of a constant.
    pub const fn known(self) -> Option<u64> {
        match self {
            Self::Const(value) => Some(value.bits),
            Self::Reg(_) => None,
        }
    }
}

impl From<Const> for Value {
    fn from(value: Const) -> Self {
        Self::Const(value)
    }
}

impl From<Reg> for Value {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}
