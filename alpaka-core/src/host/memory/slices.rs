//! Buffers as the host's slices, now or in a queue's order.

use super::{Buffer, BufferMut, BufferRef};
use crate::backend::HostSpan;
use crate::host::schedule::{RunsOn, Touch, Use, Work, call_host_function};
use crate::host::{HostResult, Queue};
use crate::lang::Element;
use crate::{Error, MemoryKind, Result, fork};
use std::ptr::{self, NonNull};

impl<T: Element, const D: usize> BufferRef<'_, T, D> {
    /// Where the host finds the elements, and its use of them.
    fn on_host(self, touch: Touch) -> Result<(*mut [T], Use)> {
        let used = self.operand(touch).used;
        used.check_host_access()?;
        let storage = &used.storage;
        let refuse = |reason: &str| {
            Err(Error::Invalid(format!(
                "cannot take {self:?} as a slice: {reason}"
            )))
        };
        let is_reached = storage.is_on_host() || storage.options.kind != MemoryKind::Device;
        let Some(start) = storage.host_address().filter(|_| is_reached) else {
            return refuse(
                "it is in a device's own memory; download it, or allocate pinned, mapped or unified memory",
            );
        };
        if !self.shape.is_dense() {
            return refuse(
                "it has gaps, or another order than the last index fastest; take it row by row, or download it",
            );
        }
        let bounds = used.footprint.bounds;
        if storage.mirror.is_some() && bounds != storage.whole && !bounds.is_empty() {
            return refuse(
                "this device shares only whole buffers with the host; take the whole, and index that",
            );
        }
        let start = if self.is_empty() {
            NonNull::dangling().as_ptr()
        } else {
            start.wrapping_add(self.shape.offset).cast()
        };
        Ok((ptr::slice_from_raw_parts_mut(start, self.len()), used))
    }

    /// The elements, once no queued work is in the way.
    fn settled(self, touch: Touch) -> Result<*mut [T]> {
        fork::check()?;
        let (elements, used) = self.on_host(touch)?;
        let mut earlier = Vec::new();
        used.conflicts(None, &mut earlier)?;
        earlier.iter().try_for_each(|task| task.wait())?;
        if let Some(cause) = used.spoiled() {
            return Err(cause.report());
        }
        used.make_ready(RunsOn::OtherThread).map(|()| elements)
    }
}

impl<'a, T: Element, const D: usize> BufferRef<'a, T, D> {
    /// See [`Buffer::host_slice`].
    pub fn host_slice(self) -> Result<&'a [T]> {
        // SAFETY: the work that writes them has ended, the borrow rules out more, and they are valid.
        self.settled(Touch::Read)
            .map(|elements| unsafe { &*elements })
    }
}

impl<T: Element, const D: usize> BufferMut<'_, T, D> {
    /// See [`Buffer::host_slice`].
    pub fn host_slice(&self) -> Result<&[T]> {
        self.0.host_slice()
    }

    /// See [`Buffer::host_slice_mut`].
    pub fn host_slice_mut(&mut self) -> Result<&mut [T]> {
        // SAFETY: the work that uses them has ended, the borrow rules out more, and they are valid.
        self.0
            .settled(Touch::Update)
            .map(|elements| unsafe { &mut *elements })
    }
}

impl<T: Element, const D: usize, A> Buffer<T, D, A> {
    /// Waits for the work that writes it, on any queue, and gives its elements with no copy.
    ///
    /// It must have no gaps, and be the CPU's, or pinned, mapped or unified.
    pub fn host_slice(&self) -> Result<&[T]> {
        BufferRef::from(self).host_slice()
    }

    /// As [`host_slice`](Self::host_slice), and it also waits for the work that reads it.
    pub fn host_slice_mut(&mut self) -> Result<&mut [T]> {
        // SAFETY: as for a `BufferMut`.
        BufferRef::from(&*self)
            .settled(Touch::Update)
            .map(|elements| unsafe { &mut *elements })
    }
}

impl<A> Queue<A> {
    /// Queues a host function that reads a buffer, which must be one that has a [slice](Buffer::host_slice).
    ///
    /// It is ordered like a kernel that reads the buffer, and runs on another thread.
    pub fn inspect<'a, T: Element, const D: usize>(
        &self,
        buffer: impl Into<BufferRef<'a, T, D>>,
        function: impl FnOnce(&[T]) -> HostResult + Send + 'static,
    ) -> Result<()> {
        self.visit(buffer.into(), Touch::Read, |elements| {
            // SAFETY: nothing writes the elements while the work runs.
            function(unsafe { &*elements })
        })
    }

    /// As [`inspect`](Self::inspect), for a function that writes. If it fails, the buffer is spoiled.
    pub fn modify<'a, T: Element, const D: usize>(
        &self,
        buffer: impl Into<BufferMut<'a, T, D>>,
        function: impl FnOnce(&mut [T]) -> HostResult + Send + 'static,
    ) -> Result<()> {
        self.visit(buffer.into().0, Touch::Update, |elements| {
            // SAFETY: nothing else uses the elements while the work runs.
            function(unsafe { &mut *elements })
        })
    }

    fn visit<T: Element, const D: usize>(
        &self,
        buffer: BufferRef<'_, T, D>,
        touch: Touch,
        function: impl FnOnce(*mut [T]) -> HostResult + Send + 'static,
    ) -> Result<()> {
        let (elements, used) = buffer.on_host(touch)?;
        let (start, len) = (HostSpan(elements.cast()), elements.len());
        self.submit(Work::on(RunsOn::OtherThread, vec![used]), move |_| {
            call_host_function(move || {
                let start: HostSpan = start;
                function(ptr::slice_from_raw_parts_mut(start.0.cast(), len))
            })
        })
    }
}
