//! Memory that stays the user's.

use super::buffer::Owner;
use super::shape::Shape;
use super::{Buffer, BufferMut, BufferRef};
use crate::backend::{HostSpan, Memory};
use crate::fork::{self, ParentOwned};
use crate::handles::NativeMemory;
use crate::host::schedule::{Origin, Storage};
use crate::host::{BufferOptions, Device};
use crate::lang::{Element, Extents};
use crate::{Error, MemoryKind, Result};

#[doc(hidden)]
impl Buffer<u8> {
    /// Some of its bytes, as an array without gaps.
    ///
    /// # Safety
    ///
    /// Any bytes are a valid `T`, which has no padding. If the buffer is the CPU's, no launch gets
    /// this beside another borrow of the same bytes. All work on the buffer goes through such borrows.
    pub unsafe fn __elements<T, const D: usize>(
        &self,
        offset: usize,
        extents: [usize; D],
    ) -> Result<BufferMut<'_, T, D>> {
        let fits = |&(_, bytes): &(Shape<D>, usize)| {
            offset
                .checked_add(bytes)
                .is_some_and(|end| end <= self.len())
        };
        let Some((shape, _)) = Shape::padded(extents, size_of::<T>(), 1).filter(fits) else {
            return Err(Error::Invalid(format!(
                "{extents:?} elements reach past the end of their memory"
            )));
        };
        if !(self.owner.0.start + offset).is_multiple_of(align_of::<T>()) {
            return Err(Error::Invalid(format!(
                "the device's copy is not aligned for `{}`",
                std::any::type_name::<T>()
            )));
        }
        self.owner.0.note_aliases();
        Ok(BufferRef::of(&self.owner.0, Shape { offset, ..shape }).into_mut())
    }
}

#[doc(hidden)]
impl<T, const D: usize, A> Buffer<T, D, A> {
    /// The handle of its first element, whatever work is using it.
    pub fn __native(&self) -> Option<NativeMemory> {
        self.owner.0.memory().native(self.owner.0.start)
    }
}

impl<A> Device<A> {
    /// Lends a slice to `scope` as a pinned buffer of these extents, with no copy.
    ///
    /// Unlike work on a plain slice, work on it is queued without waiting. All of that work has ended
    /// when this returns, even by a panic. CUDA pins the pages; other back ends take them as they are.
    pub fn with_pinned<T: Element, const D: usize, R>(
        &self,
        data: &mut [T],
        extents: impl Extents<D>,
        scope: impl FnOnce(BufferMut<'_, T, D>) -> Result<R>,
    ) -> Result<R> {
        let shape = Shape::dense::<T>(data.len(), extents.to_array())?;
        fork::check()?;
        let (bytes, start) = (size_of_val(data), data.as_mut_ptr().cast());
        // SAFETY: the pin ends within the borrow, and after the buffer, whose drop waits for its work.
        let _pin = (bytes > 0)
            .then(|| unsafe { self.core.driver.pin(start, bytes) })
            .transpose()?
            .map(ParentOwned::new);
        let mut buffer = self.lend::<T, D>(Box::new(HostSpan(start)), 0, MemoryKind::Pinned, shape);
        let result = scope((&mut buffer).into())?;
        // The user reads the slice next, so this returns an error if failed work has spoiled it.
        buffer.host_slice_mut().map(|_| result)
    }

    /// A buffer without gaps, over memory of this device that other code allocated.
    ///
    /// Dropping the buffer waits for its work, and does not free the memory.
    ///
    /// # Safety
    ///
    /// The memory holds so many valid and aligned elements, and outlives the buffer. Until then, other
    /// code uses it only when no queued work would race with that, as inside
    /// [`Queue::with_native`](crate::host::Queue::with_native).
    pub unsafe fn buffer_from_native<T: Element, const D: usize>(
        &self,
        memory: NativeMemory,
        extents: impl Extents<D>,
    ) -> Result<Buffer<T, D, A>> {
        fork::check()?;
        let extents = extents.to_array();
        let shape = Shape::padded(extents, size_of::<T>(), 1).filter(|&(_, bytes)| bytes > 0);
        let (shape, bytes) = shape.ok_or_else(|| {
            Error::Invalid(format!("native memory cannot have extents {extents:?}"))
        })?;
        // SAFETY: the caller's promise.
        let (memory, start) = unsafe { self.core.driver.adopt_memory(memory, bytes) }?;
        Ok(self.lend(memory, start, MemoryKind::Device, shape))
    }

    fn lend<T, const D: usize>(
        &self,
        memory: Box<dyn Memory>,
        start: usize,
        kind: MemoryKind,
        shape: Shape<D>,
    ) -> Buffer<T, D, A> {
        let origin = Origin::Lent(memory);
        let mut storage = Storage::new(
            origin,
            Some(&self.core),
            BufferOptions::new(kind),
            &shape.extents,
            &shape.strides,
            Vec::new(),
        );
        storage.start = start;
        Buffer::new(Owner(storage.into()), shape)
    }
}
