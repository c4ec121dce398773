//! Moves the constant part of each address to its end.
//!
//! The accesses of an unrolled loop then share one computed pointer, and differ by a constant that the
//! instruction itself can hold. Drivers do not find that through 64-bit arithmetic.

use crate::edit::{reopen, rewrite};
use crate::inspect::Definitions;
use alpaka_ir::{BinaryOp, Builder, Function, Op, Stmt, Type, Value};

/// Past this, a sum is left whole, so that the work stays linear in the size of the kernel.
const DEEPEST: usize = 8;

pub fn split_constants(function: Function) -> Function {
    let definitions = Definitions::of(&function.body);
    let (mut ir, body) = reopen(function);
    rewrite(&mut ir, body, &mut |ir, stmt| {
        if let Stmt::Let(reg, Op::Offset { .. }) = stmt
            && let (base, bytes @ 1..) = pointer(ir, &definitions, reg.into(), DEEPEST)
        {
            let [index, stride] = [bytes, 1].map(|bits| Value::of(Type::U64, bits));
            return ir.push(Stmt::Let(
                reg,
                Op::Offset {
                    base,
                    index,
                    stride,
                    confined: false,
                },
            ));
        }
        ir.push(stmt);
    });
    ir.finish()
}

/// `whole`, as another pointer and a number of bytes. All of this wraps, so it is exact.
fn pointer(
    ir: &mut Builder,
    definitions: &Definitions,
    whole: Value,
    depth: usize,
) -> (Value, u64) {
    let (
        Some(Op::Offset {
            base,
            index,
            stride,
            ..
        }),
        1..,
    ) = (definitions.get(whole), depth)
    else {
        return (whole, 0);
    };
    let (base, before) = pointer(ir, definitions, base, depth - 1);
    let (index, bytes) = match stride.known() {
        Some(stride) => {
            let (rest, steps) = number(ir, definitions, index, DEEPEST);
            (rest, before.wrapping_add(steps.wrapping_mul(stride)))
        }
        None => (index, before),
    };
    if bytes == 0 {
        (whole, 0)
    } else {
        (ir.offset(base, index, stride), bytes)
    }
}

/// A `U64`, as another and a constant to add to that.
fn number(ir: &mut Builder, definitions: &Definitions, whole: Value, depth: usize) -> (Value, u64) {
    match (whole.known(), definitions.get(whole), depth) {
        (Some(constant), ..) => (Value::index(0), constant),
        (_, Some(Op::Binary(BinaryOp::Add, a, b)), 1..) => {
            let [(a, first), (b, second)] =
                [a, b].map(|term| number(ir, definitions, term, depth - 1));
            match first.wrapping_add(second) {
                0 => (whole, 0),
                constant => (ir.add(a, b), constant),
            }
        }
        (_, Some(Op::Binary(BinaryOp::Sub, a, Value::Const(less))), 1..) => {
            let (a, constant) = number(ir, definitions, a, depth - 1);
            (a, constant.wrapping_sub(less.bits()))
        }
        (_, Some(Op::Binary(BinaryOp::Mul, a, Value::Const(factor))), 1..) => {
            match number(ir, definitions, a, depth - 1) {
                (_, 0) => (whole, 0),
                (a, constant) => (
                    ir.mul(a, factor.into()),
                    constant.wrapping_mul(factor.bits()),
                ),
            }
        }
        _ => (whole, 0),
    }
}
