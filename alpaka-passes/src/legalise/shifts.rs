//! Takes the amount of a shift modulo the width.
//!
//! PTX clamps a larger amount, SPIR-V leaves the result undefined, and OpenCL C masks it to the width of
//! the promoted type.

use super::expansion::expand;
use alpaka_ir::{BinaryOp, Function, Op, Type, Value};

pub fn mask(function: Function) -> Function {
    expand(function, |ir, ty, op| {
        let Op::Binary(shift @ (BinaryOp::Shl | BinaryOp::Shr), a, amount) = op else {
            return None;
        };
        let mask = u64::from(ty.bits() - 1);
        let amount = match amount.known() {
            Some(amount) => Value::of(Type::U32, amount & mask),
            None => ir.and(amount, Value::of(Type::U32, mask)),
        };
        Some(Op::Binary(shift, a, amount))
    })
}
