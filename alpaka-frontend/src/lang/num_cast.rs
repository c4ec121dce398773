//! The conversions and the constants of `num-traits`.

#![allow(missing_docs, reason = "the methods mirror those of `num-traits`")]

use super::Scalar;
use alpaka_macros::device;

macro_rules! methods {
    ($($to:ident $from:ident $number:ident)*; $($constant:ident)*) => {
        /// What a type parameter gets. No body imports it, since on a concrete type `from` is that of `From`.
        #[device(builtin)]
        #[doc(hidden)]
        pub trait NumCastMethods: Scalar {
            fn from<N: Scalar>(number: N) -> Option<Self> {
                num_cast(number)
            }

            $(
                fn $to(&self) -> Option<$number> {
                    num_cast(*self)
                }

                fn $from(number: $number) -> Option<Self> {
                    num_cast(number)
                }
            )*
        }

        #[device(builtin)]
        #[doc(hidden)]
        pub trait FloatConstants: Scalar {$(
            fn $constant() -> Self {
                std::f64::consts::$constant.cast()
            }
        )*}
    };
}

methods! {
    to_f32 from_f32 f32 to_f64 from_f64 f64 to_i32 from_i32 i32 to_i64 from_i64 i64
    to_u32 from_u32 u32 to_u64 from_u64 u64 to_usize from_usize usize;
    PI TAU E SQRT_2 FRAC_1_SQRT_2 FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_1_PI FRAC_2_PI FRAC_2_SQRT_PI LN_2 LN_10 LOG2_E LOG10_E
}

#[device(builtin)]
impl<T: Scalar> NumCastMethods for T {}

impl FloatConstants for f32 {}
impl FloatConstants for f64 {}

/// `number`, rounded towards zero, if that is in the range of `U`. A float takes any.
#[device]
pub(super) fn num_cast<T: Scalar, U: Scalar>(number: T) -> Option<U> {
    // The limits of an integer may be too large for a half float.
    within_range(number.cast::<T::__Total>())
}

#[device]
fn within_range<T: Scalar, U: Scalar>(number: T) -> Option<U> {
    let cast: U = number.cast();
    let fits = if const { U::__NUMBER.is_float() } {
        true
    } else if const { T::__NUMBER.is_float() } {
        // Both limits are exact, though the least may be too large to take one from.
        let (least, beyond) = (
            U::MIN.cast::<T>(),
            (U::MAX / 2.cast() + U::ONE).cast::<T>() * 2.cast(),
        );
        ((number >= least) | (number > least - T::ONE)) & (number < beyond)
    } else {
        (cast.cast::<T>() == number) & ((cast < U::ZERO) == (number < T::ZERO))
    };
    fits.then_some(cast)
}
