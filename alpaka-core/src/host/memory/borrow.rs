//! The borrows of buffers and slices that work takes.

use super::shape::Shape;
use super::{Buffer, Operand};
use crate::Result;
use crate::backend::{ALIGNMENT, HostSpan};
use crate::handles::NativeMemory;
use crate::host::schedule::{Footprint, Origin, Region, Storage, Touch, Use};
use crate::host::{BufferOptions, volume};
use crate::lang::Extents;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// A buffer, a part of one, or a slice, borrowed to be read. `&buffer` and `&slice` convert to it.
///
/// Only the CPU's kernels can use a slice. Work on one has ended when the call that queues it returns.
pub struct BufferRef<'a, T, const D: usize = 1> {
    pub(super) home: Home<'a>,
    pub(super) shape: Shape<D>,
    pub(super) marker: PhantomData<&'a T>,
}

/// As [`BufferRef`], borrowed to be written. `&mut buffer` and `&mut slice` convert to it.
pub struct BufferMut<'a, T, const D: usize = 1>(
    pub(super) BufferRef<'a, T, D>,
    pub(super) PhantomData<&'a mut T>,
);

#[derive(Clone, Copy)]
pub(super) enum Home<'a> {
    Storage(&'a Arc<Storage>),
    Slice(HostSpan),
}

impl Home<'_> {
    /// The address of its first byte, or a number that is aligned as well.
    pub fn address(self) -> usize {
        match self {
            Home::Slice(start) => start.0.addr(),
            Home::Storage(storage) => match (
                storage.host_address(),
                storage.memory().native(storage.start),
            ) {
                (Some(address), _) => address.addr(),
                (None, Some(NativeMemory::Cuda { pointer })) => pointer as usize,
                (None, _) => ALIGNMENT + storage.start,
            },
        }
    }

    /// `size` is that of an element.
    pub fn operand(
        self,
        offset: usize,
        extents: &[usize],
        strides: &[usize],
        size: usize,
        touch: Touch,
    ) -> Operand {
        let (storage, footprint) = match self {
            Home::Storage(storage) => (
                storage.clone(),
                Footprint::of(offset, extents, strides, size, &storage.strides),
            ),
            // No other work can conflict with a borrow, so there is nothing to keep track of.
            Home::Slice(start) => {
                let storage = Storage::new(
                    Origin::Borrowed(start),
                    None,
                    BufferOptions::default(),
                    &[0],
                    &[0],
                    Vec::new(),
                );
                (storage.into(), Region::EMPTY.into())
            }
        };
        Operand {
            offset: storage.start + offset,
            element_bytes: size,
            used: Use {
                storage,
                footprint,
                touch,
            },
        }
    }
}

impl<T, const D: usize> Clone for BufferRef<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const D: usize> Copy for BufferRef<'_, T, D> {}

impl<'a, T, const D: usize> BufferRef<'a, T, D> {
    /// A slice as an array of these extents, whose product must be its length.
    pub fn from_slice(data: &'a [T], extents: impl Extents<D>) -> Result<Self> {
        let shape = Shape::dense::<T>(data.len(), extents.to_array())?;
        // SAFETY: the borrow covers the shape, and nothing writes through a `BufferRef`.
        Ok(unsafe { Self::from_raw(data.as_ptr().cast_mut(), shape) })
    }

    /// A slice as an array whose neighbours in dimension `d` are `strides[d]` elements apart.
    ///
    /// A Fortran matrix with the leading dimension `lda` has the strides `[1, lda]`.
    pub fn from_strided(
        data: &'a [T],
        extents: impl Extents<D>,
        strides: impl Extents<D>,
    ) -> Result<Self> {
        let shape = Shape::strided(
            size_of::<T>(),
            data.len(),
            extents.to_array(),
            strides.to_array(),
        )?;
        // SAFETY: as for `from_slice`.
        Ok(unsafe { Self::from_raw(data.as_ptr().cast_mut(), shape) })
    }

    /// # Safety
    ///
    /// The shape's elements are valid for `'a`, for whatever the result is used to do.
    pub(super) unsafe fn from_raw(start: *mut T, shape: Shape<D>) -> Self {
        Self::at(Home::Slice(HostSpan(start.cast())), shape)
    }

    pub(super) fn of(storage: &'a Arc<Storage>, shape: Shape<D>) -> Self {
        Self::at(Home::Storage(storage), shape)
    }

    /// The caller answers for the shape.
    pub(super) fn at(home: Home<'a>, shape: Shape<D>) -> Self {
        Self {
            home,
            shape,
            marker: PhantomData,
        }
    }

    /// The caller answers for the right to write.
    pub(super) fn into_mut(self) -> BufferMut<'a, T, D> {
        BufferMut(self, PhantomData)
    }

    /// It, for work that may outlive the borrow only if the storage [is not borrowed](Storage::is_borrowed).
    pub(in crate::host) fn operand(self, touch: Touch) -> Operand {
        let Shape {
            offset,
            extents,
            strides,
            size,
        } = &self.shape;
        self.home.operand(*offset, extents, strides, *size, touch)
    }
}

impl<'a, T, const D: usize> BufferMut<'a, T, D> {
    /// A slice as an array of these extents, whose product must be its length.
    pub fn from_slice(data: &'a mut [T], extents: impl Extents<D>) -> Result<Self> {
        let shape = Shape::dense::<T>(data.len(), extents.to_array())?;
        // SAFETY: the unique borrow covers the shape.
        Ok(unsafe { BufferRef::from_raw(data.as_mut_ptr(), shape) }.into_mut())
    }

    /// As [`BufferRef::from_strided`]. Each dimension must step over all those with lesser strides, so that no elements overlap.
    pub fn from_strided(
        data: &'a mut [T],
        extents: impl Extents<D>,
        strides: impl Extents<D>,
    ) -> Result<Self> {
        let shape = Shape::strided(
            size_of::<T>(),
            data.len(),
            extents.to_array(),
            strides.to_array(),
        )?;
        // SAFETY: as for `from_slice`.
        Ok(unsafe { BufferRef::from_raw(data.as_mut_ptr(), shape.writable()?) }.into_mut())
    }

    /// A shorter borrow, so that this one can be used again. `&mut` of it converts to the same.
    pub fn reborrow(&mut self) -> BufferMut<'_, T, D> {
        self.0.into_mut()
    }

    pub(in crate::host) fn operand(self, touch: Touch) -> Operand {
        self.0.operand(touch)
    }
}

macro_rules! shape {
    ($([$($generics:tt)*] $ty:ty, $($shape:tt).*;)*) => {$(
        impl<T, const D: usize, $($generics)*> $ty {
            /// Its extent in each dimension.
            pub fn extents(&self) -> [usize; D] {
                self.$($shape).*.extents
            }

            /// The bytes between neighbours in each dimension. In a whole buffer, the last is the size of an element.
            pub fn pitches(&self) -> [usize; D] {
                self.$($shape).*.strides
            }

            /// The number of its elements.
            pub fn len(&self) -> usize {
                volume(&self.extents()).unwrap_or_default()
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }

        impl<T, const D: usize, $($generics)*> fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:?} of {}", self.extents(), std::any::type_name::<T>())
            }
        }
    )*};
}

shape! {
    [A] Buffer<T, D, A>, shape;
    [] BufferRef<'_, T, D>, shape;
    [] BufferMut<'_, T, D>, 0 . shape;
}

impl<'a, T, const D: usize, A> From<&'a Buffer<T, D, A>> for BufferRef<'a, T, D> {
    fn from(buffer: &'a Buffer<T, D, A>) -> Self {
        Self::of(&buffer.owner.0, buffer.shape)
    }
}

impl<'a, T, const D: usize, A> From<&'a mut Buffer<T, D, A>> for BufferMut<'a, T, D> {
    fn from(buffer: &'a mut Buffer<T, D, A>) -> Self {
        BufferRef::from(&*buffer).into_mut()
    }
}

impl<'a, T, const D: usize> From<&'a BufferMut<'_, T, D>> for BufferRef<'a, T, D> {
    fn from(buffer: &'a BufferMut<'_, T, D>) -> Self {
        buffer.0
    }
}

impl<'a, T, const D: usize> From<BufferMut<'a, T, D>> for BufferRef<'a, T, D> {
    fn from(buffer: BufferMut<'a, T, D>) -> Self {
        buffer.0
    }
}

impl<'a, T, const D: usize> From<&'a mut BufferMut<'_, T, D>> for BufferMut<'a, T, D> {
    fn from(buffer: &'a mut BufferMut<'_, T, D>) -> Self {
        buffer.reborrow()
    }
}

macro_rules! slices {
    ($([$($generics:tt)*] $slice:ty;)*) => {$(
        impl<'a, T, $($generics)*> From<&'a $slice> for BufferRef<'a, T> {
            fn from(data: &'a $slice) -> Self {
                Self::from_slice(data, data.len()).expect("a slice has its own length")
            }
        }

        impl<'a, T, $($generics)*> From<&'a mut $slice> for BufferMut<'a, T> {
            fn from(data: &'a mut $slice) -> Self {
                let len = data.len();
                Self::from_slice(data, len).expect("a slice has its own length")
            }
        }
    )*};
}

slices! {
    [] [T];
    [] Vec<T>;
    [const N: usize] [T; N];
}
