//! Saturates a cast from a float to an integer by selection, and makes a NaN zero.
//!
//! OpenCL has saturating conversions, but runtimes disagree about a NaN: Intel's for CPUs makes it 2^31.

use super::expansion::{expand, float};
use alpaka_ir::{CompareOp, Function, Op, Value, eval};

pub fn saturate(function: Function) -> Function {
    expand(function, |ir, to, op| {
        let x = match op {
            Op::Cast(x) if x.ty().is_float() && to.is_int() => x,
            _ => return None,
        };
        let (min, max) = eval::int_range(to);
        // Zero or powers of two, so exact in either float type.
        let [floor, ceiling] = [min, max + 1].map(|bound| float(x.ty(), bound as f64));
        let is_above_floor = ir.compare(CompareOp::Lt, floor, x);
        let is_below_ceiling = ir.compare(CompareOp::Lt, x, ceiling);
        let is_in_range = ir.and(is_above_floor, is_below_ceiling);
        let safe = ir.select(is_in_range, x, float(x.ty(), 0.0));
        let mut result = ir.op(to, Op::Cast(safe));
        if to.is_signed() {
            let is_too_low = ir.compare(CompareOp::Le, x, floor);
            result = ir.select(is_too_low, Value::of(to, min as u64), result);
        }
        let is_too_high = ir.compare(CompareOp::Le, ceiling, x);
        Some(Op::Select(is_too_high, Value::of(to, max as u64), result))
    })
}
