//! Integer arithmetic, apart from division.

use super::{Held, Simd, Val, promoted};
use crate::machine::Kind;
use alpaka_ir::BinaryOp::{
    self, Add, And, Div, Max, Min, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor,
};
use alpaka_ir::{CompareOp, HalfConversion, Type, UnaryOp};

impl Simd {
    /// The low bits of a 32-bit integer, as a `ty` of at most so many.
    pub fn wrap(&mut self, a: &Val, ty: Type) -> Val {
        let unused = u64::from(32 - ty.bits());
        match a.held {
            _ if unused == 0 => a.clone(),
            Held::General => Val::general(ty, self.code.extend(ty, a.regs[0])),
            _ if ty.is_signed() => {
                let at_top = self.with(Shl, &a.retyped(Type::I32), unused);
                self.with(Shr, &at_top, unused)
            }
            _ => self.with(And, &a.retyped(Type::U32), u64::from(u32::MAX) >> unused),
        }
        .retyped(ty)
    }

    pub(super) fn integer_unary(&mut self, op: UnaryOp, a: &Val) -> Val {
        match op {
            UnaryOp::Neg => {
                let zero = self.constant(a.ty, 0);
                self.binary(Sub, &zero, a)
            }
            UnaryOp::Not => self.with(Xor, a, u64::MAX),
            UnaryOp::Half(HalfConversion::ToBf16) => self.round_to_bf16(a),
            UnaryOp::Half(_) => self.apply(Kind::Unary(op), &[a]),
            _ if a.is_general() => {
                Val::general(a.ty, self.code.scalar(Kind::Unary(op), a.ty, &a.regs))
            }
            _ if self.has(Kind::Unary(op), a.ty) => self.apply(Kind::Unary(op), &[a]),
            UnaryOp::LeadingZeros => {
                let smeared = (0..a.ty.bits().ilog2()).fold(a.clone(), |bits, step| {
                    let lower = self.with(Shr, &bits, 1 << step);
                    self.binary(Or, &bits, &lower)
                });
                let zeros = self.unary(UnaryOp::Not, &smeared);
                self.count_ones(&zeros)
            }
            _ => self.count_ones(a),
        }
    }

    /// Adds neighbouring fields of 1, 2 and 4 bits, and then all the bytes.
    fn count_ones(&mut self, a: &Val) -> Val {
        let fields = [(1, u64::MAX / 3), (2, u64::MAX / 5), (4, u64::MAX / 17)];
        let mut sums = fields.into_iter().fold(a.clone(), |sums, (width, low)| {
            let upper = self.with(Shr, &sums, width);
            let [upper, lower] = [upper, sums].map(|half| self.with(And, &half, low));
            self.binary(Add, &upper, &lower)
        });
        for step in 3..a.ty.bits().ilog2() {
            let upper = self.with(Shr, &sums, 1 << step);
            sums = self.binary(Add, &sums, &upper);
        }
        self.with(And, &sums, 0xFF)
    }

    pub(super) fn integer_binary(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        let ty = a.ty;
        if matches!(op, Shl | Shr) {
            return self.shift(op, a, b);
        }
        if ty.size() < 4 {
            let [a, b] = [a, b].map(|operand| operand.retyped(promoted(ty)));
            let result = self.integer_binary(op, &a, &b);
            return match op {
                Add | Sub | Mul | Div | Rem => self.wrap(&result, ty),
                _ => result.retyped(ty),
            };
        }
        let is_scalar = a.is_general() && b.is_general();
        match (op, self.known(b).map(|b| b.bits())) {
            (Div | Rem, _) => self.divide(op, a, b),
            (Min | Max, _) if is_scalar || !self.has(Kind::Binary(op), ty) => {
                let is_less = self.compare(CompareOp::Lt, a, b);
                let [then, otherwise] = if op == Min { [a, b] } else { [b, a] };
                self.select(&is_less, then, otherwise)
            }
            _ if is_scalar => Val::general(ty, self.code.binary(op, ty, a.regs[0], b.regs[0])),
            (Add | Mul | And | Or | Xor, _) if a.is_general() => self.binary(op, b, a),
            (Or | Xor | Add, _)
                if let Some(rotated) = self.rotation(a, b).or_else(|| self.rotation(b, a)) =>
            {
                rotated
            }
            (Add | Sub | Or | Xor, Some(0)) | (Mul, Some(1)) => a.clone(),
            (Mul, Some(bits)) if bits.is_power_of_two() => self.with(Shl, a, bits.ilog2().into()),
            // A multiplication of lanes takes ten cycles or more.
            (Mul, Some(bits)) if bits.count_ones() == 2 => {
                let shifts = [bits.ilog2(), bits.trailing_zeros()];
                let [upper, lower] = shifts.map(|shift| self.with(Shl, a, shift.into()));
                self.binary(Add, &upper, &lower)
            }
            _ if self.has(Kind::Binary(op), ty) => self.apply(Kind::Binary(op), &[a, b]),
            (Mul, _) => self.long_product(a, b),
            _ => self.high_product(a, b),
        }
    }

    /// `upper | lower`, if those are the two parts of a rotation.
    fn rotation(&mut self, upper: &Val, lower: &Val) -> Option<Val> {
        let left @ Kind::ShiftBy(Shl, amount) = self.code.definition(upper.regs[0])?.kind else {
            return None;
        };
        let (ty, whole) = (upper.ty.unsigned(), self.first_operand(upper)?);
        let right = Kind::ShiftBy(Shr, (ty.bits() as u8).checked_sub(amount)?);
        let is_rotation = self.is_given_by(upper, left, ty, &[&whole])
            && self.is_given_by(lower, right, ty, &[&whole]);
        (is_rotation && self.has(Kind::Rotate(amount), ty))
            .then(|| self.apply(Kind::Rotate(amount), &[&whole]))
    }

    fn shift(&mut self, op: BinaryOp, a: &Val, amount: &Val) -> Val {
        let (ty, whole) = (a.ty, promoted(a.ty));
        let is_scalar = a.is_general() && amount.is_general();
        let amount = if is_scalar && ty == whole && self.known(amount).is_none() {
            amount.clone()
        } else {
            self.with(And, amount, (ty.bits() - 1).into())
        };
        let shifted = match self.known(&amount).map(|amount| amount.bits()) {
            Some(0) => return a.clone(),
            _ if is_scalar => {
                Val::general(ty, self.code.binary(op, whole, a.regs[0], amount.regs[0]))
            }
            // Without an arithmetic shift, a negative number is inverted before and after.
            _ if !self.has(Kind::Binary(op), whole) => {
                let signs = self.signs(a);
                let magnitude = self.binary(Xor, a, &signs).retyped(ty.unsigned());
                let shifted = self.shift(op, &magnitude, &amount).retyped(ty);
                self.binary(Xor, &shifted, &signs)
            }
            Some(bits) => self.apply(Kind::ShiftBy(op, bits as u8), &[a]),
            None => {
                let amount = self.cast(&amount, whole.unsigned());
                self.lanewise(Kind::Binary(op), whole, ty, &[a, &amount])
            }
        };
        if op == Shl && ty != whole {
            self.wrap(&shifted, ty)
        } else {
            shifted
        }
    }

    /// All ones where a signed integer is negative, and else zero.
    pub(super) fn signs(&mut self, a: &Val) -> Val {
        if a.is_general() || self.has(Kind::Binary(Shr), a.ty) {
            return self.with(Shr, a, (a.ty.bits() - 1).into());
        }
        let zero = self.constant(a.ty, 0);
        // An instruction set that lacks this shift has no mask registers either.
        self.compare(CompareOp::Lt, a, &zero).retyped(a.ty)
    }

    /// The product of the low halves of two `U64`s.
    pub fn mul_wide(&mut self, a: &Val, b: &Val) -> Val {
        self.apply(Kind::MulWide, &[a, b])
    }

    /// The products of the halves of two 64-bit integers: low by low, the two mixed ones, and high by high.
    fn partial_products(&mut self, a: &Val, b: &Val) -> [Val; 4] {
        let [a, b] = [a, b].map(|operand| operand.retyped(Type::U64));
        let [a_high, b_high] = [&a, &b].map(|operand| self.with(Shr, operand, 32));
        [(&a, &b), (&a, &b_high), (&a_high, &b), (&a_high, &b_high)].map(|(a, b)| {
            match self.known(b).filter(|b| b.bits() == 0) {
                Some(_) => b.clone(),
                None => self.mul_wide(a, b),
            }
        })
    }

    fn long_product(&mut self, a: &Val, b: &Val) -> Val {
        let [low, first, second, _] = self.partial_products(a, b);
        let mixed = self.binary(Add, &first, &second);
        let mixed = self.with(Shl, &mixed, 32);
        self.binary(Add, &low, &mixed).retyped(a.ty)
    }

    fn high_product(&mut self, a: &Val, b: &Val) -> Val {
        if a.ty.is_signed() {
            // A negative factor counts 2^bits too much as an unsigned one.
            let [x, y] = [a, b].map(|factor| factor.retyped(a.ty.unsigned()));
            let high = self.binary(MulHigh, &x, &y).retyped(a.ty);
            return [(a, b), (b, a)]
                .into_iter()
                .fold(high, |high, (one, other)| {
                    let signs = self.signs(one);
                    let excess = self.and(&signs, other);
                    self.binary(Sub, &high, &excess)
                });
        }
        if a.ty == Type::U32 {
            return self.high_product_of_words(a, b);
        }
        let [low, first, second, high] = self.partial_products(a, b);
        let carry = self.with(Shr, &low, 32);
        let first = self.binary(Add, &first, &carry);
        let rest = self.with(And, &first, u32::MAX.into());
        let second = self.binary(Add, &second, &rest);
        [first, second].into_iter().fold(high, |high, mixed| {
            let carry = self.with(Shr, &mixed, 32);
            self.binary(Add, &high, &carry)
        })
    }

    /// Takes each pair of lanes for one of 64 bits, and multiplies the even lanes and the odd ones in turn.
    fn high_product_of_words(&mut self, a: &Val, b: &Val) -> Val {
        let ([a, b], held) = ([a, b].map(|factor| self.spread(factor)), Held::Lanes32);
        let (pairs, is_odd) = (
            self.piece_lanes(held) / 2,
            self.constant_mask(held, |lane| lane % 2 == 1),
        );
        let regs = a.regs.iter().zip(&b.regs).map(|(&a, &b)| {
            let mut on_pairs = |kind, args: &[_]| {
                let inst = crate::machine::Inst::new(kind, Type::U64, pairs as u8, args);
                let (class, bytes) = self.piece_register(Type::U32, held);
                self.code.pure(inst, class, bytes)
            };
            let down = Kind::ShiftBy(Shr, 32);
            let even = on_pairs(Kind::MulWide, &[a, b]);
            let even = on_pairs(down, &[even]);
            let odd_factors = [a, b].map(|factor| on_pairs(down, &[factor]));
            let odd = on_pairs(Kind::MulWide, &odd_factors);
            self.piece(Kind::Select, Type::U32, held, &[is_odd, odd, even])
        });
        Val {
            regs: regs.collect(),
            ..a
        }
    }
}
