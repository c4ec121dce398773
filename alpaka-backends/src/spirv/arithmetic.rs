//! Arithmetic, logic and comparisons.

use super::instruction::{Binary, Expr, Id, Unary};
use super::writer::Writer;
use alpaka_ir::{Approximation, BinaryOp, CompareOp, Type, UnaryOp, Value, eval};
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
            UnaryOp::Floor => self.round(Std::floor, ty, a),
            UnaryOp::Ceil => self.round(Std::ceil, ty, a),
            UnaryOp::Trunc => self.round(Std::trunc, ty, a),
            UnaryOp::RoundEven => self.round(Std::rint, ty, a),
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

    /// Passes a NaN by. PoCL 7 folds the rounding of one that it can see to an undefined value, and
    /// then drops the stores of what depends on it.
    fn round(&mut self, function: Std, ty: Type, x: Id) -> Id {
        let is_nan = self.compare(CompareOp::Ne, ty, [x, x]);
        let rounded = self.call(function, ty, &[x]);
        self.op(ty, Expr::Select([is_nan, x, rounded]))
    }

    pub fn binary(&mut self, op: BinaryOp, first: Value, second: Value) -> Id {
        let ty = first.ty();
        let [a, b] = [first, second].map(|value| self.value(value));
        let (opcode, b) = match op {
            BinaryOp::Add if ty.is_float() => (Binary::FAdd, b),
            BinaryOp::Sub if ty.is_float() => (Binary::FSub, b),
            BinaryOp::Mul if ty.is_float() => (Binary::FMul, b),
            BinaryOp::Div if ty.is_float() => (Binary::FDiv, b),
            BinaryOp::Add => (Binary::IAdd, b),
            BinaryOp::Sub => (Binary::ISub, b),
            BinaryOp::Mul => (Binary::IMul, b),
            BinaryOp::MulHigh if ty.is_signed() => return self.call(Std::s_mul_hi, ty, &[a, b]),
            BinaryOp::MulHigh => return self.call(Std::u_mul_hi, ty, &[a, b]),
            BinaryOp::Div if ty.is_signed() => (Binary::SDiv, self.safe_divisor(a, second)),
            BinaryOp::Div => (Binary::UDiv, self.safe_divisor(a, second)),
            BinaryOp::Rem if ty.is_signed() => (Binary::SRem, self.safe_divisor(a, second)),
            BinaryOp::Rem => (Binary::UMod, self.safe_divisor(a, second)),
            BinaryOp::Min => return self.pick(ty, [a, b], [a, b]),
            BinaryOp::Max => return self.pick(ty, [a, b], [b, a]),
            BinaryOp::And if ty == Type::Bool => (Binary::LogicalAnd, b),
            BinaryOp::Or if ty == Type::Bool => (Binary::LogicalOr, b),
            BinaryOp::Xor if ty == Type::Bool => (Binary::LogicalNotEqual, b),
            BinaryOp::And => (Binary::BitwiseAnd, b),
            BinaryOp::Or => (Binary::BitwiseOr, b),
            BinaryOp::Xor => (Binary::BitwiseXor, b),
            BinaryOp::Shl => (Binary::ShiftLeftLogical, self.shift_amount(second, ty)),
            BinaryOp::Shr if ty.is_signed() => {
                (Binary::ShiftRightArithmetic, self.shift_amount(second, ty))
            }
            BinaryOp::Shr => (Binary::ShiftRightLogical, self.shift_amount(second, ty)),
        };
        self.op(ty, Expr::Binary(opcode, [a, b]))
    }

    /// The divisor, or 1 where the division could trap.
    fn safe_divisor(&mut self, dividend: Id, divisor: Value) -> Id {
        let (ty, id) = (divisor.ty(), self.value(divisor));
        if matches!(divisor, Value::Const(known) if !matches!(known.int(), 0 | -1)) {
            return id;
        }
        let mut traps = self.equals(id, ty, 0);
        if ty.is_signed() {
            let least = eval::int_range(ty).0;
            let extremes = [self.equals(dividend, ty, least), self.equals(id, ty, -1)];
            let overflows = self.op(Type::Bool, Expr::Binary(Binary::LogicalAnd, extremes));
            traps = self.op(
                Type::Bool,
                Expr::Binary(Binary::LogicalOr, [traps, overflows]),
            );
        }
        let one = self.constant(ty, 1);
        self.op(ty, Expr::Select([traps, one, id]))
    }

    fn equals(&mut self, value: Id, ty: Type, number: i128) -> Id {
        let number = self.constant(ty, number as u64);
        self.compare(CompareOp::Eq, ty, [value, number])
    }

    fn shift_amount(&mut self, amount: Value, shifted: Type) -> Id {
        let mask = u64::from(shifted.bits() - 1);
        if let Some(amount) = amount.known() {
            return self.constant(shifted, amount & mask);
        }
        let operands = [self.cast(amount, shifted), self.constant(shifted, mask)];
        self.op(shifted, Expr::Binary(Binary::BitwiseAnd, operands))
    }

    /// `a` if `low` comes before `high` or `b` is NaN, and else `b`. OpenCL's `fmin` and `fmax`
    /// would leave the sign of a zero open.
    fn pick(&mut self, ty: Type, [a, b]: [Id; 2], [low, high]: [Id; 2]) -> Id {
        let mut takes_a = self.compare(CompareOp::Lt, ty, [low, high]);
        if ty.is_float() {
            let bits = self.op(ty.unsigned(), Expr::Unary(Unary::Bitcast, low));
            let zeros = [
                self.equals(bits, ty.unsigned(), 1 << (ty.bits() - 1)),
                self.compare(CompareOp::Eq, ty, [low, high]),
            ];
            let low_is_minus_zero = self.op(Type::Bool, Expr::Binary(Binary::LogicalAnd, zeros));
            let b_is_nan = self.compare(CompareOp::Ne, ty, [b, b]);
            for reason in [low_is_minus_zero, b_is_nan] {
                takes_a = self.op(
                    Type::Bool,
                    Expr::Binary(Binary::LogicalOr, [takes_a, reason]),
                );
            }
        }
        self.op(ty, Expr::Select([takes_a, a, b]))
    }

    pub fn compare(&mut self, op: CompareOp, ty: Type, [mut a, b]: [Id; 2]) -> Id {
        use Binary::*;
        let (float, signed, unsigned, boolean) = match op {
            CompareOp::Eq => (FOrdEqual, IEqual, IEqual, LogicalNotEqual),
            CompareOp::Ne => (FUnordNotEqual, INotEqual, INotEqual, LogicalEqual),
            CompareOp::Lt => (FOrdLessThan, SLessThan, ULessThan, LogicalAnd),
            CompareOp::Le => (FOrdLessThanEqual, SLessThanEqual, ULessThanEqual, LogicalOr),
        };
        let opcode = if ty.is_float() {
            float
        } else if ty.is_signed() {
            signed
        } else if ty.is_int() {
            unsigned
        } else {
            // Each comparison of `Bool`s is one operation on `!a` and `b`.
            a = self.not(a);
            boolean
        };
        self.op(Type::Bool, Expr::Binary(opcode, [a, b]))
    }
}
