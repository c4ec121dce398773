//! Statements and control flow.

use super::operand::Class;
use super::writer::{Writer, put};
use alpaka_ir::{Label, Result, Stmt, Value};

impl Writer<'_> {
    pub fn kernel_body(&mut self, body: &[Stmt]) -> Result<()> {
        self.body(body, true)?;
        put!(self, "ret");
        Ok(())
    }

    /// `is_final` says that the thread ends after these statements.
    fn body(&mut self, body: &[Stmt], is_final: bool) -> Result<()> {
        for (position, stmt) in body.iter().enumerate() {
            let ends_thread = match body[position + 1..] {
                [] => is_final,
                [Stmt::Leave(label)] => self.final_blocks.contains(&label),
                _ => false,
            };
            self.stmt(stmt, ends_thread)?;
        }
        Ok(())
    }

    fn stmt(&mut self, stmt: &Stmt, is_final: bool) -> Result<()> {
        self.locate(stmt);
        match stmt {
            Stmt::Let(reg, op) => self.define(*reg, *op)?,
            Stmt::Set(var, value) => {
                let (to, from) = (self.register(var.id, var.ty), self.operand(*value));
                put!(self, "mov.{} {to}, {from}", Class::of(var.ty));
            }
            Stmt::Store(pointer, value) => self.store(*pointer, &[*value]),
            Stmt::LoadPack(regs, pointer) => self.load(regs, *pointer),
            Stmt::StorePack(pointer, values) => self.store(*pointer, values),
            Stmt::If(condition, then, otherwise) => {
                self.branch(*condition, then, otherwise, is_final)?
            }
            Stmt::Block(label, body) => {
                if is_final {
                    self.final_blocks.insert(*label);
                }
                self.body(body, is_final)?;
                if !is_final {
                    self.place(&end_of(*label));
                }
            }
            Stmt::Loop(body) => {
                let start = self.jump_target();
                self.place(&start);
                self.body(body, false)?;
                put!(self, "bra {start}");
            }
            Stmt::Leave(label) => put!(self, "{}", self.leave(*label)),
            // Unlike `bar.sync`, this does not assume that a warp's threads arrive together.
            Stmt::Barrier => put!(self, "barrier.sync 0"),
            Stmt::WarpBarrier(mask) => put!(self, "bar.warp.sync {}", self.operand(*mask)),
            Stmt::Fence(order, scope) => self.fence(*order, *scope),
            Stmt::Note(_) => {}
            Stmt::Matrix(matrix) => self.matrix(matrix)?,
            Stmt::High(_) => return Err(crate::messages::not_lowered()),
        }
        Ok(())
    }

    /// A thread that is done exits on the spot, so no barrier waits for it.
    fn leave(&self, label: Label) -> String {
        if self.final_blocks.contains(&label) {
            "ret".into()
        } else {
            format!("bra {}", end_of(label))
        }
    }

    fn branch(
        &mut self,
        condition: Value,
        then: &[Stmt],
        otherwise: &[Stmt],
        is_final: bool,
    ) -> Result<()> {
        let condition = self.operand(condition);
        if let [Stmt::Leave(label)] = then {
            put!(self, "@{condition} {}", self.leave(*label));
            return self.body(otherwise, is_final);
        }
        if let [Stmt::Leave(label)] = otherwise {
            put!(self, "@!{condition} {}", self.leave(*label));
            return self.body(then, is_final);
        }
        let end = self.jump_target();
        if then.is_empty() {
            put!(self, "@{condition} bra {end}");
        } else if otherwise.is_empty() {
            put!(self, "@!{condition} bra {end}");
            self.body(then, is_final)?;
        } else {
            let second_arm = self.jump_target();
            put!(self, "@!{condition} bra {second_arm}");
            self.body(then, is_final)?;
            if !matches!(then.last(), Some(Stmt::Leave(_))) {
                put!(self, "bra {end}");
            }
            self.place(&second_arm);
        }
        self.body(otherwise, is_final)?;
        self.place(&end);
        Ok(())
    }
}

fn end_of(label: Label) -> String {
    format!("$B{}", label.0)
}
