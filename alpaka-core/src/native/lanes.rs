//! What the widened form of an element loop runs on. The macro's `body/lanes` has the method.

use super::LANES;
use crate::lang::{Data, Element, Frame, View, ViewMut};
use crate::twin::Hole;
use crate::twin::ast::Site;
use std::cell::Cell;
use std::iter::{Enumerate, Rev, Skip, StepBy, Take};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Range, RangeFrom, RangeInclusive};

/// The largest value that each lane may hold.
const MOST_BYTES: usize = 128;

thread_local! {
    /// The loops that the running launch widens. `with_widened` borrows them for as long as they are here.
    static WIDENED: Cell<*const [Site]> = const { Cell::new(&[]) };
}

/// Calls `run` with the loops at `sites` widened.
pub fn with_widened<T>(sites: &[Site], run: impl FnOnce() -> T) -> T {
    struct Restore(*const [Site]);
    impl Drop for Restore {
        fn drop(&mut self) {
            WIDENED.set(self.0);
        }
    }
    let _outer = Restore(WIDENED.replace(sites));
    run()
}

/// Whether the loop at `site` runs in its widened form.
#[inline(never)]
pub fn is_widened(site: Site) -> bool {
    // SAFETY: see `WIDENED`.
    unsafe { &*WIDENED.get() }.contains(&site)
}

/// One variable of all lanes. Each word of it has a vector of its own, so a struct is split by field.
#[repr(C, align(64))]
pub struct Lanes<T>(MaybeUninit<[u8; LANES * MOST_BYTES]>, PhantomData<T>);

impl<T> Lanes<T> {
    /// No lane has a value yet.
    #[inline(always)]
    pub fn blank() -> Self {
        Self(MaybeUninit::uninit(), PhantomData)
    }

    /// Takes all that `other` has.
    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        let bytes = LANES * size_of::<T>().min(MOST_BYTES);
        // SAFETY: both have so many bytes, which may hold anything.
        unsafe {
            other
                .0
                .as_ptr()
                .cast::<u8>()
                .copy_to_nonoverlapping(self.0.as_mut_ptr().cast(), bytes)
        }
    }

    /// A copy of what the lane has.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> MaybeUninit<T> {
        let (mut value, all) = (MaybeUninit::<T>::uninit(), self.0.as_ptr().cast::<u8>());
        // SAFETY: both places are in range, and may hold anything.
        Self::words(lane, |own, spread, len| unsafe {
            move_word(
                all.add(spread),
                value.as_mut_ptr().cast::<u8>().add(own),
                len,
            )
        });
        value
    }

    /// Gives the lane a value, or none.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: MaybeUninit<T>) {
        let all = self.0.as_mut_ptr().cast::<u8>();
        // SAFETY: as in `get`.
        Self::words(lane, |own, spread, len| unsafe {
            move_word(value.as_ptr().cast::<u8>().add(own), all.add(spread), len)
        });
    }

    /// Visits each word's offset in a value, its offset here, and its length.
    #[inline(always)]
    fn words(lane: usize, mut visit: impl FnMut(usize, usize, usize)) {
        assert!(lane < LANES && size_of::<T>() <= MOST_BYTES);
        // A struct that is aligned for wide accesses is most likely one of `f32`s.
        let len = if align_of::<T>() > 8 {
            4
        } else {
            align_of::<T>()
        };
        for word in 0..size_of::<T>() / len {
            visit(word * len, (word * LANES + lane) * len, len);
        }
    }
}

/// # Safety
///
/// Both places have `len` bytes, which is 1, 2, 4 or 8, and are aligned to that.
#[inline(always)]
unsafe fn move_word(from: *const u8, to: *mut u8, len: usize) {
    #[inline(always)]
    unsafe fn as_one<W>(from: *const u8, to: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe {
            to.cast::<MaybeUninit<W>>()
                .write(from.cast::<MaybeUninit<W>>().read())
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match len {
            1 => as_one::<u8>(from, to),
            2 => as_one::<u16>(from, to),
            4 => as_one::<u32>(from, to),
            _ => as_one::<u64>(from, to),
        }
    }
}

/// For each lane, zero if it runs, or the number of the place where it goes on.
pub struct LaneStates(pub [u32; LANES]);

impl LaneStates {
    /// All run.
    pub const RUNNING: Self = Self([0; LANES]);

    /// Whether a lane runs.
    #[inline(always)]
    pub fn any(&self) -> bool {
        self.0.iter().fold(false, |any, &state| any | (state == 0))
    }

    /// Whether all do.
    #[inline(always)]
    pub fn all(&self) -> bool {
        self.0.iter().fold(0, |any, &state| any | state) == 0
    }

    /// Lets the lanes with this state run.
    #[inline(always)]
    pub fn resume(&mut self, state: u32) {
        self.replace(state, 0);
    }

    /// Gives this state to the lanes that run.
    #[inline(always)]
    pub fn pause(&mut self, state: u32) {
        self.replace(0, state);
    }

    #[inline(always)]
    fn replace(&mut self, old: u32, new: u32) {
        for state in &mut self.0 {
            *state = if *state == old { new } else { *state };
        }
    }
}

/// One lane's place in a `for` loop. Unlike a range, no user's code can move it.
pub struct Cursor<I>(I);

impl<I: Iterator> Cursor<I> {
    /// At the start.
    #[inline(always)]
    pub fn new(over: impl IntoIterator<IntoIter = I>) -> Self {
        Self(over.into_iter())
    }

    /// The next item.
    #[inline(always)]
    pub fn advance(&mut self) -> Option<I::Item> {
        self.0.next()
    }
}

/// A type that borrows nothing, and of which a copy of the bits is as good as the value.
#[doc(hidden)]
pub trait Spreadable {}

impl<T: Data> Spreadable for T {}
impl<T: Element, const D: usize> Spreadable for View<T, D> {}
impl<const D: usize> Spreadable for Frame<D> {}
impl<I: Counting> Spreadable for Cursor<I> {}

/// Stands for a kernel's parameter that is not `mut`. Threads can share one that is never moved.
pub struct Unchanged<T>(PhantomData<T>);

/// Stands for a `mut` parameter that is only indexed. Threads can share one whose elements are elsewhere.
pub struct Subscripted<T>(PhantomData<T>);

impl<T> Unchanged<T> {
    /// For this parameter.
    pub fn of(_parameter: &T) -> Self {
        Self(PhantomData)
    }
}

impl<T> Subscripted<T> {
    /// For this parameter.
    pub fn of(_parameter: &T) -> Self {
        Self(PhantomData)
    }
}

impl<T: Copy> Spreadable for Unchanged<T> {}
impl<T, const D: usize> Spreadable for Subscripted<ViewMut<T, D>> {}

/// An iterator that borrows nothing.
pub trait Counting {}

impl<T: Data> Counting for Range<T> {}
impl<T: Data> Counting for RangeInclusive<T> {}
impl<T: Data> Counting for RangeFrom<T> {}
impl<T: Data, const N: usize> Counting for std::array::IntoIter<T, N> {}
impl<I: Counting> Counting for Enumerate<I> {}
impl<I: Counting> Counting for Rev<I> {}
impl<I: Counting> Counting for Skip<I> {}
impl<I: Counting> Counting for StepBy<I> {}
impl<I: Counting> Counting for Take<I> {}

/// Tells whether a hole's type is [`Spreadable`]: this comes before [`FitsNoLanes`] in method lookup.
pub trait FitsLanes {
    /// Whether the widened form can hold it.
    fn __fits_lanes(&self) -> bool;

    /// Stands before the widened form.
    #[inline(always)]
    fn __enter_lanes(&self) {}
}

impl<T: Spreadable> FitsLanes for Hole<T> {
    fn __fits_lanes(&self) -> bool {
        size_of::<T>() <= MOST_BYTES
    }
}

/// See [`FitsLanes`].
pub trait FitsNoLanes {
    /// It cannot.
    fn __fits_lanes(&self) -> bool {
        false
    }

    /// Makes the widened form unreachable.
    fn __enter_lanes(&self) -> ! {
        unreachable!("staging has kept this loop scalar")
    }
}

impl<T: ?Sized> FitsNoLanes for &Hole<T> {}
