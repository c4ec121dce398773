//! Sharing queues and buffers with other libraries.

use super::memory::Operand;
use super::schedule::{RunsOn, Touch, Work};
use super::{Buffer, BufferMut, BufferRef, Device, Queue, QueueOptions};
use crate::backend::Stream;
use crate::handles::{NativeDevice, NativeMemory, NativeQueue};
use crate::lang::Element;
use crate::{ApiKind, Error, Result, fork};
use std::fmt;
use std::marker::PhantomData;

/// A buffer of any type, borrowed for foreign code. `&buffer` converts to one that is read, and
/// `&mut buffer` to one that may be written; so do their parts and shapes.
///
/// Foreign code gets the address of the first element. The view's `pitches()` tell where the others are.
pub struct NativeBuffer<'a> {
    pub(super) operand: Operand,
    borrow: PhantomData<&'a ()>,
}

macro_rules! native_buffers {
    ($([$($generics:tt)*] $from:ty, $borrow:ident, $touch:ident;)*) => {$(
        impl<'a, T: Element, const D: usize, $($generics)*> From<$from> for NativeBuffer<'a> {
            fn from(buffer: $from) -> Self {
                Self { operand: $borrow::from(buffer).operand(Touch::$touch), borrow: PhantomData }
            }
        }
    )*};
}

native_buffers! {
    [A] &'a Buffer<T, D, A>, BufferRef, Read;
    [] BufferRef<'a, T, D>, BufferRef, Read;
    [A] &'a mut Buffer<T, D, A>, BufferMut, Update;
    [] BufferMut<'a, T, D>, BufferMut, Update;
}

impl fmt::Debug for NativeBuffer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NativeBuffer")
            .field(&self.operand.native())
            .finish()
    }
}

impl<A> Device<A> {
    /// Its handles in CUDA, OpenCL or Vulkan. The CPU and Sim have none.
    pub fn native(&self) -> Result<NativeDevice> {
        fork::check()?;
        self.core.driver.native()
    }

    /// Runs `calls` while the library makes none on this device's native queues. Vulkan forbids two calls on one
    /// `VkQueue` to overlap, and the library submits from threads of its own. So make all yours on a shared one in here.
    ///
    /// `calls` must not use this device through the library: that would wait for ever.
    pub fn with_queues_locked<R>(&self, calls: impl FnOnce() -> R) -> Result<R> {
        fork::check()?;
        let (mut calls, mut result) = (Some(calls), None);
        (self.core.driver)
            .with_queues_locked(&mut || result = calls.take().map(|calls| calls()))?;
        result.ok_or_else(|| Error::Internal("a back end did not make the calls".into()))
    }

    /// A queue on a stream that other code made in this device's [context](Self::native).
    ///
    /// Dropping the queue waits for the stream, and does not destroy it.
    ///
    /// # Safety
    ///
    /// The handle is valid, and stays so until the queue's work has ended and it has been dropped.
    pub unsafe fn queue_from_native(
        &self,
        queue: NativeQueue,
        options: QueueOptions,
    ) -> Result<Queue<A>> {
        // SAFETY: the caller's promise.
        unsafe { self.__queue_from_native(queue, options, |_| Ok(())) }
    }

    /// Shows the back end's stream to `prepare` first.
    ///
    /// # Safety
    ///
    /// As for [`queue_from_native`](Self::queue_from_native). `prepare` queues no work.
    #[doc(hidden)]
    pub unsafe fn __queue_from_native(
        &self,
        queue: NativeQueue,
        options: QueueOptions,
        prepare: impl FnOnce(&mut dyn Stream) -> Result<()>,
    ) -> Result<Queue<A>> {
        fork::check()?;
        if options.is_out_of_order {
            return Err(Error::Invalid(
                "a queue on one native stream cannot be out of order".into(),
            ));
        }
        // SAFETY: the caller's promise.
        let mut stream = unsafe { self.core.driver.adopt_stream(queue, options.is_profiling) }?;
        prepare(&mut *stream)?;
        let queue = Queue::new(self, stream, options);
        queue.native().map(|_| queue)
    }
}

impl<A> Queue<A> {
    /// Its handle, which lives as long as it does. From now on its waits cover what others queue there.
    ///
    /// Such work is not ordered against other queues; that in [`with_native`](Self::with_native) is.
    pub fn native(&self) -> Result<NativeQueue> {
        self.schedule().native()
    }

    /// Lets foreign code queue work on `buffers`, in this queue's order and safe from other queues.
    ///
    /// `enqueue` runs on this thread, once the stream has all that the work must come after. On CUDA
    /// the device's context is then current. It must give all its work to the stream that it is shown.
    /// If earlier work has cancelled it, this waits for the queue and returns that error.
    ///
    /// `examples/cublas.rs` calls cuBLAS so.
    pub fn with_native<const N: usize, R>(
        &self,
        buffers: [NativeBuffer<'_>; N],
        enqueue: impl FnOnce(NativeQueue, [NativeMemory; N]) -> R,
    ) -> Result<R> {
        let device = &self.device().core;
        let mut handles = [NativeMemory::Cuda { pointer: 0 }; N];
        for (handle, NativeBuffer { operand, .. }) in handles.iter_mut().zip(&buffers) {
            if !operand.used.storage.is_on_host() {
                operand.check(device, false).map_err(|reason| {
                    Error::Invalid(format!(
                        "cannot run foreign code on {}: {reason}",
                        device.id()
                    ))
                })?;
            }
            *handle = operand.native().ok_or_else(|| device.lacks_handles())?;
        }
        if device.properties().api == ApiKind::Sim {
            return Err(device.lacks_handles());
        }
        let uses: Vec<_> = buffers
            .into_iter()
            .map(|buffer| buffer.operand.used)
            .collect();
        let must_end =
            self.schedule().is_blocking() || uses.iter().any(|used| used.storage.is_borrowed());
        let mut result = None;
        let task = self.run_here(Work::on(RunsOn::Stream, uses), |turn| {
            let stream = turn.port().stream.native();
            result = Some(enqueue(
                stream.ok_or_else(|| device.lacks_handles())?,
                handles,
            ));
            Ok(())
        })?;
        if must_end || result.is_none() {
            self.schedule().conclude(&task)?;
        }
        result.ok_or_else(|| Error::Internal("foreign code neither ran nor failed".into()))
    }
}
