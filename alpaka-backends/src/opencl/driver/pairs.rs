//! Passes 32-bit arguments two at a time, when there are too many.
//!
//! OpenCL promises 1,024 bytes of arguments but only 128 of them, and a SPIR-V function has at most 255.
//! In pairs, all take eight bytes, and so the limit on bytes is the only one.

use alpaka_ir::{BinaryOp, Builder, Function, Op, Stmt, Type, Value};

const MOST_ARGUMENTS: usize = 128;

/// The bytes of 255 arguments.
pub const MOST_SPIRV_BYTES: usize = 255 * 8;

/// A pointer is two arguments, and dynamic shared memory one more.
pub fn are_needed(function: &Function) -> bool {
    let pointers = function
        .params
        .iter()
        .filter(|param| param.ty.space().is_some());
    let dynamic = function.regions.iter().filter(|region| region.is_dynamic);
    function.params.len() + pointers.count() + dynamic.count() > MOST_ARGUMENTS
}

/// Puts the 32-bit parameters after all others, two in a `U64`, the first in its low half.
pub fn pair_params(mut function: Function) -> Function {
    let body = std::mem::take(&mut function.body);
    let narrow = Vec::from_iter(function.params.extract_if(.., |param| param.ty.size() == 4));
    let mut ir = Builder::new(function);
    for pair in narrow.chunks(2) {
        let word = ir.function.reg(Type::U64);
        ir.function.params.push(word);
        for (&param, shift) in pair.iter().zip([0, 32]) {
            let half = ir.binary(BinaryOp::Shr, word.into(), Value::of(Type::U32, shift));
            let bits = ir.cast(half, Type::U32);
            ir.push(Stmt::Let(param, Op::Bitcast(bits)));
        }
    }
    ir.extend(body);
    ir.finish()
}

/// The arguments for those parameters, from the bits of the 32-bit ones.
pub fn pair_arguments(narrow: &[u64]) -> impl Iterator<Item = u64> {
    (narrow.chunks(2)).map(|pair| pair[0] | pair.get(1).map_or(0, |high| high << 32))
}
