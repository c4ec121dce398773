//! Structured control flow: each branch and loop names the block where its threads meet again.

use super::Writer;
use crate::spirv::instruction::{BlockId, Effect, Id, Terminator};
use alpaka_ir::{Label, Result, Stmt};
use spirv::LoopControl;

impl Writer<'_> {
    pub(super) fn selection(&mut self, condition: Id, arms: [&[Stmt]; 2]) -> Result<()> {
        let end = self.module.block();
        self.effect(Effect::SelectionMerge(end));
        let rejoins = self.arms(condition, arms, end)?;
        self.merge_at(end, rejoins);
        Ok(())
    }

    /// A loop. If the block is none, it ends after its first trip.
    pub(super) fn construct(&mut self, label: Label, body: &[Stmt]) -> Result<()> {
        let [header, first, latch, end] = [(); 4].map(|()| self.module.block());
        self.continue_at(header);
        // A loop of matrix products is long already. NVIDIA's driver would unroll it past the instruction cache.
        let control = match body {
            [repeated @ Stmt::Loop(_)] if repeated.any(&|stmt| matches!(stmt, Stmt::Matrix(_))) => {
                LoopControl::DONT_UNROLL
            }
            _ => LoopControl::NONE,
        };
        self.effect(Effect::LoopMerge {
            end,
            latch,
            control,
        });
        self.continue_at(first);
        let (body, repeats) = match body {
            [Stmt::Loop(body)] => (&body[..], true),
            _ => (body, false),
        };
        let is_left = self.leavable(label, end, body)? || self.reachable && !repeats;
        self.terminate(Terminator::Branch(if repeats { latch } else { end }));
        self.begin_block(latch);
        self.terminate(Terminator::Branch(header));
        self.merge_at(end, is_left);
        Ok(())
    }

    /// The block must exist even if nothing gets there.
    fn merge_at(&mut self, end: BlockId, is_reached: bool) {
        self.begin_block(end);
        if !is_reached {
            self.terminate(Terminator::Unreachable);
        }
    }
}
