//! The host model: devices, queues, buffers and launches, with the rules that hold for all back ends.

mod args;
mod buffer_options;
mod builds;
pub mod clock;
mod compile;
mod device;
mod dump;
mod event;
mod foreign;
mod globals;
mod interop;
mod kernel;
mod launch;
mod memo;
mod memory;
mod native;
mod plan;
mod queue;
mod recent;
mod replay;
mod schedule;
mod spec;
mod staging;
mod tune;
mod vector;

pub use alpaka_ir::kernel::{MOST_DIMENSIONS, coordinates};
pub use args::{Arg, Arguments};
pub use buffer_options::{Access, BufferOptions};
pub use bytemuck::NoUninit;
pub use device::{Any, Device};
pub use event::{Event, EventStatus, UserEvent};
pub use foreign::{ForeignKernel, ForeignLaunch, ForeignModule};
pub use interop::NativeBuffer;
pub use kernel::{Kernel, Launch};
pub use memory::{Buffer, BufferMut, BufferRef, Ranges};
pub use queue::{Queue, QueueOptions};
pub use replay::{Recording, Sequence};
pub use schedule::{Pool, PoolUsage};
pub use spec::{FrameSpec, Spec, ThreadSpec};

use crate::native::panic_message;
use crate::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a host function returns. `?` takes any error, and the queue's wait has its message.
pub type HostResult = Result<(), Box<dyn std::error::Error + Send + Sync>>;

fn host_outcome(result: HostResult) -> Result<()> {
    result.map_err(|error| {
        error.downcast().map_or_else(
            |error| Error::host(format!("a host function failed: {error}")),
            |own| *own,
        )
    })
}

/// Turns a panic into an error. The scheduler must never unwind: a queue would stay stuck halfway
/// through a task, and a borrow might end before its work.
fn catch<T>(who: &str, action: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|payload| {
        let message = panic_message(payload);
        Err(Error::host(format!("{who} panicked: {message}")))
    })
}

/// No state here is left half changed by a panic, so a poisoned lock is as good as any.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The number of points in a box, if it fits.
pub fn volume(extents: &[usize]) -> Option<usize> {
    if extents.contains(&0) {
        Some(0)
    } else {
        extents
            .iter()
            .try_fold(1usize, |volume, &extent| volume.checked_mul(extent))
    }
}
