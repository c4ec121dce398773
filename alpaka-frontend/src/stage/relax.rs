//! What `contract` and `fast_math` do to a kernel's own arithmetic.

use super::{Floats, Stage};
use crate::ir::{Approximation, BinaryOp, Const, Op, Type, UnaryOp, Value, eval};
use crate::twin::ast::Author;

impl Stage {
    fn may_relax(&self) -> bool {
        self.calls.author != Some(Author::Library)
    }

    /// Whether `f32` functions are the hardware's approximations.
    pub fn approximates(&self) -> bool {
        self.floats == Floats::FastMath && !self.target.is_portable
    }

    /// The square root, as exactly as the kernel asks.
    pub fn square_root(&mut self, a: Value) -> Value {
        let is_fast = self.approximates() && a.ty() == Type::F32 && self.may_relax();
        self.ir.unary(
            if is_fast {
                UnaryOp::Approximate(Approximation::Sqrt)
            } else {
                UnaryOp::Sqrt
            },
            a,
        )
    }

    /// `a op b` on floats, if the kernel allows a faster way to it.
    pub(super) fn relaxed(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        if self.floats == Floats::Exact || !self.may_relax() {
            return None;
        }
        if op == BinaryOp::Div && self.approximates() && a.ty() == Type::F32 {
            let inverse = self.ir.unary(UnaryOp::Approximate(Approximation::Recip), b);
            return Some(self.ir.mul(a, inverse));
        }
        // The pass `contract` knows these for sums that may fuse.
        let unit = |sign: f64| eval::cast(Const::new(Type::F64, sign.to_bits()), a.ty()).into();
        let sum = match op {
            BinaryOp::Add => Op::MulAdd(a, unit(1.0), b),
            BinaryOp::Sub => Op::MulAdd(b, unit(-1.0), a),
            _ => return None,
        };
        Some(self.ir.op(a.ty(), sum))
    }
}
