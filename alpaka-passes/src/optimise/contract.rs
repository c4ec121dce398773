//! Fuses products into the sums of a kernel that allows it.
//!
//! Staging writes each sum that may fuse as `a * ±1 + b`, which has the value of the plain sum. Only
//! after optimisation does it show whether an operand is a product. It is decided here and not by a
//! driver, so every back end that runs the IR fuses the same ones.

use crate::edit::{reopen, rewrite};
use crate::inspect::Definitions;
use alpaka_ir::{BinaryOp, Builder, Function, Op, Stmt, UnaryOp, Value, eval};

pub fn fuse(function: Function) -> Function {
    let definitions = Definitions::of(&function.body);
    let factors = |value: Value| match definitions.get(value)? {
        Op::Binary(BinaryOp::Mul, x, y) => Some((x, y)),
        _ => None,
    };
    let (mut ir, body) = reopen(function);
    rewrite(&mut ir, body, &mut |ir, stmt| match stmt {
        Stmt::Let(reg, Op::MulAdd(a, Value::Const(sign), b)) if eval::float(sign).abs() == 1.0 => {
            let is_negative = eval::float(sign) < 0.0;
            let signed = |ir: &mut Builder, value: Value| {
                if is_negative {
                    ir.unary(UnaryOp::Neg, value)
                } else {
                    value
                }
            };
            let sum = match (factors(a), factors(b)) {
                // The left operand first, so that `xx + yy` and `xx - yy` share one product. But one
                // with a constant factor is often exact, and then gains nothing.
                (first, Some((x, y)))
                    if first.is_none() || is_negative && x.known().or(y.known()).is_none() =>
                {
                    Op::MulAdd(x, y, signed(ir, a))
                }
                (Some((x, y)), _) => Op::MulAdd(signed(ir, x), y, b),
                _ if is_negative => Op::Binary(BinaryOp::Sub, b, a),
                _ => Op::Binary(BinaryOp::Add, a, b),
            };
            ir.push(Stmt::Let(reg, sum));
        }
        other => ir.push(other),
    });
    ir.finish()
}
