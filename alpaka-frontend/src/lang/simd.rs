//! Short vectors. They are arrays with operators, and each thread has its own, also on the CPU.

use super::{Float, Int, Scalar};
use alpaka_macros::{Element, device};
use std::ops::{
    Add, AddAssign, BitAnd, BitOr, BitXor, Div, DivAssign, Mul, MulAssign, Neg, Not, Rem,
    RemAssign, Sub, SubAssign,
};

/// `N` numbers that operators act on lane by lane. The right operand may also be one number.
///
/// Views [`load`](super::View::load) and [`store`](super::ViewMut::store) them, and
/// [`Acc::packs`](super::Acc::packs) loops over a view in them. On the CPU, whose vector lanes are threads, it adds no lanes.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(transparent)]
pub struct Simd<T, const N: usize>(pub [T; N]);

/// A truth for each lane of a [`Simd`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Element)]
#[repr(transparent)]
pub struct Mask<const N: usize>(pub [bool; N]);

#[device(operator)]
impl<T: Scalar, const N: usize> Simd<T, N> {
    /// `value` in every lane.
    pub fn splat(value: T) -> Self {
        Self([value; N])
    }

    /// `lane(0)`, `lane(1)` and so on.
    pub fn from_fn(lane: impl FnMut(usize) -> T) -> Self {
        Self(std::array::from_fn(lane))
    }

    /// `function` of each lane.
    pub fn map<U: Scalar>(self, mut function: impl FnMut(T) -> U) -> Simd<U, N> {
        Simd::from_fn(|lane| function(self.0[lane]))
    }

    /// `as`, in each lane.
    pub fn cast<U: Scalar>(self) -> Simd<U, N> {
        self.map(|value| value.cast())
    }

    /// `abs`, in each lane.
    #[track_caller]
    pub fn abs(self) -> Self {
        self.map(|value| value.abs())
    }

    /// The lesser of each pair of lanes.
    pub fn simd_min(self, other: Self) -> Self {
        Self::from_fn(|lane| self.0[lane].min(other.0[lane]))
    }

    /// The greater of each pair of lanes.
    pub fn simd_max(self, other: Self) -> Self {
        Self::from_fn(|lane| self.0[lane].max(other.0[lane]))
    }

    /// Combines the lanes in a tree that depends on `N` alone: the upper half is folded onto the lower.
    pub fn reduce(mut self, combine: impl Fn(T, T) -> T) -> T {
        #[unroll]
        for level in (0..const { N.next_power_of_two().ilog2() }).rev() {
            let half = 1 << level;
            self = Self::from_fn(|lane| {
                if lane < half && lane + half < N {
                    combine(self.0[lane], self.0[lane + half])
                } else {
                    self.0[lane]
                }
            });
        }
        self.0[0]
    }

    /// The sum of the lanes, by [`reduce`](Self::reduce). Half floats are summed in `f32`.
    #[track_caller]
    pub fn reduce_sum(self) -> T {
        self.cast::<T::__Total>().reduce(|a, b| a + b).cast()
    }

    /// The product of the lanes, by [`reduce`](Self::reduce).
    #[track_caller]
    pub fn reduce_product(self) -> T {
        self.cast::<T::__Total>().reduce(|a, b| a * b).cast()
    }

    /// The least lane.
    pub fn reduce_min(self) -> T {
        self.reduce(|a, b| a.min(b))
    }

    /// The greatest lane.
    pub fn reduce_max(self) -> T {
        self.reduce(|a, b| a.max(b))
    }
}

#[device(operator)]
impl<T: Float, const N: usize> Simd<T, N> {
    /// `sqrt`, in each lane.
    pub fn sqrt(self) -> Self {
        self.map(|value| value.sqrt())
    }

    /// `mul_add`, in each lane.
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self::from_fn(|lane| self.0[lane].mul_add(factor.0[lane], addend.0[lane]))
    }
}

#[device(operator)]
impl<const N: usize> Mask<N> {
    /// The lanes of `if_true` where it holds, and those of `if_false` elsewhere.
    pub fn select<T: Scalar>(self, if_true: Simd<T, N>, if_false: Simd<T, N>) -> Simd<T, N> {
        Simd::from_fn(|lane| {
            if self.0[lane] {
                if_true.0[lane]
            } else {
                if_false.0[lane]
            }
        })
    }

    /// The number of lanes in which it holds.
    pub fn count(self) -> usize {
        Simd::<u32, N>::from_fn(|lane| self.0[lane].into()).reduce_sum() as usize
    }

    /// Whether it holds in some lane.
    pub fn any(self) -> bool {
        self.count() > 0
    }

    /// Whether it holds in every lane.
    pub fn all(self) -> bool {
        self.count() == N
    }
}

macro_rules! comparisons {
    ($($method:ident $op:tt)*) => {
        #[device(operator)]
        impl<T: Scalar, const N: usize> Simd<T, N> {$(
            #[doc = concat!("`", stringify!($op), "`, in each lane.")]
            pub fn $method(self, other: Self) -> Mask<N> {
                Mask(std::array::from_fn(|lane| self.0[lane] $op other.0[lane]))
            }
        )*}
    };
}

comparisons!(simd_eq == simd_ne != simd_lt < simd_le <= simd_gt > simd_ge >=);

macro_rules! arithmetic {
    ($($name:ident $method:ident $op:tt $assign:ident $assign_method:ident;)*) => {$(
        #[device(operator)]
        impl<T: Scalar, const N: usize> $name for Simd<T, N> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|lane| self.0[lane] $op other.0[lane])
            }
        }

        #[device(operator)]
        impl<T: Scalar, const N: usize> $name<T> for Simd<T, N> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: T) -> Self {
                self.map(|value| value $op other)
            }
        }

        #[device(operator)]
        impl<T: Scalar, R, const N: usize> $assign<R> for Simd<T, N>
        where
            Self: $name<R, Output = Self>,
        {
            #[track_caller]
            fn $assign_method(&mut self, other: R) {
                *self = *self $op other;
            }
        }
    )*};
}

arithmetic! {
    Add add + AddAssign add_assign;
    Sub sub - SubAssign sub_assign;
    Mul mul * MulAssign mul_assign;
    Div div / DivAssign div_assign;
    Rem rem % RemAssign rem_assign;
}

macro_rules! bitwise {
    ($($name:ident $method:ident $op:tt;)*) => {$(
        #[device(operator)]
        impl<T: Int, const N: usize> $name for Simd<T, N> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::from_fn(|lane| self.0[lane] $op other.0[lane])
            }
        }

        #[device(operator)]
        impl<const N: usize> $name for Mask<N> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|lane| self.0[lane] $op other.0[lane]))
            }
        }
    )*};
}

bitwise! {
    BitAnd bitand &;
    BitOr bitor |;
    BitXor bitxor ^;
}

#[device(operator)]
impl<T: Scalar + Neg<Output = T>, const N: usize> Neg for Simd<T, N> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        self.map(|value| -value)
    }
}

#[device(operator)]
impl<const N: usize> Not for Mask<N> {
    type Output = Self;

    fn not(self) -> Self {
        Self(std::array::from_fn(|lane| !self.0[lane]))
    }
}
