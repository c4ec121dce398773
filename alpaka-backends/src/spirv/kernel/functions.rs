//! The operations that are OpenCL's built-in functions.

use super::Writer;
use crate::messages::not_legalised;
use crate::spirv::instruction::{Binary, Expr, Id, Unary};
use alpaka_ir::{Approximation, BinaryOp, HalfConversion, Result, Type, UnaryOp};
use spirv::OpenclStd100Op as Std;

impl Writer<'_> {
    pub(super) fn call(&mut self, function: Std, ty: Type, arguments: &[Id]) -> Id {
        let set = self.own.functions;
        self.op(
            ty,
            Expr::OpenclStd {
                set,
                function,
                arguments,
            },
        )
    }

    pub(super) fn unary_function(&mut self, op: UnaryOp, ty: Type, a: Id) -> Result<Id> {
        let function = match op {
            UnaryOp::Abs => Std::fabs,
            UnaryOp::Sqrt => Std::sqrt,
            UnaryOp::Floor => Std::floor,
            UnaryOp::Ceil => Std::ceil,
            UnaryOp::Trunc => Std::trunc,
            UnaryOp::RoundEven => Std::rint,
            UnaryOp::Approximate(Approximation::Exp2) => Std::native_exp2,
            UnaryOp::Approximate(Approximation::Log2) => Std::native_log2,
            UnaryOp::Approximate(Approximation::Sin) => Std::native_sin,
            UnaryOp::Approximate(Approximation::Cos) => Std::native_cos,
            UnaryOp::Approximate(Approximation::Sqrt) => Std::native_sqrt,
            UnaryOp::Approximate(Approximation::Rsqrt) => Std::native_rsqrt,
            UnaryOp::Approximate(Approximation::Recip) => Std::native_recip,
            UnaryOp::LeadingZeros => Std::clz,
            UnaryOp::CountOnes => return Ok(self.op(ty, Expr::Unary(Unary::BitCount, a))),
            UnaryOp::Half(HalfConversion::FromF16) => return Ok(self.widen_f16(a)),
            UnaryOp::Half(HalfConversion::ToF16) => return Ok(self.round_to_f16(a)),
            UnaryOp::Half(HalfConversion::ToBf16) | UnaryOp::Neg | UnaryOp::Not => {
                return Err(not_legalised(op));
            }
        };
        Ok(self.call(function, ty, &[a]))
    }

    pub(super) fn binary_function(&mut self, op: BinaryOp, ty: Type, ids: [Id; 2]) -> Result<Id> {
        Ok(match op {
            BinaryOp::MulHigh if ty.is_signed() => self.call(Std::s_mul_hi, ty, &ids),
            BinaryOp::MulHigh => self.call(Std::u_mul_hi, ty, &ids),
            BinaryOp::Rem => self.op(ty, Expr::Binary(Binary::SRem, ids)),
            other => return Err(not_legalised(other)),
        })
    }
}
