//! The elements of a buffer in another shape, with no copy.

use super::shape::Shape;
use super::{Buffer, BufferMut, BufferRef};
use crate::lang::{Element, Extents, is_plain};
use crate::{Error, Result};
use std::any::type_name;

impl<'a, T, const D: usize> BufferRef<'a, T, D> {
    /// The caller has checked that the shape is within this view's elements, and holds valid ones.
    pub(super) fn with_shape<U, const E: usize>(self, shape: Shape<E>) -> BufferRef<'a, U, E> {
        BufferRef::at(self.home, shape)
    }

    /// The same elements with other extents, the last index fastest.
    ///
    /// It is an error if their number differs, or if the result would need a copy, as a transposed matrix in one dimension would.
    pub fn reshaped<const E: usize>(self, extents: impl Extents<E>) -> Result<BufferRef<'a, T, E>> {
        Ok(self.with_shape(self.shape.reshaped(extents.to_array())?))
    }

    /// The same elements with the dimensions in reverse order.
    pub fn transposed(self) -> Self {
        self.with_shape(self.shape.transposed())
    }

    /// The same elements, with dimension `axes[d]` as dimension `d`.
    pub fn permuted(self, axes: [usize; D]) -> Result<Self> {
        Ok(self.with_shape(self.shape.permuted(axes)?))
    }

    /// Every `steps[d]`th element in each dimension `d`, from the first.
    pub fn stepped(self, steps: impl Extents<D>) -> Result<Self> {
        Ok(self.with_shape(self.shape.stepped(steps.to_array())?))
    }

    /// It, repeated to fill `extents`. Its dimensions become the last ones, and each must have the extent
    /// that is asked for, or 1.
    pub fn broadcast<const E: usize>(
        self,
        extents: impl Extents<E>,
    ) -> Result<BufferRef<'a, T, E>> {
        Ok(self.with_shape(self.shape.broadcast(extents.to_array())?))
    }

    /// The same bytes as elements of `U`. Both types must be all numbers, with no padding, and the elements
    /// must be aligned. If the sizes differ, so does the last extent, and that dimension must have no gaps.
    pub fn cast<U: Element>(self) -> Result<BufferRef<'a, U, D>>
    where
        T: Element,
    {
        let shape = if is_plain::<T>() && is_plain::<U>() {
            self.shape
                .cast(size_of::<U>(), align_of::<U>(), self.home.address())
        } else {
            Err("both types must be all numbers, with no padding".into())
        };
        shape.map(|shape| self.with_shape(shape)).map_err(|reason| {
            Error::Invalid(format!(
                "cannot cast {self:?} to {}: {reason}",
                type_name::<U>()
            ))
        })
    }
}

/// The forms of [`BufferRef`]'s methods for an owner and for a unique borrow.
macro_rules! forward {
    ($(
        impl[$($generics:tt)*] $rank:tt, fn $name:ident $name_mut:ident[$($own:tt)*]($($arg:ident: $ty:ty)?)
            -> $($result:ident)?[$item:ty, $less:tt] $(where $bound:ident)?;
    )*) => {$(
        impl<T $(: $bound)?, A, $($generics)*> Buffer<T, $rank, A> {
            #[doc = concat!("See [`BufferRef::", stringify!($name), "`].")]
            pub fn $name<$($own)*>(&self $(, $arg: $ty)?) -> forward!(@type $($result)? [BufferRef<'_, $item, $less>]) {
                BufferRef::from(self).$name($($arg)?)
            }

            #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), to write.")]
            pub fn $name_mut<$($own)*>(&mut self $(, $arg: $ty)?) -> forward!(@type $($result)? [BufferMut<'_, $item, $less>]) {
                BufferMut::from(self).$name_mut($($arg)?)
            }
        }

        impl<'a, T $(: $bound)?, $($generics)*> BufferMut<'a, T, $rank> {
            #[doc = concat!("See [`BufferRef::", stringify!($name), "`].")]
            pub fn $name<$($own)*>(&self $(, $arg: $ty)?) -> forward!(@type $($result)? [BufferRef<'_, $item, $less>]) {
                self.0.$name($($arg)?)
            }

            #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), to write.")]
            pub fn $name_mut<$($own)*>(self $(, $arg: $ty)?) -> forward!(@type $($result)? [BufferMut<'a, $item, $less>]) {
                forward!(@into_mut $($result)? [self.0.$name($($arg)?)])
            }
        }
    )*};
    (@type Result [$view:ty]) => { Result<$view> };
    (@type [$view:ty]) => { $view };
    (@into_mut Result [$view:expr]) => { $view.map(BufferRef::into_mut) };
    (@into_mut [$view:expr]) => { $view.into_mut() };
}

forward! {
    impl[const D: usize] D, fn reshaped reshaped_mut[const E: usize](extents: impl Extents<E>) -> Result[T, E];
    impl[const D: usize] D, fn transposed transposed_mut[]() -> [T, D];
    impl[const D: usize] D, fn permuted permuted_mut[](axes: [usize; D]) -> Result[T, D];
    impl[const D: usize] D, fn stepped stepped_mut[](steps: impl Extents<D>) -> Result[T, D];
    impl[const D: usize] D, fn cast cast_mut[U: Element]() -> Result[U, D] where Element;
}

impl<T, const D: usize, A> Buffer<T, D, A> {
    /// See [`BufferRef::broadcast`]. There is no form that writes.
    pub fn broadcast<const E: usize>(
        &self,
        extents: impl Extents<E>,
    ) -> Result<BufferRef<'_, T, E>> {
        BufferRef::from(self).broadcast(extents)
    }
}

macro_rules! columns {
    ($($rank:tt $less:tt),*) => {$(
        impl<'a, T> BufferRef<'a, T, $rank> {
            /// The part at `index` in the last dimension. It has one dimension less.
            pub fn column(self, index: usize) -> Result<BufferRef<'a, T, $less>> {
                let Shape { offset, extents: [extents @ .., _], strides: [strides @ .., _], size } =
                    self.shape.narrow($less, index.min(usize::MAX - 1)..index.saturating_add(1))?;
                Ok(self.with_shape(Shape { offset, extents, strides, size }))
            }
        }

        forward! {
            impl[] $rank, fn column column_mut[](index: usize) -> Result[T, $less];
        }
    )*};
}

columns!(2 1, 3 2, 4 3, 5 4, 6 5);
