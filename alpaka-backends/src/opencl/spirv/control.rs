//! Statements and control flow. Kernels, unlike shaders, may branch freely.

use super::writer::Writer;
use alpaka_ir::{Result, Stmt, Value};
use spirv::{Op as Opcode, Word};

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
                let operands = [self.variable(*var), self.value(*value)];
                self.effect(Opcode::Store, &operands);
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
                let start = self.module.id();
                self.continue_at(start);
                self.body(body)?;
                self.terminate(Opcode::Branch, &[start]);
            }
            Stmt::Leave(label) => {
                let exit = *self.exits.entry(*label).or_insert_with(|| self.module.id());
                self.terminate(Opcode::Branch, &[exit]);
            }
            Stmt::Barrier => self.barrier(),
            Stmt::WarpBarrier(_) => return Err(crate::messages::no_warps()),
            Stmt::Fence(order, scope) => self.fence(*order, *scope),
            Stmt::Note(_) => {}
            Stmt::High(_) => return Err(crate::messages::not_lowered()),
        }
        Ok(())
    }

    pub fn continue_at(&mut self, label: Word) {
        self.terminate(Opcode::Branch, &[label]);
        self.begin_block(label);
    }

    fn branch(&mut self, condition: Value, arms: [&[Stmt]; 2]) -> Result<()> {
        let [then, otherwise, end] = [(); 3].map(|()| self.module.id());
        let condition = self.value(condition);
        self.terminate(Opcode::BranchConditional, &[condition, then, otherwise]);
        let mut rejoins = false;
        for (label, arm) in [then, otherwise].into_iter().zip(arms) {
            self.begin_block(label);
            self.body(arm)?;
            rejoins |= self.reachable;
            self.terminate(Opcode::Branch, &[end]);
        }
        if rejoins {
            self.begin_block(end);
        }
        Ok(())
    }
}
