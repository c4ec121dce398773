//! Arithmetic, logic and comparisons, as expressions over operands that have no effects.

use super::types::{from_bits, literal, name, wrapping};
use alpaka_ir::{Approximation, BinaryOp, CompareOp, Const, Type, UnaryOp, eval};

pub fn unary(op: UnaryOp, ty: Type, a: &str) -> String {
    let round = |function: &str| round(function, ty, a);
    match op {
        UnaryOp::Neg if ty.is_float() => format!("-{a}"),
        UnaryOp::Neg => wrapped(ty, &format!("-{}", wrapping(ty, a))),
        UnaryOp::Not if ty == Type::Bool => format!("!{a}"),
        UnaryOp::Not => from_bits(ty, &format!("~{}", wrapping(ty, a))),
        UnaryOp::Abs => format!("fabs({a})"),
        UnaryOp::Sqrt => format!("sqrt({a})"),
        UnaryOp::Floor => round("floor"),
        UnaryOp::Ceil => round("ceil"),
        UnaryOp::Trunc => round("trunc"),
        UnaryOp::RoundEven => round("rint"),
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
            format!("native_{name}({a})")
        }
        UnaryOp::CountOnes => format!("popcount({a})"),
        UnaryOp::LeadingZeros => format!("clz({a})"),
    }
}

/// Passes by a NaN, and a float too large to have a fraction. PoCL folds the rounding of one that it
/// can see to an undefined value, and then drops the whole kernel.
fn round(function: &str, ty: Type, a: &str) -> String {
    let whole_from = if ty == Type::F32 { "0x1p23f" } else { "0x1p52" };
    format!("fabs({a}) < {whole_from} ? {function}({a}) : {a}")
}

/// The result of wrapping arithmetic.
fn wrapped(ty: Type, result: &str) -> String {
    if ty == Type::I16 {
        from_bits(ty, &format!("keep_wide({result})"))
    } else {
        from_bits(ty, result)
    }
}

pub fn binary(op: BinaryOp, ty: Type, a: &str, b: &str) -> String {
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
    // OpenCL masks an amount too, but to the width of the promoted type.
    let amount = || format!("({b} & {}U)", ty.bits() - 1);
    match op {
        BinaryOp::Add => infix('+'),
        BinaryOp::Sub => infix('-'),
        BinaryOp::Mul => infix('*'),
        BinaryOp::MulHigh => format!("mul_hi({a}, {b})"),
        BinaryOp::Div if ty.is_float() => infix('/'),
        BinaryOp::Div => format!("{a} / {}", safe_divisor(ty, a, b)),
        BinaryOp::Rem => format!("{a} % {}", safe_divisor(ty, a, b)),
        BinaryOp::Min => pick(ty, [a, b], [a, b]),
        BinaryOp::Max => pick(ty, [a, b], [b, a]),
        BinaryOp::And => infix('&'),
        BinaryOp::Or => infix('|'),
        BinaryOp::Xor => infix('^'),
        BinaryOp::Shl => from_bits(ty, &format!("{} << {}", wrapping(ty, a), amount())),
        BinaryOp::Shr => format!("{a} >> {}", amount()),
    }
}

/// The divisor, or 1 where the division could trap.
fn safe_divisor(ty: Type, dividend: &str, divisor: &str) -> String {
    let mut traps = format!("{divisor} == 0");
    if ty.is_signed() {
        let least = literal(Const::new(ty, eval::int_range(ty).0 as u64));
        traps += &format!(" || ({dividend} == {least} && {divisor} == -1)");
    }
    format!("({traps} ? ({})1 : {divisor})", name(ty))
}

/// `a` if `low` comes before `high` or `b` is NaN, and else `b`. OpenCL's `fmin` and `fmax` would
/// leave the sign of a zero open.
fn pick(ty: Type, [a, b]: [&str; 2], [low, high]: [&str; 2]) -> String {
    let mut takes_a = format!("{low} < {high}");
    if ty.is_float() {
        let bits = ty.unsigned();
        let minus_zero = literal(Const::new(bits, 1 << (ty.bits() - 1)));
        takes_a += &format!(
            " || ({low} == {high} && as_{}({low}) == {minus_zero}) || {b} != {b}",
            name(bits)
        );
    }
    format!("{takes_a} ? {a} : {b}")
}

pub fn compare(op: CompareOp, a: &str, b: &str) -> String {
    let sign = match op {
        CompareOp::Eq => "==",
        CompareOp::Ne => "!=",
        CompareOp::Lt => "<",
        CompareOp::Le => "<=",
    };
    format!("{a} {sign} {b}")
}
