//! Reads neighbouring bytes or 16-bit integers by the aligned words that hold them.
//!
//! A warp whose threads each walk a row of their own touches 32 cache lines with every load, however narrow. The
//! first and the last word may reach past the data, but each holds a byte of it, and so is on a page that it has.

use alpaka_ir::{BinaryOp, Builder, Op, Reg, Stmt, Type, UnaryOp, Value};

pub const BYTES: usize = size_of::<u32>();

/// Defines `results`, which have one size and fill whole words, as the values from `start` on.
pub fn load(ir: &mut Builder, start: Value, is_aligned: bool, results: &[Reg]) {
    let (size, one) = (results[0].ty.size(), Value::index(1));
    let (len, number) = (results.len() * size, |n: usize| {
        Value::of(Type::U32, n as u64)
    });
    let skew = if is_aligned {
        number(0)
    } else {
        let address = ir.op(Type::U64, Op::Bitcast(start));
        let address = ir.cast(address, Type::U32);
        ir.and(address, number(BYTES - 1))
    };
    let back = ir.cast(skew, Type::U64);
    let back = ir.unary(UnaryOp::Neg, back);
    let first = ir.offset(start, back, one);
    let last = ir.add(skew, number(len - 1));
    let last = ir.and(last, number(!(BYTES - 1)));
    let places = (0..len).step_by(BYTES).map(number).chain([last]);
    let words = Vec::from_iter(places.map(|place| {
        let place = ir.cast(place, Type::U64);
        let pointer = ir.offset(first, place, one);
        let word = ir.op(Type::U32, Op::Load(pointer));
        ir.cast(word, Type::U64)
    }));
    let shift = ir.mul(skew, number(8));
    for (pair, results) in words.windows(2).zip(results.chunks(BYTES / size)) {
        let high = ir.binary(BinaryOp::Shl, pair[1], number(32));
        let both = if is_aligned {
            pair[0]
        } else {
            ir.or(high, pair[0])
        };
        let word = ir.binary(BinaryOp::Shr, both, shift);
        let word = ir.cast(word, Type::U32);
        for (lane, &result) in results.iter().enumerate() {
            let shifted = ir.binary(BinaryOp::Shr, word, number(8 * size * lane));
            ir.push(Stmt::Let(result, Op::Cast(shifted)));
        }
    }
}
