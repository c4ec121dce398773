//! Plain data of other crates, which kernels know only as bytes.

use super::{Data, Element, Words};
use crate::ir::{Type, Value};
use crate::stage::{Kind, Layout, Tree, refuse};
use alpaka_macros::device;
use bytemuck::{Pod, Zeroable};

/// Any `bytemuck::Pod` type as an element, for a type that cannot derive [`Element`] because it is another crate's.
///
/// A kernel can move it, and [cast](Self::cast) it to and from an element of the same size. The host
/// turns a slice of `T` into one of these with `bytemuck::cast_slice`.
#[derive(Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Opaque<T: Pod>(T);

impl<T: Pod> Clone for Opaque<T> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: it is transparent.
unsafe impl<T: Pod> Zeroable for Opaque<T> {}
// SAFETY: it is transparent.
unsafe impl<T: Pod> Pod for Opaque<T> {}

impl<T: Pod> Opaque<T> {
    /// It is held in unsigned integers of this type, which is as wide as its alignment allows.
    const WORD: Type = Type::unsigned_of(align_of::<T>());
    const WORDS: usize = size_of::<T>() / Self::WORD.size();

    /// Wraps a value on the host.
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    /// The value, on the host.
    pub const fn into_inner(self) -> T {
        self.0
    }
}

/// Does not compile unless any bytes of a `T` are a `U`, and the reverse.
const fn check_cast<T, U: Element>() {
    assert!(
        size_of::<T>() == size_of::<U>(),
        "an `Opaque` casts only to and from a type of its size"
    );
    assert!(
        U::__IS_NUMBERS && !U::__HAS_VARIANTS,
        "an `Opaque` casts only to and from a type that holds nothing but numbers"
    );
}

#[device]
impl<T: Pod + Send + Sync> Opaque<T> {
    /// The same bytes as a `U`, which must have the same size and hold only numbers.
    #[twin(|stage, args, _| stage.reinterpret(&args[0], &Self::__layout(), &U::__layout()))]
    pub fn cast<U: Element>(self) -> U {
        const { check_cast::<T, U>() };
        // SAFETY: the sizes are equal, and any bytes are valid numbers.
        unsafe { std::mem::transmute_copy(&self) }
    }

    /// The reverse of [`cast`](Self::cast). Any padding of `U` gives zeros.
    #[twin(|stage, args, _| {
        let mut leaves = 0;
        U::__leaves(0, &mut |_, _| leaves += 1);
        if leaves != U::__LEAVES {
            return refuse("an `Opaque` cannot be made from a type with a spare lane, such as `Vec3A`; convert that to a `Vec4`");
        }
        stage.reinterpret(&args[0], &U::__layout(), &Self::__layout())
    })]
    pub fn cast_from<U: Element>(value: U) -> Self {
        const { check_cast::<T, U>() };
        let mut bytes = <Self as Zeroable>::zeroed();
        let (from, to) = (
            std::ptr::from_ref(&value).cast::<u8>(),
            std::ptr::from_mut(&mut bytes).cast::<u8>(),
        );
        // SAFETY: each leaf is initialised and inside both values, and any bytes are a `T`.
        U::__leaves(0, &mut |offset, size| unsafe {
            from.add(offset)
                .copy_to_nonoverlapping(to.add(offset), size)
        });
        bytes
    }
}

// SAFETY: each method takes the words in order.
unsafe impl<T: Pod + Send + Sync> Data for Opaque<T> {
    const __LEAVES: usize = Self::WORDS;
    const __CLONE_IS_COPY: bool = true;

    fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
        Tree::structure([(
            "words",
            Tree::Array((0..Self::WORDS).map(|_| leaf(Self::WORD).into()).collect()),
        )])
    }

    fn __encode(&self, words: &mut Vec<u64>) {
        let chunks = bytemuck::bytes_of(self).chunks(Self::WORD.size());
        words.extend(chunks.map(|bytes| {
            bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte))
        }));
    }

    fn __decode(words: &mut Words<'_>) -> Self {
        let mut value = <Self as Zeroable>::zeroed();
        for bytes in bytemuck::bytes_of_mut(&mut value).chunks_mut(Self::WORD.size()) {
            bytes.copy_from_slice(&words.take().to_le_bytes()[..bytes.len()]);
        }
        value
    }
}

// SAFETY: it has no padding, its words are aligned, and any bytes are valid.
unsafe impl<T: Pod + Send + Sync> Element for Opaque<T> {
    const __IS_NUMBERS: bool = true;

    fn __layout() -> Layout {
        Layout::of::<Self>(
            Kind::Struct,
            [(
                "words",
                0,
                Layout::Array(Layout::Scalar(Self::WORD).into(), Self::WORDS),
            )],
        )
    }

    #[inline(always)]
    fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
        (0..Self::WORDS).for_each(|nth| visit(base + nth * Self::WORD.size(), Self::WORD.size()));
    }
}
