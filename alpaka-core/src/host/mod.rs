//! The host model: devices, queues, buffers and launches, with the rules that hold for all back ends.

mod args;
mod buffer;
mod compile;
mod device;
mod globals;
mod kernel;
mod lane;
mod launch;
mod plan;
mod queue;
mod reports;
mod run_native;
mod spec;

pub use args::{Arg, Arguments};
pub use buffer::{Buffer, BufferMut, BufferRef};
pub use device::{Any, Device};
pub use kernel::{Kernel, Launch};
pub use queue::Queue;
pub use spec::{FrameSpec, Spec, ThreadSpec};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The most dimensions of a launch.
pub const MOST_DIMENSIONS: usize = 16;

/// No state here is left half changed by a panic, so a poisoned lock is as good as any.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The coordinates of a linear index in a box, the last fastest.
#[inline(always)]
pub(crate) fn coordinates<E: AsRef<[usize]> + AsMut<[usize]>>(
    mut linear: usize,
    mut extents: E,
) -> E {
    for d in (1..extents.as_ref().len()).rev() {
        let extent = &mut extents.as_mut()[d];
        (*extent, linear) = (linear % *extent, linear / *extent);
    }
    extents.as_mut()[0] = linear;
    extents
}

/// The number of points in a box, if it fits.
fn volume(extents: &[usize]) -> Option<usize> {
    if extents.contains(&0) {
        Some(0)
    } else {
        extents
            .iter()
            .try_fold(1usize, |volume, &extent| volume.checked_mul(extent))
    }
}
