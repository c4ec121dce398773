//! The methods as functions, which is how the host calls them.

use crate::lang::Float;
use alpaka_macros::device;

/// Hands the methods that take one float and give one to a macro, each with its module and any approximation.
macro_rules! with_unary_functions {
    ($receiver:ident) => {
        $receiver! {
            exp in exponential or exp "e^x";
            exp2 in exponential or exp2 "2^x";
            exp_m1 in exponential "e^x - 1, also accurate near zero";
            ln in logarithm or ln "The natural logarithm";
            log2 in logarithm or log2 "The logarithm to the base 2";
            log10 in logarithm or log10 "The logarithm to the base 10";
            ln_1p in logarithm "ln(1 + x), also accurate near zero";
            cbrt in power "The cube root";
            rsqrt in power or rsqrt "1 / √x";
            sin in trigonometric or sin "The sine of an angle in radians";
            cos in trigonometric or cos "The cosine of an angle in radians";
            tan in trigonometric or tan "The tangent of an angle in radians";
            asin in inverse_trigonometric "The inverse sine";
            acos in inverse_trigonometric "The inverse cosine";
            atan in inverse_trigonometric "The inverse tangent";
            sinh in hyperbolic "The hyperbolic sine";
            cosh in hyperbolic "The hyperbolic cosine";
            tanh in hyperbolic or tanh "The hyperbolic tangent";
            asinh in hyperbolic "The inverse hyperbolic sine";
            acosh in hyperbolic "The inverse hyperbolic cosine";
            atanh in hyperbolic "The inverse hyperbolic tangent";
            erf in error_function "The error function";
            erfc in error_function "1 - erf x, also accurate for large x";
            gamma in gamma "The gamma function, which is (x - 1)! for a whole x";
        }
    };
}
pub(crate) use with_unary_functions;

macro_rules! unary {
    ($($name:ident in $module:ident $(or $fast:ident)? $doc:literal;)*) => {$(
        #[doc = concat!($doc, ".")]
        #[device]
        pub fn $name<T: Float>(x: T) -> T {
            x.$name()
        }
    )*};
}
with_unary_functions!(unary);

macro_rules! binary {
    ($($name:ident($x:ident, $y:ident) $doc:literal;)*) => {$(
        #[doc = concat!($doc, ".")]
        #[device]
        pub fn $name<T: Float>($x: T, $y: T) -> T {
            $x.$name($y)
        }
    )*};
}

binary! {
    powf(x, y) "`x` to the power `y`, with the special cases of C's `pow`";
    hypot(x, y) "√(x² + y²), with no overflow or underflow on the way";
    atan2(y, x) "The angle of the point (x, y), from -π to π";
    remainder(x, y) "IEEE 754's remainder: exactly `x - n * y`, for the integer n nearest to `x / y`, ties to even";
}

/// The sine and the cosine, for little more than the cost of one.
#[device]
pub fn sin_cos<T: Float>(x: T) -> (T, T) {
    x.sin_cos()
}

/// ln |Γ(x)|, and the sign of Γ(x) as 1 or -1.
#[device]
pub fn ln_gamma<T: Float>(x: T) -> (T, i32) {
    x.ln_gamma()
}

/// `x` to an integer power.
#[device]
pub fn powi<T: Float>(x: T, n: i32) -> T {
    x.powi(n)
}
