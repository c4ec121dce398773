//! What `#[kernel(fast_math)]` puts in place of the library's `f32` functions.
//!
//! The portable executor takes no such liberties.

use crate::ir::{Approximation, Type, UnaryOp, Value};
use crate::lang::{Float, Primitive};
use crate::stage::arithmetic::unary;
use alpaka_macros::device;
use std::f32::consts::{LN_2, LOG2_E, LOG10_2};

/// Whether the kernel allows approximations of `T`, and its device has them.
#[device]
#[twin(|stage, _, _| Ok(Value::bool(T::__TYPE == Type::F32 && stage.approximates()).into()))]
pub fn is_allowed<T: Primitive>() -> bool {
    false
}

macro_rules! instructions {
    ($($name:ident $approximation:ident)*) => {$(
        #[device]
        #[twin(|stage, args, _| unary(stage, UnaryOp::Approximate(Approximation::$approximation), args))]
        pub fn $name<T: Float>(x: T) -> T {
            // The Rust form is never allowed.
            x
        }
    )*};
}

instructions!(exp2 Exp2 log2 Log2 sin Sin cos Cos rsqrt Rsqrt recip Recip);

#[device]
pub fn exp<T: Float>(x: T) -> T {
    exp2(x * LOG2_E.cast())
}

#[device]
pub fn ln<T: Float>(x: T) -> T {
    log2(x) * LN_2.cast()
}

#[device]
pub fn log10<T: Float>(x: T) -> T {
    log2(x) * LOG10_2.cast()
}

#[device]
pub fn sin_cos<T: Float>(x: T) -> (T, T) {
    (sin(x), cos(x))
}

#[device]
pub fn tan<T: Float>(x: T) -> T {
    sin(x) * recip(cos(x))
}

#[device]
pub fn tanh<T: Float>(x: T) -> T {
    let two = T::ONE + T::ONE;
    recip(exp2(x * (two * LOG2_E.cast())) + T::ONE).mul_add(-two, T::ONE)
}
