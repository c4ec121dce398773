//! Integers of 128 bits, as two halves. What needs a loop or a branch is in [`crate::lang::wide`].

use super::message::Text;
use super::tree::mismatch;
use super::{Flow, Kind, Number, Stage, Tree};
use crate::ir::BinaryOp::{self, Add, And, Div, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor};
use crate::ir::{Builder, CompareOp, Type, Value};
use crate::lang::ops::failures;
use crate::lang::wide as library;
use crate::twin::ast::Site;
use std::panic::Location;

/// The low half, a `U64`, and the high half, which has the integer's sign.
pub type Halves = [Value; 2];

/// The integer with these halves.
pub fn tree(halves: Halves) -> Tree {
    Tree::positional(Kind::Wide, halves.map(Tree::from))
}

/// The halves of `tree`, if it is such an integer.
pub fn halves(tree: &Tree) -> Option<Halves> {
    matches!(tree, Tree::Record(Kind::Wide, _)).then(|| tree.leaves().try_into().ok())?
}

pub(super) fn constant(bits: u128, high: Type) -> Tree {
    tree(known(bits, high))
}

fn known(bits: u128, high: Type) -> Halves {
    [
        Value::of(Type::U64, bits as u64),
        Value::of(high, (bits >> 64) as u64),
    ]
}

fn amount(bits: u64) -> Value {
    Value::of(Type::U32, bits)
}

pub(super) fn compare(ir: &mut Builder, op: CompareOp, a: Halves, b: Halves) -> Value {
    let (low, is_tie) = (
        ir.compare(op, a[0], b[0]),
        ir.compare(CompareOp::Eq, a[1], b[1]),
    );
    let high = ir.compare(op, a[1], b[1]);
    ir.select(is_tie, low, high)
}

/// The right side of a shift, in one scalar that is out of range if it is. Any other operand stays as it is.
pub(super) fn shift_amount(ir: &mut Builder, operand: &Tree) -> Flow<Value> {
    let Some([low, high]) = halves(operand) else {
        return operand.scalar();
    };
    let is_small = ir.compare(CompareOp::Eq, high, Value::of(high.ty(), 0));
    let large = ir.or(low, Value::index(1 << 63));
    Ok(ir.select(is_small, low, large))
}

pub(super) fn convert(stage: &mut Stage, to: Number, value: &Tree) -> Flow<Tree> {
    let site = Location::caller();
    let ir = &mut stage.ir;
    Ok(match (halves(value), to) {
        (Some([_, high]), Number::Scalar(to)) if to.is_float() => {
            return stage.call(
                library::to_float_twin(high.ty(), to),
                vec![value.clone()],
                site,
            );
        }
        (Some([low, _]), Number::Scalar(to)) => ir.cast(low, to).into(),
        (Some([low, high]), Number::Wide(to)) => tree([low, ir.cast(high, to)]),
        (None, Number::Wide(to)) => {
            let narrow = value.scalar()?;
            if narrow.ty().is_float() {
                return stage.call(
                    library::from_float_twin(narrow.ty(), to),
                    vec![value.clone()],
                    site,
                );
            }
            let high = if narrow.ty().is_signed() {
                let extended = ir.cast(narrow, Type::I64);
                ir.binary(Shr, extended, amount(63))
            } else {
                Value::index(0)
            };
            tree([ir.cast(narrow, Type::U64), ir.cast(high, to)])
        }
        (None, Number::Scalar(_)) | (_, Number::Half(_)) => return mismatch(),
    })
}

/// `a op b`, after the checks that Rust makes.
pub(super) fn operator(
    stage: &mut Stage,
    op: BinaryOp,
    checks_overflow: bool,
    a: Halves,
    b: &Tree,
    site: Site,
) -> Flow<Tree> {
    let (by_zero, overflow) = failures(op, checks_overflow);
    let (result, overflowed) = match (op, halves(b)) {
        (Shl | Shr, _) => {
            let by = shift_amount(&mut stage.ir, b)?;
            let wide = stage.ir.cast(by, Type::U64);
            let overflowed = stage.ir.compare(CompareOp::Le, Value::index(128), wide);
            (shift(&mut stage.ir, op, a, by), overflowed)
        }
        (_, Some(b)) => {
            if let Some(text) = by_zero {
                let nonzero = compare(&mut stage.ir, CompareOp::Ne, b, known(0, b[1].ty()));
                stage.check(nonzero, Text::Fixed(text), Vec::new(), site)?;
            }
            overflowing(stage, op, a, b)?
        }
        (_, None) => return mismatch(),
    };
    if let Some(text) = overflow {
        let fits = stage.ir.not(overflowed);
        stage.check(fits, Text::Fixed(text), Vec::new(), site)?;
    }
    Ok(tree(result))
}

/// The wrapped result, and whether it wrapped.
pub(super) fn overflowing(
    stage: &mut Stage,
    op: BinaryOp,
    a: Halves,
    b: Halves,
) -> Flow<(Halves, Value)> {
    let (ir, ty) = (&mut stage.ir, a[1].ty());
    Ok(match op {
        And | Or | Xor => (
            [0, 1].map(|half| ir.binary(op, a[half], b[half])),
            Value::bool(false),
        ),
        Add | Sub => {
            let result = add(ir, op, a, b);
            // The result moves away from `a` in the direction that the sign of `b` gives, unless it wraps.
            let [below, above] = if op == Add { [result, a] } else { [a, result] };
            let (against, negative) =
                (compare(ir, CompareOp::Lt, below, above), is_negative(ir, b));
            (result, ir.binary(Xor, against, negative))
        }
        Mul => {
            let product = multiply(ir, a, b).0;
            let [a_size, b_size] = [a, b].map(|factor| magnitude(ir, factor));
            let (size, is_too_long) = multiply(ir, a_size, b_size);
            let signs = [a, b].map(|factor| is_negative(ir, factor));
            let is_below_zero = ir.binary(Xor, signs[0], signs[1]);
            let most = if ty.is_signed() {
                i128::MAX as u128
            } else {
                u128::MAX
            };
            let allowance = [ir.cast(is_below_zero, Type::U64), Value::index(0)];
            let most = add(ir, Add, known(most, Type::U64), allowance);
            let is_too_large = compare(ir, CompareOp::Lt, most, size);
            (product, ir.or(is_too_long, is_too_large))
        }
        Div | Rem => {
            let is_least = compare(ir, CompareOp::Eq, a, known(1 << 127, ty));
            let is_minus_one = compare(ir, CompareOp::Eq, b, known(u128::MAX, ty));
            let both = ir.and(is_least, is_minus_one);
            let overflowed = ir.and(both, Value::bool(ty.is_signed()));
            let results = stage.call(
                library::divide_twin(ty),
                vec![tree(a), tree(b)],
                Location::caller(),
            )?;
            let result = halves(results.field(if op == Div { "0" } else { "1" })?);
            (result.map_or_else(mismatch, Ok)?, overflowed)
        }
        _ => return mismatch(),
    })
}

fn is_negative(ir: &mut Builder, [_, high]: Halves) -> Value {
    let is_below_zero = ir.compare(CompareOp::Lt, high, Value::of(high.ty(), 0));
    ir.and(is_below_zero, Value::bool(high.ty().is_signed()))
}

fn magnitude(ir: &mut Builder, a: Halves) -> Halves {
    let (bits, negative) = (a.map(|half| ir.cast(half, Type::U64)), is_negative(ir, a));
    let negated = add(ir, Sub, known(0, Type::U64), bits);
    [0, 1].map(|half| ir.select(negative, negated[half], bits[half]))
}

/// `op` is `Add` or `Sub`.
fn add(ir: &mut Builder, op: BinaryOp, a: Halves, b: Halves) -> Halves {
    let [low, high] = [0, 1].map(|half| ir.binary(op, a[half], b[half]));
    let [below, above] = if op == Add { [low, a[0]] } else { [a[0], b[0]] };
    let carries = ir.compare(CompareOp::Lt, below, above);
    let carry = ir.cast(carries, high.ty());
    [low, ir.binary(op, high, carry)]
}

/// The wrapped product, and whether that of the same bits without a sign has wrapped.
fn multiply(ir: &mut Builder, a: Halves, b: Halves) -> (Halves, Value) {
    let ty = a[1].ty();
    let ([a0, a1], [b0, b1]) = (
        a.map(|half| ir.cast(half, Type::U64)),
        b.map(|half| ir.cast(half, Type::U64)),
    );
    let (carry, first, second) = (ir.binary(MulHigh, a0, b0), ir.mul(a0, b1), ir.mul(a1, b0));
    let crossed = ir.add(first, second);
    let high = ir.add(carry, crossed);
    let excess = [
        ir.binary(BinaryOp::Min, a1, b1),
        ir.binary(MulHigh, a0, b1),
        ir.binary(MulHigh, a1, b0),
    ];
    let excess = excess
        .into_iter()
        .fold(Value::index(0), |all, part| ir.or(all, part));
    let (has_excess, carries) = (
        ir.compare(CompareOp::Ne, excess, Value::index(0)),
        ir.compare(CompareOp::Lt, high, carry),
    );
    (
        [ir.mul(a0, b0), ir.cast(high, ty)],
        ir.or(has_excess, carries),
    )
}

/// The IR's shifts take their amount modulo 64, and so serve for both halves.
fn shift(ir: &mut Builder, op: BinaryOp, [low, high]: Halves, by: Value) -> Halves {
    let (by, ty) = (ir.cast(by, Type::U32), high.ty());
    let far_bit = ir.and(by, amount(64));
    let (is_far, by) = (
        ir.compare(CompareOp::Ne, far_bit, amount(0)),
        ir.and(by, amount(63)),
    );
    let (back, high_bits) = (ir.binary(Xor, by, amount(63)), ir.cast(high, Type::U64));
    // The bits that cross from one half to the other. Two steps make a shift by 64.
    let (opposite, source, other) = if op == Shl {
        (Shr, low, high_bits)
    } else {
        (Shl, high_bits, low)
    };
    let crossing = ir.binary(opposite, source, amount(1));
    let (crossing, kept) = (
        ir.binary(opposite, crossing, back),
        ir.binary(op, other, by),
    );
    let mixed = ir.or(kept, crossing);
    let (near, far) = if op == Shl {
        let moved = ir.binary(Shl, low, by);
        (
            [moved, ir.cast(mixed, ty)],
            [Value::index(0), ir.cast(moved, ty)],
        )
    } else {
        let moved = ir.binary(Shr, high, by);
        let fill = if ty.is_signed() {
            ir.binary(Shr, high, amount(63))
        } else {
            Value::index(0)
        };
        ([mixed, moved], [ir.cast(moved, Type::U64), fill])
    };
    [0, 1].map(|half| ir.select(is_far, far[half], near[half]))
}
