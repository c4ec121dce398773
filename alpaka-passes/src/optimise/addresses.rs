//! Moves the constant part of each address into a final offset.
//!
//! ```text
//! %2: u64 = add %1, 3u64           =>    %2: *global = %0 + %1 * 4u64
//! %3: *global = %0 + %2 * 4u64           %3: *global = %2 + 12u64 * 1u64
//! ```
//!
//! The accesses of an unrolled loop then share one computed pointer, and differ by a constant that fits the
//! instruction's immediate offset. Drivers' compilers do not find this in 64-bit arithmetic.

use crate::edit::{reopen, rewrite};
use crate::inspect::Definitions;
use alpaka_ir::{BinaryOp, Builder, Function, Op, Stmt, Type, Value};

/// How many definitions deep a sum is taken apart, so that the work stays linear in the size of the kernel.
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

/// Splits the pointer `whole` into another pointer and a constant number of bytes. Address arithmetic wraps,
/// so reassociating it is exact.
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

/// Splits the `U64` `whole` into the sum of another value and a constant.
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
