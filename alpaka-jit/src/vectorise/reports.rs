//! Checks, prints, and the other places where the code returns to the host. It never calls anything.

use super::Vectoriser;
use crate::machine::{Address, Inst, Kind, Label};
use crate::simd::Val;
use crate::{CostKind, frame};
use alpaka_ir::{BinaryOp, Check, Const, MessageId, Op, Type, Value};

/// Why the code has returned.
pub enum Exit {
    Done,
    /// The gang has reached a barrier.
    Barrier,
    /// It has reached one for the whole grid.
    GridBarrier,
    /// The gang may be waiting for another thread.
    Wait,
    Print(Report),
    Fault(Report),
    /// Lanes that should have met in a warp operation have reached two different ones.
    OutOfStep,
}

/// A message, for the lanes that the frame names.
pub struct Report {
    pub message: MessageId,
    /// For each value: its type, the offset of its first lane in the frame, and the bytes to the next lane.
    values: Vec<(Type, usize, usize)>,
}

impl Report {
    /// The bits of one lane's values.
    pub fn values(&self, frame: &[u8], lane: usize) -> Vec<u64> {
        let values = self.values.iter().map(|&(ty, offset, stride)| {
            let mut word = [0; 8];
            word[..ty.size()].copy_from_slice(&frame[offset + lane * stride..][..ty.size()]);
            Const::new(ty, u64::from_le_bytes(word)).bits()
        });
        values.collect()
    }
}

impl Vectoriser<'_> {
    fn number_of(&mut self, exit: Exit) -> u32 {
        self.exits.push(exit);
        self.exits.len() as u32 - 1
    }

    /// Returns for good.
    pub fn stop(&mut self, exit: Exit) {
        let number = self.number_of(exit);
        self.simd.code.mark(Kind::Exit(number));
    }

    /// Returns, to be resumed here.
    pub fn suspend(&mut self, exit: Exit) {
        let number = self.number_of(exit);
        self.simd.code.mark(Kind::Yield(number));
    }

    /// Writes a message's values and its lanes to the frame.
    fn report(&mut self, message: MessageId, values: &[Value], lanes: &Val) -> Report {
        let word = |bits, offset| {
            Inst::at(Kind::Store, Type::U64, 0, Address::in_frame(offset)).storing(bits)
        };
        let bits = self.simd.bits(lanes);
        self.simd.code.push(word(bits, frame::LANES));
        let mut offset = self.message[0];
        let values = values.iter().map(|&value| {
            let (ty, start, val) = (value.ty(), offset, self.val(value));
            let val = if ty == Type::Bool {
                self.simd.cast(&val, Type::U8)
            } else {
                val
            };
            if val.is_general() {
                self.simd.code.push(word(val.regs[0], start));
                offset += size_of::<u64>();
                return (ty, start, 0);
            }
            self.simd.set_aside(&val, start);
            let stride = val.held.lane().size();
            offset += (stride * self.lanes()).max(16);
            (ty, start, stride)
        });
        let values = values.collect();
        self.message[1] = self.message[1].max(offset);
        Report { message, values }
    }

    pub fn print(&mut self, message: MessageId, values: &[Value]) {
        let active = self.active();
        let report = self.report(message, values, &active);
        self.suspend(Exit::Print(report));
    }

    pub fn check(&mut self, check: &Check) {
        let doubt = self.simd.code.label();
        if !self.jump_unless_sure(check.holds, doubt, 0) {
            return;
        }
        self.cost(CostKind::Check(check.message));
        self.simd.code.note_exit();
        self.simd.code.open_rare(doubt);
        let (failing, passed) = (
            self.active_where(check.holds, false),
            self.simd.code.label(),
        );
        self.simd.branch_if_any(&failing, false, passed);
        let report = self.report(check.message, &check.values, &failing);
        self.stop(Exit::Fault(report));
        self.simd.code.mark(Kind::Label(passed));
        self.simd.code.close_rare();
    }

    /// Jumps at least where `holds` is false in a lane that is on. Tells whether it may jump at all.
    fn jump_unless_sure(&mut self, holds: Value, doubt: Label, depth: usize) -> bool {
        /// Enough for the subscripts of a view.
        const DEEPEST: usize = 6;
        // The lanes that are off may be out of range, and then a guess about all of them would fail each time.
        let may_guess = self.mask.is_none() || !self.simd.code.is_rare();
        if let Some(is_sure) = self.in_all_lanes(holds, true).filter(|_| may_guess) {
            self.simd.code.branch(is_sure, false, doubt);
            return self.simd.code.known(is_sure) != Some(1);
        }
        match self.definitions.get(holds) {
            Some(Op::Binary(BinaryOp::And, a, b)) if depth < DEEPEST && self.is_lazy(holds) => {
                let first = self.jump_unless_sure(a, doubt, depth + 1);
                // The first term's jump skips what the second computes, so the code at `doubt` must not reuse that.
                self.simd.code.open();
                let second = self.jump_unless_sure(b, doubt, depth + 1);
                self.simd.code.close();
                first | second
            }
            _ => {
                let failing = self.active_where(holds, false);
                self.simd.branch_if_any(&failing, true, doubt);
                self.simd
                    .known(&failing)
                    .is_none_or(|fails| fails.bits() != 0)
            }
        }
    }
}
