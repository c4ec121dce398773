//! Scaling by powers of two, which keeps intermediate results among the normal floats and rounds nothing.

use crate::lang::math::select;
use crate::lang::{Float, Scalar};
use crate::stage::Number;
use crate::stage::halves::Format;
use alpaka_macros::device;
use num_complex::Complex;

/// Does not compile for `f16`, whose few exponents leave no room to scale.
pub const fn require_range<T: Float>() {
    assert!(
        !matches!(T::__NUMBER, Number::Half(Format::F16)),
        "this function of a `Complex<f16>` would overflow; convert its parts to `f32`"
    );
}

/// The larger magnitude of the two parts.
#[device]
pub fn largest_part<T: Float>(z: Complex<T>) -> T {
    z.re.abs().max(z.im.abs())
}

/// The exponent of the largest finite float.
#[device]
pub fn max_exponent<T: Float>() -> T {
    T::ONE.to_bits().wrapping_shr(T::__PRECISION - 1).cast()
}

/// Whether `z` is near the largest float, where its norm may overflow, and its inverse be subnormal.
#[device]
pub fn is_huge<T: Float>(z: Complex<T>) -> bool {
    const { require_range::<T>() };
    largest_part(z) > <T as Scalar>::MAX * T::EPSILON
}

/// Whether `z` is near zero, where its norm may be subnormal, and its inverse overflow.
#[device]
pub fn is_tiny<T: Float>(z: Complex<T>) -> bool {
    largest_part(z) < T::MIN_POSITIVE / T::EPSILON
}

/// `z` as a number that is neither huge nor tiny, times 2 to `-shift`, 0 or `shift`, which it also gives.
///
/// `shift` must be from 54 to 64.
#[device]
pub fn moderated<T: Float>(z: Complex<T>, shift: T) -> (Complex<T>, T) {
    let exponent = select(is_huge(z), shift, select(is_tiny(z), -shift, T::ZERO));
    (z * power_of_two(-exponent), exponent)
}

/// 2 to an integer that is the exponent of a normal float.
#[device]
pub fn power_of_two<T: Float>(exponent: T) -> T {
    let field = exponent.cast::<i32>().cast::<T::Bits>();
    T::from_bits((T::ONE.to_bits()).wrapping_add(field.wrapping_shl(T::__PRECISION - 1)))
}

/// The integer nearest to `x` of those that [`times_power_of_two`] takes.
#[device]
pub fn nearest_exponent<T: Float>(x: T) -> T {
    let limit = (max_exponent::<T>() - T::ONE) * 2.0.cast();
    x.round_ties_even().min(limit).max(-limit)
}

/// `z` times 2 to an integer of up to twice the exponent of a normal float.
#[device]
pub fn times_power_of_two<T: Float>(z: Complex<T>, exponent: T) -> Complex<T> {
    let half = (exponent * 0.5.cast()).trunc();
    z * power_of_two(half) * power_of_two(exponent - half)
}
