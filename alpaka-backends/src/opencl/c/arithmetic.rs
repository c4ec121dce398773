//! Arithmetic, logic, comparisons and casts, as expressions over operands that have no effects.

use super::types::{from_bits, name, wrapping};
use alpaka_ir::{Approximation, BinaryOp, CompareOp, HalfConversion, Result, Type, UnaryOp};

pub fn unary(op: UnaryOp, ty: Type, a: &str) -> String {
    match op {
        UnaryOp::Neg if ty.is_float() => format!("-{a}"),
        UnaryOp::Neg => wrapped(ty, &format!("-{}", wrapping(ty, a))),
        UnaryOp::Not if ty == Type::Bool => format!("!{a}"),
        UnaryOp::Not => from_bits(ty, &format!("~{}", wrapping(ty, a))),
        UnaryOp::Abs => format!("fabs({a})"),
        UnaryOp::Sqrt => format!("sqrt({a})"),
        UnaryOp::Floor => format!("floor({a})"),
        UnaryOp::Ceil => format!("ceil({a})"),
        UnaryOp::Trunc => format!("trunc({a})"),
        UnaryOp::RoundEven => format!("rint({a})"),
        UnaryOp::Approximate(function) => {
            let name = match function {
                Approximation::Exp2 => "exp2",
                Approximation::Log2 => "log2",
                Approximation::Sin => "sin",
                Approximation::Cos => "cos",
                Approximation::Sqrt => "sqrt",
                Approximation::Rsqrt => "rsqrt",
                Approximation::Recip => "recip",
            };
            format!("APPROXIMATE({name}, {a})")
        }
        UnaryOp::Half(HalfConversion::FromF16) => format!("from_f16({a})"),
        UnaryOp::Half(HalfConversion::ToF16) => format!("to_f16({a})"),
        UnaryOp::Half(HalfConversion::ToBf16) => unreachable!("a legalisation expands it"),
        UnaryOp::CountOnes => format!("popcount({a})"),
        UnaryOp::LeadingZeros => format!("clz({a})"),
    }
}

/// The result of wrapping arithmetic.
fn wrapped(ty: Type, result: &str) -> String {
    if ty == Type::I16 {
        from_bits(ty, &format!("keep_wide({result})"))
    } else {
        from_bits(ty, result)
    }
}

pub fn binary(op: BinaryOp, ty: Type, a: &str, b: &str) -> Result<String> {
    let infix = |sign: char| {
        if ty.is_int() {
            wrapped(
                ty,
                &format!("{} {sign} {}", wrapping(ty, a), wrapping(ty, b)),
            )
        } else {
            format!("{a} {sign} {b}")
        }
    };
    Ok(match op {
        BinaryOp::Add => infix('+'),
        BinaryOp::Sub => infix('-'),
        BinaryOp::Mul => infix('*'),
        BinaryOp::MulHigh => format!("mul_hi({a}, {b})"),
        BinaryOp::Div => format!("{a} / {b}"),
        BinaryOp::Rem => format!("{a} % {b}"),
        // Only a dialect that has these functions leaves them to its emitter.
        BinaryOp::Min if ty.is_float() => format!("min_{}({a}, {b})", name(ty)),
        BinaryOp::Max if ty.is_float() => format!("max_{}({a}, {b})", name(ty)),
        BinaryOp::Min => format!("{} ? {a} : {b}", compare(CompareOp::Lt, ty, a, b)),
        BinaryOp::Max => format!("{} ? {a} : {b}", compare(CompareOp::Lt, ty, b, a)),
        BinaryOp::Scale => return Err(crate::messages::not_legalised(op)),
        BinaryOp::And => infix('&'),
        BinaryOp::Or => infix('|'),
        BinaryOp::Xor => infix('^'),
        BinaryOp::Shl => from_bits(ty, &format!("{} << {b}", wrapping(ty, a))),
        BinaryOp::Shr => format!("{a} >> {b}"),
    })
}

pub fn compare(op: CompareOp, ty: Type, a: &str, b: &str) -> String {
    let sign = match op {
        CompareOp::Eq => "==",
        CompareOp::Ne => "!=",
        CompareOp::Lt => "<",
        CompareOp::Le => "<=",
    };
    let [a, b] = [a, b].map(|operand| match (op, ty.size()) {
        (CompareOp::Lt | CompareOp::Le, 4) if ty.is_int() => {
            format!("as_{}(keep_wide({operand}))", name(ty))
        }
        (CompareOp::Lt | CompareOp::Le, 8) if ty.is_int() => {
            format!("as_{}(keep_long({operand}))", name(ty))
        }
        _ => widened(ty, operand),
    });
    format!("{a} {sign} {b}")
}

pub fn select(ty: Type, condition: &str, a: &str, b: &str) -> String {
    if ty.is_int() && ty.size() < 4 {
        // llvmpipe crashes on many a `?:` of narrow integers.
        from_bits(ty, &format!("select((int){b}, (int){a}, (int){condition})"))
    } else {
        format!("{condition} ? {a} : {b}")
    }
}

pub fn cast(value: &str, from: Type, to: Type) -> String {
    let value = widened(from, value);
    if from.is_float() || to.is_float() {
        format!("({}){value}", name(to))
    } else {
        from_bits(to, &value)
    }
}

/// A narrow integer as an `int` whose origin the compiler cannot see. Any other value stays as it is.
fn widened(ty: Type, value: &str) -> String {
    if ty.is_int() && ty.size() < 4 {
        format!("as_int(keep_wide({value}))")
    } else {
        value.into()
    }
}
