//! What the builder can work out without running: constants, identities, and comparisons that bounds decide.
//!
//! Hardly any identity holds for floats: `x + 0.0` and `x * 0.0` are not what they seem.

use super::{BinaryOp, Builder, CompareOp, Const, Op, Space, Type, UnaryOp, Value, eval};
use Value::Const as Known;

/// The bits of a computed NaN are open, so the Rust form may see others, and take another branch.
fn unless_nan(result: Const) -> Option<Value> {
    (eval::compare(CompareOp::Eq, result, result).bits() == 1).then(|| result.into())
}

/// Whether a cast between these keeps each number, because it only adds zeros.
fn is_extension(from: Type, to: Type) -> bool {
    from.is_int() && !from.is_signed() && to.is_int() && from.size() < to.size()
}

/// The reciprocal of a normal power of two. To multiply by it rounds just as to divide does.
fn exact_reciprocal(divisor: Const) -> Option<Value> {
    let ty = divisor.ty();
    let is_power = |x: Const| {
        let has_fraction = x.bits() << (u64::BITS - ty.fraction_bits()) != 0;
        !has_fraction && eval::float(x).is_normal()
    };
    let reciprocal = eval::binary(BinaryOp::Div, Const::float(ty, 1.0), divisor);
    (is_power(divisor) && is_power(reciprocal)).then(|| reciprocal.into())
}

impl Builder {
    /// A simpler value that equals the result of `op`.
    pub(super) fn fold(&mut self, ty: Type, op: Op) -> Option<Value> {
        Some(match op {
            Op::Unary(op, Known(a)) => unless_nan(eval::unary(op, a))?,
            Op::Binary(op, Known(a), Known(b)) => unless_nan(eval::binary(op, a, b))?,
            Op::Compare(op, Known(a), Known(b)) => eval::compare(op, a, b).into(),
            Op::MulAdd(Known(a), Known(b), Known(c)) => unless_nan(eval::mul_add(a, b, c))?,
            Op::Cast(a) | Op::Bitcast(a) if a.ty() == ty => a,
            Op::Cast(Known(a)) => unless_nan(eval::cast(a, ty))?,
            Op::Bitcast(Known(a)) => Value::of(ty, a.bits()),
            Op::Select(Known(condition), a, b) => [b, a][condition.bits() as usize],
            Op::Cast(a) => match self.definition(a)? {
                Op::Cast(inner) if is_extension(inner.ty(), a.ty()) => self.cast(inner, ty),
                _ => return None,
            },
            Op::Select(_, a, b) if a == b => a,
            Op::Select(condition, a, b) => self.fold_selection(condition, a, b)?,
            Op::Unary(UnaryOp::Not, a) => match self.definition(a)? {
                Op::Unary(UnaryOp::Not, inner) => inner,
                _ => return None,
            },
            Op::Binary(BinaryOp::Div, a, Known(b)) if ty.is_float() => {
                self.mul(a, exact_reciprocal(b)?)
            }
            Op::Binary(op, a, b) if !ty.is_float() => self.fold_bits(op, a, b)?,
            Op::Compare(op, a, b) if a.ty().is_int() => self.fold_comparison(op, a, b)?,
            Op::Compare(op, a, b) => Value::bool(self.compare_floats(op, a, b)?),
            Op::Offset {
                base,
                index,
                confined: false,
                ..
            } if index.known() == Some(0) => base,
            Op::Load(pointer) if pointer.ty() == Type::Ptr(Space::Table) => {
                self.table_entry(ty, pointer, 0)?.into()
            }
            _ => return None,
        })
    }

    fn fold_selection(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let arms = [a, b].map(|arm| match self.definition(arm) {
            Some(Op::Select(inner, a, b)) if inner == condition => [a, b],
            _ => [arm; 2],
        });
        if (arms[0][0], arms[1][1]) != (a, b) {
            return Some(self.select(condition, arms[0][0], arms[1][1]));
        }
        match (a.ty(), a.known(), b.known()) {
            (Type::Bool, Some(1), _) => Some(self.or(condition, b)),
            (Type::Bool, _, Some(0)) => Some(self.and(condition, a)),
            (Type::Bool, Some(0), _) | (Type::Bool, _, Some(1)) => {
                let opposite = self.not(condition);
                Some(self.select(opposite, b, a))
            }
            _ => None,
        }
    }

    fn fold_bits(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        if a.known().is_some() && matches!(op, Add | Mul | And | Or | Xor | Min | Max) {
            return Some(self.binary(op, b, a));
        }

        // The length of `view.slice(start..start + len)`.
        if let (Sub, Some(Op::Binary(Add, start, len))) = (op, self.definition(a))
            && start == b
        {
            return Some(len);
        }

        // `i - i % 8`, which is then seen not to wrap.
        if let (Sub, Some(Op::Binary(And, whole, Known(mask)))) = (op, self.definition(b))
            && whole == a
        {
            return Some(self.and(a, Value::of(a.ty(), !mask.bits())));
        }

        if let Some(sum) = self.fold_terms(op, a, b) {
            return Some(sum);
        }

        let ty = a.ty();
        let ones = Const::new(ty, u64::MAX).bits();
        let is_unsigned = !ty.is_signed();
        Some(match (op, b.known()?) {
            (Add | Sub | Or | Xor | Shl | Shr, 0) | (Mul | Div, 1) => a,
            (Max, 0) if is_unsigned => a,
            (Mul | And, 0) => b,
            (And, bits) if bits == ones => a,
            (Or, bits) if bits == ones => b,
            (Shr, bits) if bits < ty.bits().into() => {
                let (whole, rest) = self.split(a, 1 << bits)?;
                let rest = if self.maximum(rest)? >> bits == 0 {
                    Value::of(ty, 0)
                } else {
                    self.binary(Shr, rest, b)
                };
                self.add(rest, Value::of(ty, whole >> bits))
            }
            (And, bits) if bits.wrapping_add(1).is_power_of_two() => {
                let rest = self.split(a, bits + 1)?.1;
                if self.maximum(rest)? <= bits {
                    rest
                } else {
                    self.and(rest, b)
                }
            }
            (Div, bits) if is_unsigned && bits.is_power_of_two() => {
                self.binary(Shr, a, Value::of(Type::U32, bits.ilog2().into()))
            }
            (Rem, bits) if is_unsigned && bits.is_power_of_two() => {
                self.and(a, Value::of(ty, bits - 1))
            }
            _ => return None,
        })
    }

    /// An integer as another, and the constant that was added to that.
    fn terms(&self, value: Value) -> (Value, u64) {
        match self.definition(value) {
            Some(Op::Binary(BinaryOp::Add, rest, Known(more))) => (rest, more.bits()),
            Some(Op::Binary(BinaryOp::Sub, rest, Known(less))) => {
                (rest, less.bits().wrapping_neg())
            }
            _ => (value, 0),
        }
    }

    /// Gathers the constants of a sum, so that `(y + 1) - 1` is seen to be `y`.
    fn fold_terms(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let (ty, (rest, first)) = (a.ty(), self.terms(a));
        let total = match (op, b.known()) {
            (BinaryOp::Add, Some(second)) if rest != a => first.wrapping_add(second),
            (BinaryOp::Sub, Some(second)) if rest != a => first.wrapping_sub(second),
            (BinaryOp::Sub, None)
                if let (other, second) = self.terms(b)
                    && other == rest =>
            {
                return Some(Value::of(ty, first.wrapping_sub(second)));
            }
            _ => return None,
        };
        // A difference tells more about ranges than a sum that wraps.
        Some(if total >> (ty.bits() - 1) & 1 == 1 {
            self.sub(rest, Value::of(ty, total.wrapping_neg()))
        } else {
            self.add(rest, Value::of(ty, total))
        })
    }

    /// An unsigned value as a known multiple of `unit`, plus a rest that is smaller: below `unit`, or
    /// without a constant term.
    fn split(&self, value: Value, unit: u64) -> Option<(u64, Value)> {
        let (whole, rest) = match self.definition(value) {
            Some(Op::Binary(BinaryOp::Add, rest, Known(whole))) if whole.bits() % unit == 0 => {
                (whole.bits(), rest)
            }
            _ => (0, value),
        };
        let (most, limit) = (self.maximum(rest)?, Const::new(value.ty(), u64::MAX).bits());
        (most < unit || whole > 0 && most <= limit - whole).then_some((whole, rest))
    }

    fn fold_comparison(&mut self, op: CompareOp, a: Value, b: Value) -> Option<Value> {
        // One spelling for each question, so that a fact answers all its forms.
        let opposite = match op {
            CompareOp::Le => self.compare(CompareOp::Lt, b, a),
            CompareOp::Ne => self.compare(CompareOp::Eq, a, b),
            CompareOp::Eq => return (a == b).then_some(Value::bool(true)),
            CompareOp::Lt if a == b => return Some(Value::bool(false)),
            CompareOp::Lt => {
                let (most_a, most_b) = (self.maximum(a)?, self.maximum(b)?);
                let always = b.known().is_some() && most_a < most_b;
                let never = a.known().unwrap_or(0) >= most_b;
                return (always || never).then_some(Value::bool(always));
            }
        };
        Some(self.not(opposite))
    }

    fn table_entry(&self, ty: Type, pointer: Value, offset: u64) -> Option<Const> {
        match self.definition(pointer)? {
            Op::Offset {
                base,
                index,
                stride,
                ..
            } => self.table_entry(
                ty,
                base,
                index
                    .known()?
                    .checked_mul(stride.known()?)?
                    .checked_add(offset)?,
            ),
            Op::Address(region) => {
                let bytes = self.function.regions[region.0]
                    .bytes
                    .get(offset as usize..)?
                    .get(..ty.size())?;
                Some(Const::new(
                    ty,
                    bytes
                        .iter()
                        .rev()
                        .fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                ))
            }
            _ => None,
        }
    }
}
