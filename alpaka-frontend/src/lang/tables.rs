//! Constants that are no plain data, because they hold texts, slices or ranges: `[(&str, Range<u32>); 4]`.

use super::{Constant, Data, Struct, zeros};
use crate::ir::Value;
use crate::stage::{Kind, Tree};
use std::ops::{Range, RangeInclusive};

/// Such a constant, or a part of one.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use a constant that holds a `{Self}`",
    note = "a constant holds plain data, texts, slices and ranges, also in arrays, tuples and `Option`s",
    note = "put `#[derive(Data)]` on a struct or enum of your own"
)]
#[doc(hidden)]
pub trait Entry {
    /// The tree of the value. Without one, it is any tree of that shape.
    fn entry(value: Option<&Self>) -> Tree;
}

/// [`Entry::entry`] for plain data.
pub fn data_entry<T: Data>(value: Option<&T>) -> Tree {
    value.map_or_else(zeros::<T>, T::tree)
}

#[diagnostic::do_not_recommend]
impl<T: Struct + Data> Entry for T {
    fn entry(value: Option<&Self>) -> Tree {
        data_entry(value)
    }
}

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Entry for $ty {
            fn entry(value: Option<&Self>) -> Tree {
                data_entry(value)
            }
        }
    )*};
}
primitives!(bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl<T: Entry> Entry for &[T] {
    fn entry(value: Option<&Self>) -> Tree {
        // An empty table has an item too, which shows their layout.
        let items = value.copied().unwrap_or_default();
        let trees = items
            .iter()
            .map(Some)
            .chain(items.is_empty().then_some(None));
        Tree::positional(
            Kind::Table,
            [
                Tree::Array(trees.map(T::entry).collect()),
                Value::index(items.len()).into(),
            ],
        )
    }
}

impl<T: Entry, const N: usize> Entry for &[T; N] {
    fn entry(value: Option<&Self>) -> Tree {
        Tree::positional(
            Kind::Table,
            [Entry::entry(value.copied()), Value::index(N).into()],
        )
    }
}

impl Entry for &str {
    fn entry(value: Option<&Self>) -> Tree {
        Entry::entry(value.map(|text| text.as_bytes()).as_ref())
    }
}

impl<T: Entry, const N: usize> Entry for [T; N] {
    fn entry(value: Option<&Self>) -> Tree {
        Tree::Array(
            (0..N)
                .map(|nth| T::entry(value.map(|items| &items[nth])))
                .collect(),
        )
    }
}

impl<T: Entry> Entry for Option<T> {
    fn entry(value: Option<&Self>) -> Tree {
        let payload = value.and_then(Option::as_ref);
        Tree::option(Value::bool(payload.is_some()), T::entry(payload))
    }
}

impl<T: Entry> Entry for Range<T> {
    fn entry(value: Option<&Self>) -> Tree {
        let bounds = [
            ("start", value.map(|range| &range.start)),
            ("end", value.map(|range| &range.end)),
        ];
        Tree::record(
            Kind::Range { inclusive: false },
            bounds.map(|(name, bound)| (name, T::entry(bound))),
        )
    }
}

impl<T: Entry> Entry for RangeInclusive<T> {
    fn entry(value: Option<&Self>) -> Tree {
        let bounds = [
            ("start", value.map(Self::start)),
            ("end", value.map(Self::end)),
        ];
        Tree::record(
            Kind::Range { inclusive: true },
            bounds.map(|(name, bound)| (name, T::entry(bound))),
        )
    }
}

macro_rules! tuples {
    ($(($($part:ident $position:tt)*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Entry),*> Entry for ($($part,)*) {
            fn entry(value: Option<&Self>) -> Tree {
                Tree::tuple([$($part::entry(value.map(|tuple| &tuple.$position))),*])
            }
        }
    )*};
}

tuples! {
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
}
