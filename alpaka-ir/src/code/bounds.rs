//! The bounds that the builder knows of its registers: a maximum for an unsigned integer, and a span for a float.
//!
//! Spans take the special cases out of a math function whose argument cannot reach them, as in the logarithm
//! of a random number. Rounding never reverses an order, so an operation's extremes are at its operands' ends.

use super::{BinaryOp, Builder, CompareOp, Const, Op, Reg, Type, UnaryOp, Value, eval};
use Value::Const as Known;

/// The least and the greatest value of a float that is never NaN. Both zeros count as one.
#[derive(Clone, Copy)]
pub(super) struct Span(f64, f64);

impl Span {
    fn around(numbers: impl IntoIterator<Item = Const>) -> Option<Self> {
        let empty = Self(f64::INFINITY, f64::NEG_INFINITY);
        let mut numbers = numbers.into_iter().map(eval::float);
        numbers.try_fold(empty, |span, x| {
            (!x.is_nan()).then_some(span.and(Self(x, x)))
        })
    }

    fn and(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn ends(self, ty: Type) -> [Const; 2] {
        [self.0, self.1].map(|end| Const::float(ty, end))
    }

    fn has_zero(self) -> bool {
        self.0 <= 0.0 && 0.0 <= self.1
    }

    /// With the next float of the type at each end.
    fn widened(self, ty: Type) -> Self {
        match ty {
            Type::F32 => Self(
                (self.0 as f32).next_down().into(),
                (self.1 as f32).next_up().into(),
            ),
            _ => Self(self.0.next_down(), self.1.next_up()),
        }
    }
}

impl Builder {
    /// The most that an unsigned integer can be.
    pub(super) fn maximum(&self, value: Value) -> Option<u64> {
        let ty = value.ty();
        (ty.is_int() && !ty.is_signed()).then(|| match value {
            Known(value) => value.bits(),
            Value::Reg(reg) => self
                .maxima
                .get(&reg)
                .copied()
                .unwrap_or(Const::new(ty, u64::MAX).bits()),
        })
    }

    pub(super) fn note_bounds(&mut self, reg: Reg, op: Op) {
        if reg.ty.is_float() {
            let span = self.span_of(reg.ty, op);
            return self.spans.extend(span.map(|span| (reg, span)));
        }
        // A bound above the type's own means that the operation may wrap.
        if let Some(bound) = self
            .bound(op)
            .filter(|&bound| Some(bound) < self.maximum(reg.into()))
        {
            self.maxima.insert(reg, bound);
        }
    }

    fn bound(&self, op: Op) -> Option<u64> {
        match op {
            Op::Cast(a) => self.maximum(a),
            Op::Binary(op, a, b) => {
                let (most_a, most_b) = (self.maximum(a)?, self.maximum(b)?);
                match op {
                    BinaryOp::Add => most_a.checked_add(most_b),
                    BinaryOp::Mul => most_a.checked_mul(most_b),
                    BinaryOp::And if let Some(mask) = b.known() => {
                        let possible = u64::MAX.checked_shr(most_a.leading_zeros()).unwrap_or(0);
                        Some(most_a.min(mask & possible))
                    }
                    BinaryOp::And | BinaryOp::Min => Some(most_a.min(most_b)),
                    BinaryOp::Shr if b.known().is_none() => Some(most_a),
                    BinaryOp::Div => most_a.checked_div(b.known()?),
                    BinaryOp::Rem => b.known()?.checked_sub(1),
                    BinaryOp::Shr => Some(most_a >> (b.known()? % u64::from(a.ty().bits()))),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The least and the greatest value of an integer.
    fn integer_ends(&self, value: Value) -> [Const; 2] {
        let (ty, (least, most)) = (value.ty(), eval::int_range(value.ty()));
        let ends = match (self.definition(value), self.maximum(value)) {
            (Some(Op::Cast(a)), _) if self.maximum(a).is_some_and(|a| i128::from(a) <= most) => {
                self.integer_ends(a).map(Const::bits)
            }
            // A sum has a maximum of its own only if it cannot wrap.
            (Some(Op::Binary(BinaryOp::Add, _, Known(term))), Some(own))
                if i128::from(own) < most =>
            {
                [term.bits(), own]
            }
            (_, own) => [least as u64, own.unwrap_or(most as u64)],
        };
        ends.map(|end| Const::new(ty, end))
    }

    /// Whether a float is known to be a number of at most this size.
    pub fn is_within(&self, value: Value, most: f64) -> bool {
        self.span(value)
            .is_some_and(|span| -most <= span.0 && span.1 <= most)
    }

    fn span(&self, value: Value) -> Option<Span> {
        match value {
            _ if !value.ty().is_float() => None,
            Known(number) => Span::around([number]),
            Value::Reg(reg) => self.spans.get(&reg).copied(),
        }
    }

    /// For an operand of arithmetic. Infinities could give a NaN that the ends do not show.
    fn finite_ends(&self, value: Value) -> Option<[Const; 2]> {
        let mut span = self.span(value)?;
        // A product that is later fused into its user is not rounded.
        if let Some(Op::Binary(BinaryOp::Mul, ..)) = self.definition(value) {
            span = span.widened(value.ty());
        }
        (span.0.is_finite() && span.1.is_finite()).then(|| span.ends(value.ty()))
    }

    fn span_of(&self, ty: Type, op: Op) -> Option<Span> {
        use BinaryOp::{Add, Div, Max, Min, Mul, Sub};
        use UnaryOp::{Abs, Ceil, Floor, Neg, RoundEven, Sqrt, Trunc};
        let pairs = |a, b| {
            let ([a, b], [c, d]) = (self.finite_ends(a)?, self.finite_ends(b)?);
            Some([(a, c), (a, d), (b, c), (b, d)])
        };
        let any = Span(f64::NEG_INFINITY, f64::INFINITY);
        match op {
            Op::Cast(a) if a.ty().is_int() => {
                Span::around(self.integer_ends(a).map(|end| eval::cast(end, ty)))
            }
            Op::Cast(a) => Span::around(self.span(a)?.ends(ty)),
            Op::Select(_, a, b) => Some(self.span(a)?.and(self.span(b)?)),
            Op::Unary(op @ (Abs | Neg | Sqrt | Floor | Ceil | Trunc | RoundEven), a) => {
                let inner = self.span(a)?;
                let zero = inner.has_zero().then(|| Const::new(ty, 0));
                let extremes = inner.ends(ty).into_iter().chain(zero);
                Span::around(extremes.map(|x| eval::unary(op, x)))
            }
            // A NaN loses, so one operand that is a number will do.
            Op::Binary(op @ (Min | Max), a, b) => {
                let [a, b] = [a, b].map(|operand| self.span(operand));
                let (Span(low, high), Span(other_low, other_high)) =
                    (a.or(b)?, a.and(b).unwrap_or(any));
                let pick = if op == Min { f64::min } else { f64::max };
                Some(Span(pick(low, other_low), pick(high, other_high)))
            }
            Op::Binary(Div, _, b) if self.span(b)?.widened(ty).has_zero() => None,
            Op::Binary(op @ (Add | Sub | Mul | Div), a, b) => {
                let span = Span::around(pairs(a, b)?.map(|(x, y)| eval::binary(op, x, y)))?;
                let is_square = op == Mul && a == b;
                Some(if is_square {
                    Span(span.0.max(0.0), span.1)
                } else {
                    span
                })
            }
            Op::MulAdd(a, b, c) => {
                let (factors, addends) = (pairs(a, b)?, self.finite_ends(c)?);
                let results = factors.map(|(x, y)| addends.map(|z| eval::mul_add(x, y, z)));
                Span::around(results.into_iter().flatten())
            }
            _ => None,
        }
    }

    /// The result of a comparison of floats, if their spans decide it.
    pub(super) fn compare_floats(&self, op: CompareOp, a: Value, b: Value) -> Option<bool> {
        let (x, y) = (self.span(a)?, self.span(b)?);
        let (always, never) = match op {
            CompareOp::Lt => (x.1 < y.0, y.1 <= x.0),
            CompareOp::Le => (x.1 <= y.0, y.1 < x.0),
            CompareOp::Eq => (a == b, x.1 < y.0 || y.1 < x.0),
            CompareOp::Ne => (x.1 < y.0 || y.1 < x.0, a == b),
        };
        (always || never).then_some(always)
    }
}
