//! Statements and operations, each by its kind.

use super::environment::Environment;
use super::instruction::{Expr, Id, Terminator};
use super::writer::Writer;
use alpaka_ir::{Op, Result, Stmt, Type};

impl<E: Environment> Writer<'_, E> {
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
            Stmt::If(condition, then, otherwise) => {
                let condition = self.value(*condition);
                E::branch(self, condition, [then, otherwise])?;
            }
            Stmt::Block(label, body) => E::block(self, *label, body)?,
            Stmt::Loop(body) => E::repeat(self, body)?,
            Stmt::Leave(label) => {
                let exit = self.exits.get_mut(label).expect("validated to be open");
                exit.is_taken = true;
                let target = exit.target;
                self.terminate(Terminator::Branch(target));
            }
            Stmt::Barrier => self.barrier(),
            Stmt::WarpBarrier(_) => self.warp_barrier()?,
            Stmt::Fence(order, scope) => self.fence(*order, *scope),
            Stmt::Note(_) => {}
            Stmt::Matrix(matrix) => E::matrix(self, matrix)?,
            Stmt::High(_) => return Err(crate::messages::not_lowered()),
        }
        Ok(())
    }

    fn evaluate(&mut self, op: Op, ty: Type) -> Result<Id> {
        Ok(match op {
            Op::Position(position) => E::position(self, position),
            Op::Unary(op, a) => self.unary(op, a)?,
            Op::Binary(op, a, b) => self.binary(op, a, b)?,
            Op::Compare(op, a, b) => self.compare(op, a, b),
            Op::Select(condition, a, b) => {
                let operands = [condition, a, b].map(|value| self.value(value));
                self.op(ty, Expr::Select(operands))
            }
            Op::MulAdd(a, b, c) => {
                let operands = [a, b, c].map(|value| self.value(value));
                let result = E::mul_add(self, ty, operands);
                self.exact(result)
            }
            Op::Cast(a) => self.cast(a, ty),
            Op::Bitcast(a) => self.bitcast(a, ty),
            Op::Get(var) => {
                let (variable, ty) = (self.variable(var), self.type_of(ty));
                self.get(ty, variable)
            }
            Op::Address(region) => E::address(self, region),
            Op::Offset {
                base,
                index,
                stride,
                confined: _,
            } => E::offset(self, base, index, stride),
            Op::Load(pointer) => self.load(pointer, ty, 1),
            Op::Atomic {
                op,
                pointer,
                order,
                scope,
            } => self.atomic(ty, op, pointer, order, scope)?,
            Op::Warp(op) => self.warp(op, ty)?,
            Op::Tally(_) => return Err(crate::messages::no_warps()),
        })
    }
}
