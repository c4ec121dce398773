//! Operations: what a [`Stmt::Let`](super::Stmt::Let) computes.
//!
//! Floats follow IEEE 754: each operation rounds once, to nearest even, and keeps subnormals.
//! Nothing is fused. Only the sign and payload of a computed NaN are unspecified. A back end may
//! count `Neg` and `Abs` as computing: lowering replaces them wherever that would show.

use super::{HalfConversion, RegionId, Value, Var};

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
    /// The same bits as another number of the same size, or a global pointer's address as a `U64`. Only
    /// [a legalisation](crate::backend::Legalisations::type_arrays) makes a pointer from an address.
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
    /// An atomic access to a number of 32 or 64 bits in `Global` or `Shared` memory. The result is
    /// what it held before.
    Atomic {
        /// What is done.
        op: AtomicOp,
        /// Where.
        pointer: Value,
        /// How other accesses are ordered around it.
        order: Order,
        /// The threads for which it is atomic and orders.
        scope: Scope,
    },
    /// An exchange within the thread's warp. Only for a device whose warps have `W` lanes, from 2
    /// to 64: the threads `W * w..W * (w + 1)` of a block are the lanes of its warp `w`.
    Warp(WarpOp),
    /// A [`Barrier`](super::Stmt::Barrier) that counts the block's threads for which the `Bool` holds, as
    /// a `U32`. Only CUDA takes it.
    Tally(Value),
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
    /// A function of an `F32`, as well as the device's own instruction gives it. Subnormals may be
    /// taken for zero. Only under `fast_math` does its error reach a result.
    Approximate(Approximation),
    /// Counts the ones of a `U32` or `U64`.
    CountOnes,
    /// Counts the leading zeros of a `U32` or `U64`; all its bits for zero.
    LeadingZeros,
    /// Converts the bits in a `U32` from or to those of a half float.
    Half(HalfConversion),
}

/// A function that GPUs have an instruction for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after the methods")]
pub enum Approximation {
    Exp2,
    Log2,
    Sin,
    Cos,
    Sqrt,
    Rsqrt,
    Recip,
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
    /// A float times 2 to a whole float, rounded once. Unspecified unless both are NaN, or the first is from
    /// 2⁻¹⁶ to 2¹⁶ in size and the second at most 1.5 times the bias. Only the CPU's machine code takes it.
    Scale,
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

/// An atomic access. Its operands have the result type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// Changes nothing. On integers; never `Release` or `AcqRel`.
    Load,
    /// Replaces an integer.
    Swap(Value),
    /// Applies `Add`, `Min`, `Max`, `And`, `Or` or `Xor` to an integer, or `Add` to a float.
    Update(BinaryOp, Value),
    /// Stores `.1` if the integer equals `.0`. It never fails spuriously.
    CompareExchange(Value, Value),
}

/// Which threads an atomic access or a fence concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// Those of the block.
    Block,
    /// Those of the device.
    Device,
    /// Those of the host and of other devices too.
    System,
}

/// An operation among the lanes of a mask, which holds the thread's own lane, and no lane that
/// does not exist. It waits until each lane of the mask has ended, or has reached the same kind of
/// operation with the same mask.
///
/// A set of lanes is a `U32`, or a `U64` on a device whose warps have more than 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WarpOp {
    /// The lanes that run this instruction together with this one. It has no mask.
    Active,
    /// The lanes of the mask `.0` for which the `Bool` `.1` holds.
    Ballot(Value, Value),
    /// The `U32` `.1` of the lane `.2`, which is in the mask `.0`. Unspecified if that lane has ended.
    Shuffle(Value, Value, Value),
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
        !matches!(self, Self::Get(_) | Self::Load(_)) && !self.has_effect()
    }

    /// Whether it is pure, and so quick that it may run where the source would not have run it.
    pub fn is_cheap(&self) -> bool {
        let is_slow = matches!(
            self,
            Self::Binary(BinaryOp::Div | BinaryOp::Rem | BinaryOp::Scale, ..)
                | Self::Unary(UnaryOp::Sqrt, _)
        );
        self.is_pure() && !is_slow
    }

    /// Whether it must run even if nothing uses the result.
    pub fn has_effect(&self) -> bool {
        matches!(self, Self::Atomic { .. } | Self::Warp(_) | Self::Tally(_))
    }

    /// Visits the operands.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Position(_) | Self::Get(_) | Self::Address(_) => {}
            Self::Unary(_, a)
            | Self::Cast(a)
            | Self::Bitcast(a)
            | Self::Load(a)
            | Self::Tally(a) => visit(a),
            Self::Binary(_, a, b) | Self::Compare(_, a, b) => [a, b].into_iter().for_each(visit),
            Self::Warp(WarpOp::Active) => {}
            Self::Atomic {
                op: AtomicOp::Load,
                pointer,
                ..
            } => visit(pointer),
            Self::Atomic {
                op: AtomicOp::Swap(b) | AtomicOp::Update(_, b),
                pointer: a,
                ..
            }
            | Self::Warp(WarpOp::Ballot(a, b)) => [a, b].into_iter().for_each(visit),
            Self::Atomic {
                op: AtomicOp::CompareExchange(b, c),
                pointer: a,
                ..
            }
            | Self::Warp(WarpOp::Shuffle(a, b, c)) => [a, b, c].into_iter().for_each(visit),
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
