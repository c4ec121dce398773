//! Lowers `Scale` to sums in the exponent's bits, and products with powers of two.
//!
//! A sum will do where the exponent is known to be small, and one product where it is that of a normal float.
//! Any other is applied in two halves, so that only the second rounds.

use crate::edit::reopen;
use alpaka_ir::{BinaryOp, Builder, Const, Function, Op, Stmt, Type, Value};

/// Each register must have one definition, as after a clean-up.
pub fn lower(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    learn(&mut ir, &body);
    ir.rewrite(body, &mut |ir, stmt| match stmt {
        Stmt::Let(reg, Op::Binary(BinaryOp::Scale, x, exponent)) => {
            let product = scaled(ir, x, exponent);
            ir.push(Stmt::Let(reg, Op::Cast(product)));
        }
        other => ir.push(other),
    });
    ir.finish()
}

fn learn(ir: &mut Builder, body: &[Stmt]) {
    alpaka_ir::walk(body, &mut |stmt| {
        if let Stmt::Let(reg, op) = *stmt {
            ir.learn(reg, op);
        }
    });
}

fn scaled(ir: &mut Builder, x: Value, exponent: Value) -> Value {
    let (float, fraction) = (x.ty(), x.ty().fraction_bits());
    let (ty, bias) = (float.unsigned(), (1 << (float.bits() - fraction - 2)) - 1);
    let (whole, one) = (in_low_bits(ir, exponent), Value::of(ty, bias << fraction));
    let shifted = |ir: &mut Builder, value: Value, bits: u32| {
        ir.binary(BinaryOp::Shl, value, Value::of(Type::U32, bits.into()))
    };
    // A `field` is an exponent in its place among a float's bits, without the bias.
    let field = shifted(ir, whole, fraction);
    let by_product = |ir: &mut Builder, x: Value, field: Value| {
        let bits = ir.add(field, one);
        let power = ir.op(float, Op::Bitcast(bits));
        ir.mul(x, power)
    };
    if ir.is_within(exponent, (bias * 3 / 4) as f64) {
        let bits = ir.op(ty, Op::Bitcast(x));
        let bits = ir.add(bits, field);
        return ir.op(float, Op::Bitcast(bits));
    } else if ir.is_within(exponent, (bias - 1) as f64) {
        return by_product(ir, x, field);
    }
    let half = shifted(ir, whole, fraction - 1);
    let half = ir.and(half, Value::of(ty, u64::MAX << fraction));
    let halfway = by_product(ir, x, half);
    let rest = ir.sub(field, half);
    by_product(ir, halfway, rest)
}

/// An integer whose low bits are those of the small whole float.
fn in_low_bits(ir: &mut Builder, whole: Value) -> Value {
    let ty = whole.ty();
    // In a sum with this, the last bit is worth one.
    let rounder = Const::float(ty, (3u64 << (ty.fraction_bits() - 1)) as f64).into();
    let sum = match ir.definition(whole) {
        Some(Op::Binary(BinaryOp::Sub, sum, less)) if less == rounder => sum,
        _ => ir.add(whole, rounder),
    };
    ir.op(ty.unsigned(), Op::Bitcast(sum))
}
