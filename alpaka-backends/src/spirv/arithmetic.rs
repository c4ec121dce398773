//! Arithmetic, logic and comparisons.

use super::instruction::{Binary, Expr, Id, Unary};
use super::writer::Writer;
use crate::messages::not_legalised;
use alpaka_ir::{Approximation, BinaryOp, CompareOp, HalfConversion, Result, Type, UnaryOp, Value};
use spirv::OpenclStd100Op as Std;

impl Writer<'_> {
    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Id {
        let (ty, a) = (a.ty(), self.value(a));
        match op {
            UnaryOp::Neg if ty.is_float() => self.op(ty, Expr::Unary(Unary::FNegate, a)),
            UnaryOp::Neg => self.op(ty, Expr::Unary(Unary::SNegate, a)),
            UnaryOp::Not if ty == Type::Bool => self.not(a),
            UnaryOp::Not => self.op(ty, Expr::Unary(Unary::Not, a)),
            UnaryOp::Abs => self.call(Std::fabs, ty, &[a]),
            UnaryOp::Sqrt => self.call(Std::sqrt, ty, &[a]),
            UnaryOp::Floor => self.call(Std::floor, ty, &[a]),
            UnaryOp::Ceil => self.call(Std::ceil, ty, &[a]),
            UnaryOp::Trunc => self.call(Std::trunc, ty, &[a]),
            UnaryOp::RoundEven => self.call(Std::rint, ty, &[a]),
            UnaryOp::Approximate(function) => {
                let function = match function {
                    Approximation::Exp2 => Std::native_exp2,
                    Approximation::Log2 => Std::native_log2,
                    Approximation::Sin => Std::native_sin,
                    Approximation::Cos => Std::native_cos,
                    Approximation::Sqrt => Std::native_sqrt,
                    Approximation::Rsqrt => Std::native_rsqrt,
                    Approximation::Recip => Std::native_recip,
                };
                self.call(function, ty, &[a])
            }
            UnaryOp::Half(HalfConversion::FromF16) => self.widen_f16(a),
            UnaryOp::Half(HalfConversion::ToF16) => self.round_to_f16(a),
            UnaryOp::Half(HalfConversion::ToBf16) => unreachable!("a legalisation expands it"),
            UnaryOp::CountOnes => self.op(ty, Expr::Unary(Unary::BitCount, a)),
            UnaryOp::LeadingZeros => self.call(Std::clz, ty, &[a]),
        }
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
            BinaryOp::MulHigh if ty.is_signed() => {
                return Ok(self.call(Std::s_mul_hi, ty, &[a, b]));
            }
            BinaryOp::MulHigh => return Ok(self.call(Std::u_mul_hi, ty, &[a, b])),
            BinaryOp::Div if ty.is_signed() => Binary::SDiv,
            BinaryOp::Div => Binary::UDiv,
            BinaryOp::Rem if ty.is_signed() => Binary::SRem,
            BinaryOp::Rem => Binary::UMod,
            BinaryOp::Min | BinaryOp::Max | BinaryOp::Scale => return Err(not_legalised(op)),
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
        Ok(self.op(ty, Expr::Binary(opcode, [a, b])))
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
