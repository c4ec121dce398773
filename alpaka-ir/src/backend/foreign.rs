//! Kernels that another compiler made.

use super::{Memory, Stream};
use crate::Result;
use std::ffi::CStr;

/// Foreign code, built for one device.
pub trait ForeignLibrary: Send + Sync {
    /// One of its kernels, which keeps it alive.
    fn entry(&self, name: &CStr) -> Result<Box<dyn ForeignEntry>>;
}

/// A foreign kernel. Several streams may launch it at once.
pub trait ForeignEntry: Send + Sync {
    /// Queues a launch. Both extents go x, y, z, have no zero, and are within the device's limits.
    ///
    /// # Safety
    ///
    /// The rules of [`Stream`] hold, the arguments match the parameters, and the kernel is sound.
    unsafe fn launch(
        &self,
        stream: &mut dyn Stream,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: &[ForeignArgument<'_>],
    ) -> Result<()>;
}

/// The value of a foreign kernel's parameter.
#[derive(Clone, Copy)]
pub enum ForeignArgument<'a> {
    /// A value.
    Bytes(&'a [u8]),
    /// An allocation, and a number of bytes into it.
    Memory(&'a dyn Memory, usize),
    /// So many bytes of shared memory.
    Shared(usize),
}
