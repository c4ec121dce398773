//! An element that threads update together.

use super::measure::{Block, Grid};
use super::{Data, Element, Int, Scalar, enums};
use crate::ir::{self, AtomicOp, BinaryOp, Const, Op, Order, Space, Value, eval};
use crate::stage::{Flow, Stage, Tree};
use alpaka_macros::{Data, device};
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};

/// A number of 32 or 64 bits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations",
    note = "they are for numbers of 32 and 64 bits"
)]
pub trait AtomicNumber: Scalar {}

/// An integer of 32 or 64 bits.
pub trait AtomicInt: AtomicNumber + Int {}

impl AtomicNumber for f32 {}
impl AtomicNumber for f64 {}
impl AtomicNumber for i32 {}
impl AtomicNumber for u32 {}
impl AtomicNumber for i64 {}
impl AtomicNumber for u64 {}
impl AtomicNumber for isize {}
impl AtomicNumber for usize {}
impl<T: AtomicNumber + Int> AtomicInt for T {}

/// What an [`AtomicView`](super::AtomicView) can hold: numbers of 32 and 64 bits, and arrays and structs of those. Derive it for a struct.
///
/// # Safety
///
/// Only this crate and its derive implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations",
    note = "they are for numbers of 32 and 64 bits, and for arrays of those; put `#[derive(Atomics)]` on a struct of such"
)]
pub unsafe trait Atomics: Element {
    /// The same, with an [`Atomic`] in place of each number.
    type Atomic: 'static;

    /// Whether each of those lies where its number does. rustc does not promise that for two structs.
    #[doc(hidden)]
    const __HAS_SAME_LAYOUT: bool;
}

#[diagnostic::do_not_recommend]
// SAFETY: it is a transparent cell.
unsafe impl<T: AtomicNumber> Atomics for T {
    type Atomic = Atomic<T>;
    const __HAS_SAME_LAYOUT: bool = true;
}

// SAFETY: an array's items follow each other without gaps.
unsafe impl<T: Atomics, const N: usize> Atomics for [T; N] {
    type Atomic = [T::Atomic; N];
    const __HAS_SAME_LAYOUT: bool = T::__HAS_SAME_LAYOUT;
}

/// As a scope: the host and all devices.
#[derive(Clone, Copy, Debug, Data)]
pub struct System;

/// The threads that an atomic operation or a fence concerns: [`Block`], [`Grid`] or [`System`].
pub trait Scope: super::sealed::Sealed + Data {
    #[doc(hidden)]
    const __SCOPE: ir::Scope;
}

macro_rules! scopes {
    ($($name:ident $scope:ident)*) => {$(
        impl super::sealed::Sealed for $name {}

        impl Scope for $name {
            const __SCOPE: ir::Scope = ir::Scope::$scope;
        }
    )*};
}

scopes!(Block Block Grid Device System System);

/// An element of an [`AtomicView`](super::AtomicView). Its methods are those of std's atomics, for the threads of the scope `S`.
///
/// Each `fetch_` method returns what was there before. Integers wrap. Floats are compared by their
/// bits.
#[repr(transparent)]
pub struct Atomic<T, S = Grid>(UnsafeCell<T>, PhantomData<S>);

/// Runs `$body` with `$cell` as the std atomic of the element's size, and `$word` as its integer.
macro_rules! natively {
    ($this:ident, |$cell:ident, $word:ident| $body:expr) => {{
        if !matches!(S::__SCOPE, ir::Scope::Block) {
            crate::native::give_up_if_failed();
        }
        if size_of::<T>() == 4 {
            type $word = u32;
            // SAFETY: the element is aligned to its size, and other host threads only reach it atomically.
            let $cell = unsafe { AtomicU32::from_ptr($this.0.get().cast()) };
            $body
        } else {
            type $word = u64;
            // SAFETY: as above.
            let $cell = unsafe { AtomicU64::from_ptr($this.0.get().cast()) };
            $body
        }
    }};
}

impl<T: AtomicNumber, S: Scope> Atomic<T, S> {
    #[inline(always)]
    #[allow(clippy::useless_conversion, reason = "for the wider of the two")]
    fn apply(&self, op: BinaryOp, value: T, order: Ordering) -> T {
        let operand = value.__to_const();
        // One host thread runs a whole block, so nothing that counts can come between the two accesses.
        if matches!(S::__SCOPE, ir::Scope::Block) {
            return T::__from_word(natively!(self, |cell, Word| {
                let old = cell.load(Relaxed);
                cell.store(
                    eval::binary(op, Const::new(T::__TYPE, old.into()), operand).bits() as Word,
                    Relaxed,
                );
                old.into()
            }));
        }
        T::__from_word(natively!(self, |cell, Word| u64::from(match op {
            BinaryOp::Add if T::__TYPE.is_int() => cell.fetch_add(operand.bits() as Word, order),
            BinaryOp::And => cell.fetch_and(operand.bits() as Word, order),
            BinaryOp::Or => cell.fetch_or(operand.bits() as Word, order),
            BinaryOp::Xor => cell.fetch_xor(operand.bits() as Word, order),
            _ => {
                let next = |old: Word| {
                    Some(
                        eval::binary(op, Const::new(T::__TYPE, old.into()), operand).bits() as Word,
                    )
                };
                cell.fetch_update(order, Relaxed, next)
                    .unwrap_or_else(|old| old)
            }
        })))
    }

    /// An access to the element's bits, or for a sum of floats to the float. `args[0]` is the element,
    /// the last is the order, and those between are the operands.
    fn stage(
        stage: &mut Stage,
        args: &[Tree],
        op: impl Fn(&[Value]) -> AtomicOp,
        as_bits: bool,
    ) -> Flow<Value> {
        stage_access(stage, args, &op, as_bits, (T::__TYPE, S::__SCOPE))
    }

    fn stage_update(stage: &mut Stage, args: &[Tree], op: BinaryOp) -> Flow<Tree> {
        Self::stage(
            stage,
            args,
            |operands| AtomicOp::Update(op, operands[0]),
            false,
        )
        .map(Tree::Scalar)
    }
}

/// [`Atomic::stage`], in code that is not generic.
fn stage_access(
    stage: &mut Stage,
    args: &[Tree],
    op: &dyn Fn(&[Value]) -> AtomicOp,
    as_bits: bool,
    (number, scope): (ir::Type, ir::Scope),
) -> Flow<Value> {
    let (element, ty) = (
        args[0].pointer()?,
        if as_bits { number.unsigned() } else { number },
    );
    let operands = args[1..args.len() - 1]
        .iter()
        .map(|operand| Ok(stage.ir.op(ty, Op::Bitcast(operand.scalar()?))))
        .collect::<Flow<Vec<_>>>()?;
    let scope = if element.space() == Space::Shared {
        ir::Scope::Block
    } else {
        scope
    };
    if element.space() == Space::Shared {
        stage.touch_shared();
    }
    let (op, order) = match (op(&operands), order(&args[args.len() - 1])?) {
        // The check before it has failed, so it never runs.
        (AtomicOp::Load, Order::Release | Order::AcqRel) => (AtomicOp::Load, Order::SeqCst),
        valid => valid,
    };
    stage.log_access(element, !matches!(op, AtomicOp::Load));
    stage.log_order(order);
    stage.note_access(element);
    let old = stage.ir.op(
        ty,
        Op::Atomic {
            op,
            pointer: element.address,
            order,
            scope,
        },
    );
    Ok(stage.ir.op(number, Op::Bitcast(old)))
}

/// The strongest order is right for one that is only known when the kernel runs.
pub(super) fn order(order: &Tree) -> Flow<Order> {
    Ok(match order.scalar()?.known().map(enums::decode) {
        Some(Relaxed) => Order::Relaxed,
        Some(Acquire) => Order::Acquire,
        Some(Release) => Order::Release,
        Some(AcqRel) => Order::AcqRel,
        _ => Order::SeqCst,
    })
}

#[device]
#[allow(clippy::useless_conversion, reason = "for the wider of the two")]
impl<T: AtomicNumber, S: Scope> Atomic<T, S> {
    /// The same element, for another scope. `Block` is faster where only one block uses it.
    #[twin(|_, args, _| Ok(args[0].clone()))]
    pub fn within<N: Scope>(&self, _scope: N) -> &'static Atomic<T, N> {
        // SAFETY: the scope has no size. The element outlives the kernel's body, which nothing can leave: that
        // is why an `AtomicView` has no lifetime either.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    /// Its value.
    #[track_caller]
    pub fn load(&self, order: Ordering) -> T {
        assert!(
            !matches!(order, Release | AcqRel),
            "a load cannot be {order:?}"
        );
        self.read(order)
    }

    /// Writes `value`.
    #[track_caller]
    pub fn store(&self, value: T, order: Ordering) {
        assert!(
            !matches!(order, Acquire | AcqRel),
            "a store cannot be {order:?}"
        );
        self.swap(value, order);
    }

    /// Writes `value`, and returns what was there.
    #[twin(|stage, args, _| Self::stage(stage, args, |operands| AtomicOp::Swap(operands[0]), true).map(Tree::Scalar))]
    pub fn swap(&self, value: T, order: Ordering) -> T {
        T::__from_word(natively!(self, |cell, Word| cell
            .swap(value.__to_const().bits() as Word, order)
            .into()))
    }

    /// Writes `new` if it holds `current`. Gives what was there: as `Ok` if that was `current`.
    #[track_caller]
    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        assert!(
            !matches!(failure, Release | AcqRel),
            "a failed exchange cannot be {failure:?}"
        );
        let order = match (success, failure) {
            (_, SeqCst) | (Relaxed, _) => failure,
            (Release, Acquire) => AcqRel,
            _ => success,
        };
        self.exchange(current, new, order)
    }

    /// Adds `value`.
    #[twin(|stage, args, _| Self::stage_update(stage, args, BinaryOp::Add))]
    pub fn fetch_add(&self, value: T, order: Ordering) -> T {
        self.apply(BinaryOp::Add, value, order)
    }

    /// Subtracts `value`.
    pub fn fetch_sub(&self, value: T, order: Ordering) -> T {
        self.fetch_add(negated(value), order)
    }

    /// Keeps the lesser of it and `value`, as `min` picks it.
    pub fn fetch_min(&self, value: T, order: Ordering) -> T {
        if const { T::__TYPE.is_int() } {
            self.int_min(value, order)
        } else {
            self.retry(order, |old| old.min(value))
        }
    }

    /// Keeps the greater of it and `value`, as `max` picks it.
    pub fn fetch_max(&self, value: T, order: Ordering) -> T {
        if const { T::__TYPE.is_int() } {
            self.int_max(value, order)
        } else {
            self.retry(order, |old| old.max(value))
        }
    }

    /// Replaces it by `next` of it, trying again until no other thread came between.
    ///
    /// The orders are those of [`compare_exchange`](Self::compare_exchange). It returns what was there.
    #[track_caller]
    pub fn update(
        &self,
        set_order: Ordering,
        fetch_order: Ordering,
        mut next: impl FnMut(T) -> T,
    ) -> T {
        let mut old = self.load(fetch_order);
        while let Err(seen) = self.compare_exchange(old, next(old), set_order, fetch_order) {
            old = seen;
        }
        old
    }

    /// As `update`, with one order that cannot be wrong.
    fn retry(&self, order: Ordering, next: impl Fn(T) -> T) -> T {
        let mut old = self.read(Relaxed);
        while let Err(seen) = self.exchange(old, next(old), order) {
            old = seen;
        }
        old
    }

    #[twin(|stage, args, _| Self::stage(stage, args, |_| AtomicOp::Load, true).map(Tree::Scalar))]
    fn read(&self, order: Ordering) -> T {
        T::__from_word(natively!(self, |cell, _Word| cell.load(order).into()))
    }

    #[twin(|stage, args, _| {
        let old = Self::stage(stage, args, |operands| AtomicOp::CompareExchange(operands[0], operands[1]), true)?;
        let (seen, expected) = (stage.ir.word(old), stage.ir.word(args[1].scalar()?));
        Ok(Tree::result(stage.ir.compare(ir::CompareOp::Eq, seen, expected), Some(old.into()), Some(old.into())))
    })]
    fn exchange(&self, current: T, new: T, order: Ordering) -> Result<T, T> {
        let failure = match order {
            Release => Relaxed,
            AcqRel => Acquire,
            other => other,
        };
        let (current, new) = (current.__to_const().bits(), new.__to_const().bits());
        natively!(self, |cell, Word| {
            let number = |word: Word| T::__from_word(word.into());
            cell.compare_exchange(current as Word, new as Word, order, failure)
                .map(number)
                .map_err(number)
        })
    }

    #[twin(|stage, args, _| Self::stage_update(stage, args, BinaryOp::Min))]
    fn int_min(&self, value: T, order: Ordering) -> T {
        self.apply(BinaryOp::Min, value, order)
    }

    #[twin(|stage, args, _| Self::stage_update(stage, args, BinaryOp::Max))]
    fn int_max(&self, value: T, order: Ordering) -> T {
        self.apply(BinaryOp::Max, value, order)
    }
}

/// `-value`, wrapping, for any number.
#[device]
#[twin(|stage, args, _| crate::stage::arithmetic::unary(stage, ir::UnaryOp::Neg, args))]
fn negated<T: Scalar>(value: T) -> T {
    T::__from_word(eval::unary(ir::UnaryOp::Neg, value.__to_const()).bits())
}

#[device]
impl<T: AtomicInt, S: Scope> Atomic<T, S> {
    /// `&=`.
    #[twin(|stage, args, _| Self::stage_update(stage, args, BinaryOp::And))]
    pub fn fetch_and(&self, value: T, order: Ordering) -> T {
        self.apply(BinaryOp::And, value, order)
    }

    /// `|=`.
    #[twin(|stage, args, _| Self::stage_update(stage, args, BinaryOp::Or))]
    pub fn fetch_or(&self, value: T, order: Ordering) -> T {
        self.apply(BinaryOp::Or, value, order)
    }

    /// `^=`.
    #[twin(|stage, args, _| Self::stage_update(stage, args, BinaryOp::Xor))]
    pub fn fetch_xor(&self, value: T, order: Ordering) -> T {
        self.apply(BinaryOp::Xor, value, order)
    }

    /// Counts up to `last`, and from there or above goes to zero.
    pub fn fetch_wrapping_inc(&self, last: T, order: Ordering) -> T {
        self.retry(
            order,
            |old| if old >= last { T::ZERO } else { old + T::ONE },
        )
    }

    /// Counts down to zero, and from there, or from outside `0..=last`, goes to `last`.
    pub fn fetch_wrapping_dec(&self, last: T, order: Ordering) -> T {
        self.retry(order, |old| {
            if old <= T::ZERO || old > last {
                last
            } else {
                old - T::ONE
            }
        })
    }
}

opaque_debug!([T, S] Atomic<T, S>);
