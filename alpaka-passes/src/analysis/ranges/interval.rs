//! The IR's integer arithmetic, on intervals.

use alpaka_ir::{BinaryOp, CompareOp, Const, HalfConversion, Type, UnaryOp, eval};

/// The numbers from `least` to `most`. A `Bool` is 0 or 1, and a float or a pointer is [`Self::ANY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub least: i128,
    pub most: i128,
}

impl Interval {
    /// All the integers of all types.
    pub const ANY: Self = Self::new(i64::MIN as i128, u64::MAX as i128);

    pub const fn new(least: i128, most: i128) -> Self {
        Self { least, most }
    }

    pub const fn exactly(number: i128) -> Self {
        Self::new(number, number)
    }

    pub fn all(ty: Type) -> Self {
        match ty {
            Type::Bool => Self::new(0, 1),
            Type::F32 | Type::F64 | Type::Ptr(_) => Self::ANY,
            _ => {
                let (least, most) = eval::int_range(ty);
                Self::new(least, most)
            }
        }
    }

    pub fn of(value: Const) -> Self {
        if value.ty().is_float() {
            Self::ANY
        } else {
            Self::exactly(value.int())
        }
    }

    pub fn single(self) -> Option<i128> {
        (self.least == self.most).then_some(self.least)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.least <= self.least && self.most <= other.most
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    pub fn overlap(self, other: Self) -> Option<Self> {
        let both = Self::new(self.least.max(other.least), self.most.min(other.most));
        (both.least <= both.most).then_some(both)
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.least + other.least, self.most + other.most)
    }

    pub fn negated(self) -> Self {
        Self::new(-self.most, -self.least)
    }

    /// The interval after wrapping to the integer type `ty`. If it straddles a wrap, that is the type's whole range.
    pub fn wrapped(self, ty: Type) -> Self {
        let [least, most] = [self.least, self.most].map(|end| Const::new(ty, end as u64).int());
        if self.most.checked_sub(self.least) == Some(most - least) {
            Self::new(least, most)
        } else {
            Self::all(ty)
        }
    }

    /// The range of a function that is monotonic in each argument, and so has its extremes at the four corners.
    fn corners(self, other: Self, apply: impl Fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let at = |a, b| apply(a, b).map(Self::exactly);
        let low = at(self.least, other.least)?.hull(at(self.least, other.most)?);
        let high = at(self.most, other.least)?.hull(at(self.most, other.most)?);
        Some(low.hull(high))
    }
}

/// [`Op::Unary`](alpaka_ir::Op::Unary) on an integer or a `Bool`.
pub fn unary(op: UnaryOp, ty: Type, a: Interval) -> Interval {
    match op {
        UnaryOp::Not if ty == Type::Bool => a.negated().plus(Interval::exactly(1)),
        UnaryOp::Not => a.negated().plus(Interval::exactly(-1)).wrapped(ty),
        UnaryOp::Neg => a.negated().wrapped(ty),
        UnaryOp::Half(HalfConversion::ToF16 | HalfConversion::ToBf16) => Interval::all(Type::U16),
        UnaryOp::CountOnes | UnaryOp::LeadingZeros => Interval::new(0, ty.bits().into()),
        _ => Interval::all(ty),
    }
}

/// [`Op::Binary`](alpaka_ir::Op::Binary) on integers or `Bool`s.
pub fn binary(op: BinaryOp, ty: Type, a: Interval, b: Interval) -> Interval {
    match unwrapped(op, ty, a, b) {
        Some(exact) if ty == Type::Bool => exact,
        Some(exact) => exact.wrapped(ty),
        None => Interval::all(ty),
    }
}

fn unwrapped(op: BinaryOp, ty: Type, a: Interval, b: Interval) -> Option<Interval> {
    use BinaryOp::{Add, And, Div, Max, Min, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor};
    let bits = i128::from(ty.bits());
    let (are_natural, is_short_shift) = (a.least >= 0 && b.least >= 0, b.most < bits);
    let all_ones = || (1 << (i128::BITS - (a.most | b.most).leading_zeros())) - 1;
    match op {
        BinaryOp::Scale => None,
        Add => Some(a.plus(b)),
        Sub => Some(a.plus(b.negated())),
        Mul => a.corners(b, i128::checked_mul),
        MulHigh => a.corners(b, |a, b| Some(a.checked_mul(b)? >> bits)),
        Min => a.corners(b, |a, b| Some(a.min(b))),
        Max => a.corners(b, |a, b| Some(a.max(b))),
        Div if b.least > 0 => a.corners(b, i128::checked_div),
        Rem if are_natural && a.most < b.least => Some(a),
        Rem if b.least > 0 => Some(Interval::new(
            a.least.clamp(1 - b.most, 0),
            a.most.clamp(0, b.most - 1),
        )),
        Shl if is_short_shift => a.corners(b, |a, b| a.checked_mul(1 << b)),
        Shr if is_short_shift => a.corners(b, |a, b| Some(a >> b)),
        Shr => Some(a.hull(Interval::exactly(0))),
        And | Or | Xor if let (Some(a), Some(b)) = (a.single(), b.single()) => {
            let [a, b] = [a, b].map(|number| Const::new(ty, number as u64));
            Some(Interval::of(eval::binary(op, a, b)))
        }
        And if are_natural => Some(Interval::new(0, a.most.min(b.most))),
        And if b.least >= 0 => Some(Interval::new(0, b.most)),
        Or if are_natural => Some(Interval::new(a.least.max(b.least), all_ones())),
        Xor if are_natural => Some(Interval::new(0, all_ones())),
        Div | Rem | Shl | And | Or | Xor => None,
    }
}

/// [`Op::Compare`](alpaka_ir::Op::Compare) of two integers `a` and `b`, given the interval of `a - b`.
pub fn compare(op: CompareOp, difference: Interval) -> Interval {
    let Interval { least, most } = difference;
    let (is_zero, may_be_zero) = (least == 0 && most == 0, least <= 0 && most >= 0);
    let (always, sometimes) = match op {
        CompareOp::Eq => (is_zero, may_be_zero),
        CompareOp::Ne => (!may_be_zero, !is_zero),
        CompareOp::Lt => (most < 0, least < 0),
        CompareOp::Le => (most <= 0, least <= 0),
    };
    Interval::new(always.into(), sometimes.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use BinaryOp::{Add, And, Div, Max, Min, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor};

    const TYPES: [Type; 6] = [
        Type::I8,
        Type::U8,
        Type::I32,
        Type::U32,
        Type::I64,
        Type::U64,
    ];

    /// A number and an interval around it, often near zero or an end of the type.
    fn sample(random: &mut fastrand::Rng, ty: Type) -> (Const, Interval) {
        let anchors = [0, 1 << (ty.bits() - 1), random.u64(..) >> random.u32(..64)];
        let anchor = anchors[random.usize(..3)];
        let mut three = [(); 3].map(|()| {
            let distance = random.i64(..) >> random.u32(..64).max(random.u32(..80).min(63));
            Const::new(ty, anchor.wrapping_add_signed(distance))
        });
        three.sort_by_key(|number| number.int());
        (
            three[random.usize(..3)],
            Interval::new(three[0].int(), three[2].int()),
        )
    }

    #[track_caller]
    fn assert_holds(interval: Interval, result: Const, case: impl std::fmt::Debug) {
        assert!(
            Interval::of(result).is_within(interval)
                && interval.is_within(Interval::all(result.ty())),
            "{case:?} gives {result:?}, and {interval:?}"
        );
    }

    #[test]
    fn every_result_lies_in_its_interval() {
        let random = &mut fastrand::Rng::with_seed(1);
        for ty in TYPES.into_iter().cycle().take(30_000) {
            let ((a, around_a), (b, around_b)) = (sample(random, ty), sample(random, ty));
            for op in [Add, Sub, Mul, MulHigh, Div, Rem, Min, Max, And, Or, Xor] {
                let interval = binary(op, ty, around_a, around_b);
                assert_holds(interval, eval::binary(op, a, b), (op, a, b));
            }
            let (by, around_by) = sample(random, Type::U32);
            for op in [Shl, Shr] {
                let interval = binary(op, ty, around_a, around_by);
                assert_holds(interval, eval::binary(op, a, by), (op, a, by));
            }
            for op in [UnaryOp::Neg, UnaryOp::Not, UnaryOp::LeadingZeros] {
                assert_holds(unary(op, ty, around_a), eval::unary(op, a), (op, a));
            }
            for op in [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le] {
                let interval = compare(op, around_a.plus(around_b.negated()));
                assert_holds(interval, eval::compare(op, a, b), (op, a, b));
            }
            for to in TYPES {
                assert_holds(around_a.wrapped(to), eval::cast(a, to), (a, to));
            }
        }
    }

    #[test]
    fn subtracting_by_a_wrapping_sum_stays_exact() {
        let minus_one = Interval::exactly(u64::MAX.into());
        let sum = |least| binary(Add, Type::U64, Interval::new(least, 9), minus_one);
        assert_eq!(sum(1), Interval::new(0, 8));
        assert_eq!(sum(0), Interval::all(Type::U64));
    }
}
