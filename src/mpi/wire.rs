//! The memory that MPI itself reads and writes: dense, and pinned unless MPI takes the device's own.

#![allow(unsafe_code, reason = "MPI is given addresses")]

use super::rsmpi::datatype::{DynBuffer, DynBufferMut, Equivalence, SystemDatatype};
use crate::interop::NativeMemory;
use crate::{ApiKind, Buffer, BufferOptions, Element, Error, MemoryKind, Queue, Result, plain};
use std::sync::LazyLock;

/// Whether MPI takes the pointers of this queue's device. It must have been initialised.
pub fn takes_device_pointers(queue: &Queue) -> bool {
    static IS_CUDA_AWARE: LazyLock<bool> = LazyLock::new(super::cuda::is_supported);
    queue.device().properties().api == ApiKind::Cuda && *IS_CUDA_AWARE
}

pub struct Wire<T>(pub Buffer<T>);

impl<T: Element> Wire<T> {
    pub fn new(queue: &Queue, len: usize) -> Result<Self> {
        plain::check::<T>()?;
        if len.saturating_mul(size_of::<T>()) > i32::MAX as usize {
            return Err(Error::Invalid(format!(
                "a message of {len} elements has 2 GiB or more; send it in parts"
            )));
        }
        let kind = if takes_device_pointers(queue) {
            MemoryKind::Device
        } else {
            MemoryKind::Pinned
        };
        queue.allocate(len, BufferOptions::new(kind)).map(Self)
    }

    pub fn bytes(&self) -> usize {
        self.0.len() * size_of::<T>()
    }

    pub fn is_pinned(&self) -> bool {
        self.0.kind() == MemoryKind::Pinned
    }

    /// Its address, once no queued work uses it. It is an error if it holds the output of work that failed.
    fn settle(&mut self, queue: &Queue) -> Result<*mut T> {
        if self.is_pinned() {
            return Ok(self.0.host_slice_mut()?.as_mut_ptr());
        }
        // MPI knows nothing of streams, and needs the device's context to be current, as this leaves it.
        let mut memory = None;
        let used = queue.after(&[], |queue| {
            queue.with_native([(&mut self.0).into()], |_, [handle]| memory = Some(handle))
        })?;
        used.wait()?;
        match memory {
            Some(NativeMemory::Cuda { pointer }) => {
                Ok(std::ptr::without_provenance_mut(pointer as usize))
            }
            other => Err(Error::Internal(format!("MPI cannot take {other:?}"))),
        }
    }

    /// It, as so many items of a type of MPI's.
    pub fn items<I: Equivalence<Out = SystemDatatype>>(
        &mut self,
        queue: &Queue,
    ) -> Result<DynBufferMut<'_>> {
        let count = (self.bytes() / size_of::<I>()) as i32;
        // SAFETY: it has so many, any bytes are valid in it, and the borrow keeps work away.
        Ok(unsafe { DynBufferMut::from_raw(self.settle(queue)?, count, I::equivalent_datatype()) })
    }

    pub fn outgoing(&mut self, queue: &Queue) -> Result<DynBuffer<'_>> {
        self.items::<u8>(queue).map(DynBufferMut::downgrade)
    }
}
