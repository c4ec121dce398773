//! The arithmetic of the IR on known values, for constant folding and for the simulator.
//!
//! Operands must have the types that the validator demands.

use super::{Approximation, BinaryOp, CompareOp, Const, Fused, Type, UnaryOp};

/// Evaluates `$body` with the named constants as floats of their type, and wraps the float result.
macro_rules! on_floats {
    ($first:ident $(, $rest:ident)* => $body:expr) => {
        if $first.ty() == Type::F32 {
            let $first = f32::from_bits($first.bits() as u32);
            $(let $rest = f32::from_bits($rest.bits() as u32);)*
            Const::new(Type::F32, $body.to_bits().into())
        } else {
            let $first = f64::from_bits($first.bits());
            $(let $rest = f64::from_bits($rest.bits());)*
            Const::new(Type::F64, $body.to_bits())
        }
    };
}

/// [`Op::Unary`](super::Op::Unary).
pub fn unary(op: UnaryOp, a: Const) -> Const {
    let (ty, bits) = (a.ty(), a.bits());
    match op {
        UnaryOp::Neg if ty.is_float() => on_floats!(a => -a),
        UnaryOp::Neg => Const::new(ty, bits.wrapping_neg()),
        UnaryOp::Not => Const::new(ty, !bits),
        UnaryOp::Abs => on_floats!(a => a.abs()),
        UnaryOp::Sqrt => on_floats!(a => a.sqrt()),
        UnaryOp::Floor => on_floats!(a => a.floor()),
        UnaryOp::Ceil => on_floats!(a => a.ceil()),
        UnaryOp::Trunc => on_floats!(a => a.trunc()),
        UnaryOp::RoundEven => on_floats!(a => a.round_ties_even()),
        UnaryOp::Approximate(function) => on_floats!(a => match function {
            Approximation::Exp2 => a.exp2(),
            Approximation::Log2 => a.log2(),
            Approximation::Sin => a.sin(),
            Approximation::Cos => a.cos(),
            Approximation::Sqrt => a.sqrt(),
            Approximation::Rsqrt => a.sqrt().recip(),
            Approximation::Recip => a.recip(),
        }),
        UnaryOp::Half(conversion) => Const::new(ty, conversion.apply(bits as u32).into()),
        UnaryOp::CountOnes => Const::new(ty, bits.count_ones().into()),
        UnaryOp::LeadingZeros => Const::new(ty, (bits.leading_zeros() + ty.bits() - 64).into()),
    }
}

/// [`Op::Binary`](super::Op::Binary).
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn binary(op: BinaryOp, a: Const, b: Const) -> Const {
    let ty = a.ty();
    let (x, y) = (a.int(), b.int());
    let shift = b.bits() as u32 % ty.bits();
    let int = match op {
        BinaryOp::Add if ty.is_float() => return on_floats!(a, b => a + b),
        BinaryOp::Sub if ty.is_float() => return on_floats!(a, b => a - b),
        BinaryOp::Mul if ty.is_float() => return on_floats!(a, b => a * b),
        BinaryOp::Div if ty.is_float() => return on_floats!(a, b => a / b),
        BinaryOp::Min | BinaryOp::Max if ty.is_float() => {
            let first_is_less = float(a).total_cmp(&float(b)).is_lt();
            let first_wins = !float(a).is_nan() && first_is_less == (op == BinaryOp::Min);
            return if first_wins || float(b).is_nan() {
                a
            } else {
                b
            };
        }
        BinaryOp::Scale => {
            let (whole, two) = (float(b) as i32, cast(Const::new(Type::U32, 2), ty));
            return on_floats!(a, two => a * two.powi(whole / 2) * two.powi(whole - whole / 2));
        }
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::MulHigh => x.wrapping_mul(y) >> ty.bits(),
        BinaryOp::Div => x.checked_div(y).unwrap_or(0),
        BinaryOp::Rem => x.checked_rem(y).unwrap_or(0),
        BinaryOp::Min => x.min(y),
        BinaryOp::Max => x.max(y),
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::Shl => x << shift,
        BinaryOp::Shr => x >> shift,
    };
    Const::new(ty, int as u64)
}

/// [`Op::Compare`](super::Op::Compare).
pub fn compare(op: CompareOp, a: Const, b: Const) -> Const {
    let order = if a.ty().is_float() {
        float(a).partial_cmp(&float(b))
    } else {
        Some(a.int().cmp(&b.int()))
    };
    let holds = order.map_or(op == CompareOp::Ne, |order| match op {
        CompareOp::Eq => order.is_eq(),
        CompareOp::Ne => order.is_ne(),
        CompareOp::Lt => order.is_lt(),
        CompareOp::Le => order.is_le(),
    });
    Const::new(Type::Bool, holds.into())
}

/// [`Op::MulAdd`](super::Op::MulAdd).
pub fn mul_add(a: Const, b: Const, c: Const) -> Const {
    on_floats!(a, b, c => a.fused(b, c))
}

/// [`Op::Cast`](super::Op::Cast).
pub fn cast(a: Const, to: Type) -> Const {
    let bits = match (a.ty().is_float(), to) {
        (true, Type::F32) => (float(a) as f32).to_bits().into(),
        (true, Type::F64) => float(a).to_bits(),
        (false, Type::F32) => (a.int() as f32).to_bits().into(),
        (false, Type::F64) => (a.int() as f64).to_bits(),
        (true, _) => {
            let (min, max) = int_range(to);
            (float(a) as i128).clamp(min, max) as u64
        }
        (false, _) => a.int() as u64,
    };
    Const::new(to, bits)
}

/// The least and the greatest value of an integer type.
#[inline(always)]
pub fn int_range(ty: Type) -> (i128, i128) {
    let values = 1 << ty.bits();
    if ty.is_signed() {
        (-values / 2, values / 2 - 1)
    } else {
        (0, values - 1)
    }
}

/// A float of either width, exactly.
pub fn float(a: Const) -> f64 {
    if a.ty() == Type::F32 {
        f32::from_bits(a.bits() as u32).into()
    } else {
        f64::from_bits(a.bits())
    }
}
