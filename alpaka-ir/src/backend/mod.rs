//! What a back end implements.
//!
//! The host model above these traits holds every rule that is the same for all back ends: it
//! validates arguments, pools memory, keeps memory and modules alive until their work is done, orders
//! streams, caches modules, and reads faults back. It gives a stream only work that can end without
//! the host's help. Any method, and any `Drop`, may run on any thread.

mod foreign;
mod kernels;
mod legalisations;
mod memory;
mod stream;

pub use foreign::{ForeignArgument, ForeignEntry, ForeignLibrary};
pub use kernels::{
    Argument, BlockLimit, Code, Compiler, Engine, Limits, Module, PerParam, Step, Workers,
};
pub use legalisations::{FloatSums, Inverse, Legalisations, RoundingGuard};
pub use memory::{ALIGNMENT, HostSpan, Memory, freeze};
pub use stream::{Base, Fence, Moment, Side, Stream, copy_on_host};

use crate::handles::{ForeignCode, NativeDevice, NativeMemory, NativeQueue};
use crate::{Error, MemoryKind, Properties, Result};
use std::any::Any;

/// One device of a back end.
pub trait Driver: Send + Sync {
    /// The facts about it.
    fn properties(&self) -> &Properties;

    /// The bytes that are free now, where the driver tells.
    fn free_memory(&self) -> Option<u64>;

    /// The only CPUs that it runs on, if it is bound to some.
    fn cpus(&self) -> Option<Vec<usize>> {
        None
    }

    /// The most bytes in one allocation.
    fn largest_allocation(&self) -> usize {
        usize::MAX
    }

    /// Frees what the driver has kept for launches that have ended. It may wait for the device.
    fn trim(&self) {}

    /// At least one byte of unspecified contents, aligned to [`ALIGNMENT`]. Fails now, not at the
    /// first use, where the driver allows that.
    ///
    /// Pinned memory has a host address. For mapped or unified memory that has none, the host model
    /// keeps a pinned copy.
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Box<dyn Memory>>;

    /// Pins host memory until the result is dropped, where the driver can.
    ///
    /// # Safety
    ///
    /// There are `bytes` bytes at `start`, not zero, that outlive the result.
    unsafe fn pin(&self, _start: *mut u8, _bytes: usize) -> Result<Box<dyn Any>> {
        Ok(Box::new(()))
    }

    /// Whether its streams can copy to and from this memory of another device.
    fn reaches(&self, _memory: &dyn Memory) -> bool {
        false
    }

    /// A new stream. Only the fences of a `timed` one need to know their time.
    fn stream(&self, timed: bool) -> Result<Box<dyn Stream>>;

    /// Whether its runtime may crash if the process ends while a stream has work.
    fn must_finish_before_exit(&self) -> bool {
        false
    }

    /// How it runs kernels.
    fn engine(&self) -> Engine<'_>;

    /// Its handles in its own API.
    fn native(&self) -> Result<NativeDevice> {
        Err(lacks(self.properties(), "native handles"))
    }

    /// Runs `calls` while it makes none of its own on a native queue, where the API forbids those to overlap.
    fn with_queues_locked(&self, calls: &mut dyn FnMut()) -> Result<()> {
        calls();
        Ok(())
    }

    /// A stream that someone else made, and goes on owning.
    ///
    /// # Safety
    ///
    /// The handle is valid, and outlives the result.
    unsafe fn adopt_stream(&self, _queue: NativeQueue, _timed: bool) -> Result<Box<dyn Stream>> {
        Err(lacks(self.properties(), "native queues"))
    }

    /// Memory that someone else allocated, and the number of bytes into it at which the handle points.
    ///
    /// # Safety
    ///
    /// The handle is valid for `bytes` bytes, not zero, and outlives the result.
    unsafe fn adopt_memory(
        &self,
        _memory: NativeMemory,
        _bytes: usize,
    ) -> Result<(Box<dyn Memory>, usize)> {
        Err(lacks(self.properties(), "native memory"))
    }

    /// Builds code that another compiler made.
    fn load(&self, _code: ForeignCode<'_>) -> Result<Box<dyn ForeignLibrary>> {
        Err(lacks(self.properties(), "loader for foreign code"))
    }
}

fn lacks(properties: &Properties, what: &str) -> Error {
    Error::Invalid(format!("the back end {} has no {what}", properties.api))
}
