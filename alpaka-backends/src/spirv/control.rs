//! Statements and control flow. Kernels, unlike shaders, may branch freely.

use super::instruction::{BlockId, Terminator};
use super::writer::Writer;
use alpaka_ir::{Result, Stmt, Value};

impl Writer<'_> {
    /// Drops the statements that cannot run, such as those after a loop.
    pub fn body(&mut self, body: &[Stmt]) -> Result<()> {
        for stmt in body {
            if self.reachable {
                self.stmt(stmt)?;
            }
        }
        Ok(())
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<()> {
        self.locate(stmt);
        match stmt {
            Stmt::Let(reg, op) => {
                let id = self.evaluate(*op, reg.ty)?;
                self.registers.insert(*reg, id);
            }
            Stmt::Set(var, value) => {
                let (variable, value) = (self.variable(*var), self.value(*value));
                self.set(variable, value);
            }
            Stmt::Store(pointer, value) => self.store(*pointer, &[*value]),
            Stmt::LoadPack(regs, pointer) => self.load_pack(regs, *pointer),
            Stmt::StorePack(pointer, values) => self.store(*pointer, values),
            Stmt::If(condition, then, otherwise) => self.branch(*condition, [then, otherwise])?,
            Stmt::Block(label, body) => {
                self.body(body)?;
                if let Some(exit) = self.exits.remove(label) {
                    self.continue_at(exit);
                }
            }
            Stmt::Loop(body) => {
                let start = self.module.block();
                self.continue_at(start);
                self.body(body)?;
                self.terminate(Terminator::Branch(start));
            }
            Stmt::Leave(label) => {
                let exit = *self
                    .exits
                    .entry(*label)
                    .or_insert_with(|| self.module.block());
                self.terminate(Terminator::Branch(exit));
            }
            Stmt::Barrier => self.barrier(),
            Stmt::WarpBarrier(_) => self.warp_barrier()?,
            Stmt::Fence(order, scope) => self.fence(*order, *scope),
            Stmt::Note(_) => {}
            Stmt::High(_) => return Err(crate::messages::not_lowered()),
        }
        Ok(())
    }

    pub fn continue_at(&mut self, label: BlockId) {
        self.terminate(Terminator::Branch(label));
        self.begin_block(label);
    }

    fn branch(&mut self, condition: Value, arms: [&[Stmt]; 2]) -> Result<()> {
        let [then, otherwise, end] = [(); 3].map(|()| self.module.block());
        let condition = self.value(condition);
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
        if rejoins {
            self.begin_block(end);
        }
        Ok(())
    }
}
