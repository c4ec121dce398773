//! Places behind an index.
//!
//! The macro cannot tell a view from an array, so it lowers `p[i].pos[0] = v` to the same chain of
//! calls for both. For memory that only this thread can write, the links are plain references. For
//! memory that others may write they are [`Spot`]s, and only the leaf is ever loaded or stored.

use super::out_of_bounds;
use crate::lang::Element;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// What can be read through an index.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be indexed by `{I}`",
    note = "a view takes an integer for each dimension, in an array if it has several; a slice takes a `usize`; and in one dimension both take a range of `usize`"
)]
#[doc(hidden)]
pub trait Indexed<I> {
    /// A reference or a [`Spot`].
    type Place<'a>
    where
        Self: 'a;

    /// Checks the index.
    fn __at(&self, index: I) -> Self::Place<'_>;
}

/// What can be written through an index.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written at an index of the type `{I}`",
    note = "a view takes an integer for each dimension, in an array if it has several; a slice takes a `usize`; and in one dimension both take a range of `usize`"
)]
#[doc(hidden)]
pub trait IndexedMut<I> {
    /// A reference or a [`Spot`].
    type Place<'a>
    where
        Self: 'a;

    /// Checks the index.
    fn __at_mut(&mut self, index: I) -> Self::Place<'_>;
}

#[inline(always)]
#[track_caller]
fn check(index: usize, len: usize) -> usize {
    if index >= len {
        out_of_bounds([index as i128], [len], Location::caller())
    }
    index
}

impl<T> Indexed<usize> for [T] {
    type Place<'a>
        = &'a T
    where
        T: 'a;

    #[inline(always)]
    #[track_caller]
    fn __at(&self, index: usize) -> &T {
        &self[check(index, self.len())]
    }
}

impl<T> IndexedMut<usize> for [T] {
    type Place<'a>
        = &'a mut T
    where
        T: 'a;

    #[inline(always)]
    #[track_caller]
    fn __at_mut(&mut self, index: usize) -> &mut T {
        &mut self[check(index, self.len())]
    }
}

/// The address of a field.
///
/// Beside the closure that gives one stands another, never called, that borrows the field in safe
/// code. So rustc refuses the field of a union or of a packed struct.
pub struct FieldOf<F>(*mut F);

impl<F> FieldOf<F> {
    /// # Safety
    ///
    /// `field` is a place in the value that the projecting closure was given, with the same access.
    #[inline(always)]
    pub unsafe fn new(field: *const F) -> Self {
        Self(field.cast_mut())
    }
}

/// The steps of a place, on a shared reference.
#[allow(missing_docs, reason = "see `Spot`")]
pub trait Reference<'a, T: ?Sized> {
    fn __field<F>(
        self,
        project: impl FnOnce(*const T) -> FieldOf<F>,
        _safely: impl FnOnce(&T),
    ) -> &'a F;
    fn __load(self) -> T
    where
        T: Copy;
    fn __borrow(self) -> &'a T;
}

impl<'a, T: ?Sized> Reference<'a, T> for &'a T {
    #[inline(always)]
    fn __field<F>(
        self,
        project: impl FnOnce(*const T) -> FieldOf<F>,
        _safely: impl FnOnce(&T),
    ) -> &'a F {
        // SAFETY: the promise of `FieldOf::new`.
        unsafe { &*project(self).0 }
    }

    #[inline(always)]
    fn __load(self) -> T
    where
        T: Copy,
    {
        *self
    }

    #[inline(always)]
    fn __borrow(self) -> &'a T {
        self
    }
}

/// The steps of a place, on a mutable reference.
#[allow(missing_docs, reason = "see `Spot`")]
pub trait ReferenceMut<'a, T: ?Sized> {
    fn __field_mut<F>(
        self,
        project: impl FnOnce(*mut T) -> FieldOf<F>,
        _safely: impl FnOnce(&T),
    ) -> &'a mut F;
    fn __store(self, value: T)
    where
        T: Sized;
    fn __update(self, update: impl FnOnce(&mut T));
    fn __borrow_mut(self) -> &'a mut T;
}

impl<'a, T: ?Sized> ReferenceMut<'a, T> for &'a mut T {
    #[inline(always)]
    fn __field_mut<F>(
        self,
        project: impl FnOnce(*mut T) -> FieldOf<F>,
        _safely: impl FnOnce(&T),
    ) -> &'a mut F {
        // SAFETY: the promise of `FieldOf::new`.
        unsafe { &mut *project(self).0 }
    }

    #[inline(always)]
    fn __store(self, value: T)
    where
        T: Sized,
    {
        *self = value;
    }

    #[inline(always)]
    fn __update(self, update: impl FnOnce(&mut T)) {
        update(self);
    }

    #[inline(always)]
    fn __borrow_mut(self) -> &'a mut T {
        self
    }
}

/// A place in memory that other threads or handles may write. It is never made a reference.
pub struct Spot<'a, T, const WRITABLE: bool> {
    pub(super) pointer: *mut T,
    /// Whether other host threads may use it at the same time, so that accesses must be atomic.
    pub(super) racy: bool,
    borrow: PhantomData<&'a T>,
}

impl<T, const WRITABLE: bool> Clone for Spot<'_, T, WRITABLE> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const WRITABLE: bool> Copy for Spot<'_, T, WRITABLE> {}

impl<'a, T, const WRITABLE: bool> Spot<'a, T, WRITABLE> {
    /// # Safety
    ///
    /// `pointer` is to a valid `T` that lives for `'a`, and may be written if `WRITABLE`. Other host
    /// threads use it only if `racy`, and then only through racy spots.
    #[inline(always)]
    pub(crate) unsafe fn new(pointer: *mut T, racy: bool) -> Self {
        Self {
            pointer,
            racy,
            borrow: PhantomData,
        }
    }

    #[inline(always)]
    fn part<P>(self, pointer: *mut P) -> Spot<'a, P, WRITABLE> {
        Spot {
            pointer,
            racy: self.racy,
            borrow: PhantomData,
        }
    }

    /// The same place, as a `U`.
    ///
    /// # Safety
    ///
    /// The `T` starts with a `U`, and any `U` there leaves it valid.
    #[cfg(any(feature = "glam", feature = "nalgebra"))]
    #[inline(always)]
    pub(crate) unsafe fn retyped<U>(self) -> Spot<'a, U, WRITABLE> {
        self.part(self.pointer.cast())
    }

    /// The field that `project` names.
    ///
    /// glam and nalgebra reach fields through `Deref`, which takes a reference to the whole. So a type that
    /// may be one of theirs shows its offset on a private value.
    #[inline]
    fn projected<F>(self, project: impl FnOnce(*mut T) -> FieldOf<F>) -> Spot<'a, F, WRITABLE> {
        const LARGEST_WITH_DEREF: usize = size_of::<[[f64; 6]; 6]>();
        if const {
            cfg!(any(feature = "glam", feature = "nalgebra"))
                && size_of::<T>() <= LARGEST_WITH_DEREF
        } {
            // A spot holds an element, for which zeros are valid.
            let mut sample = MaybeUninit::<T>::zeroed();
            let start = sample.as_mut_ptr();
            let offset = project(start).0.addr() - start.addr();
            self.part(self.pointer.wrapping_byte_add(offset).cast())
        } else {
            self.part(project(self.pointer).0)
        }
    }

    /// `.field`, to read.
    #[inline(always)]
    pub fn __field<F>(
        self,
        project: impl FnOnce(*const T) -> FieldOf<F>,
        _safely: impl FnOnce(&T),
    ) -> Spot<'a, F, WRITABLE> {
        self.projected(|whole| project(whole))
    }

    /// The value.
    #[inline(always)]
    pub fn __load(self) -> T
    where
        T: Element,
    {
        if !self.racy || T::__HAS_VARIANTS {
            // SAFETY: the promise of `new`. A kernel that may write variants runs on one host thread.
            return unsafe { self.pointer.read() };
        }
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: each leaf is inside both values and aligned, and is read whole, so it is valid.
        // Any mix of valid leaves is a valid element.
        unsafe {
            T::__leaves(0, &mut |offset, size| {
                let bits = read_leaf(self.pointer.byte_add(offset).cast(), size, true);
                write_leaf(
                    value.as_mut_ptr().byte_add(offset).cast(),
                    size,
                    bits,
                    false,
                );
            });
            value.assume_init()
        }
    }

    /// What `&place` refers to: a copy.
    #[inline(always)]
    pub fn __borrow(self) -> Copied<'a, T>
    where
        T: Element,
    {
        Copied(self.__load(), PhantomData)
    }
}

impl<'a, T> Spot<'a, T, true> {
    /// `.field`, to write.
    #[inline(always)]
    pub fn __field_mut<F>(
        self,
        project: impl FnOnce(*mut T) -> FieldOf<F>,
        _safely: impl FnOnce(&T),
    ) -> Spot<'a, F, true> {
        self.projected(project)
    }

    /// `place = value`.
    #[inline(always)]
    pub fn __store(self, value: T)
    where
        T: Element,
    {
        self.store_changes(None, &value);
    }

    /// Stores `new`, but for the leaves that are as in `old`: others may have written those since.
    #[inline(always)]
    pub(super) fn store_changes(self, old: Option<&T>, new: &T)
    where
        T: Element,
    {
        if T::__HAS_VARIANTS && old.is_some_and(|old| words_of(old) == words_of(new)) {
            return;
        }
        if T::__HAS_VARIANTS || (!self.racy && old.is_none()) {
            // SAFETY: as for a load.
            return unsafe { self.pointer.write(*new) };
        }
        // SAFETY: each leaf is inside the values and aligned, and is written whole.
        T::__leaves(0, &mut |offset, size| unsafe {
            let leaf = |value: &T| {
                read_leaf(
                    std::ptr::from_ref(value).byte_add(offset).cast_mut().cast(),
                    size,
                    false,
                )
            };
            if old.is_none_or(|old| leaf(old) != leaf(new)) {
                write_leaf(self.pointer.byte_add(offset).cast(), size, leaf(new), true);
            }
        });
    }

    /// `place op= value`.
    #[inline(always)]
    pub fn __update(self, update: impl FnOnce(&mut T))
    where
        T: Element,
    {
        let mut value = self.__load();
        update(&mut value);
        self.__store(value);
    }

    /// What `&mut place` refers to: a copy that is written back.
    #[inline(always)]
    pub fn __borrow_mut(self) -> WriteBack<'a, T>
    where
        T: Element,
    {
        let old = self.__load();
        WriteBack {
            old,
            new: old,
            home: self,
        }
    }
}

impl<'a, T, const N: usize, const WRITABLE: bool> Spot<'a, [T; N], WRITABLE> {
    /// `[index]`.
    #[inline(always)]
    #[track_caller]
    pub fn __at(self, index: usize) -> Spot<'a, T, WRITABLE> {
        // SAFETY: the index is in range.
        self.part(unsafe { self.pointer.cast::<T>().add(check(index, N)) })
    }

    /// `[index]`.
    #[inline(always)]
    #[track_caller]
    pub fn __at_mut(self, index: usize) -> Spot<'a, T, WRITABLE> {
        self.__at(index)
    }
}

fn words_of(value: &impl Element) -> Vec<u64> {
    let mut words = Vec::new();
    value.__encode(&mut words);
    words
}

macro_rules! leaves {
    ($($size:pat => $plain:ty, $atomic:ty;)*) => {
        /// # Safety
        ///
        /// `leaf` is an initialised, aligned scalar of `size` bytes.
        #[inline(always)]
        unsafe fn read_leaf(leaf: *mut u8, size: usize, atomic: bool) -> u64 {
            // SAFETY: the caller's promise.
            unsafe {
                match size {
                    $($size if atomic => <$atomic>::from_ptr(leaf.cast()).load(Relaxed).into(),
                    $size => leaf.cast::<$plain>().read().into(),)*
                }
            }
        }

        /// # Safety
        ///
        /// `leaf` is an aligned, writable scalar of `size` bytes.
        #[inline(always)]
        unsafe fn write_leaf(leaf: *mut u8, size: usize, bits: u64, atomic: bool) {
            // SAFETY: the caller's promise.
            unsafe {
                match size {
                    $($size if atomic => <$atomic>::from_ptr(leaf.cast()).store(bits as $plain, Relaxed),
                    $size => leaf.cast::<$plain>().write(bits as $plain),)*
                }
            }
        }
    };
}

leaves! {
    1 => u8, AtomicU8;
    2 => u16, AtomicU16;
    4 => u32, AtomicU32;
    _ => u64, AtomicU64;
}

/// A copy that holds the borrow of its source.
pub struct Copied<'a, T>(T, PhantomData<&'a T>);

impl<T> Deref for Copied<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// A copy that is written back when it drops, and holds the borrow of its source until then.
pub struct WriteBack<'a, T: Element> {
    old: T,
    new: T,
    home: Spot<'a, T, true>,
}

impl<T: Element> Deref for WriteBack<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.new
    }
}

impl<T: Element> DerefMut for WriteBack<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.new
    }
}

impl<T: Element> Drop for WriteBack<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.home.store_changes(Some(&self.old), &self.new);
    }
}
