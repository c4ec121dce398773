//! What the host passes for a kernel's parameters.

use super::launch::Reducers;
use super::memory::Operand;
use super::schedule::Touch;
use super::{Buffer, BufferMut, BufferRef};
use crate::lang::{AtomicView, Atomics, Data, Element, View, ViewMut};
use crate::stage::StridedBuffers;
use std::cell::Cell;
use std::marker::PhantomData;

/// A value that can be passed for a kernel's parameter of type `P`, borrowing buffers for `'a`.
///
/// | parameter | argument |
/// | --- | --- |
/// | plain [`Data`] | the value |
/// | [`View`], `&[T]` | `&buffer`, or whatever else converts to a [`BufferRef`] |
/// | [`ViewMut`], `&mut [T]`, [`AtomicView`] | `&mut buffer`, or whatever else converts to a [`BufferMut`] |
/// | a [`Reducer`](crate::lang::reduce::Reducer), or an array of them | the same, with one element for each |
/// | a struct `S` with `#[derive(Views)]` | `SArgs`, with one of these for each field |
///
/// # Safety
///
/// Only this crate and its derives implement it. It must push just the words that `P` reads.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel parameter of type `{P}`",
    note = "a `View` takes `&buffer`, and a `ViewMut`, an `AtomicView` or a reducer takes `&mut buffer`, with the same element type and number of dimensions"
)]
pub unsafe trait Arg<'a, P> {
    /// Appends the value.
    #[doc(hidden)]
    fn __push(self, arguments: &mut Arguments<'a>);
}

/// The arguments of one launch, scalar by scalar.
#[derive(Default)]
pub struct Arguments<'a> {
    pub(super) values: Values,
    borrow: PhantomData<&'a ()>,
}

#[derive(Clone)]
pub struct Values {
    pub words: Vec<u64>,
    pub dynamic_shared: usize,
    /// Each with the position of the word that stands for its address.
    pub buffers: Vec<(usize, Operand)>,
    pub strided: StridedBuffers,
    pub reducers: Vec<Reducers>,
}

thread_local! {
    /// Empty values that have their memory, for this thread's next launch.
    static SPARE: Cell<Option<Values>> = const { Cell::new(None) };
}

impl Default for Values {
    fn default() -> Self {
        // Growing takes a good part of a launch's time.
        const USUAL_WORDS: usize = 32;
        let spare = SPARE.try_with(Cell::take).ok().flatten();
        spare.unwrap_or_else(|| Self {
            words: Vec::with_capacity(USUAL_WORDS),
            dynamic_shared: 0,
            buffers: Vec::new(),
            strided: StridedBuffers::default(),
            reducers: Vec::new(),
        })
    }
}

impl Values {
    /// Drops the arguments, and keeps the memory that held them.
    pub fn recycle(mut self) {
        self.words.clear();
        self.buffers.clear();
        self.reducers.clear();
        self.dynamic_shared = 0;
        self.strided = StridedBuffers::default();
        _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    /// The bits of an argument or of an implicit parameter, unless that is an address.
    pub fn word(&self, position: usize) -> u64 {
        // Only one implicit parameter is no address.
        self.words
            .get(position)
            .copied()
            .unwrap_or(self.dynamic_shared as u64)
    }

    /// As [`word`](Self::word), with a number in place of an address: one that is no better aligned.
    pub fn word_or_alignment(&self, position: usize) -> u64 {
        match self.buffers.binary_search_by_key(&position, |&(at, _)| at) {
            Ok(found) => {
                let Operand { used, offset, .. } = &self.buffers[found].1;
                1 << (used.storage.memory().alignment() | offset).trailing_zeros()
            }
            Err(_) => self.word(position),
        }
    }

    fn push_buffer<const D: usize>(
        &mut self,
        extents: [usize; D],
        pitches: [usize; D],
        operand: Operand,
    ) {
        let number = self.buffers.len();
        if pitches[D - 1] != operand.element_bytes && extents[D - 1] > 1 {
            self.strided.insert(number);
        }
        let strides = D - usize::from(!self.strided.contains(number));
        self.buffers.push((self.words.len(), operand));
        self.words.push(0);
        self.words.extend(
            extents
                .iter()
                .chain(&pitches[..strides])
                .map(|&number| number as u64),
        );
    }
}

#[diagnostic::do_not_recommend]
// SAFETY: `Param` decodes what this encodes.
unsafe impl<'a, T: Data> Arg<'a, T> for T {
    fn __push(self, arguments: &mut Arguments<'a>) {
        self.__encode(&mut arguments.values.words);
    }
}

macro_rules! buffers {
    ($view:ident<$bound:ident>, $touch:ident, $plain:ident, $($unique:tt)?) => {
        buffers!(@one $view<$bound, D>, $touch, $plain: $plain<'b, T, D>, const D: usize);
        buffers!(@one $view<$bound, D>, $touch, $plain: &'b $($unique)? Buffer<T, D, A>, const D: usize, A);
        buffers!(@one $view<$bound, D>, $touch, $plain: &'b $($unique)? BufferMut<'_, T, D>, const D: usize);
        buffers!(@one $view<$bound, 1>, $touch, $plain: &'b $($unique)? [T],);
        buffers!(@one $view<$bound, 1>, $touch, $plain: &'b $($unique)? Vec<T>,);
        buffers!(@one $view<$bound, 1>, $touch, $plain: &'b $($unique)? [T; N], const N: usize);
    };
    (@one $view:ident<$bound:ident, $rank:tt>, $touch:ident, $plain:ident: $from:ty, $($generics:tt)*) => {
        #[diagnostic::do_not_recommend]
        // SAFETY: a view reads an address, its extents and its strides. Only a unique borrow may write.
        unsafe impl<'a, 'b: 'a, T: $bound, $($generics)*> Arg<'a, $view<T, $rank>> for $from {
            fn __push(self, arguments: &mut Arguments<'a>) {
                let buffer = $plain::from(self);
                arguments.values.push_buffer(buffer.extents(), buffer.pitches(), buffer.operand(Touch::$touch));
            }
        }
    };
}

buffers!(View<Element>, Read, BufferRef,);
buffers!(ViewMut<Element>, Update, BufferMut, mut);
buffers!(AtomicView<Atomics>, Update, BufferMut, mut);
