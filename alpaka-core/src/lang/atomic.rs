//! Buffers that threads update together.

use super::view::{Window, shape_methods};
use super::{Element, Int, Param, ViewIndex, Words, enums};
use crate::ir::{AtomicOp, Op, Order, Space};
use crate::native::{At, Indexed};
use crate::stage::view::ViewParts;
use crate::stage::{Flow, Layout, Stage, Tree};
use alpaka_macros::device;
use std::cell::UnsafeCell;
use std::ops::Index;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

/// An integer of 32 or 64 bits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations",
    note = "they are for integers of 32 and 64 bits"
)]
pub trait AtomicInt: Int {}

impl AtomicInt for i32 {}
impl AtomicInt for u32 {}
impl AtomicInt for i64 {}
impl AtomicInt for u64 {}
impl AtomicInt for isize {}
impl AtomicInt for usize {}

/// A buffer whose elements are [`Atomic`]. Pass it `&mut buffer`.
#[derive(Clone, Copy)]
pub struct AtomicView<T, const D: usize = 1> {
    window: Window<T, D>,
}

shape_methods!(AtomicView: AtomicInt);

/// An element of an [`AtomicView`].
#[repr(transparent)]
pub struct Atomic<T>(UnsafeCell<T>);

#[device]
impl<T: AtomicInt> Atomic<T> {
    /// Adds `value`, wrapping, and returns what was there before.
    #[twin(|stage, args, _| stage_update(stage, crate::ir::BinaryOp::Add, args))]
    pub fn fetch_add(&self, value: T, order: Ordering) -> T {
        let (pointer, bits) = (self.0.get(), value.to_const().bits());
        // SAFETY: the element is aligned to its size, and the launch only reaches it atomically.
        T::from_word(unsafe {
            match size_of::<T>() {
                4 => AtomicU32::from_ptr(pointer.cast())
                    .fetch_add(bits as u32, order)
                    .into(),
                _ => AtomicU64::from_ptr(pointer.cast()).fetch_add(bits, order),
            }
        })
    }
}

fn stage_update(stage: &mut Stage, op: crate::ir::BinaryOp, args: &[Tree]) -> Flow<Tree> {
    let (pointer, value) = (args[0].pointer()?.address, args[1].scalar()?);
    // The strongest order is right for one that is only known when the kernel runs.
    let order = match args[2].scalar()?.known().map(enums::decode) {
        Some(Ordering::Relaxed) => Order::Relaxed,
        Some(Ordering::Acquire) => Order::Acquire,
        Some(Ordering::Release) => Order::Release,
        Some(Ordering::AcqRel) => Order::AcqRel,
        _ => Order::SeqCst,
    };
    Ok(stage
        .ir
        .op(
            value.ty(),
            Op::Atomic {
                op: AtomicOp::Update(op, value),
                pointer,
                order,
                scope: crate::ir::Scope::Device,
            },
        )
        .into())
}

impl<T: AtomicInt, const D: usize> Param for AtomicView<T, D> {
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>) {
        trees.push(stage.view_param(Space::Global, Layout::Atomic(T::TYPE), D));
    }

    #[inline(always)]
    unsafe fn __read(words: &mut Words<'_>, _racy: bool) -> Self {
        Self {
            window: Window::read(words),
        }
    }
}

impl<T: AtomicInt, I: ViewIndex<D>, const D: usize> Indexed<I> for AtomicView<T, D> {
    type Place<'a> = &'a Atomic<T>;

    #[inline(always)]
    #[track_caller]
    fn __at(&self, index: I) -> &Atomic<T> {
        // SAFETY: the element is in range, and `Atomic` is a cell with its layout.
        unsafe { &*self.window.element(index).cast() }
    }
}

#[doc(hidden)]
impl<T: AtomicInt, I: ViewIndex<D>, const D: usize> Index<At<I, T>> for AtomicView<T, D> {
    type Output = Atomic<T>;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: At<I, T>) -> &Atomic<T> {
        self.__at(at.index)
    }
}
