//! What the host passes for a kernel's parameters.

use super::buffer::Allocation;
use super::{Buffer, BufferMut, BufferRef};
use crate::lang::{AtomicNumber, AtomicView, Data, Element, View, ViewMut};

/// A value that can be passed for a kernel's parameter of type `P`, borrowing buffers for `'a`.
///
/// | parameter | argument |
/// | --- | --- |
/// | plain [`Data`] | the value |
/// | [`View`] | `&buffer`, or a [`BufferRef`] |
/// | [`ViewMut`], [`AtomicView`] | `&mut buffer`, or a [`BufferMut`] |
/// | a struct `S` with `#[derive(Views)]` | `SArgs`, with one of these for each field |
///
/// # Safety
///
/// Only this crate and its derives implement it. It must push just the words that `P` reads.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel parameter of type `{P}`",
    note = "a `View` takes `&buffer`, and a `ViewMut` or an `AtomicView` takes `&mut buffer`, with the same element type and number of dimensions"
)]
pub unsafe trait Arg<'a, P> {
    /// Appends the value.
    #[doc(hidden)]
    fn __push(self, arguments: &mut Arguments<'a>);
}

/// The arguments of one launch, scalar by scalar.
#[derive(Default)]
pub struct Arguments<'a> {
    pub(super) words: Vec<u64>,
    pub(super) dynamic_shared: usize,
    pub(super) buffers: Vec<BufferArg<'a>>,
}

pub(super) struct BufferArg<'a> {
    /// The word that stands for its address.
    pub position: usize,
    pub allocation: &'a Allocation,
    pub writes: bool,
}

impl<'a> Arguments<'a> {
    fn push_buffer<T, const D: usize>(&mut self, buffer: BufferRef<'a, T, D>, writes: bool) {
        let extents = buffer.extents();
        self.buffers.push(BufferArg {
            position: self.words.len(),
            allocation: buffer.allocation,
            writes,
        });
        self.words.push(0);
        self.words.extend(extents.map(|extent| extent as u64));
        // Only the strides of an empty buffer can overflow, and nothing is ever reached through those.
        self.words.extend((1..D).map(|d| {
            super::volume(&extents[d..])
                .and_then(|len| len.checked_mul(size_of::<T>()))
                .filter(|_| !buffer.is_empty())
                .unwrap_or(0) as u64
        }));
    }
}

#[diagnostic::do_not_recommend]
// SAFETY: `Param` decodes what this encodes.
unsafe impl<'a, T: Data> Arg<'a, T> for T {
    fn __push(self, arguments: &mut Arguments<'a>) {
        self.__encode(&mut arguments.words);
    }
}

macro_rules! buffers {
    ($($view:ident<$bound:ident> from $plain:ident or $buffer:ty, $writes:literal, |$borrow:ident| $shared:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        // SAFETY: a view reads an address, its extents and its strides. Only a unique borrow may write.
        unsafe impl<'a, 'b: 'a, T: $bound, const D: usize> Arg<'a, $view<T, D>> for $plain<'b, T, D> {
            fn __push(self, arguments: &mut Arguments<'a>) {
                let $borrow = self;
                arguments.push_buffer($shared, $writes);
            }
        }

        #[diagnostic::do_not_recommend]
        // SAFETY: as above.
        unsafe impl<'a, 'b: 'a, T: $bound, const D: usize, A> Arg<'a, $view<T, D>> for $buffer {
            fn __push(self, arguments: &mut Arguments<'a>) {
                Arg::<$view<T, D>>::__push($plain::from(self), arguments);
            }
        }
    )*};
}

buffers! {
    View<Element> from BufferRef or &'b Buffer<T, D, A>, false, |borrow| borrow;
    ViewMut<Element> from BufferMut or &'b mut Buffer<T, D, A>, true, |borrow| borrow.0;
    AtomicView<AtomicNumber> from BufferMut or &'b mut Buffer<T, D, A>, true, |borrow| borrow.0;
}
