//! Lets floats that a rounding would not change bypass it.
//!
//! Where PoCL's compiler can see such an operand, it folds the rounding to an undefined value, and drops
//! the stores that depend on it. PoCL 7 does that to a NaN, and in OpenCL C PoCL also does it to a float
//! that is too large to have a fraction.

use super::expansion::{expand, float};
use alpaka_ir::UnaryOp::{Abs, Ceil, Floor, RoundEven, Trunc};
use alpaka_ir::backend::RoundingGuard;
use alpaka_ir::{CompareOp, Function, Op};

pub fn guard(function: Function, guard: RoundingGuard) -> Function {
    expand(function, |ir, ty, op| {
        let Op::Unary(Floor | Ceil | Trunc | RoundEven, x) = op else {
            return None;
        };
        Some(match guard {
            RoundingGuard::Nan => Op::Select(ir.compare(CompareOp::Ne, x, x), x, ir.op(ty, op)),
            RoundingGuard::NanAndLarge => {
                let least_large = float(ty, (1_u64 << ty.fraction_bits()) as f64);
                let magnitude = ir.op(ty, Op::Unary(Abs, x));
                let is_small = ir.compare(CompareOp::Lt, magnitude, least_large);
                // PoCL 3 drops the whole kernel even if nothing selects the undefined value.
                ir.only_if(is_small, op, x)
            }
        })
    })
}
