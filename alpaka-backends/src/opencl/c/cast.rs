//! Conversions.

use super::types::{from_bits, literal, name};
use alpaka_ir::{Const, Type, eval};

pub fn cast(value: &str, from: Type, to: Type) -> String {
    if to.is_float() {
        format!("({}){value}", name(to))
    } else if from.is_float() {
        float_to_int(value, from, to)
    } else {
        from_bits(to, value)
    }
}

/// Saturates by selection, as runtimes disagree on what `convert_T_sat` makes of a NaN.
fn float_to_int(x: &str, from: Type, to: Type) -> String {
    let (min, max) = eval::int_range(to);
    // Zero or powers of two, so exact in either float type.
    let [floor, ceiling] = [min, max + 1].map(|bound| {
        literal(eval::cast(
            Const::new(Type::F64, (bound as f64).to_bits()),
            from,
        ))
    });
    let [zero, min, max] = [0, min, max].map(|limit| literal(Const::new(to, limit as u64)));
    format!(
        "{x} != {x} ? {zero} : {x} <= {floor} ? {min} : {x} >= {ceiling} ? {max} : ({}){x}",
        name(to)
    )
}
