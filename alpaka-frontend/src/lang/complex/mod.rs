//! `num_complex::Complex`, as data and as a number.

pub mod arithmetic;
pub mod functions;
mod range;

use super::{Data, Element, Struct, Words};
use crate::ir::{Type, Value};
use crate::stage::{Kind, Layout, Tree};
use num_complex::Complex;
use std::mem::offset_of;

impl<T> Struct for Complex<T> {
    const __FIELDS: &'static [&'static str] = &["re", "im"];
}

// SAFETY: each method takes the real part and then the imaginary one.
unsafe impl<T: Data> Data for Complex<T> {
    const __LEAVES: usize = 2 * T::__LEAVES;
    const __CLONE_IS_COPY: bool = T::__CLONE_IS_COPY;

    fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
        Tree::structure([("re", T::__build(leaf)), ("im", T::__build(leaf))])
    }

    fn __encode(&self, words: &mut Vec<u64>) {
        [self.re, self.im].__encode(words);
    }

    #[inline(always)]
    fn __decode(words: &mut Words<'_>) -> Self {
        Self::new(T::__decode(words), T::__decode(words))
    }
}

// SAFETY: the offsets are rustc's, and both fields are elements.
unsafe impl<T: Element> Element for Complex<T> {
    const __IS_NUMBERS: bool = T::__IS_NUMBERS;
    const __HAS_VARIANTS: bool = T::__HAS_VARIANTS;

    fn __layout() -> Layout {
        let fields = [("re", offset_of!(Self, re)), ("im", offset_of!(Self, im))];
        Layout::of::<Self>(
            Kind::Struct,
            fields.map(|(name, offset)| (name, offset, T::__layout())),
        )
    }

    #[inline(always)]
    fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
        T::__leaves(base + offset_of!(Self, re), visit);
        T::__leaves(base + offset_of!(Self, im), visit);
    }
}
