//! Arithmetic, logic and comparisons.

use super::writer::Writer;
use alpaka_ir::{Approximation, BinaryOp, CompareOp, Type, UnaryOp, Value, eval};
use spirv::{Op as Opcode, OpenclStd100Op as Std, Word};

impl Writer<'_> {
    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Word {
        let (ty, a) = (a.ty(), &[self.value(a)]);
        match op {
            UnaryOp::Neg if ty.is_float() => self.op(Opcode::FNegate, ty, a),
            UnaryOp::Neg => self.op(Opcode::SNegate, ty, a),
            UnaryOp::Not if ty == Type::Bool => self.not(a[0]),
            UnaryOp::Not => self.op(Opcode::Not, ty, a),
            UnaryOp::Abs => self.call(Std::fabs, ty, a),
            UnaryOp::Sqrt => self.call(Std::sqrt, ty, a),
            UnaryOp::Floor => self.round(Std::floor, ty, a[0]),
            UnaryOp::Ceil => self.round(Std::ceil, ty, a[0]),
            UnaryOp::Trunc => self.round(Std::trunc, ty, a[0]),
            UnaryOp::RoundEven => self.round(Std::rint, ty, a[0]),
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
                self.call(function, ty, a)
            }
            UnaryOp::CountOnes => self.op(Opcode::BitCount, ty, a),
            UnaryOp::LeadingZeros => self.call(Std::clz, ty, a),
        }
    }

    /// Intel's compiler 1.0.12504 ends the process when it meets `OpLogicalNot`.
    fn not(&mut self, a: Word) -> Word {
        let truth = self.constant(Type::Bool, 1);
        self.op(Opcode::LogicalNotEqual, Type::Bool, &[a, truth])
    }

    /// Passes a NaN by. PoCL 7 folds the rounding of one that it can see to an undefined value, and
    /// then drops the stores of what depends on it.
    fn round(&mut self, function: Std, ty: Type, x: Word) -> Word {
        let is_nan = self.compare(CompareOp::Ne, ty, [x, x]);
        let rounded = self.call(function, ty, &[x]);
        self.op(Opcode::Select, ty, &[is_nan, x, rounded])
    }

    pub fn binary(&mut self, op: BinaryOp, first: Value, second: Value) -> Word {
        let ty = first.ty();
        let [a, b] = [first, second].map(|value| self.value(value));
        let (opcode, b) = match op {
            BinaryOp::Add if ty.is_float() => (Opcode::FAdd, b),
            BinaryOp::Sub if ty.is_float() => (Opcode::FSub, b),
            BinaryOp::Mul if ty.is_float() => (Opcode::FMul, b),
            BinaryOp::Div if ty.is_float() => (Opcode::FDiv, b),
            BinaryOp::Add => (Opcode::IAdd, b),
            BinaryOp::Sub => (Opcode::ISub, b),
            BinaryOp::Mul => (Opcode::IMul, b),
            BinaryOp::MulHigh if ty.is_signed() => return self.call(Std::s_mul_hi, ty, &[a, b]),
            BinaryOp::MulHigh => return self.call(Std::u_mul_hi, ty, &[a, b]),
            BinaryOp::Div if ty.is_signed() => (Opcode::SDiv, self.safe_divisor(a, second)),
            BinaryOp::Div => (Opcode::UDiv, self.safe_divisor(a, second)),
            BinaryOp::Rem if ty.is_signed() => (Opcode::SRem, self.safe_divisor(a, second)),
            BinaryOp::Rem => (Opcode::UMod, self.safe_divisor(a, second)),
            BinaryOp::Min => return self.pick(ty, [a, b], [a, b]),
            BinaryOp::Max => return self.pick(ty, [a, b], [b, a]),
            BinaryOp::And if ty == Type::Bool => (Opcode::LogicalAnd, b),
            BinaryOp::Or if ty == Type::Bool => (Opcode::LogicalOr, b),
            BinaryOp::Xor if ty == Type::Bool => (Opcode::LogicalNotEqual, b),
            BinaryOp::And => (Opcode::BitwiseAnd, b),
            BinaryOp::Or => (Opcode::BitwiseOr, b),
            BinaryOp::Xor => (Opcode::BitwiseXor, b),
            BinaryOp::Shl => (Opcode::ShiftLeftLogical, self.shift_amount(second, ty)),
            BinaryOp::Shr if ty.is_signed() => {
                (Opcode::ShiftRightArithmetic, self.shift_amount(second, ty))
            }
            BinaryOp::Shr => (Opcode::ShiftRightLogical, self.shift_amount(second, ty)),
        };
        self.op(opcode, ty, &[a, b])
    }

    /// The divisor, or 1 where the division could trap.
    fn safe_divisor(&mut self, dividend: Word, divisor: Value) -> Word {
        let (ty, id) = (divisor.ty(), self.value(divisor));
        if matches!(divisor, Value::Const(known) if !matches!(known.int(), 0 | -1)) {
            return id;
        }
        let mut traps = self.equals(id, ty, 0);
        if ty.is_signed() {
            let least = eval::int_range(ty).0;
            let extremes = [self.equals(dividend, ty, least), self.equals(id, ty, -1)];
            let overflows = self.op(Opcode::LogicalAnd, Type::Bool, &extremes);
            traps = self.op(Opcode::LogicalOr, Type::Bool, &[traps, overflows]);
        }
        let one = self.constant(ty, 1);
        self.op(Opcode::Select, ty, &[traps, one, id])
    }

    fn equals(&mut self, value: Word, ty: Type, number: i128) -> Word {
        let number = self.constant(ty, number as u64);
        self.compare(CompareOp::Eq, ty, [value, number])
    }

    fn shift_amount(&mut self, amount: Value, shifted: Type) -> Word {
        let mask = u64::from(shifted.bits() - 1);
        if let Some(amount) = amount.known() {
            return self.constant(shifted, amount & mask);
        }
        let operands = [self.cast(amount, shifted), self.constant(shifted, mask)];
        self.op(Opcode::BitwiseAnd, shifted, &operands)
    }

    /// `a` if `low` comes before `high` or `b` is NaN, and else `b`. OpenCL's `fmin` and `fmax`
    /// would leave the sign of a zero open.
    fn pick(&mut self, ty: Type, [a, b]: [Word; 2], [low, high]: [Word; 2]) -> Word {
        let mut takes_a = self.compare(CompareOp::Lt, ty, [low, high]);
        if ty.is_float() {
            let bits = self.op(Opcode::Bitcast, ty.unsigned(), &[low]);
            let zeros = [
                self.equals(bits, ty.unsigned(), 1 << (ty.bits() - 1)),
                self.compare(CompareOp::Eq, ty, [low, high]),
            ];
            let low_is_minus_zero = self.op(Opcode::LogicalAnd, Type::Bool, &zeros);
            let b_is_nan = self.compare(CompareOp::Ne, ty, [b, b]);
            for reason in [low_is_minus_zero, b_is_nan] {
                takes_a = self.op(Opcode::LogicalOr, Type::Bool, &[takes_a, reason]);
            }
        }
        self.op(Opcode::Select, ty, &[takes_a, a, b])
    }

    pub fn compare(&mut self, op: CompareOp, ty: Type, [mut a, b]: [Word; 2]) -> Word {
        use Opcode::*;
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
        self.op(opcode, Type::Bool, &[a, b])
    }
}
