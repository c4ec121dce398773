//! Selection, polynomials and exponents.

use super::Real;
use crate::ApiKind;
use crate::ir::{BinaryOp, Value};
use crate::lang::{Int, Primitive};
use crate::stage::arithmetic::binary;
use crate::stage::{Flow, Stage, Tree, halves};
use alpaka_macros::device;

/// `if`, with no branch.
#[device]
#[twin(|stage, args, _| stage_selection(stage, args))]
pub fn select<T: Primitive>(condition: bool, a: T, b: T) -> T {
    if condition { a } else { b }
}

/// The same for a special case. Scalar code does branch round that, which costs less than to wait for the condition.
#[device]
#[twin(|stage, args, _| stage_selection(stage, args))]
pub fn select_rare<T: Primitive>(condition: bool, a: T, b: T) -> T {
    if condition {
        std::hint::cold_path();
        std::hint::black_box(a)
    } else {
        b
    }
}

fn stage_selection(stage: &mut Stage, args: &[Tree]) -> Flow<Tree> {
    let condition = args[0].scalar()?;
    if let (Some((format, a)), Some((_, b))) = (halves::parts(&args[1]), halves::parts(&args[2])) {
        return Ok(format.tree(stage.ir.select(condition, a, b)));
    }
    let [a, b] = [args[1].scalar()?, args[2].scalar()?];
    Ok(stage.ir.select(condition, a, b).into())
}

/// The high half of the product of two `u32` or two `u64`.
#[device]
#[twin(|stage, args, _| binary(stage, BinaryOp::MulHigh, args))]
pub fn multiply_high<T: Int>(a: T, b: T) -> T {
    let (a, b) = (a.__to_const().bits(), b.__to_const().bits());
    // Only `u64` needs a product of 128 bits.
    T::__from_word(if T::BITS == 32 {
        (a * b) >> 32
    } else {
        ((u128::from(a) * u128::from(b)) >> 64) as u64
    })
}

/// By Horner's rule, from the highest coefficient.
#[device]
pub fn polynomial<T: Real>(coefficients: &[T], x: T) -> T {
    let mut sum = coefficients[0];
    #[unroll]
    for next in 1..coefficients.len() {
        sum = sum.mul_add(x, coefficients[next]);
    }
    sum
}

/// The same for a small `x`, with two chains that are half as long. A CPU would wait on a long one.
#[device]
pub fn long_polynomial<T: Real>(coefficients: &[T], x: T) -> T {
    let (square, last) = (x * x, coefficients.len() - 1);
    let (mut odd, mut even) = (coefficients[0], coefficients[1]);
    #[unroll]
    for next in 2..last {
        (odd, even) = (even, odd.mul_add(square, coefficients[next]));
    }
    odd.mul_add(x, even).mul_add(x, coefficients[last])
}

/// `x + x³ p(x²)`.
#[device]
pub fn odd_polynomial<T: Real>(coefficients: &[T], x: T) -> T {
    let square = x * x;
    (square * polynomial(coefficients, square)).mul_add(x, x)
}

/// The lesser of the two. Unlike `min`, it keeps an `x` that is NaN.
#[device]
pub fn at_most<T: Real>(x: T, most: T) -> T {
    select_rare(x > most, most, x)
}

/// The greater of the two, in the same way.
#[device]
pub fn at_least<T: Real>(x: T, least: T) -> T {
    select_rare(x < least, least, x)
}

/// The integer nearest to `x * factor`, if that is far below 2 to the precision.
#[device]
pub fn nearest<T: Real>(x: T, factor: T) -> T {
    x.mul_add(factor, T::ROUNDER) - T::ROUNDER
}

/// 2 to an integer that is the exponent of a normal float.
#[device]
pub fn power_of_two<T: Real>(exponent: T) -> T {
    T::from_bits(
        (exponent + (T::ROUNDER + T::BIAS))
            .to_bits()
            .wrapping_shl(const { T::PRECISION - 1 }),
    )
}

/// `x` times 2 to an integer of up to twice that. It rounds once, where the result is subnormal.
#[device]
#[twin(|stage, args, _| binary(stage, BinaryOp::Scale, args))]
pub fn scale<T: Real>(x: T, exponent: T) -> T {
    if exponent.abs() < T::BIAS {
        x * power_of_two(exponent)
    } else {
        let half = nearest(exponent, T::HALF);
        x * power_of_two(half) * power_of_two(exponent - half)
    }
}

/// Whether this is the Rust form, which runs for one element at a time, and so may branch freely.
#[device]
#[twin(|_, _, _| Ok(Value::bool(false).into()))]
pub fn is_scalar() -> bool {
    true
}

/// Whether this runs on another back end than the CPU's, whose lanes all pay for a branch that one takes.
#[device]
#[twin(|stage, _, _| Ok(Value::bool(stage.target.api != ApiKind::Cpu).into()))]
pub fn is_off_the_cpu() -> bool {
    false
}

/// Whether arithmetic may take a subnormal for zero.
#[device]
#[twin(|stage, _, _| Ok(Value::bool(!stage.target.keeps_subnormals).into()))]
pub fn flushes_subnormals() -> bool {
    false
}

/// A finite `x` above zero as a factor from √½ to √2, and the power of two that goes with it.
#[device]
pub fn decompose<T: Real>(x: T) -> (T, T) {
    let (shift, is_subnormal) = (const { T::PRECISION - 1 }, x < T::MIN_POSITIVE);
    let bits = select_rare(is_subnormal, x * T::EPSILON.recip(), x).to_bits();
    // The sum carries into the exponent just where the significand reaches √2.
    let field = bits
        .wrapping_add(T::ONE.to_bits().wrapping_sub(T::ROOT_HALF.to_bits()))
        .wrapping_shr(shift);
    let factor = bits
        .wrapping_sub(field.wrapping_shl(shift))
        .wrapping_add(T::ONE.to_bits());
    let zero = T::ROUNDER + T::BIAS;
    let exponent = T::from_bits(T::ROUNDER.to_bits() | field)
        - select_rare(is_subnormal, zero + shift.cast::<T>(), zero);
    (T::from_bits(factor), exponent)
}

/// `x`, negated if `sign` is negative.
#[device]
pub fn times_sign<T: Real>(x: T, sign: T) -> T {
    T::from_bits(x.to_bits() ^ (sign.to_bits() & (-T::ZERO).to_bits()))
}
