//! The reductions whose terms, states and results are all of one type.

use super::Reduction;
use crate::lang::{Element, Scalar};
use alpaka_macros::device;
use std::marker::PhantomData;

/// Your own operator, for a [`Combined`](super::Combined) reducer. Put `#[device]` on the `impl`.
#[device(open)]
pub trait Combine: Element {
    /// The value that changes no other. It is the result of no terms, and is used any number of times.
    const IDENTITY: Self;

    /// It must be associative and commute, at least up to rounding. The order depends on the device and the spec.
    fn combine(self, other: Self) -> Self;
}

/// An associative operator that commutes.
#[device]
pub trait Operator: 'static {
    type Value: Element;

    fn identity() -> Self::Value;
    fn of_both(a: Self::Value, b: Self::Value) -> Self::Value;
}

#[device]
impl<O: Operator> Reduction for O {
    type Term = O::Value;
    type State = O::Value;
    type Partial = O::Value;
    type Output = O::Value;

    fn start() -> O::Value {
        O::identity()
    }

    fn take(state: &mut O::Value, term: O::Value) {
        *state = O::of_both(*state, term);
    }

    fn partial(state: O::Value) -> O::Value {
        state
    }

    fn merge(a: O::Value, b: O::Value) -> O::Value {
        O::of_both(a, b)
    }

    fn output(partial: O::Value) -> O::Value {
        partial
    }
}

macro_rules! operators {
    ($($name:ident<T: $bound:ident>: $identity:expr, $method:ident;)*) => {$(
        #[doc(hidden)]
        pub struct $name<T>(PhantomData<T>);

        #[device]
        impl<T: $bound> Operator for $name<T> {
            type Value = T;

            fn identity() -> T {
                $identity
            }

            fn of_both(a: T, b: T) -> T {
                a.$method(b)
            }
        }
    )*};
}

// Infinity saturates to an integer's limit.
operators! {
    Adding<T: Scalar>: T::ZERO, __plus;
    Least<T: Scalar>: f32::INFINITY.cast::<T>(), min;
    Greatest<T: Scalar>: f32::NEG_INFINITY.cast::<T>(), max;
    Combining<T: Combine>: T::IDENTITY, combine;
}

/// Half floats are multiplied in `f32`.
#[doc(hidden)]
pub struct Multiplying<T>(PhantomData<T>);

#[device]
impl<T: Scalar> Reduction for Multiplying<T> {
    type Term = T;
    type State = T::__Total;
    type Partial = T::__Total;
    type Output = T;

    fn start() -> T::__Total {
        T::ONE.cast()
    }

    fn take(state: &mut T::__Total, term: T) {
        *state = (*state).__times(term.cast());
    }

    fn partial(state: T::__Total) -> T::__Total {
        state
    }

    fn merge(a: T::__Total, b: T::__Total) -> T::__Total {
        a.__times(b)
    }

    fn output(partial: T::__Total) -> T {
        partial.cast()
    }
}

/// `O`, which picks one of two numbers, for numbers with an index.
#[doc(hidden)]
pub struct Located<O>(PhantomData<O>);

#[device]
impl<T: Scalar, O: Operator<Value = T>> Operator for Located<O> {
    type Value = (usize, T);

    fn identity() -> (usize, T) {
        (usize::MAX, O::identity())
    }

    /// `a` is never a NaN: it starts as the identity, and a NaN equals no `best`.
    fn of_both(a: (usize, T), b: (usize, T)) -> (usize, T) {
        let best = O::of_both(a.1, b.1);
        if (b.1 == best) & ((a.1 != best) | (b.0 < a.0)) {
            b
        } else {
            a
        }
    }
}
