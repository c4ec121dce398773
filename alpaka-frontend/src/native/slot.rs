//! The receiver of a method, behind an index: `p[i].pos.normalise()`.
//!
//! Only rustc knows whether the method takes `&mut self`, and it says so by choosing between `Index`
//! and `IndexMut`. So the macro indexes with an [`At`]. An array gives a true reference. A writable
//! view gives one to a copy in a [`Slot`], which is written back after the call.

use super::{Indexed, IndexedMut, Spot};
use crate::lang::Element;
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ops::{Index, IndexMut};
use std::ptr::NonNull;

/// Room for one element. It has no `Drop`: unwinding would take its address, and so pin it in memory.
pub struct Slot<T> {
    old: UnsafeCell<MaybeUninit<T>>,
    new: UnsafeCell<MaybeUninit<T>>,
    home: Cell<Option<Home<T>>>,
}

/// Where a changed copy goes, whether that place is racy, and how it gets there.
type Home<T> = (*mut T, bool, unsafe fn(*mut T, bool, &T, &T));

/// An index, with room for what it selects.
pub struct At<I, T> {
    /// The index.
    pub index: I,
    slot: NonNull<Slot<T>>,
}

impl<I: crate::lang::SliceRange, T> At<I, T> {
    /// A range, which selects in place and so needs no slot.
    #[inline(always)]
    pub fn range(index: I) -> Self {
        Self {
            index,
            slot: NonNull::dangling(),
        }
    }
}

impl<T> Slot<T> {
    /// # Safety
    ///
    /// The slot is used for one index, and is not moved. No reference that the index gave is used
    /// after [`Slot::finish`], nor while anything else uses the shared memory that it points to.
    /// Staging refuses the kernels that would.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        Self {
            old: UnsafeCell::new(MaybeUninit::uninit()),
            new: UnsafeCell::new(MaybeUninit::uninit()),
            home: Cell::new(None),
        }
    }

    /// The index to use.
    #[inline(always)]
    pub fn at<I>(&self, index: I) -> At<I, T> {
        At {
            index,
            slot: self.into(),
        }
    }

    /// Writes a changed copy back.
    #[inline(always)]
    pub fn finish(&self) {
        if let Some((pointer, racy, store)) = self.home.get() {
            // SAFETY: `lend_mut` filled both copies and the home, and the reference that it gave is dead.
            unsafe {
                store(
                    pointer,
                    racy,
                    (*self.old.get()).assume_init_ref(),
                    (*self.new.get()).assume_init_ref(),
                )
            }
        }
    }
}

impl<I, T: Element> At<I, T> {
    /// A reference to a copy of what is at `spot`.
    #[inline(always)]
    pub(crate) fn lend<'a>(&self, spot: Spot<'a, T, false>) -> &'a T {
        // SAFETY: the promise of `Slot::new`.
        unsafe { (*self.slot.as_ref().new.get()).write(spot.__load()) }
    }

    /// As `lend`, and the copy is written back.
    #[inline(always)]
    pub(crate) fn lend_mut<'a>(&self, spot: Spot<'a, T, true>) -> &'a mut T {
        #[inline(always)]
        unsafe fn store<T: Element>(pointer: *mut T, racy: bool, old: &T, new: &T) {
            // SAFETY: these are the parts of a writable spot, whose memory outlives the kernel.
            unsafe { Spot::<T, true>::new(pointer, racy) }.store_changes(Some(old), new);
        }
        let value = spot.__load();
        // SAFETY: the promise of `Slot::new`.
        unsafe {
            let slot = self.slot.as_ref();
            slot.home.set(Some((spot.pointer, spot.racy, store::<T>)));
            (*slot.old.get()).write(value);
            (*slot.new.get()).write(value)
        }
    }
}

impl<T> Index<At<usize, T>> for [T] {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: At<usize, T>) -> &T {
        self.__at(at.index)
    }
}

impl<T> IndexMut<At<usize, T>> for [T] {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, at: At<usize, T>) -> &mut T {
        self.__at_mut(at.index)
    }
}
