//! Queues.

use super::buffer::Allocation;
use super::lane::{Lane, State};
use super::{Any, Buffer, BufferRef, Device, Launch, Spec, volume};
use crate::backend::{Engine, Workers};
use crate::lang::{Element, Extents};
use crate::{Error, Result};
use std::fmt;
use std::sync::Arc;

/// Runs work on one device, in the order in which it was given.
///
/// A mistake that can be seen at once is returned at once. What goes wrong while the work runs, such
/// as a [`Fault`](crate::Fault), is returned once, by the next [`wait`](Self::wait) or
/// [`download`](Self::download). The queue works afterwards. Dropping it waits for its work.
pub struct Queue<A = Any> {
    device: Device<A>,
    lane: Owner,
    /// In place of the device's own.
    pub(super) workers: Option<Arc<dyn Workers>>,
}

/// Reports the error that nobody waited for.
struct Owner(Arc<Lane>);

impl Drop for Owner {
    fn drop(&mut self) {
        if let Err(error) = self.0.wait() {
            eprintln!("alpaka: a queue was dropped with an error that nobody waited for: {error}");
        }
    }
}

impl<A> Queue<A> {
    pub(super) fn new(device: Device<A>) -> Result<Self> {
        Ok(Self {
            lane: Owner(Arc::new(Lane::new(device.core.driver.stream()?))),
            device,
            workers: None,
        })
    }

    /// Its device.
    pub fn device(&self) -> &Device<A> {
        &self.device
    }

    /// The same queue, with its back end no longer in the type.
    pub fn into_any(self) -> Queue {
        Queue {
            device: self.device.to_any(),
            lane: self.lane,
            workers: self.workers,
        }
    }

    /// A new buffer of zeros.
    pub fn zeros<T: Element, const D: usize>(
        &self,
        extents: impl Extents<D>,
    ) -> Result<Buffer<T, D, A>> {
        let buffer = Buffer::allocate(&self.device.core, extents.to_array())?;
        // SAFETY: `transfer` gives live memory of that size, which it has ordered against other queues.
        self.transfer((&buffer).into(), true, |state, allocation, bytes| unsafe {
            state.stream.zero(&*allocation.memory, bytes)
        })?;
        Ok(buffer)
    }

    /// A new buffer of one dimension, with a copy of `data`.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<Buffer<T, 1, A>> {
        self.upload_shaped(data, data.len())
    }

    /// A new buffer with a copy of `data`, whose length must be the product of `extents`.
    pub fn upload_shaped<T: Element, const D: usize>(
        &self,
        data: &[T],
        extents: impl Extents<D>,
    ) -> Result<Buffer<T, D, A>> {
        let extents = extents.to_array();
        if volume(&extents) != Some(data.len()) {
            return Err(Error::Invalid(format!(
                "cannot upload {} elements as a buffer of extents {extents:?}",
                data.len()
            )));
        }
        let buffer = Buffer::allocate(&self.device.core, extents)?;
        // SAFETY: as in `zeros`, and `data` has that size.
        self.transfer((&buffer).into(), true, |state, allocation, bytes| unsafe {
            state
                .stream
                .upload(&*allocation.memory, data.as_ptr().cast(), bytes)
        })?;
        Ok(buffer)
    }

    /// Waits for the work so far, and gives a buffer's elements, the last index fastest.
    pub fn download<'a, T: Element, const D: usize>(
        &self,
        buffer: impl Into<BufferRef<'a, T, D>>,
    ) -> Result<Vec<T>> {
        let buffer = buffer.into();
        self.check_device(buffer.allocation, || "download".into())?;
        let mut data = Vec::<T>::new();
        data.try_reserve_exact(buffer.len())
            .map_err(|error| Error::Allocation {
                what: format!("{} elements", buffer.len()),
                device: "the host".into(),
                reason: error.to_string(),
            })?;
        let to = data.as_mut_ptr();
        // SAFETY: as in `zeros`, and `data` has room for that size.
        let copied = self.transfer(buffer, false, |state, allocation, bytes| unsafe {
            state.stream.download(&*allocation.memory, to.cast(), bytes)
        });
        self.wait().and(copied)?;
        // SAFETY: the copy filled it, and a buffer only ever holds valid elements.
        unsafe { data.set_len(buffer.len()) };
        Ok(data)
    }

    /// Launches a kernel. Its first launch on a device, for each shape of block, compiles it.
    pub fn enqueue<const D: usize>(&self, spec: impl Spec<D>, launch: Launch<'_, D>) -> Result<()> {
        self.launch(spec.__tiling(), &launch.kernel().code, &launch.arguments)
    }

    /// Waits for the work so far, and returns its first error.
    pub fn wait(&self) -> Result<()> {
        self.lane.0.wait()
    }

    /// The queue, with other host threads for its kernels. Its device must be the CPU.
    #[doc(hidden)]
    pub fn __with_workers(self, workers: Arc<dyn Workers>) -> Self {
        assert!(matches!(
            self.device.core.driver.engine(),
            Engine::Native(_)
        ));
        Self {
            workers: Some(workers),
            ..self
        }
    }

    pub(super) fn lane(&self) -> &Lane {
        &self.lane.0
    }

    /// Queues work on all of a buffer's bytes, if it has any.
    fn transfer<T, const D: usize>(
        &self,
        buffer: BufferRef<'_, T, D>,
        writes: bool,
        work: impl FnOnce(&mut State, &Allocation, usize) -> Result<()>,
    ) -> Result<()> {
        match buffer.len() * size_of::<T>() {
            0 => Ok(()),
            bytes => self.ordered([(buffer.allocation, writes)].into_iter(), |state| {
                work(state, buffer.allocation, bytes)
            }),
        }
    }

    /// Queues work after whatever it would race with, and leaves word with its buffers.
    pub(super) fn ordered<'a>(
        &self,
        uses: impl Iterator<Item = (&'a Allocation, bool)> + Clone,
        work: impl FnOnce(&mut State) -> Result<()>,
    ) -> Result<()> {
        let lane = &self.lane.0;
        uses.clone()
            .for_each(|(allocation, writes)| allocation.await_conflicts(lane, writes));
        let (ticket, queued) = lane.submit(work);
        uses.for_each(|(allocation, writes)| allocation.note_use(lane, ticket, writes));
        queued
    }

    pub(super) fn check_device(
        &self,
        allocation: &Allocation,
        action: impl FnOnce() -> String,
    ) -> Result<()> {
        if Arc::ptr_eq(&allocation.device, &self.device.core) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "cannot {} on {}: a buffer is on {}; download it there, and upload it here",
            action(),
            self.device.id(),
            allocation.device.id()
        )))
    }
}

impl<A> fmt::Debug for Queue<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a queue on {:?}", self.device)
    }
}
