//! Rounds divisions and square roots of floats correctly, on hardware that only approximates them.
//!
//! One Newton step from the approximation nearly always gives the right result, and its remainder proves that:
//! `q` is the rounded `a / b` if `|a - q * b|` is less than half of `q`'s last place times `|b|`. Rounding and
//! flushing are monotonic, so the test holds for the exact values if it holds for the computed ones. It assumes
//! nothing of the approximation. Where it fails, as for zeros, NaNs and subnormals, [`long`] takes over.

mod long;

use super::expansion::replace_ops;
use alpaka_ir::backend::Inverse;
use alpaka_ir::{
    Approximation, BinaryOp, Builder, CompareOp, Const, Function, Op, Stmt, Type, UnaryOp, Value,
};

pub fn refine(function: Function, start: Inverse) -> Function {
    replace_ops(function, |ir, ty, op| match op {
        Op::Binary(BinaryOp::Div, a, b) if ty.is_float() => {
            let inverse = match (start, ty) {
                (Inverse::SquaredRsqrt, Type::F32) => inverse_by_root(ir, b),
                _ => ir.unary(UnaryOp::Approximate(Approximation::Recip), b),
            };
            Some(quotient(ir, a, b, inverse).or_else(ir, |ir| long::quotient(ir, a, b)))
        }
        Op::Unary(UnaryOp::Sqrt, x) => Some(root(ir, x).or_else(ir, |ir| long::root(ir, x))),
        _ => None,
    })
}

/// A result, and whether it is proved to be correctly rounded.
struct Quick {
    result: Value,
    is_right: Value,
}

impl Quick {
    fn or_else(self, ir: &mut Builder, exact_bits: impl FnOnce(&mut Builder) -> Value) -> Op {
        let var = ir.function.var(self.result.ty());
        ir.push(Stmt::Set(var, self.result));
        let again = ir.nested(|ir| {
            let bits = exact_bits(ir);
            let exact = ir.op(var.ty, Op::Bitcast(bits));
            ir.push(Stmt::Set(var, exact));
        });
        ir.push(Stmt::If(self.is_right, Vec::new(), again));
        Op::Get(var)
    }
}

/// What `estimate * factor` lacks of `target`.
fn remainder(ir: &mut Builder, estimate: Value, factor: Value, target: Value) -> Value {
    let negated = ir.unary(UnaryOp::Neg, factor);
    ir.op(target.ty(), Op::MulAdd(negated, estimate, target))
}

/// `share` of the distance from `x` to its nearer neighbour, or zero if that is subnormal. `share` is a power of two.
fn last_place(ir: &mut Builder, x: Value, share: f64) -> Value {
    let ty = x.ty();
    let place = 0.5f64.powi(ty.fraction_bits() as i32);
    // Just too little, so that a power of two gets the spacing below it.
    let scale = Const::float(ty, share * place * (1.0 - place / 2.0));
    let scaled = ir.mul(x, scale.into());
    let bits = ir.op(ty.unsigned(), Op::Bitcast(scaled));
    let power = ir.and(bits, long::infinity(ty));
    ir.op(ty, Op::Bitcast(power))
}

/// Whether `|remainder| < place * |factor|`.
fn is_within(ir: &mut Builder, remainder: Value, place: Value, factor: Value) -> Value {
    let [remainder, factor] = [remainder, factor].map(|x| ir.unary(UnaryOp::Abs, x));
    let bound = ir.mul(place, factor);
    ir.compare(CompareOp::Lt, remainder, bound)
}

/// About `1 / x` of an `F32`: the square of `1 / √|x|`, with the sign of `x`.
fn inverse_by_root(ir: &mut Builder, x: Value) -> Value {
    let size = ir.unary(UnaryOp::Abs, x);
    let root = ir.unary(UnaryOp::Approximate(Approximation::Rsqrt), size);
    let square = ir.mul(root, root);
    let [x, square] = [x, square].map(|float| ir.op(Type::U32, Op::Bitcast(float)));
    let sign = ir.and(x, Value::of(Type::U32, 1 << 31));
    let bits = ir.or(square, sign);
    ir.op(Type::F32, Op::Bitcast(bits))
}

/// `inverse` is about `1 / b`.
fn quotient(ir: &mut Builder, a: Value, b: Value, inverse: Value) -> Quick {
    let is_reciprocal = a == Const::float(a.ty(), 1.0).into();
    let estimate = if is_reciprocal {
        inverse
    } else {
        ir.mul(a, inverse)
    };
    let lack = remainder(ir, estimate, b, a);
    let result = ir.op(a.ty(), Op::MulAdd(lack, inverse, estimate));
    let (lack, half_place) = (remainder(ir, result, b, a), last_place(ir, result, 0.5));
    let is_right = is_within(ir, lack, half_place, b);
    Quick { result, is_right }
}

/// `s` with the last place `u` is right if `x - s²` is within `±s * u`, shifted by `u² / 4`. All else there is
/// a multiple of `u²`, so the shift changes nothing.
fn root(ir: &mut Builder, x: Value) -> Quick {
    let ty: Type = x.ty();
    let inverse = ir.unary(UnaryOp::Approximate(Approximation::Rsqrt), x);
    let half = Const::float(ty, 0.5).into();
    let (estimate, slope) = (ir.mul(x, inverse), ir.mul(inverse, half));
    let lack = remainder(ir, estimate, estimate, x);
    let result = ir.op(ty, Op::MulAdd(lack, slope, estimate));
    let (lack, place) = (
        remainder(ir, result, result, x),
        last_place(ir, result, 1.0),
    );
    let is_right = is_within(ir, lack, place, result);
    Quick { result, is_right }
}
