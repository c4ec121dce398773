//! Statements and control flow.

use super::writer::{Writer, put};
use alpaka_ir::{Result, Stmt, Value};

/// Clang refuses more than 256 open brackets, which a long `else if` chain reaches. Branches
/// deeper than this become jumps.
const MAX_DEPTH: usize = 32;

impl Writer<'_> {
    pub fn body(&mut self, body: &[Stmt]) -> Result<()> {
        body.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<()> {
        self.locate(stmt);
        match stmt {
            Stmt::Let(reg, op) => self.define(*reg, *op)?,
            Stmt::Set(var, value) => {
                put!(self, "{} = {};", self.variable(*var), self.value(*value))
            }
            Stmt::Store(pointer, value) => self.store(*pointer, &[*value]),
            Stmt::LoadPack(regs, pointer) => self.load_pack(regs, *pointer),
            Stmt::StorePack(pointer, values) => self.store(*pointer, values),
            Stmt::If(condition, then, otherwise) if self.depth >= MAX_DEPTH => {
                self.flat_branch(*condition, then, otherwise)?
            }
            Stmt::If(condition, then, otherwise) => {
                put!(self, "if ({}) {{", self.value(*condition));
                self.nested(then)?;
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.nested(otherwise)?;
                }
                self.line("}");
            }
            Stmt::Block(label, body) => {
                self.body(body)?;
                put!(self, "after{}:;", label.0);
            }
            Stmt::Loop(body) => {
                self.line("for (;;) {");
                self.nested(body)?;
                self.line("}");
            }
            Stmt::Leave(label) => put!(self, "goto after{};", label.0),
            Stmt::Barrier => self.line("BLOCK_BARRIER();"),
            Stmt::WarpBarrier(mask) => put!(self, "{};", self.warp_call("barrier", &[*mask])?),
            Stmt::Fence(_, scope) => self.fence(*scope),
            Stmt::Note(_) => {}
            Stmt::Matrix(_) => return Err(crate::messages::no_matrix_unit()),
            Stmt::High(_) => return Err(crate::messages::not_lowered()),
        }
        Ok(())
    }

    fn nested(&mut self, body: &[Stmt]) -> Result<()> {
        self.depth += 1;
        self.body(body)?;
        self.depth -= 1;
        Ok(())
    }

    fn flat_branch(&mut self, condition: Value, then: &[Stmt], otherwise: &[Stmt]) -> Result<()> {
        self.jump_targets += 1;
        let number = self.jump_targets;
        put!(self, "if (!{}) goto else{number};", self.value(condition));
        self.body(then)?;
        put!(self, "goto end{number};");
        put!(self, "else{number}:;");
        self.body(otherwise)?;
        put!(self, "end{number}:;");
        Ok(())
    }
}
