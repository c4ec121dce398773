//! Operations: what a [`Stmt::Let`](super::Stmt::Let) computes.
//!
//! Floats follow IEEE 754: each operation rounds once, to nearest even, and keeps subnormals.
//! Nothing is fused. Only the sign and payload of a computed NaN are unspecified.

use super::{RegionId, Value, Var};

/// An operation with one result. "The result type" is that of the register being defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Where the thread is in the launch, as a `U32`.
    Position(Position),
    /// The operand has the result type.
    Unary(UnaryOp, Value),
    /// Both operands have the result type, except for the amount of a shift.
    Binary(BinaryOp, Value, Value),
    /// Compares two numbers or two `Bool`s (`false < true`) of one type.
    Compare(CompareOp, Value, Value),
    /// `if .0 { .1 } else { .2 }`, for any type.
    Select(Value, Value, Value),
    /// `.0 * .1 + .2` on floats, rounded once.
    MulAdd(Value, Value, Value),
    /// Rust's `as`, from a number or a `Bool` to a number (a `Bool` only to an integer). A float
    /// rounds towards zero and saturates at the integer's range, and NaN becomes 0.
    Cast(Value),
    /// The same bits as another number of the same size, or a global pointer's address as a `U64`.
    Bitcast(Value),
    /// What the variable holds now.
    Get(Var),
    /// The start of a region.
    Address(RegionId),
    /// The pointer `base + index * stride`, wrapping. It need not be in range until it is used.
    Offset {
        /// A pointer of the result type.
        base: Value,
        /// A `U64`.
        index: Value,
        /// A `U64`, in bytes.
        stride: Value,
        /// A promise for analyses: every access through the result is inside its `stride` bytes.
        confined: bool,
    },
    /// Reads the result type at an aligned pointer. A [`Program`](super::Program) loads no `Bool`,
    /// and pointers only from `Local` memory.
    Load(Value),
    /// Updates a 32- or 64-bit integer in `Global` memory, atomically for the whole device. The
    /// result is what it held before.
    Atomic {
        /// The update.
        op: AtomicOp,
        /// Where.
        pointer: Value,
        /// The operand, of the result type.
        value: Value,
        /// How other accesses are ordered around it.
        order: Order,
    },
}

/// A coordinate of the running thread. Blocks are one-dimensional, and grids three-dimensional.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    /// The thread in its block.
    Thread,
    /// The block along the axis 0 (x), 1 (y) or 2 (z).
    Block(u8),
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Negates an integer, wrapping, or flips a float's sign (so `0.0` becomes `-0.0`).
    Neg,
    /// Inverts an integer or a `Bool`.
    Not,
    /// Clears a float's sign.
    Abs,
    /// A float's square root, correctly rounded.
    Sqrt,
    /// Rounds a float down.
    Floor,
    /// Rounds a float up.
    Ceil,
    /// Rounds a float towards zero.
    Trunc,
    /// Rounds a float to the nearest integer, ties to even.
    RoundEven,
    /// Counts the ones of a `U32` or `U64`.
    CountOnes,
    /// Counts the leading zeros of a `U32` or `U64`; all its bits for zero.
    LeadingZeros,
}

/// An operation on two values. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// On numbers.
    Add,
    /// On numbers.
    Sub,
    /// On numbers.
    Mul,
    /// The high half of the full product of two 32- or 64-bit integers.
    MulHigh,
    /// On numbers. Integers round towards zero; `x / 0` and `MIN / -1` are unspecified values.
    Div,
    /// On integers, with the sign of the dividend. Unspecified where `Div` is.
    Rem,
    /// On numbers. For floats a NaN loses against a number, and `-0.0` is less than `0.0`.
    Min,
    /// As `Min`.
    Max,
    /// On integers and `Bool`s.
    And,
    /// On integers and `Bool`s.
    Or,
    /// On integers and `Bool`s.
    Xor,
    /// Shifts an integer by a `U32`, taken modulo the integer's width.
    Shl,
    /// As `Shl`; arithmetic for a signed integer.
    Shr,
}

/// A comparison. With a NaN, only `Ne` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after Rust's methods")]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
}

/// An atomic update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// Adds, wrapping.
    Add,
    /// Replaces.
    Swap,
}

/// A memory ordering, with the meaning that it has in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after Rust's orderings")]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Op {
    /// Whether the result depends on the operands alone, and nothing else happens.
    pub fn is_pure(&self) -> bool {
        !matches!(self, Self::Get(_) | Self::Load(_) | Self::Atomic { .. })
    }

    /// Whether it must run even if nothing uses the result.
    pub fn has_effect(&self) -> bool {
        matches!(self, Self::Atomic { .. })
    }

    /// Visits the operands.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Position(_) | Self::Get(_) | Self::Address(_) => {}
            Self::Unary(_, a) | Self::Cast(a) | Self::Bitcast(a) | Self::Load(a) => visit(a),
            Self::Binary(_, a, b) | Self::Compare(_, a, b) => [a, b].into_iter().for_each(visit),
            Self::Atomic { pointer, value, .. } => [pointer, value].into_iter().for_each(visit),
            Self::Select(a, b, c) | Self::MulAdd(a, b, c) => [a, b, c].into_iter().for_each(visit),
            Self::Offset {
                base,
                index,
                stride,
                ..
            } => [base, index, stride].into_iter().for_each(visit),
        }
    }

    /// Visits the operands.
    pub fn operands(mut self, mut visit: impl FnMut(Value)) {
        self.operands_mut(|value| visit(*value));
    }
}
