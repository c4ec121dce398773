//! Arithmetic, logic and comparisons.

use super::AMPERE;
use super::operand::{Class, Operand, register_type};
use super::writer::{Writer, put};
use alpaka_ir::{
    Approximation, BinaryOp, CompareOp, Const, HalfConversion, Result, UnaryOp, Value,
};

impl Writer<'_> {
    pub fn unary(&mut self, to: Operand, op: UnaryOp, a: Value) {
        let ty = a.ty();
        let (class, a) = (Class::of(ty), self.in_register(a));
        match op {
            UnaryOp::Neg if ty.is_float() => put!(self, "neg.{class} {to}, {a}"),
            UnaryOp::Neg => put!(self, "neg.s{} {to}, {a}", ty.bits().max(32)),
            UnaryOp::Not => put!(self, "not.{class} {to}, {a}"),
            UnaryOp::Abs => put!(self, "abs.{class} {to}, {a}"),
            UnaryOp::Sqrt => put!(self, "sqrt.rn.{class} {to}, {a}"),
            UnaryOp::Floor => put!(self, "cvt.rmi.{class}.{class} {to}, {a}"),
            UnaryOp::Ceil => put!(self, "cvt.rpi.{class}.{class} {to}, {a}"),
            UnaryOp::Trunc => put!(self, "cvt.rzi.{class}.{class} {to}, {a}"),
            UnaryOp::RoundEven => put!(self, "cvt.rni.{class}.{class} {to}, {a}"),
            UnaryOp::Approximate(function) => {
                let mnemonic = match function {
                    Approximation::Exp2 => "ex2",
                    Approximation::Log2 => "lg2",
                    Approximation::Sin => "sin",
                    Approximation::Cos => "cos",
                    Approximation::Sqrt => "sqrt",
                    Approximation::Rsqrt => "rsqrt",
                    Approximation::Recip => "rcp",
                };
                put!(self, "{mnemonic}.approx.ftz.f32 {to}, {a}");
            }
            UnaryOp::Half(conversion) => self.convert_half(to, conversion, a),
            UnaryOp::CountOnes => self.count("popc", to, class, a),
            UnaryOp::LeadingZeros => self.count("clz", to, class, a),
        }
        self.wrap(to, ty);
    }

    /// A register of bits may stand for a float of its size, but there is no class of 16-bit ones.
    fn convert_half(&mut self, to: Operand, conversion: HalfConversion, a: Operand) {
        let steps = match conversion {
            HalfConversion::FromF16 => format!("cvt.u16.u32 %half, {a}; cvt.f32.f16 {to}, %half"),
            HalfConversion::ToF16 => format!("cvt.rn.f16.f32 %half, {a}; cvt.u32.u16 {to}, %half"),
            HalfConversion::ToBf16 => {
                self.capability = self.capability.max(AMPERE);
                // The form for a pair is several times as fast as that for one number.
                format!("cvt.rn.bf16x2.f32 {to}, 0f00000000, {a}")
            }
        };
        self.scoped(&format!(".reg .b16 %half; {steps};"));
    }

    /// PTX's counts have 32 bits, whatever they count.
    fn count(&mut self, mnemonic: &str, to: Operand, class: Class, a: Operand) {
        if class == Class::B32 {
            put!(self, "{mnemonic}.b32 {to}, {a}");
        } else {
            let count = self.temporary(Class::B32);
            put!(self, "{mnemonic}.b64 {count}, {a}");
            put!(self, "cvt.u64.u32 {to}, {count}");
        }
    }

    pub fn binary(&mut self, to: Operand, op: BinaryOp, a: Value, b: Value) -> Result<()> {
        let ty = a.ty();
        if let Value::Const(divisor) = b
            && ty.is_int()
            && divisor.bits() != 0
        {
            if op == BinaryOp::Div {
                self.quotient(to, a, divisor);
                return Ok(());
            } else if op == BinaryOp::Rem {
                self.remainder(to, a, divisor);
                return Ok(());
            }
        }
        // The driver takes fewer instructions for this than for a division.
        if op == BinaryOp::Div && ty.is_float() && a == Const::float(ty, 1.0).into() {
            put!(self, "rcp.rn.{} {to}, {}", Class::of(ty), self.operand(b));
            return Ok(());
        }
        let (number, bits) = (register_type(ty), Class::of(ty).to_string());
        // The last field: whether a narrow integer's result can leave its range.
        let (mnemonic, suffix, overflows) = match op {
            BinaryOp::Add if ty.is_float() => ("add.rn", number, false),
            BinaryOp::Sub if ty.is_float() => ("sub.rn", number, false),
            BinaryOp::Mul if ty.is_float() => ("mul.rn", number, false),
            BinaryOp::Div if ty.is_float() => ("div.rn", number, false),
            BinaryOp::Add => ("add", number, true),
            BinaryOp::Sub => ("sub", number, true),
            BinaryOp::Mul => ("mul.lo", number, true),
            BinaryOp::MulHigh => ("mul.hi", number, false),
            // An unspecified result must still be a value of its type.
            BinaryOp::Div => ("div", number, true),
            BinaryOp::Rem => ("rem", number, true),
            BinaryOp::Min => ("min", number, false),
            BinaryOp::Max => ("max", number, false),
            BinaryOp::Scale => return Err(crate::messages::not_legalised(op)),
            BinaryOp::And => ("and", &*bits, false),
            BinaryOp::Or => ("or", &*bits, false),
            BinaryOp::Xor => ("xor", &*bits, false),
            BinaryOp::Shl => ("shl", &*bits, true),
            BinaryOp::Shr => ("shr", number, false),
        };
        let [a, b] = [a, b].map(|value| self.operand(value));
        put!(self, "{mnemonic}.{suffix} {to}, {a}, {b}");
        if overflows {
            self.wrap(to, ty);
        }
        Ok(())
    }

    pub fn compare(&mut self, to: Operand, op: CompareOp, a: Value, b: Value) {
        let ty = a.ty();
        let [a, b] = [a, b].map(|value| self.operand(value));
        let relation = match op {
            CompareOp::Eq => "eq",
            CompareOp::Ne if ty.is_float() => "neu",
            CompareOp::Ne => "ne",
            CompareOp::Lt => "lt",
            CompareOp::Le => "le",
        };
        put!(self, "setp.{relation}.{} {to}, {a}, {b}", register_type(ty));
    }

    pub fn select(&mut self, to: Operand, condition: Value, a: Value, b: Value) {
        let class = Class::of(a.ty());
        let [condition, a, b] = [condition, a, b].map(|value| self.operand(value));
        if class == Class::Pred {
            put!(self, "mov.pred {to}, {b}");
            put!(self, "@{condition} mov.pred {to}, {a}");
        } else {
            put!(self, "selp.{class} {to}, {a}, {b}, {condition}");
        }
    }
}
