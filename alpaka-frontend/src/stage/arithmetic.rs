//! Rust's operators on numbers: the IR's, after the checks that Rust makes.

use super::message::Text;
use super::{Flow, Stage, Tree, halves, wide};
use crate::ir::{BinaryOp, CompareOp, Op, Type, UnaryOp, Value, eval};
use crate::lang::ops::{NEGATION_OVERFLOW, failures};
use crate::twin::ast::Site;

/// The target of a cast.
#[derive(Clone, Copy)]
pub enum Number {
    /// One of the IR's types.
    Scalar(Type),
    /// An integer of 128 bits, whose high half has this type.
    Wide(Type),
    /// A float of 16 bits.
    Half(halves::Format),
}

impl Number {
    /// Whether it is a float of any width.
    pub const fn is_float(self) -> bool {
        match self {
            Self::Scalar(ty) => ty.is_float(),
            Self::Wide(_) => false,
            Self::Half(_) => true,
        }
    }
}

/// An intrinsic that is one unchecked unary operation.
pub fn unary(stage: &mut Stage, op: UnaryOp, args: &[Tree]) -> Flow<Tree> {
    let a = stage.value(&args[0])?;
    if let Some(halves) = wide::halves(&a) {
        return Ok(wide::tree(halves.map(|half| stage.ir.unary(op, half))));
    }
    Ok(stage.ir.unary(op, a.scalar()?).into())
}

/// An intrinsic that is one unchecked binary operation.
pub fn binary(stage: &mut Stage, op: BinaryOp, args: &[Tree]) -> Flow<Tree> {
    let (a, b) = (stage.scalar(&args[0])?, stage.scalar(&args[1])?);
    Ok(stage.ir.binary(op, a, b).into())
}

/// An intrinsic that is one comparison.
pub fn compare(stage: &mut Stage, op: CompareOp, a: &Tree, b: &Tree) -> Flow<Tree> {
    let (a, b) = (stage.value(a)?, stage.value(b)?);
    Ok(match (wide::halves(&a), wide::halves(&b)) {
        (Some(a), Some(b)) => wide::compare(&mut stage.ir, op, a, b),
        _ => stage.ir.compare(op, a.scalar()?, b.scalar()?),
    }
    .into())
}

/// `value as to`.
pub fn convert(stage: &mut Stage, to: Number, value: &Tree) -> Flow<Tree> {
    if let Some((format, bits)) = halves::parts(value) {
        if matches!(to, Number::Half(to) if to == format) {
            return Ok(value.clone());
        }
        let single = format.widen(&mut stage.ir, bits);
        return convert(stage, to, &single.into());
    }
    if matches!(to, Number::Wide(_)) || wide::halves(value).is_some() {
        return wide::convert(stage, to, value);
    }
    let mut a = stage.scalar(value)?;
    if a.ty() == Type::Bool && to.is_float() {
        a = stage.ir.cast(a, Type::U32);
    }
    match to {
        Number::Scalar(to) | Number::Wide(to) => Ok(stage.ir.cast(a, to).into()),
        Number::Half(format) => Ok(format.nearest(&mut stage.ir, a)),
    }
}

/// An intrinsic that keeps the bits.
pub fn bitcast(stage: &mut Stage, to: Type, args: &[Tree]) -> Flow<Tree> {
    let a = stage.scalar(&args[0])?;
    Ok(stage.ir.op(to, Op::Bitcast(a)).into())
}

/// `-a`.
pub fn negate(stage: &mut Stage, checks_overflow: bool, a: &Tree, site: Site) -> Flow<Tree> {
    let a = stage.value(a)?;
    if let Some((format, bits)) = halves::parts(&a) {
        let sign = Value::of(Type::U16, 0x8000);
        return Ok(format.tree(stage.ir.binary(BinaryOp::Xor, bits, sign)));
    }
    if let Some(a) = wide::halves(&a) {
        let zero = a.map(|half| Value::of(half.ty(), 0));
        let (negated, overflowed) = wide::overflowing(stage, BinaryOp::Sub, zero, a)?;
        let fits = stage.ir.not(overflowed);
        if checks_overflow {
            stage.check(fits, Text::Fixed(NEGATION_OVERFLOW), Vec::new(), site)?;
        }
        return Ok(wide::tree(negated));
    }
    let a = a.scalar()?;
    if checks_overflow && a.ty().is_int() {
        let fits = stage.ir.compare(CompareOp::Ne, a, least(a.ty()));
        stage.check(fits, Text::Fixed(NEGATION_OVERFLOW), Vec::new(), site)?;
    }
    Ok(stage.ir.unary(UnaryOp::Neg, a).into())
}

/// `a op b`.
pub fn operator(
    stage: &mut Stage,
    op: BinaryOp,
    checks_overflow: bool,
    [a, b]: [&Tree; 2],
    site: Site,
) -> Flow<Tree> {
    let (a, b) = (stage.value(a)?, stage.value(b)?);
    if let Some(a) = wide::halves(&a) {
        return wide::operator(stage, op, checks_overflow, a, &b, site);
    }
    if let (Some((format, a)), Some((_, b))) = (halves::parts(&a), halves::parts(&b)) {
        let [a, b] = [a, b].map(|bits| Tree::from(format.widen(&mut stage.ir, bits)));
        let exact = operator(stage, op, checks_overflow, [&a, &b], site)?.scalar()?;
        return Ok(format.nearest(&mut stage.ir, exact));
    }
    let (a, mut b) = (a.scalar()?, wide::shift_amount(&mut stage.ir, &b)?);
    if a.ty().is_float() && op == BinaryOp::Rem {
        return stage.call(
            crate::lang::math::remainder::twin(a.ty()),
            vec![a.into(), b.into()],
            site,
        );
    }
    if a.ty().is_float()
        && let Some(faster) = stage.relaxed(op, a, b)
    {
        return Ok(faster.into());
    }
    if a.ty().is_int() {
        let (by_zero, overflow) = failures(op, checks_overflow);
        if let Some(text) = by_zero {
            let nonzero = stage.ir.compare(CompareOp::Ne, b, Value::of(b.ty(), 0));
            stage.check(nonzero, Text::Fixed(text), Vec::new(), site)?;
        }
        if let Some(text) = overflow {
            let overflowed = overflows(stage, op, a, b);
            let fits = stage.ir.not(overflowed);
            stage.check(fits, Text::Fixed(text), Vec::new(), site)?;
        }
    }
    if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
        b = stage.ir.cast(b, Type::U32);
    }
    Ok(stage.ir.binary(op, a, b).into())
}

/// An intrinsic that gives the wrapped result, and whether it wrapped.
pub fn overflowing(stage: &mut Stage, op: BinaryOp, args: &[Tree]) -> Flow<Tree> {
    let (a, b) = (stage.value(&args[0])?, stage.value(&args[1])?);
    if let (Some(a), Some(b)) = (wide::halves(&a), wide::halves(&b)) {
        let (result, overflowed) = wide::overflowing(stage, op, a, b)?;
        return Ok(Tree::tuple([wide::tree(result), overflowed.into()]));
    }
    let (a, b) = (a.scalar()?, b.scalar()?);
    Ok(Tree::tuple([
        stage.ir.binary(op, a, b).into(),
        overflows(stage, op, a, b).into(),
    ]))
}

fn least(ty: Type) -> Value {
    Value::of(ty, eval::int_range(ty).0 as u64)
}

fn overflows(stage: &mut Stage, op: BinaryOp, a: Value, b: Value) -> Value {
    use BinaryOp::{Add, Div, Mul, MulHigh, Rem, Shl, Shr, Sub, Xor};
    let (ir, ty) = (&mut stage.ir, a.ty());
    let zero = Value::of(ty, 0);
    match op {
        Add | Sub if ty.is_signed() => {
            // The result moves away from `a` in the direction that the sign of `b` gives, unless it wraps.
            let result = ir.binary(op, a, b);
            let against = if op == Add {
                ir.compare(CompareOp::Lt, result, a)
            } else {
                ir.compare(CompareOp::Lt, a, result)
            };
            let negative = ir.compare(CompareOp::Lt, b, zero);
            ir.binary(Xor, against, negative)
        }
        Add => {
            let sum = ir.add(a, b);
            ir.compare(CompareOp::Lt, sum, a)
        }
        Sub => ir.compare(CompareOp::Lt, a, b),
        Mul if ty.size() < 4 => {
            let wide = if ty.is_signed() { Type::I32 } else { Type::U32 };
            let (x, y, wrapped) = (ir.cast(a, wide), ir.cast(b, wide), ir.mul(a, b));
            let (exact, wrapped) = (ir.mul(x, y), ir.cast(wrapped, wide));
            ir.compare(CompareOp::Ne, exact, wrapped)
        }
        Mul => {
            let (high, low) = (ir.binary(MulHigh, a, b), ir.mul(a, b));
            let sign = if ty.is_signed() {
                ir.binary(Shr, low, Value::of(Type::U32, (ty.bits() - 1).into()))
            } else {
                zero
            };
            ir.compare(CompareOp::Ne, high, sign)
        }
        Div | Rem if ty.is_signed() => {
            let (is_least, is_minus_one) = (
                ir.compare(CompareOp::Eq, a, least(ty)),
                ir.compare(CompareOp::Eq, b, Value::of(ty, u64::MAX)),
            );
            ir.and(is_least, is_minus_one)
        }
        Shl | Shr => {
            let amount = ir.cast(b, Type::U64);
            ir.compare(
                CompareOp::Le,
                Value::of(Type::U64, ty.bits().into()),
                amount,
            )
        }
        _ => Value::bool(false),
    }
}
