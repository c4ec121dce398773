//! The library as methods of the floats and of [`Simd`].

use super::functions::with_unary_functions;
use super::{
    approximate, error_function, exponential, gamma, hyperbolic, inverse_trigonometric, logarithm,
    outlined, power, remainder, trigonometric,
};
use crate::lang::{Float, Simd};
use alpaka_macros::device;

macro_rules! methods {
    ($($name:ident in $module:ident $(or $fast:ident)? $doc:literal;)*) => {
        /// The part of [`Float`] that the math library gives.
        #[device(builtin)]
        #[doc(hidden)]
        pub trait Elementary: Sized {
            $(fn $name(self) -> Self;)*
            fn sin_cos(self) -> (Self, Self);
            fn ln_gamma(self) -> (Self, i32);
            fn powi(self, n: i32) -> Self;
            fn powf(self, y: Self) -> Self;
            fn hypot(self, y: Self) -> Self;
            fn atan2(self, x: Self) -> Self;
            fn remainder(self, y: Self) -> Self;
        }

        methods!(@for f32: $($name in $module $(or $fast)?;)*);
        methods!(@for f64: $($name in $module $(or $fast)?;)*);

        #[device]
        impl<T: Float, const N: usize> Simd<T, N> {$(
            #[doc = concat!($doc, ", in each lane.")]
            pub fn $name(self) -> Self {
                self.map(|value| value.$name())
            }
        )*}
    };
    (@for $float:ident: $($name:ident in $module:ident $(or $fast:ident)?;)*) => {
        #[device(builtin)]
        impl Elementary for $float {
            $(fn $name(self) -> Self {
                $(if approximate::is_allowed::<Self>() {
                    return approximate::$fast(self);
                })?
                outlined(self, |x| $module::$name(x))
            })*

            fn sin_cos(self) -> (Self, Self) {
                if approximate::is_allowed::<Self>() {
                    return approximate::sin_cos(self);
                }
                outlined(self, |x| trigonometric::sin_cos(x))
            }

            fn ln_gamma(self) -> (Self, i32) {
                outlined(self, |x| gamma::ln_gamma(x))
            }

            fn powi(self, n: i32) -> Self {
                power::powi(self, n)
            }

            fn powf(self, y: Self) -> Self {
                outlined((self, y), |(a, b)| power::powf(a, b))
            }

            fn hypot(self, y: Self) -> Self {
                outlined((self, y), |(a, b)| power::hypot(a, b))
            }

            fn atan2(self, x: Self) -> Self {
                outlined((self, x), |(a, b)| inverse_trigonometric::atan2(a, b))
            }

            fn remainder(self, y: Self) -> Self {
                outlined((self, y), |(a, b)| remainder::remainder(a, b))
            }
        }
    };
}
with_unary_functions!(methods);

macro_rules! of_two_vectors {
    ($($name:ident)*) => {
        #[device]
        impl<T: Float, const N: usize> Simd<T, N> {$(
            #[doc = concat!("`", stringify!($name), "`, of each pair of lanes.")]
            pub fn $name(self, other: Self) -> Self {
                Self::from_fn(|lane| self.0[lane].$name(other.0[lane]))
            }
        )*}
    };
}
of_two_vectors!(powf hypot atan2 remainder copysign);

#[device]
impl<T: Float, const N: usize> Simd<T, N> {
    /// The sine and the cosine, in each lane.
    pub fn sin_cos(self) -> (Self, Self) {
        let both = self.0.map(|value| value.sin_cos());
        (
            Self::from_fn(|lane| both[lane].0),
            Self::from_fn(|lane| both[lane].1),
        )
    }

    /// ln |Γ| and the sign of Γ, in each lane.
    pub fn ln_gamma(self) -> (Self, Simd<i32, N>) {
        let both = self.0.map(|value| value.ln_gamma());
        (
            Self::from_fn(|lane| both[lane].0),
            Simd::from_fn(|lane| both[lane].1),
        )
    }

    /// Each lane to one integer power.
    pub fn powi(self, n: i32) -> Self {
        self.map(|value| value.powi(n))
    }
}
