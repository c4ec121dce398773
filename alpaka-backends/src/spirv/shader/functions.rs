//! The operations that are GLSL's built-in functions, or that Vulkan restricts.

use super::Writer;
use crate::messages::not_legalised;
use crate::spirv::instruction::{Binary, Expr, Id, TypeDef, Unary};
use alpaka_ir::{Approximation, BinaryOp, Const, Result, Type, UnaryOp};
use spirv::GlslStd450Op as Std;

impl Writer<'_> {
    pub(super) fn glsl(&mut self, function: Std, ty: Type, arguments: &[Id]) -> Id {
        let set = self.own.functions;
        self.op(
            ty,
            Expr::GlslStd {
                set,
                function,
                arguments,
            },
        )
    }

    pub(super) fn glsl_unary(&mut self, op: UnaryOp, ty: Type, a: Id) -> Result<Id> {
        let function = match op {
            UnaryOp::Abs => Std::FAbs,
            UnaryOp::Floor => Std::Floor,
            UnaryOp::Ceil => Std::Ceil,
            UnaryOp::Trunc => Std::Trunc,
            UnaryOp::RoundEven => Std::RoundEven,
            UnaryOp::Approximate(Approximation::Exp2) => Std::Exp2,
            UnaryOp::Approximate(Approximation::Log2) => Std::Log2,
            UnaryOp::Approximate(Approximation::Sin) => Std::Sin,
            UnaryOp::Approximate(Approximation::Cos) => Std::Cos,
            UnaryOp::Approximate(Approximation::Sqrt) => Std::Sqrt,
            UnaryOp::Approximate(Approximation::Rsqrt) => Std::InverseSqrt,
            UnaryOp::Approximate(Approximation::Recip) => {
                let one = self.constant(ty, Const::float(ty, 1.0).bits());
                return Ok(self.op(ty, Expr::Binary(Binary::FDiv, [one, a])));
            }
            UnaryOp::CountOnes => return Ok(self.count_ones(ty, a)),
            UnaryOp::LeadingZeros => return Ok(self.leading_zeros(ty, a)),
            UnaryOp::Sqrt | UnaryOp::Half(_) | UnaryOp::Neg | UnaryOp::Not => {
                return Err(not_legalised(op));
            }
        };
        Ok(self.glsl(function, ty, &[a]))
    }

    pub(super) fn glsl_binary(&mut self, op: BinaryOp, ty: Type, [a, b]: [Id; 2]) -> Result<Id> {
        let function = match op {
            BinaryOp::Min if ty.is_float() => Std::NMin,
            BinaryOp::Max if ty.is_float() => Std::NMax,
            BinaryOp::Min if ty.is_signed() => Std::SMin,
            BinaryOp::Max if ty.is_signed() => Std::SMax,
            BinaryOp::Min => Std::UMin,
            BinaryOp::Max => Std::UMax,
            BinaryOp::MulHigh => return Ok(self.high_half(ty, [a, b])),
            // Vulkan leaves `OpSRem` undefined for negative operands.
            BinaryOp::Rem => {
                let quotient = self.op(ty, Expr::Binary(Binary::SDiv, [a, b]));
                let multiple = self.op(ty, Expr::Binary(Binary::IMul, [quotient, b]));
                return Ok(self.op(ty, Expr::Binary(Binary::ISub, [a, multiple])));
            }
            other => return Err(not_legalised(other)),
        };
        Ok(self.glsl(function, ty, &[a, b]))
    }

    fn high_half(&mut self, ty: Type, factors: [Id; 2]) -> Id {
        let half = self.type_of(ty);
        let halves = self.module.ty(TypeDef::Struct(vec![half; 2]));
        let opcode = match ty.is_signed() {
            true => Binary::SMulExtended,
            false => Binary::UMulExtended,
        };
        let (composite, index) = (self.instruction(halves, Expr::Binary(opcode, factors)), 1);
        self.op(ty, Expr::CompositeExtract { composite, index })
    }

    /// The low and the high word of a `U64`. Vulkan counts bits only in those.
    fn words(&mut self, long: Id) -> [Id; 2] {
        let half = self.constant(Type::U32, 32);
        let high = self.op(
            Type::U64,
            Expr::Binary(Binary::ShiftRightLogical, [long, half]),
        );
        [long, high].map(|id| self.op(Type::U32, Expr::Unary(Unary::UConvert, id)))
    }

    fn count_ones(&mut self, ty: Type, a: Id) -> Id {
        if ty == Type::U32 {
            return self.op(ty, Expr::Unary(Unary::BitCount, a));
        }
        let counts = self.words(a).map(|word| self.count_ones(Type::U32, word));
        let sum = self.op(Type::U32, Expr::Binary(Binary::IAdd, counts));
        self.op(ty, Expr::Unary(Unary::UConvert, sum))
    }

    fn leading_zeros(&mut self, ty: Type, a: Id) -> Id {
        let [zero, last, all] = [0, 31, 32].map(|bits| self.constant(Type::U32, bits));
        if ty == Type::U32 {
            // It is -1 for zero.
            let highest = self.glsl(Std::FindUMsb, ty, &[a]);
            return self.op(ty, Expr::Binary(Binary::ISub, [last, highest]));
        }
        let words = self.words(a);
        let [in_low, in_high] = words.map(|word| self.leading_zeros(Type::U32, word));
        let in_both = self.op(Type::U32, Expr::Binary(Binary::IAdd, [all, in_low]));
        let is_short = self.op(Type::Bool, Expr::Binary(Binary::IEqual, [words[1], zero]));
        let count = self.op(Type::U32, Expr::Select([is_short, in_both, in_high]));
        self.op(ty, Expr::Unary(Unary::UConvert, count))
    }
}
