//! Contracts products and sums into fused multiply-adds, in a kernel that allows it.
//!
//! Whether an operand of a sum is a product shows only after optimisation. So staging marks each sum that may
//! fuse by writing it as `mul_add(a, ±1, b)`, which has the value of the plain sum. This pass fuses a
//! marked sum if one operand is a product, and otherwise turns it back into a plain sum:
//!
//! ```text
//! %3: f32 = mul %1, %2                =>    %4: f32 = mul_add %1, %2, %0
//! %4: f32 = mul_add %3, 1.0f32, %0
//! ```
//!
//! The choice is made here and not by a driver, so that all back ends that run the IR round alike.

use crate::edit::reopen;
use crate::inspect::Definitions;
use alpaka_ir::{BinaryOp, Builder, Function, Op, Stmt, UnaryOp, Value, eval};

pub fn fuse(function: Function) -> Function {
    let definitions = Definitions::of(&function.body);
    let factors = |value: Value| match definitions.get(value)? {
        Op::Binary(BinaryOp::Mul, x, y) => Some((x, y)),
        _ => None,
    };
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| match stmt {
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
                // If both operands are products, fuse the left one in the source, so that `x*x + y*y` and
                // `x*x - y*y` share `y*y`. In a difference that is `b`. But skip it if it has a constant
                // factor: such a product is often exact, and then gains nothing from fusing.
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
