//! Present data as a kernel's argument.

#![allow(
    unsafe_code,
    reason = "a borrow of the host's array stands for one of its copy"
)]

use super::devices::current;
use super::ranges::Span;
use super::table::Place;
use super::{Async, DevicePtr, refuse};
use crate::__private::Arguments;
use crate::{
    Arg, AtomicView, Atomics, BufferMut, BufferRef, Element, Extents, Result, View, ViewMut, plain,
};
use alpaka_core::host::volume;
use std::marker::PhantomData;
use std::{fmt, ptr};

/// The device's copy of an array, to read. Pass `&present` for a [`View`], or wherever a [`BufferRef`] goes.
pub struct Present<'a, T, const D: usize = 1> {
    home: Home<T>,
    extents: [usize; D],
    borrow: PhantomData<&'a [T]>,
}

/// The same, to write. Pass `&mut present` for a [`ViewMut`] or an [`AtomicView`], or wherever a [`BufferMut`] goes.
pub struct PresentMut<'a, T, const D: usize = 1>(Present<'a, T, D>, PhantomData<&'a mut [T]>);

enum Home<T> {
    Host(*mut [T]),
    Device(Place),
}

// SAFETY: it is a borrow of a slice of plain numbers, or a share of a buffer.
unsafe impl<T: Element, const D: usize> Send for Present<'_, T, D> {}
// SAFETY: as above.
unsafe impl<T: Element, const D: usize> Sync for Present<'_, T, D> {}

/// The current device's copy of `host`, which must be present. It may be any part of a block.
pub fn present<T: Element>(host: &[T]) -> Result<Present<'_, T>> {
    Present::of(ptr::from_ref(host).cast_mut(), Span::of(host))
}

/// As [`present`], to write. On the host, kernels write the array itself.
pub fn present_mut<T: Element>(host: &mut [T]) -> Result<PresentMut<'_, T>> {
    let span = Span::of(host);
    Ok(PresentMut(Present::of(host, span)?, PhantomData))
}

impl<T: Element> Present<'_, T> {
    fn of(host: *mut [T], span: Span) -> Result<Self> {
        let context = current()?;
        let home = match span.len {
            _ if context.is_host() => Home::Host(host),
            0 => Home::Device(Place {
                buffer: context.queue(Async::Sync)?.zeros(0)?.into(),
                offset: 0,
                len: 0,
            }),
            _ => Home::Device(context.table().copy_of(span)?),
        };
        Self::new(home, host.len())
    }

    fn new(home: Home<T>, len: usize) -> Result<Self> {
        plain::check::<T>()?;
        let present = Self {
            home,
            extents: [len],
            borrow: PhantomData,
        };
        present.checked()
    }
}

impl<T: Element> PresentMut<'_, T> {
    /// The `len` elements at an address of the current device, such as one that C has from `acc_malloc` or `acc_deviceptr`.
    ///
    /// # Safety
    ///
    /// On other devices nothing is needed. On the host, they are aligned and valid, and nothing else uses them while this lives.
    pub unsafe fn at(device: DevicePtr, len: usize) -> Result<Self> {
        let context = current()?;
        let home = if context.is_host() {
            Home::Host(ptr::slice_from_raw_parts_mut(
                ptr::with_exposed_provenance_mut(device.address()),
                len,
            ))
        } else {
            Home::Device(device.place(&context, len.saturating_mul(size_of::<T>()))?)
        };
        Ok(Self(Present::new(home, len)?, PhantomData))
    }
}

impl<'a, T: Element, const D: usize> Present<'a, T, D> {
    /// The same elements as an array of these extents, whose product must be their number.
    pub fn shaped<const E: usize>(self, extents: impl Extents<E>) -> Result<Present<'a, T, E>> {
        let (extents, len) = (extents.to_array(), self.extents.iter().product::<usize>());
        if volume(&extents) != Some(len) {
            return refuse(format!(
                "cannot take {len} elements as an array of extents {extents:?}"
            ));
        }
        Present {
            home: self.home,
            extents,
            borrow: PhantomData,
        }
        .checked()
    }

    /// Makes sure that `read` and `write` cannot fail.
    fn checked(self) -> Result<Self> {
        self.read().map(drop)?;
        Ok(self)
    }

    fn read(&self) -> Result<BufferRef<'_, T, D>> {
        // SAFETY: the elements are plain. The host's are borrowed, and a device's are not the CPU's.
        unsafe {
            match &self.home {
                Home::Host(data) => BufferRef::from_slice(&**data, self.extents),
                Home::Device(place) => place
                    .buffer
                    .__elements(place.offset, self.extents)
                    .map(BufferRef::from),
            }
        }
    }
}

impl<'a, T: Element, const D: usize> PresentMut<'a, T, D> {
    /// See [`Present::shaped`].
    pub fn shaped<const E: usize>(self, extents: impl Extents<E>) -> Result<PresentMut<'a, T, E>> {
        Ok(PresentMut(self.0.shaped(extents)?, PhantomData))
    }

    fn write(&mut self) -> Result<BufferMut<'_, T, D>> {
        // SAFETY: as in `read`, and this borrow is unique.
        unsafe {
            match &self.0.home {
                Home::Host(data) => BufferMut::from_slice(&mut **data, self.0.extents),
                Home::Device(place) => place.buffer.__elements(place.offset, self.0.extents),
            }
        }
    }
}

impl<'b, T: Element, const D: usize> From<&'b Present<'_, T, D>> for BufferRef<'b, T, D> {
    fn from(present: &'b Present<'_, T, D>) -> Self {
        present.read().expect("it was checked")
    }
}

impl<'b, T: Element, const D: usize> From<&'b PresentMut<'_, T, D>> for BufferRef<'b, T, D> {
    fn from(present: &'b PresentMut<'_, T, D>) -> Self {
        Self::from(&present.0)
    }
}

impl<'b, T: Element, const D: usize> From<&'b mut PresentMut<'_, T, D>> for BufferMut<'b, T, D> {
    fn from(present: &'b mut PresentMut<'_, T, D>) -> Self {
        present.write().expect("it was checked")
    }
}

macro_rules! arguments {
    ($($view:ident<$bound:ident>: $from:ty as $borrow:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        // SAFETY: it pushes what a borrow of a buffer does.
        unsafe impl<'a, 'b: 'a, T: $bound, const D: usize> Arg<'a, $view<T, D>> for $from {
            fn __push(self, arguments: &mut Arguments<'a>) {
                Arg::<$view<T, D>>::__push($borrow::from(self), arguments)
            }
        }
    )*};
}

arguments! {
    View<Element>: &'b Present<'_, T, D> as BufferRef;
    View<Element>: &'b PresentMut<'_, T, D> as BufferRef;
    ViewMut<Element>: &'b mut PresentMut<'_, T, D> as BufferMut;
    AtomicView<Atomics>: &'b mut PresentMut<'_, T, D> as BufferMut;
}

impl<T, const D: usize> fmt::Debug for Present<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:?} of {}, present",
            self.extents,
            std::any::type_name::<T>()
        )
    }
}

impl<T, const D: usize> fmt::Debug for PresentMut<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
