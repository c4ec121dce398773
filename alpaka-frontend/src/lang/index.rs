//! The forms that indices and extents take.

use super::sealed::Sealed;
use super::{Data, Int};
use crate::ir::{Type, Value};
use crate::stage::{Flow, Tree};
use alpaka_macros::device;
use std::ops::Range;

impl<T, const D: usize> Sealed for [T; D] {}
impl<T> Sealed for Range<T> {}

/// Extents in `D` dimensions: `[usize; D]`, or a plain `usize` for one. The last is the fastest.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot give extents in {D} dimensions",
    note = "use `[usize; {D}]`, or a plain `usize` for one dimension"
)]
pub trait Extents<const D: usize>: Sealed + Copy {
    /// The extents as an array.
    fn to_array(self) -> [usize; D];
}

impl Extents<1> for usize {
    #[inline(always)]
    fn to_array(self) -> [usize; 1] {
        [self]
    }
}

impl<const D: usize> Extents<D> for [usize; D] {
    #[inline(always)]
    fn to_array(self) -> [usize; D] {
        self
    }
}

/// An index into a view of `D` dimensions: an array of `D` integers, or a plain one for one dimension. In a
/// subscript, up to four may have different types.
///
/// It is sealed: no other crate can implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot index a view of {D} dimensions",
    note = "use an array of {D} integers; for one dimension, a plain one will do"
)]
pub trait ViewIndex<const D: usize>: Sealed + Data {
    /// Its numbers, for a message.
    #[doc(hidden)]
    fn __numbers(self) -> [i128; D];

    /// Its numbers. A negative one becomes too large for any view.
    #[doc(hidden)]
    #[inline(always)]
    fn __widen(self) -> [usize; D] {
        let (numbers, mut wide) = (self.__numbers(), [0; D]);
        for d in 0..D {
            wide[d] = numbers[d] as usize;
        }
        wide
    }
}

#[diagnostic::do_not_recommend]
impl<T: Int> ViewIndex<1> for T {
    #[inline(always)]
    fn __numbers(self) -> [i128; 1] {
        [self.__to_const().int()]
    }
}

#[diagnostic::do_not_recommend]
impl<T: Int, const D: usize> ViewIndex<D> for [T; D] {
    #[inline(always)]
    fn __numbers(self) -> [i128; D] {
        let mut numbers = [0; D];
        for d in 0..D {
            numbers[d] = self[d].__to_const().int();
        }
        numbers
    }
}

macro_rules! mixed_indices {
    ($($rank:literal: $($int:ident $position:tt)*;)*) => {$(
        impl<$($int),*> Sealed for ($($int,)*) {}

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($int: Int),*> ViewIndex<$rank> for ($($int,)*) {
            #[inline(always)]
            fn __numbers(self) -> [i128; $rank] {
                [$(self.$position.__to_const().int()),*]
            }
        }
    )*};
}

mixed_indices! {
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
}

/// What [`Acc::elements`](super::Acc::elements) runs over: [`Extents`], a range of integers, a
/// range of `[usize; D]`, or an array of `D` ranges of `usize`. The loop's indices have the form in which it was given.
///
/// It is sealed: no other crate can implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no set of indices in {D} dimensions",
    note = "the kernel's `Acc<{D}>` needs `[usize; {D}]`, a range of those, or an array of {D} ranges; for one dimension, also a `usize` or a range of integers"
)]
pub trait Domain<const D: usize>: Sealed {
    /// An index.
    type Index: Position<D>;

    /// The first index, and how many there are in each dimension.
    #[doc(hidden)]
    fn __split(self) -> (Self::Index, [usize; D]);
}

#[diagnostic::do_not_recommend]
impl Domain<1> for usize {
    type Index = usize;

    #[inline(always)]
    fn __split(self) -> (usize, [usize; 1]) {
        (0, [self])
    }
}

#[diagnostic::do_not_recommend]
impl<const D: usize> Domain<D> for [usize; D] {
    type Index = Self;

    #[inline(always)]
    fn __split(self) -> (Self, Self) {
        ([0; D], self)
    }
}

impl<T: Int> Domain<1> for Range<T> {
    type Index = T;

    #[inline(always)]
    fn __split(self) -> (T, [usize; 1]) {
        (
            self.start,
            [(self.end.__to_const().int() - self.start.__to_const().int()).max(0) as usize],
        )
    }
}

impl<const D: usize> Domain<D> for Range<[usize; D]> {
    type Index = [usize; D];

    #[inline(always)]
    fn __split(self) -> ([usize; D], [usize; D]) {
        (
            self.start,
            std::array::from_fn(|d| self.end[d].saturating_sub(self.start[d])),
        )
    }
}

#[diagnostic::do_not_recommend]
impl<const D: usize> Domain<D> for [Range<usize>; D] {
    type Index = [usize; D];

    #[inline(always)]
    fn __split(self) -> ([usize; D], [usize; D]) {
        (
            self.clone().map(|range| range.start),
            self.map(|range| range.len()),
        )
    }
}

/// An index of a [`Domain`].
pub trait Position<const D: usize>: Data {
    /// The index at `distance` from this one.
    fn __moved(self, distance: [usize; D]) -> Self;
}

impl<T: Int> Position<1> for T {
    #[inline(always)]
    fn __moved(self, [distance]: [usize; 1]) -> T {
        T::__from_word(self.__to_const().bits().wrapping_add(distance as u64))
    }
}

impl<const D: usize> Position<D> for [usize; D] {
    #[inline(always)]
    fn __moved(mut self, distance: Self) -> Self {
        for d in 0..D {
            self[d] += distance[d];
        }
        self
    }
}

/// The two corners of a [`Domain`]'s tree.
pub(super) fn corners(domain: &Tree) -> Flow<[Tree; 2]> {
    let zero = Value::of(Type::U64, 0);
    Ok(match domain {
        Tree::Scalar(_) => [zero.into(), domain.clone()],
        Tree::Array(ranges) if ranges.iter().all(|range| range.get("end").is_some()) => {
            ["start", "end"].map(|bound| {
                Tree::Array(
                    ranges
                        .iter()
                        .flat_map(|range| range.get(bound))
                        .cloned()
                        .collect(),
                )
            })
        }
        Tree::Array(extents) => [Tree::array(&vec![zero; extents.len()]), domain.clone()],
        _ => [domain.field("start")?.clone(), domain.field("end")?.clone()],
    })
}

/// `index + by`, for a neighbour in a stencil. It wraps, so a step over the edge gives an index that
/// no view has.
#[device]
pub fn offset<const D: usize>(mut index: [usize; D], by: [isize; D]) -> [usize; D] {
    for d in 0..D {
        index[d] = index[d].wrapping_add_signed(by[d]);
    }
    index
}

/// Every index of `domain`, in order, for this one thread: nested loops in any number of dimensions.
#[device]
#[twin(|_, args, _| crate::stage::iterate::adapt(crate::stage::iterate::Adaptor::Nest, &corners(&args[0])?))]
pub fn indices<const D: usize, E: Domain<D>>(domain: E) -> super::Elements<E::Index, D> {
    super::Elements::new(domain, crate::native::Strips::whole)
}
