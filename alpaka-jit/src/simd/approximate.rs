//! The functions of `f32` that `fast_math` allows, within the bounds of a GPU's instructions.
//!
//! The polynomials interpolate their functions at Chebyshev nodes, and start with their constant terms.

use super::{Simd, Val};
use crate::machine::Kind;
use alpaka_ir::BinaryOp::{Add, Div, Max, Min, Mul, Shl, Shr, Sub, Xor};
use alpaka_ir::Type::{F32, I32, U32};
use alpaka_ir::{Approximation, CompareOp, UnaryOp};
use std::f64::consts::{FRAC_1_PI, PI};

/// `2^x`, from -1/2 to 1/2.
const EXP2: [f64; 7] = [
    1.0,
    0.693147188,
    0.240226508,
    0.0555035711,
    0.00961808256,
    0.00133908634,
    0.000154531629,
];

/// `log2(1 + x) / x`, where `1 + x` is from 1/√2 to √2.
const LOG2: [f64; 8] = [
    1.44269499,
    -0.721352931,
    0.480916708,
    -0.360225182,
    0.287288882,
    -0.249271822,
    0.232652579,
    -0.142759734,
];

/// `(sin(x) / x - 1) / x²` in `x²`, up to π/2.
const SINE: [f64; 4] = [-0.16666666, 0.00833324213, -0.000198227395, 2.63475634e-6];

/// Added to a small float, it leaves the nearest integer in the last bits.
const SHIFTER: f64 = (3 << 22) as f64;

const FRACTION_BITS: u64 = 23;

impl Simd {
    pub(super) fn approximate(&mut self, function: Approximation, x: &Val) -> Val {
        // Only on the widest vectors is a division so slow that an estimate gains.
        let has_estimates =
            x.ty == F32 && self.has(Kind::Unary(UnaryOp::Approximate(function)), F32);
        let one = self.float(x.ty, 1.0);
        match function {
            Approximation::Exp2 => self.exp2(x),
            Approximation::Log2 => self.log2(x),
            Approximation::Sin => self.sine(x, 0.0),
            Approximation::Cos => self.sine(x, 0.5),
            Approximation::Recip if has_estimates => {
                let estimate = self.estimate(function, x);
                self.refine(&estimate, x, &estimate, 1.0)
            }
            Approximation::Sqrt | Approximation::Rsqrt if has_estimates => {
                let estimate = self.estimate(Approximation::Rsqrt, x);
                let root = self.binary(Mul, x, &estimate);
                if function == Approximation::Rsqrt {
                    return self.refine(&estimate, &root, &estimate, 0.5);
                }
                // Zero and infinity are their own roots, and give a NaN above.
                let refined = self.refine(&root, &root, &estimate, 0.5);
                let twice = self.binary(Add, x, x);
                let is_own_root = self.compare(CompareOp::Eq, x, &twice);
                self.select(&is_own_root, x, &refined)
            }
            Approximation::Recip => self.binary(Div, &one, x),
            Approximation::Sqrt => self.unary(UnaryOp::Sqrt, x),
            Approximation::Rsqrt => {
                let root = self.unary(UnaryOp::Sqrt, x);
                self.binary(Div, &one, &root)
            }
        }
    }

    fn estimate(&mut self, function: Approximation, x: &Val) -> Val {
        self.apply(Kind::Unary(UnaryOp::Approximate(function)), &[x])
    }

    /// Newton's step for an `estimate` that is exact where `a * b` is one.
    fn refine(&mut self, estimate: &Val, a: &Val, b: &Val, rate: f64) -> Val {
        let [minus_one, rate, limit] = [-1.0, -rate, 1e-3].map(|number| self.float(F32, number));
        let (error, step) = (
            self.mul_add(a, b, &minus_one),
            self.binary(Mul, estimate, &rate),
        );
        let refined = self.mul_add(&error, &step, estimate);
        // For zero and infinity the error is no small number, and the estimate is right.
        let is_near = self.compare(CompareOp::Lt, &error, &limit);
        self.select(&is_near, &refined, estimate)
    }

    fn polynomial(&mut self, x: &Val, coefficients: &[f64]) -> Val {
        let highest = self.float(F32, coefficients[coefficients.len() - 1]);
        (coefficients.iter().rev().skip(1)).fold(highest, |sum, &coefficient| {
            let coefficient = self.float(F32, coefficient);
            self.mul_add(&sum, x, &coefficient)
        })
    }

    /// `a`, limited by `bound` as `op` does it, but a NaN stays.
    fn limited(&mut self, op: alpaka_ir::BinaryOp, a: &Val, bound: f64) -> Val {
        let bound = self.float(F32, bound);
        if self.has(Kind::Pick(op), F32) {
            return self.apply(Kind::Pick(op), &[&bound, a]);
        }
        let [low, high] = if op == Min { [&bound, a] } else { [a, &bound] };
        let is_past = self.compare(CompareOp::Lt, low, high);
        self.select(&is_past, &bound, a)
    }

    fn exp2(&mut self, x: &Val) -> Val {
        // The scale is zero at the lower end. Large ones are halved, since 2^128 is no float.
        let x = self.limited(Max, x, -127.0);
        let x = self.limited(Min, &x, 128.0);
        let [shifter, half] = [SHIFTER + 127.0, 0.5].map(|number| self.float(F32, number));
        let shifted = self.binary(Add, &x, &shifter);
        let whole = self.binary(Sub, &shifted, &shifter);
        let fraction = self.binary(Sub, &x, &whole);
        let power = self.polynomial(&fraction, &EXP2);
        let is_large = self.compare(CompareOp::Lt, &half, &whole);
        let (exponent, twice) = (shifted.retyped(U32), self.binary(Add, &power, &power));
        let lower = self.with(Sub, &exponent, 1);
        let exponent = self.select(&is_large, &lower, &exponent);
        let power = self.select(&is_large, &twice, &power);
        let scale = self.with(Shl, &exponent, FRACTION_BITS).retyped(F32);
        self.binary(Mul, &power, &scale)
    }

    fn log2(&mut self, x: &Val) -> Val {
        let least = u64::from(std::f32::consts::FRAC_1_SQRT_2.to_bits());
        let above = self.with(Sub, &x.retyped(I32), least);
        let exponent = self.with(Shr, &above, FRACTION_BITS);
        let in_place = self.with(Shl, &exponent, FRACTION_BITS);
        let mantissa = self.binary(Sub, &x.retyped(I32), &in_place).retyped(F32);
        let numbers = [
            1.0,
            0.0,
            f32::MIN_POSITIVE.into(),
            f64::INFINITY,
            -f64::INFINITY,
            f64::NAN,
        ];
        let [one, zero, tiny, infinity, lowest, nan] =
            numbers.map(|number| self.float(F32, number));
        let (rest, exponent) = (self.binary(Sub, &mantissa, &one), self.cast(&exponent, F32));
        let ratio = self.polynomial(&rest, &LOG2);
        let mut result = self.mul_add(&rest, &ratio, &exponent);
        for (bound, below) in [(&tiny, &lowest), (&zero, &nan)] {
            let is_below = self.compare(CompareOp::Lt, x, bound);
            result = self.select(&is_below, below, &result);
        }
        let is_finite = self.compare(CompareOp::Lt, x, &infinity);
        self.select(&is_finite, &result, x)
    }

    /// The sine of `x` and so many half turns.
    fn sine(&mut self, x: &Val, half_turns: f64) -> Val {
        let head = f64::from(PI as f32);
        let numbers = [FRAC_1_PI, half_turns, SHIFTER, -head, head - PI];
        let [inverse, phase, shifter, head, tail] = numbers.map(|number| self.float(F32, number));
        let turns = self.mul_add(x, &inverse, &phase);
        let shifted = self.binary(Add, &turns, &shifter);
        let mut whole = self.binary(Sub, &shifted, &shifter);
        if half_turns != 0.0 {
            whole = self.binary(Sub, &whole, &phase);
        }
        let angle = self.mul_add(&whole, &head, x);
        let angle = self.mul_add(&whole, &tail, &angle);
        let square = self.binary(Mul, &angle, &angle);
        let (cube, ratio) = (
            self.binary(Mul, &square, &angle),
            self.polynomial(&square, &SINE),
        );
        let sine = self.mul_add(&cube, &ratio, &angle);
        let sign = self.with(Shl, &shifted.retyped(U32), 31);
        self.binary(Xor, &sine.retyped(U32), &sign).retyped(F32)
    }
}
