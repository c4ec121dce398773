//! Plain data: what can be a constant, an argument or an element.

use super::lookup::HostMethods;
use super::tables::Entry;
use crate::ir::{Type, Value};
use crate::stage::enums::RESULT;
use crate::stage::{Kind, Layout, Place, Tree};
use std::mem::offset_of;
use std::ops::{Range, RangeInclusive};

/// A plain value: one that can be a kernel's argument, a constant, or part of a message.
///
/// Numbers, `bool`, `char`, and tuples, arrays, `Option`s and `Result`s of data are data. Derive it for a struct or an
/// enum of data, or derive [`Element`], which includes it.
///
/// # Safety
///
/// Only this crate and its derives implement it. The hidden methods must agree on its scalars and
/// their order: the addresses and extents of a launch's views lie in the words that follow them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data, so a kernel cannot take it as a value here",
    note = "put `#[derive(Data)]` or `#[derive(Element)]` on a struct or enum, or add the bound `Data` to a type parameter",
    note = "wrap a function in a closure, pass a buffer to a view parameter, and copy from a reference with `*`"
)]
pub unsafe trait Data: Copy + Send + Sync + 'static {
    /// The number of its scalars.
    #[doc(hidden)]
    const __LEAVES: usize;

    /// Whether its `Clone` is known to be a copy: it is std's or derived, and so is that of each part.
    #[doc(hidden)]
    const __CLONE_IS_COPY: bool;

    /// Whether it has a host method `clone`, `default` or `zeroed`, which Rust prefers to the trait's.
    #[doc(hidden)]
    const __HOST_METHODS: HostMethods = &[];

    /// Its tree, with each scalar from `leaf` in turn.
    #[doc(hidden)]
    fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree;

    /// Appends the bits of each scalar.
    #[doc(hidden)]
    fn __encode(&self, words: &mut Vec<u64>);

    /// Undoes `__encode`. Any words give a valid value.
    #[doc(hidden)]
    fn __decode(words: &mut Words<'_>) -> Self;
}

/// Data that can lie in a buffer or in shared memory, laid out as on the host.
///
/// Numbers, `bool`, and tuples and arrays of elements are elements. Derive it for a struct of
/// elements, for a field-less enum that has a `repr` and a variant equal to zero, or for an enum whose fields
/// hold only numbers.
///
/// # Safety
///
/// Only the derive implements it. The hidden methods must name every scalar where it truly is, and
/// zeros, or any mix of the scalars of valid values, must be a valid value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an element of a buffer or of shared memory",
    note = "put `#[derive(Element)]` on a struct or enum, or add the bound `Element` to a type parameter"
)]
pub unsafe trait Element: Data {
    /// Whether it holds only numbers, in which any bits are valid.
    #[doc(hidden)]
    const __IS_NUMBERS: bool;

    /// Whether it holds an enum with fields, whose scalars `__leaves` cannot name.
    #[doc(hidden)]
    const __HAS_VARIANTS: bool = false;

    /// Its layout.
    #[doc(hidden)]
    fn __layout() -> Layout;

    /// Visits the offset and size of each scalar, for a value at `base`.
    #[doc(hidden)]
    fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize));
}

/// Whether `T` is all numbers, with no padding: any bytes are a `T`, and a `T` has a value in each of its bytes.
pub fn is_plain<T: Element>() -> bool {
    let mut bytes = 0;
    if T::__IS_NUMBERS {
        T::__leaves(0, &mut |_, size| bytes += size);
    }
    T::__IS_NUMBERS && bytes == size_of::<T>()
}

/// A type that a struct expression in a kernel may build.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot build a `{Self}`",
    note = "put `#[derive(Element)]`, `#[derive(Data)]` or `#[derive(Views)]` on it"
)]
#[doc(hidden)]
pub trait Struct: Sized {
    /// The names of its fields, in the order of their declaration. Those of an enum are in its kind.
    const __FIELDS: &'static [&'static str] = &[];

    /// What its record is.
    const __KIND: Kind = Kind::Struct;
}

/// Encoded scalars, read in order.
pub struct Words<'a>(std::slice::Iter<'a, u64>);

impl<'a> Words<'a> {
    /// Starts at the first.
    #[inline(always)]
    pub fn new(words: &'a [u64]) -> Self {
        Self(words.iter())
    }

    /// The next, or zero after the last.
    #[inline(always)]
    pub fn take(&mut self) -> u64 {
        self.0.next().copied().unwrap_or(0)
    }
}

/// What a path in a kernel may name: data, or a table behind a reference.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use a constant of type `{Self}`",
    note = "constants must be plain data, or references to arrays of it"
)]
#[doc(hidden)]
pub trait Constant {
    /// The value's tree.
    fn tree(&self) -> Tree;
}

impl<T: Data> Constant for T {
    #[inline(never)]
    fn tree(&self) -> Tree {
        constant_tree(&|words| self.__encode(words), T::__build)
    }
}

/// [`Data::__build`].
pub(super) type Build = fn(&mut dyn FnMut(Type) -> Value) -> Tree;

// These are not generic, so that each type adds little to a program's build.

fn build_array(leaf: &mut dyn FnMut(Type) -> Value, item: Build, len: usize) -> Tree {
    Tree::Array((0..len).map(|_| item(leaf)).collect())
}

fn build_tuple(leaf: &mut dyn FnMut(Type) -> Value, parts: &[Build]) -> Tree {
    Tree::tuple(parts.iter().map(|part| part(leaf)))
}

fn constant_tree(encode: &dyn Fn(&mut Vec<u64>), build: Build) -> Tree {
    let mut words = Vec::new();
    encode(&mut words);
    let mut words = Words::new(&words);
    build(&mut |ty| Value::of(ty, words.take()))
}

/// The value of `T` whose scalars are all zero.
pub fn zeros<T: Data>() -> Tree {
    constant_tree(&|_| {}, T::__build)
}

impl Constant for &str {
    fn tree(&self) -> Tree {
        Entry::entry(Some(self))
    }
}

impl<T: Data> Constant for Range<T> {
    fn tree(&self) -> Tree {
        let bounds = [("start", self.start.tree()), ("end", self.end.tree())];
        Tree::record(Kind::Range { inclusive: false }, bounds)
    }
}

impl<T: Data> Constant for RangeInclusive<T> {
    fn tree(&self) -> Tree {
        let bounds = [("start", self.start().tree()), ("end", self.end().tree())];
        Tree::record(Kind::Range { inclusive: true }, bounds)
    }
}

impl<T: Data> Constant for &[T] {
    fn tree(&self) -> Tree {
        Tree::Ref(Place::Value(Tree::Array(self.iter().map(T::tree).collect())).into())
    }
}

impl<T: Data, const N: usize> Constant for &[T; N] {
    fn tree(&self) -> Tree {
        Constant::tree(&self.as_slice())
    }
}

// SAFETY: each method takes the items in order.
unsafe impl<T: Data, const N: usize> Data for [T; N] {
    const __LEAVES: usize = N * T::__LEAVES;
    const __CLONE_IS_COPY: bool = T::__CLONE_IS_COPY;

    fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
        build_array(leaf, T::__build, N)
    }

    fn __encode(&self, words: &mut Vec<u64>) {
        self.iter().for_each(|item| item.__encode(words));
    }

    #[inline(always)]
    fn __decode(words: &mut Words<'_>) -> Self {
        std::array::from_fn(|_| T::__decode(words))
    }
}

// SAFETY: an array's items follow each other without gaps.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const __IS_NUMBERS: bool = T::__IS_NUMBERS;
    const __HAS_VARIANTS: bool = T::__HAS_VARIANTS;

    fn __layout() -> Layout {
        Layout::Array(T::__layout().into(), N)
    }

    #[inline(always)]
    fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
        for index in 0..N {
            T::__leaves(base + index * size_of::<T>(), visit);
        }
    }
}

// SAFETY: each method takes a flag and then a payload, also for `None`.
unsafe impl<T: Data> Data for Option<T> {
    const __LEAVES: usize = 1 + T::__LEAVES;
    const __CLONE_IS_COPY: bool = T::__CLONE_IS_COPY;

    fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
        Tree::option(leaf(Type::Bool), T::__build(leaf))
    }

    fn __encode(&self, words: &mut Vec<u64>) {
        words.push(self.is_some().into());
        match self {
            Some(payload) => payload.__encode(words),
            None => words.resize(words.len() + T::__LEAVES, 0),
        }
    }

    #[inline(always)]
    fn __decode(words: &mut Words<'_>) -> Self {
        bool::__decode(words).then_some(T::__decode(words))
    }
}

impl<T, E> Struct for Result<T, E> {
    const __KIND: Kind = Kind::Enum(RESULT);
}

// SAFETY: each method takes a flag, an error and then a value.
unsafe impl<T: Data, E: Data> Data for Result<T, E> {
    const __LEAVES: usize = 1 + E::__LEAVES + T::__LEAVES;
    const __CLONE_IS_COPY: bool = T::__CLONE_IS_COPY && E::__CLONE_IS_COPY;

    fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
        let (is_ok, error) = (leaf(Type::Bool), E::__build(leaf));
        Tree::result(is_ok, Some(T::__build(leaf)), Some(error))
    }

    fn __encode(&self, words: &mut Vec<u64>) {
        let end = words.len() + Self::__LEAVES;
        words.push(self.is_ok().into());
        match self {
            Ok(value) => {
                words.resize(words.len() + E::__LEAVES, 0);
                value.__encode(words);
            }
            Err(error) => error.__encode(words),
        }
        words.resize(end, 0);
    }

    #[inline(always)]
    fn __decode(words: &mut Words<'_>) -> Self {
        let (is_ok, error, value) = Data::__decode(words);
        if is_ok { Ok(value) } else { Err(error) }
    }
}

macro_rules! tuples {
    ($(($($part:ident $position:tt)*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit, reason = "for the empty tuple")]
        // SAFETY: each method takes the parts in order.
        unsafe impl<$($part: Data),*> Data for ($($part,)*) {
            const __LEAVES: usize = 0 $(+ $part::__LEAVES)*;
            const __CLONE_IS_COPY: bool = true $(&& $part::__CLONE_IS_COPY)*;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                build_tuple(leaf, &[$($part::__build),*])
            }

            fn __encode(&self, words: &mut Vec<u64>) {
                $(self.$position.__encode(words);)*
            }

            #[inline(always)]
            fn __decode(words: &mut Words<'_>) -> Self {
                ($($part::__decode(words),)*)
            }
        }

        #[allow(unused_variables, reason = "for the empty tuple")]
        // SAFETY: the offsets are rustc's.
        unsafe impl<$($part: Element),*> Element for ($($part,)*) {
            const __IS_NUMBERS: bool = true $(&& $part::__IS_NUMBERS)*;
            const __HAS_VARIANTS: bool = false $(|| $part::__HAS_VARIANTS)*;

            fn __layout() -> Layout {
                Layout::of::<Self>(Kind::Tuple, [$((stringify!($position), offset_of!(Self, $position), $part::__layout())),*])
            }

            #[inline(always)]
            fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
                $($part::__leaves(base + offset_of!(Self, $position), visit);)*
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
