//! Lowers `Scale` to products with powers of two, whose bits are built from the exponent.
//!
//! One product will do where the exponent is known to be that of a normal float. Any other is applied in two
//! halves, so that only the second rounds.

use crate::edit::{reopen, rewrite};
use alpaka_ir::{BinaryOp, Builder, Const, Function, Op, Stmt, Type, Value};

/// Each register must have one definition, as after a clean-up.
pub fn lower(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    learn(&mut ir, &body);
    rewrite(&mut ir, body, &mut |ir, stmt| match stmt {
        Stmt::Let(reg, Op::Binary(BinaryOp::Scale, x, exponent)) => {
            let powers = powers(ir, exponent).into_iter();
            let product = powers.fold(x, |x, bits| {
                let power = ir.op(reg.ty, Op::Bitcast(bits));
                ir.mul(x, power)
            });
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

/// The bits of one or two powers of two, whose product is 2 to the `exponent`.
fn powers(ir: &mut Builder, exponent: Value) -> Vec<Value> {
    let (float, fraction) = (exponent.ty(), exponent.ty().fraction_bits());
    let (ty, bias) = (float.unsigned(), (1 << (float.bits() - fraction - 2)) - 1);
    let is_normal = ir.is_within(exponent, (bias - 1) as f64);
    let whole = in_low_bits(ir, exponent);
    let shifted = |ir: &mut Builder, value: Value, bits: u32| {
        ir.binary(BinaryOp::Shl, value, Value::of(Type::U32, bits.into()))
    };
    if is_normal {
        let field = shifted(ir, whole, fraction);
        return vec![ir.add(field, Value::of(ty, bias << fraction))];
    }
    let both = ir.add(whole, Value::of(ty, 2 * bias));
    let half = shifted(ir, both, fraction - 1);
    let half = ir.and(half, Value::of(ty, (2 * bias + 1) << fraction));
    let both = shifted(ir, both, fraction);
    vec![half, ir.sub(both, half)]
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
