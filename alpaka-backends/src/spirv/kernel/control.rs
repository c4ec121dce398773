//! Control flow. Kernels, unlike shaders, may branch freely.

use super::Writer;
use crate::spirv::instruction::{Id, Terminator};
use alpaka_ir::{Label, Result, Stmt};

impl Writer<'_> {
    pub(super) fn free_branch(&mut self, condition: Id, arms: [&[Stmt]; 2]) -> Result<()> {
        let end = self.module.block();
        if self.arms(condition, arms, end)? {
            self.begin_block(end);
        }
        Ok(())
    }

    pub(super) fn free_block(&mut self, label: Label, body: &[Stmt]) -> Result<()> {
        let end = self.module.block();
        if self.leavable(label, end, body)? {
            self.continue_at(end);
        }
        Ok(())
    }

    pub(super) fn free_loop(&mut self, body: &[Stmt]) -> Result<()> {
        let start = self.module.block();
        self.continue_at(start);
        self.body(body)?;
        self.terminate(Terminator::Branch(start));
        Ok(())
    }
}
