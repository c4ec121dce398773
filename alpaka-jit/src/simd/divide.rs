//! Integer division, which no vector instruction does.

use super::{Simd, Val};
use alpaka_ir::BinaryOp::{self, Add, Div, Max, Mul, MulHigh, Or, Shr, Sub, Xor};
use alpaka_ir::{CompareOp, Type};

impl Simd {
    /// `Div` or `Rem`, on 32 or 64 bits. It never traps.
    pub(super) fn divide(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        let [a, b] = [a, b].map(|operand| match self.is_uniform(operand) {
            true => self.gathered(operand),
            false => operand.clone(),
        });
        let quotient = if a.ty.is_signed() {
            let signs = [&a, &b].map(|operand| self.signs(operand));
            let [x, y] = [(&a, &signs[0]), (&b, &signs[1])].map(|(operand, signs)| {
                self.negated_where(operand, signs).retyped(a.ty.unsigned())
            });
            let magnitude = self.quotient(&x, &y).retyped(a.ty);
            let signs = self.binary(Xor, &signs[0], &signs[1]);
            self.negated_where(&magnitude, &signs)
        } else {
            self.quotient(&a, &b)
        };
        if op == Div {
            return quotient;
        }
        let whole = self.binary(Mul, &quotient, &b);
        self.binary(Sub, &a, &whole)
    }

    fn negated_where(&mut self, a: &Val, signs: &Val) -> Val {
        let inverted = self.binary(Xor, a, signs);
        self.binary(Sub, &inverted, signs)
    }

    /// Of unsigned integers.
    fn quotient(&mut self, a: &Val, b: &Val) -> Val {
        if let Some(divisor) = self.known(b) {
            return self.quotient_by(a, divisor.bits().max(1));
        }
        if a.is_general() && b.is_general() {
            let b = self.with(Max, b, 1);
            return Val::general(a.ty, self.code.binary(Div, a.ty, a.regs[0], b.regs[0]));
        }
        if a.ty == Type::U32 {
            // A quotient that is no integer is at least 2^-32 of itself away from one, so rounding never crosses one.
            let [a, b] = [a, b].map(|operand| self.cast(operand, Type::F64));
            let exact = self.binary(Div, &a, &b);
            return self.truncate(&exact, Type::U32);
        }
        let (bits, limit) = (self.binary(Or, a, b), self.constant(Type::U64, 1 << 32));
        let is_short = self.compare(CompareOp::Lt, &bits, &limit);
        let are_short = self.all(&is_short);
        let in_words = |simd: &mut Self| {
            let [a, b] = [a, b].map(|operand| simd.cast(operand, Type::U32));
            let quotient = simd.quotient(&a, &b);
            Some(simd.cast(&quotient, Type::U64))
        };
        let one_by_one = |simd: &mut Self| {
            let divide = |simd: &mut Self, _, pair: &[Val]| Some(simd.quotient(&pair[0], &pair[1]));
            simd.each_lane(None, &[a, b], Some(Type::U64), &divide)
        };
        Self::either_way(self, are_short, Some(Type::U64), in_words, one_by_one)
            .unwrap_or_else(|| a.clone())
    }

    /// Multiplies by a scaled reciprocal, by the method of Granlund and Montgomery.
    fn quotient_by(&mut self, a: &Val, divisor: u64) -> Val {
        let (bits, shift) = (a.ty.bits(), divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.with(Shr, a, shift.into());
        }
        let (divisor, scale) = (u128::from(divisor), 1u128 << (bits + shift));
        let reciprocal = scale.div_ceil(divisor);
        if reciprocal * divisor - scale <= 1 << shift {
            let high = self.with(MulHigh, a, reciprocal as u64);
            return self.with(Shr, &high, shift.into());
        }
        // One more bit makes it exact. That bit does not fit the factor, and is added as `a` itself.
        let excess = (2u128 << shift) - divisor;
        let high = self.with(MulHigh, a, ((excess << bits) / divisor + 1) as u64);
        let rest = self.binary(Sub, a, &high);
        let half = self.with(Shr, &rest, 1);
        let mean = self.binary(Add, &half, &high);
        self.with(Shr, &mean, shift.into())
    }
}
