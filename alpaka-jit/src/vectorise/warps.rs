//! Warp operations. A kernel that has them gets one warp in each gang.

use super::Vectoriser;
use super::reports::Exit;
use crate::machine::Kind;
use crate::simd::Val;
use alpaka_ir::BinaryOp::{And, Or, Xor};
use alpaka_ir::{CompareOp, Type, Value, WarpOp};

impl Vectoriser<'_> {
    /// The lanes in which a `Bool` holds, as a `U32`.
    fn lanes_where(&mut self, holds: &Val) -> Val {
        if self.lanes() == 1 {
            return Val::general(Type::U32, self.simd.first(holds));
        }
        Val::general(Type::U32, self.simd.bits(holds))
    }

    pub fn warp(&mut self, op: WarpOp) -> Val {
        match op {
            WarpOp::Active => {
                let active = self.active();
                self.lanes_where(&active)
            }
            WarpOp::Ballot(mask, vote) => {
                self.meet(mask);
                let votes = self.active_where(vote, true);
                let (votes, mask) = (self.lanes_where(&votes), self.val(mask));
                self.simd.and(&mask, &votes)
            }
            WarpOp::Shuffle(_, value, _) if self.lanes() == 1 => self.val(value),
            WarpOp::Shuffle(mask, value, source) => {
                self.meet(mask);
                let known = self
                    .patterns
                    .get(source)
                    .filter(|pattern| pattern.shared_bits == 0);
                let [value, source] = [value, source].map(|operand| self.val(operand));
                let routed = known.and_then(|known| self.simd.shuffle_known(&value, &known.own));
                routed.unwrap_or_else(|| self.simd.shuffle(&value, &source))
            }
        }
    }

    /// The lanes of `mask` that are off cannot be waited for. That is right if they are about to end. If
    /// one of them reaches a warp operation later, it was meant to meet this one, and the launch fails.
    pub fn meet(&mut self, mask: Value) {
        if self.lanes() == 1 {
            return;
        }
        let (active, ty) = (self.active(), Type::U32);
        let (active, code) = (self.simd.bits(&active), &mut self.simd.code);
        let (absent, nobody) = (code.read(self.absent), code.truth(false));
        let late = code.binary(And, ty, absent, active);
        let (is_in_step, failure) = (code.compare(CompareOp::Eq, ty, late, nobody), code.label());
        code.branch(is_in_step, false, failure);
        code.open_rare(failure);
        self.stop(Exit::OutOfStep);
        self.simd.code.close_rare();
        if self.mask.is_some() {
            let (mask, lowest) = (
                self.val(mask),
                self.simd
                    .code
                    .scalar(Kind::TrailingZeros, Type::U64, &[active]),
            );
            let (named, code) = (
                self.simd.extract(&mask, lowest).regs[0],
                &mut self.simd.code,
            );
            let off = code.with(Xor, ty, active, u64::MAX);
            let missed = code.binary(And, ty, named, off);
            let absent = code.binary(Or, ty, absent, missed);
            code.write(self.absent, absent);
        }
    }
}
