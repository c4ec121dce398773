//! Subscripts of vectors and matrices in the Rust form. `stage/matrices.rs` has their twin.

use crate::native::out_of_bounds;
use std::panic::Location;

/// `(row, column)`, or a position in the columns one after another.
#[diagnostic::on_unimplemented(
    message = "a vector or a matrix cannot be indexed by `{Self}`",
    note = "it takes a `usize`, or two in a tuple"
)]
pub trait Position {
    /// The row and the column, checked.
    fn within(self, extents: [usize; 2]) -> [usize; 2];
}

impl Position for usize {
    #[inline(always)]
    #[track_caller]
    fn within(self, [rows, columns]: [usize; 2]) -> [usize; 2] {
        if self >= rows * columns {
            out_of_bounds([self as i128], [rows * columns], Location::caller())
        }
        [self % rows, self / rows]
    }
}

impl Position for (usize, usize) {
    #[inline(always)]
    #[track_caller]
    fn within(self, extents: [usize; 2]) -> [usize; 2] {
        if self.0 >= extents[0] || self.1 >= extents[1] {
            out_of_bounds(
                [self.0 as i128, self.1 as i128],
                extents,
                Location::caller(),
            )
        }
        self.into()
    }
}

/// Subscripts for a type that starts with its columns, as `[[$item; $rows]; $columns]`, and in which any of those are valid.
macro_rules! subscripts {
    ([$($generics:tt)*] $ty:ty: $item:ty, $rows:tt, $columns:tt) => {
        const _: () = {
            use crate::lang::linear::subscripts::Position;
            use crate::native::{At, Indexed, IndexedMut, Spot};
            use std::ops::{Index, IndexMut};

            #[diagnostic::do_not_recommend]
            impl<I: Position, $($generics)*> Indexed<I> for $ty {
                type Place<'a> = &'a $item;

                #[inline(always)]
                #[track_caller]
                fn __at(&self, index: I) -> &$item {
                    let [row, column] = Position::within(index, [$rows, $columns]);
                    // SAFETY: the type starts with its columns.
                    let columns = unsafe { &*std::ptr::from_ref(self).cast::<[[$item; $rows]; $columns]>() };
                    &columns[column][row]
                }
            }

            #[diagnostic::do_not_recommend]
            impl<I: Position, $($generics)*> IndexedMut<I> for $ty {
                type Place<'a> = &'a mut $item;

                #[inline(always)]
                #[track_caller]
                fn __at_mut(&mut self, index: I) -> &mut $item {
                    let [row, column] = Position::within(index, [$rows, $columns]);
                    // SAFETY: the type starts with its columns, and any are valid.
                    let columns = unsafe { &mut *std::ptr::from_mut(self).cast::<[[$item; $rows]; $columns]>() };
                    &mut columns[column][row]
                }
            }

            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            impl<I: Position, $($generics)*> Index<At<I, $item>> for $ty {
                type Output = $item;

                #[inline(always)]
                #[track_caller]
                fn index(&self, at: At<I, $item>) -> &$item {
                    self.__at(at.index)
                }
            }

            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            impl<I: Position, $($generics)*> IndexMut<At<I, $item>> for $ty {
                #[inline(always)]
                #[track_caller]
                fn index_mut(&mut self, at: At<I, $item>) -> &mut $item {
                    self.__at_mut(at.index)
                }
            }

            impl<'a, const WRITABLE: bool, $($generics)*> Spot<'a, $ty, WRITABLE> {
                #[inline(always)]
                #[track_caller]
                pub fn __at(self, index: impl Position) -> Spot<'a, $item, WRITABLE> {
                    let [row, column] = Position::within(index, [$rows, $columns]);
                    // SAFETY: the type starts with its columns, and any are valid.
                    unsafe { self.retyped::<[[$item; $rows]; $columns]>() }.__at(column).__at(row)
                }

                #[inline(always)]
                #[track_caller]
                pub fn __at_mut(self, index: impl Position) -> Spot<'a, $item, WRITABLE> {
                    self.__at(index)
                }
            }
        };
    };
}
