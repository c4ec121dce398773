//! Sums whose bits do not depend on the order of their terms.
//!
//! This is binned summation (Demmel and Nguyen, "Parallel reproducible summation", 2015). The range of
//! exponents is cut into *bins* at fixed places. A term is cut into one integer for each bin, and integers add
//! exactly, in any order. Only the three highest bins in use are kept. Which those are depends on the largest
//! term alone, and no carry passes between bins before the end, so dropping a bin early or late is the same.

use super::Reduction;
use crate::ApiKind;
use crate::ir::{High, Stmt};
use crate::lang::{Float, Int, Scalar};
use crate::stage::Tree;
use alpaka_macros::{Data, Element, device};
use std::marker::PhantomData;

const BINS: usize = 3;

/// The numbers that describe the bins of `F`. The unit of bin zero is its least subnormal.
trait Bins: Float {
    const DIGITS: i32 = Self::__PRECISION as i32;
    const BIAS: i32 = (1 << (Self::Bits::BITS - Self::__PRECISION - 1)) - 1;
    /// The bits in a bin. With three to spare, adding a [`rounder`] never changes its exponent.
    const WIDTH: i32 = Self::DIGITS - 3;
    const LEAST_EXPONENT: i32 = 2 - Self::BIAS - Self::DIGITS;
    /// So many terms cannot overflow a counter of `Self::Bits`.
    const MOST_PENDING: u32 = (1 << (Self::Bits::BITS as i32 - Self::WIDTH)) - 1;
}

impl<F: Float> Bins for F {}

#[device]
fn power_of_two<F: Float>(exponent: i32) -> F {
    let biased = exponent.wrapping_add(const { F::BIAS }).cast::<F::Bits>();
    F::from_bits(biased.wrapping_shl(const { F::__PRECISION - 1 }))
}

/// Adding this rounds a scaled term to the unit of the bin that is so far `below` the top. The low bits of the sum then count those units.
#[device]
fn rounder<F: Float>(below: usize) -> F {
    let exponent = const { F::DIGITS - 1 } - below as i32 * const { F::WIDTH };
    1.5f32.cast::<F>() * power_of_two::<F>(exponent)
}

/// The exact sums of the highest bins.
#[derive(Clone, Copy, Debug, Element)]
pub struct Binned {
    /// From the highest down, each in the unit of its bin.
    sums: [i128; BINS],
    /// The number of the highest bin.
    top: i32,
    /// The sum of the terms that are infinite or NaN.
    special: f32,
}

#[device]
impl Binned {
    const ZERO: Self = Self {
        sums: [0; BINS],
        top: BINS as i32 - 1,
        special: 0.0,
    };

    /// The same with a top bin of at least `top`, less the bins that are then too low.
    fn raised(self, top: i32) -> Self {
        let ([high, middle, _], rise) = (self.sums, top.wrapping_sub(self.top));
        let sums = match rise {
            ..=0 => self.sums,
            1 => [0, high, middle],
            2 => [0, 0, high],
            _ => [0; BINS],
        };
        Self {
            sums,
            top: top.max(self.top),
            special: self.special,
        }
    }

    fn merged(self, mut other: Self) -> Self {
        let mut all = self;
        // Most merges are among threads, whose terms are of similar sizes.
        if all.top != other.top {
            (all, other) = (all.raised(other.top), other.raised(all.top));
        }
        #[unroll]
        for bin in 0..BINS {
            all.sums[bin] = all.sums[bin].wrapping_add(other.sums[bin]);
        }
        all.special += other.special;
        all
    }

    /// The nearest float.
    fn rounded<F: Float>(self) -> F {
        if self.special.is_nan() {
            return F::NAN;
        }
        if self.special != 0.0 {
            return self.special.cast();
        }
        let ([high, middle, low], width) = (self.sums, const { F::WIDTH as u32 });
        let (mask, middle) = ((1i128 << width) - 1, middle + (low >> width));
        let (whole, fraction) = (
            high + (middle >> width),
            (middle & mask) << width | low & mask,
        );
        // What does not fit in 128 bits lies far below the result's last digit, and only breaks ties.
        let kept = (whole.unsigned_abs().leading_zeros() - 2).min(2 * width);
        let lost = 2 * width - kept;
        let is_inexact = fraction & ((1i128 << lost) - 1) != 0;
        let digits = whole << kept | fraction >> lost | is_inexact as i128;
        let digits: F = if const { F::Bits::BITS == 64 } {
            (digits as f64).cast()
        } else {
            (digits as f32).cast()
        };
        // In two steps, since the power alone may be subnormal or infinite.
        let exponent = unit_exponent::<F>(self.top) - kept as i32;
        digits * power_of_two::<F>(exponent / 2) * power_of_two::<F>(exponent - exponent / 2)
    }
}

#[device]
fn unit_exponent<F: Float>(bin: i32) -> i32 {
    bin.wrapping_mul(const { F::WIDTH })
        .wrapping_add(const { F::LEAST_EXPONENT })
}

/// Tells the CPU's vectoriser that the branch around it is rarely taken.
#[device]
#[twin(|stage, _, _| {
    let is_for_cpu = stage.target.api == ApiKind::Cpu;
    stage.ir.extend(is_for_cpu.then_some(Stmt::High(High::Rare)));
    Ok(Tree::unit())
})]
fn rarely() {
    std::hint::cold_path();
}

/// A thread's sum. Most terms touch only the counters, which are moved to `settled` before they can overflow.
#[derive(Clone, Copy, Debug, Data)]
pub struct Running<F: Float> {
    settled: Binned,
    /// Turns a term into units of the top bin.
    scale: F,
    /// The wrapping sums of the bits of each pending term plus each bin's [`rounder`].
    counters: [F::Bits; BINS],
    pending: u32,
}

#[device]
impl<F: Float> Running<F> {
    fn after(settled: Binned) -> Self {
        Self {
            settled,
            scale: power_of_two::<F>(unit_exponent::<F>(settled.top).wrapping_neg()),
            counters: [0u32.cast::<F::Bits>(); BINS],
            pending: 0,
        }
    }

    fn total(self) -> Binned {
        let mut total = self.settled;
        #[unroll]
        for bin in 0..BINS {
            let rounders = rounder::<F>(bin)
                .to_bits()
                .wrapping_mul(self.pending.cast());
            let units = self.counters[bin].wrapping_sub(rounders).cast_signed();
            total.sums[bin] = total.sums[bin].wrapping_add(units.cast::<i64>() as i128);
        }
        total
    }

    fn take(&mut self, term: F) {
        let mut rest = term * self.scale;
        // Such a term is below half the unit of the next bin, which so gets nothing of it. A NaN does not fit.
        let fits = rest.abs() < power_of_two::<F>(const { F::WIDTH - 1 });
        if !fits | (self.pending == const { F::MOST_PENDING }) {
            rarely();
            let finite = if term.is_finite() { term } else { F::ZERO };
            let exponent = finite
                .abs()
                .to_bits()
                .wrapping_shr(const { F::__PRECISION - 1 });
            // The lowest bin in which it fits.
            let top = exponent
                .cast::<u32>()
                .wrapping_add(const { F::WIDTH as u32 + 2 })
                / const { F::WIDTH as u32 };
            let mut settled = self.total().raised(top as i32);
            settled.special += (term - finite).cast::<f32>();
            *self = Self::after(settled);
            rest = finite * self.scale;
        }
        #[unroll]
        for bin in 0..BINS {
            let rounded = rest + rounder::<F>(bin);
            self.counters[bin] = self.counters[bin].wrapping_add(rounded.to_bits());
            rest -= rounded - rounder::<F>(bin);
        }
        self.pending = self.pending.wrapping_add(1);
    }
}

/// The sum of floats `T`, in the bins of `F`, which is `f32` or `f64`.
#[doc(hidden)]
pub struct Binning<T, F>(PhantomData<(T, F)>);

#[device]
impl<T: Scalar, F: Float> Reduction for Binning<T, F> {
    type Term = T;
    type State = Running<F>;
    type Partial = Binned;
    type Output = T;

    fn start() -> Running<F> {
        Running::after(Binned::ZERO)
    }

    fn take(state: &mut Running<F>, term: T) {
        state.take(term.cast());
    }

    fn partial(state: Running<F>) -> Binned {
        state.total()
    }

    fn merge(a: Binned, b: Binned) -> Binned {
        a.merged(b)
    }

    fn output(partial: Binned) -> T {
        partial.rounded::<F>().cast()
    }
}

type Partial<T> = <<T as Scalar>::__Sum as Reduction>::Partial;

/// A sum that is not yet rounded, from a [`PartialSum`](super::PartialSum).
///
/// However the terms are cut into subtotals, merging those gives the bits of one [`Sum`](super::Sum) of them all.
#[derive(Clone, Copy, Element)]
pub struct Subtotal<T: Scalar>(Partial<T>);

#[device]
impl<T: Scalar> Subtotal<T> {
    /// That of no terms.
    pub fn empty() -> Self {
        Subtotal(<T::__Sum>::partial(<T::__Sum>::start()))
    }

    /// That of the terms of both.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        Subtotal(<T::__Sum>::merge(self.0, other.0))
    }

    /// The sum, rounded.
    pub fn value(self) -> T {
        <T::__Sum>::output(self.0)
    }
}

impl<T: Scalar> std::fmt::Debug for Subtotal<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Subtotal").field(&self.value()).finish()
    }
}

/// Each passes on to the number's own sum. Unlike that, they name `T`, so that rustc infers it from a buffer.
macro_rules! sums {
    ($($name:ident -> $output:ty: |$subtotal:ident| $result:expr;)*) => {$(
        #[doc(hidden)]
        pub struct $name<T>(PhantomData<T>);

        #[device]
        impl<T: Scalar> Reduction for $name<T> {
            type Term = T;
            type State = <T::__Sum as Reduction>::State;
            type Partial = Subtotal<T>;
            type Output = $output;

            fn start() -> Self::State {
                <T::__Sum>::start()
            }

            fn take(state: &mut Self::State, term: T) {
                <T::__Sum>::take(state, term);
            }

            fn partial(state: Self::State) -> Subtotal<T> {
                Subtotal(<T::__Sum>::partial(state))
            }

            fn merge(a: Subtotal<T>, b: Subtotal<T>) -> Subtotal<T> {
                a.merge(b)
            }

            fn output($subtotal: Subtotal<T>) -> $output {
                $result
            }
        }
    )*};
}

sums! {
    Summing -> T: |subtotal| subtotal.value();
    Unrounded -> Subtotal<T>: |subtotal| subtotal;
}
