//! What an emitter wants taken off its hands.

use crate::{Const, Type};

/// The rewrites that a target asks for, because its instructions define less than the IR's operations do.
///
/// None changes what a program computes. Each field says what an emitter may assume if it is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Legalisations {
    /// The amount of a `Shl` or `Shr` is less than the width of what is shifted.
    pub mask_shifts: bool,
    /// No `Compare` has `Bool` operands.
    pub expand_bool_comparisons: bool,
    /// No integer `Div` or `Rem` divides by zero, or the least signed integer by -1.
    pub guard_divisors: bool,
    /// There is no `Binary` with `Min` or `Max`. Atomic updates keep theirs.
    pub expand_min_max: bool,
    /// A float that is cast to an integer is a number within that integer's range.
    pub saturate_casts: bool,
    /// There is no conversion to a `bf16`.
    pub expand_bf16: bool,
    /// There is no conversion from or to an `f16`.
    pub expand_f16: bool,
    /// There is no `Sqrt`, and no `Div` of floats. `Recip` and `Rsqrt` may then approximate an `F64` too.
    pub refine_quotients: Option<Inverse>,
    /// There is no `MulAdd` of `F32`. The target must have `F64`.
    pub widen_mul_add: bool,
    /// Each `Shared` and `Local` region is an array of integers of one size, which is its alignment. The only
    /// pointers to it are its `Address` and subscripts of that: an `Offset` by that size, used only for accesses.
    /// There may be a `Bitcast` between a `U64` and any other pointer. Atomic sums of shared floats must be expanded.
    pub type_arrays: bool,
    /// Each `Loop` is all that its `Block` holds, and each `Leave` is of the innermost `Block`.
    pub structure_exits: bool,
    /// Which operands bypass `Floor`, `Ceil`, `Trunc` and `RoundEven`.
    pub guard_rounding: Option<RoundingGuard>,
    /// There is no `Floor`, `Ceil`, `Trunc` or `RoundEven` of these types.
    pub expand_rounding: &'static [Type],
    /// The only atomic sums of floats are these, and none of `f32` depends on subnormals.
    pub expand_float_sums: Option<FloatSums>,
}

impl Legalisations {
    /// For a target that takes every operation as the IR defines it.
    pub const NONE: Self = Self {
        mask_shifts: false,
        expand_bool_comparisons: false,
        guard_divisors: false,
        expand_min_max: false,
        saturate_casts: false,
        expand_bf16: false,
        expand_f16: false,
        refine_quotients: None,
        widen_mul_add: false,
        type_arrays: false,
        structure_exits: false,
        guard_rounding: None,
        expand_rounding: &[],
        expand_float_sums: None,
    };
}

/// What a refined quotient of `F32`s starts from. One of `F64`s always starts from `Recip`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inverse {
    /// `Recip` of the divisor.
    Recip,
    /// The square of its `Rsqrt`, for a target whose `Recip` is slow.
    SquaredRsqrt,
}

/// The atomic sums of floats for which a device has an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "named after the memory and the type")]
pub struct FloatSums {
    pub global_f32: bool,
    pub global_f64: bool,
    pub shared_f32: bool,
    pub shared_f64: bool,
}

impl FloatSums {
    /// No instruction at all.
    pub const NONE: Self = Self {
        global_f32: false,
        global_f64: false,
        shared_f32: false,
        shared_f64: false,
    };

    /// The least addend with which an instruction that flushes subnormals is still right: 2^-101. A subnormal is less
    /// than half of such a number's last place, and no sum with it is subnormal.
    pub const LEAST_EXACT_ADDEND: Const = Const::new(Type::F32, (127 - 101) << 23);
}

/// The floats that bypass a rounding to an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoundingGuard {
    /// NaNs. The rounding still runs, and its result is not used.
    Nan,
    /// NaNs, and floats that are too large to have a fraction. The rounding does not run.
    NanAndLarge,
}
