//! Replaces one operation by several.

use crate::edit::reopen;
use alpaka_ir::{BinaryOp, Builder, CompareOp, Const, Function, Op, Stmt, Type, Value};

/// Replaces each operation for which `replace` gives another. That also gets the result's type, and
/// may add operations before the new one. They keep the place in the source of the one that they replace.
pub fn replace_ops(
    function: Function,
    replace: impl Fn(&mut Builder, Type, Op) -> Option<Op>,
) -> Function {
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, mut stmt| {
        ir.function.here = ir.function.site_of(&stmt);
        if let Stmt::Let(result, op) = &mut stmt {
            *op = replace(ir, result.ty, *op).unwrap_or(*op);
        }
        ir.push(stmt);
    });
    ir.function.here = None;
    ir.finish()
}

/// As [`replace_ops`], where the new operations must not be folded.
pub fn expand(
    function: Function,
    replace: impl Fn(&mut Expansion<'_>, Type, Op) -> Option<Op>,
) -> Function {
    replace_ops(function, |ir, ty, op| replace(&mut Expansion(ir), ty, op))
}

/// Adds operations exactly as they are given.
pub struct Expansion<'a>(&'a mut Builder);

impl Expansion<'_> {
    pub fn op(&mut self, ty: Type, op: Op) -> Value {
        self.0.verbatim(ty, op)
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.op(Type::Bool, Op::Compare(op, a, b))
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.op(a.ty(), Op::Binary(BinaryOp::And, a, b))
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.op(a.ty(), Op::Binary(BinaryOp::Or, a, b))
    }

    /// Gives `op` if `condition` holds, and else `otherwise`. Unlike a selection, it runs `op` only then.
    pub fn only_if(&mut self, condition: Value, op: Op, otherwise: Value) -> Op {
        let result = self.0.function.var(otherwise.ty());
        self.0.push(Stmt::Set(result, otherwise));
        self.0.when(condition, |ir| {
            let value = ir.verbatim(result.ty, op);
            ir.push(Stmt::Set(result, value));
        });
        Op::Get(result)
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op(a.ty(), Op::Select(condition, a, b))
    }
}

/// A constant of the float type `ty`.
pub fn float(ty: Type, number: f64) -> Value {
    Const::float(ty, number).into()
}
