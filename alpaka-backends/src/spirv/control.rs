//! The parts of control flow that are the same with and without structure.

use super::environment::Environment;
use super::instruction::{BlockId, Id, Terminator};
use super::writer::{Exit, Writer};
use alpaka_ir::{Label, Result, Stmt};

impl<E: Environment> Writer<'_, E> {
    pub fn continue_at(&mut self, label: BlockId) {
        self.terminate(Terminator::Branch(label));
        self.begin_block(label);
    }

    /// Writes a branch whose arms go on at `end`, and says whether any gets there.
    pub fn arms(&mut self, condition: Id, arms: [&[Stmt]; 2], end: BlockId) -> Result<bool> {
        let [then, otherwise] = [(); 2].map(|()| self.module.block());
        self.terminate(Terminator::BranchConditional {
            condition,
            then,
            otherwise,
        });
        let mut rejoins = false;
        for (label, arm) in [then, otherwise].into_iter().zip(arms) {
            self.begin_block(label);
            self.body(arm)?;
            rejoins |= self.reachable;
            self.terminate(Terminator::Branch(end));
        }
        Ok(rejoins)
    }

    /// Writes a body in which leaving `label` goes to `target`, and says whether anything does.
    pub fn leavable(&mut self, label: Label, target: BlockId, body: &[Stmt]) -> Result<bool> {
        let is_taken = false;
        self.exits.insert(label, Exit { target, is_taken });
        self.body(body)?;
        Ok(self.exits.remove(&label).is_some_and(|exit| exit.is_taken))
    }
}
