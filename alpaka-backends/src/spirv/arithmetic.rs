//! Arithmetic, logic and comparisons.

use super::environment::Environment;
use super::instruction::{Annotation, Binary, Expr, Id, Unary};
use super::writer::Writer;
use alpaka_ir::{BinaryOp, CompareOp, Result, Type, UnaryOp, Value};

impl<E: Environment> Writer<'_, E> {
    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Result<Id> {
        let (ty, a) = (a.ty(), self.value(a));
        Ok(match op {
            UnaryOp::Neg if ty.is_float() => {
                let negated = self.op(ty, Expr::Unary(Unary::FNegate, a));
                self.exact(negated)
            }
            UnaryOp::Neg => self.op(ty, Expr::Unary(Unary::SNegate, a)),
            UnaryOp::Not if ty == Type::Bool => self.not(a),
            UnaryOp::Not => self.op(ty, Expr::Unary(Unary::Not, a)),
            UnaryOp::Abs
            | UnaryOp::Sqrt
            | UnaryOp::Floor
            | UnaryOp::Ceil
            | UnaryOp::Trunc
            | UnaryOp::RoundEven
            | UnaryOp::Approximate(_)
            | UnaryOp::Half(_)
            | UnaryOp::CountOnes
            | UnaryOp::LeadingZeros => E::unary(self, op, ty, a)?,
        })
    }

    /// Keeps the driver from fusing or reordering the operation on floats that gives `result`.
    pub fn exact(&mut self, result: Id) -> Id {
        if E::MARKS_EXACT_FLOATS {
            self.module.decorate(result, Annotation::NoContraction);
        }
        result
    }

    /// Intel's compiler 1.0.12504 ends the process when it meets `OpLogicalNot`.
    fn not(&mut self, a: Id) -> Id {
        let truth = self.constant(Type::Bool, 1);
        self.op(
            Type::Bool,
            Expr::Binary(Binary::LogicalNotEqual, [a, truth]),
        )
    }

    pub fn binary(&mut self, op: BinaryOp, first: Value, second: Value) -> Result<Id> {
        let (ty, a) = (first.ty(), self.value(first));
        let b = if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            self.shift_amount(second, ty)
        } else {
            self.value(second)
        };
        let opcode = match op {
            BinaryOp::Add if ty.is_float() => Binary::FAdd,
            BinaryOp::Sub if ty.is_float() => Binary::FSub,
            BinaryOp::Mul if ty.is_float() => Binary::FMul,
            BinaryOp::Div if ty.is_float() => Binary::FDiv,
            BinaryOp::Add => Binary::IAdd,
            BinaryOp::Sub => Binary::ISub,
            BinaryOp::Mul => Binary::IMul,
            BinaryOp::MulHigh | BinaryOp::Min | BinaryOp::Max | BinaryOp::Scale => {
                return E::binary(self, op, ty, [a, b]);
            }
            BinaryOp::Div if ty.is_signed() => Binary::SDiv,
            BinaryOp::Div => Binary::UDiv,
            BinaryOp::Rem if ty.is_signed() => return E::binary(self, op, ty, [a, b]),
            BinaryOp::Rem => Binary::UMod,
            BinaryOp::And if ty == Type::Bool => Binary::LogicalAnd,
            BinaryOp::Or if ty == Type::Bool => Binary::LogicalOr,
            BinaryOp::Xor if ty == Type::Bool => Binary::LogicalNotEqual,
            BinaryOp::And => Binary::BitwiseAnd,
            BinaryOp::Or => Binary::BitwiseOr,
            BinaryOp::Xor => Binary::BitwiseXor,
            BinaryOp::Shl => Binary::ShiftLeftLogical,
            BinaryOp::Shr if ty.is_signed() => Binary::ShiftRightArithmetic,
            BinaryOp::Shr => Binary::ShiftRightLogical,
        };
        let result = self.op(ty, Expr::Binary(opcode, [a, b]));
        Ok(if ty.is_float() {
            self.exact(result)
        } else {
            result
        })
    }

    /// The amount in the type of what is shifted, as LLVM's shifts take it.
    fn shift_amount(&mut self, amount: Value, shifted: Type) -> Id {
        match amount.known() {
            Some(amount) => self.constant(shifted, amount),
            None => self.cast(amount, shifted),
        }
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Id {
        use Binary::*;
        let (float, signed, unsigned) = match op {
            CompareOp::Eq => (FOrdEqual, IEqual, IEqual),
            CompareOp::Ne => (FUnordNotEqual, INotEqual, INotEqual),
            CompareOp::Lt => (FOrdLessThan, SLessThan, ULessThan),
            CompareOp::Le => (FOrdLessThanEqual, SLessThanEqual, ULessThanEqual),
        };
        let opcode = if a.ty().is_float() {
            float
        } else if a.ty().is_signed() {
            signed
        } else {
            unsigned
        };
        let operands = [a, b].map(|value| self.value(value));
        self.op(Type::Bool, Expr::Binary(opcode, operands))
    }
}
