//! Small elements as the bits of one word, so that an atomic can carry one beside a flag.

use super::Element;
use super::data::Words;
use crate::ir::{CompareOp, Op, Type, Value};
use crate::stage::{Flow, Stage, Tree, mismatch};
use alpaka_macros::device;

/// Whether `T` is one number, `bool` or enum of at most 32 bits. The functions below take only such types.
pub const fn is_word<T: Element>() -> bool {
    T::__LEAVES == 1 && size_of::<T>() <= size_of::<u32>()
}

/// The bits of `value`.
#[device]
#[twin(|stage, args, _| stage_to_word(stage, &args[0]))]
pub fn to_word<T: Element>(value: T) -> u32 {
    let mut words = Vec::new();
    value.__encode(&mut words);
    words[0] as u32
}

/// The value for which [`to_word`] gave these bits.
#[device]
#[twin(|stage, args, _| stage_from_word::<T>(stage, args[0].scalar()?))]
pub fn from_word<T: Element>(bits: u32) -> T {
    T::__decode(&mut Words::new(&[bits.into()]))
}

fn stage_to_word(stage: &mut Stage, value: &Tree) -> Flow<Tree> {
    let Some(leaf) = only_leaf(value) else {
        return mismatch();
    };
    let word = stage.ir.word(leaf);
    Ok(stage.ir.cast(word, Type::U32).into())
}

fn only_leaf(tree: &Tree) -> Option<Value> {
    match tree {
        Tree::Scalar(leaf) => Some(*leaf),
        Tree::Record(_, fields) => fields.iter().find_map(|(_, field)| only_leaf(field)),
        Tree::Array(items) => items.iter().find_map(only_leaf),
        Tree::Stored(_) | Tree::Ref(_) => None,
    }
}

fn stage_from_word<T: Element>(stage: &mut Stage, bits: Value) -> Flow<Tree> {
    Ok(T::__build(&mut |ty| match ty {
        Type::Bool => (stage.ir).compare(CompareOp::Ne, bits, Value::of(Type::U32, 0)),
        _ => {
            let own = stage.ir.cast(bits, ty.unsigned());
            stage.ir.op(ty, Op::Bitcast(own))
        }
    }))
}
