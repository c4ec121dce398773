//! The calls into Vulkan.
//!
//! A submission costs many times what a dispatch does. So a stream records its work into *batches*, which are command
//! buffers, and submits them when somebody waits, when one is long, or after a moment (`flusher.rs`). Each batch raises
//! the stream's timeline semaphore by one, and a fence is a value of that.
//!
//! Locks are taken in this order: the flusher's list, a stream's recorder, a heap, the device's queues. Nobody waits
//! for the device while holding one.

mod box_kernel;
mod context;
mod cooperative;
mod copy;
mod device;
mod discovery;
mod disguise;
mod fence;
mod flusher;
mod fusion;
mod gaps;
mod heap;
mod logical;
mod memory;
mod module;
mod offer;
mod quirks;
mod recorder;
mod replay;
mod status;
mod stream;
mod timeline;

pub use discovery::{adopt, devices};

use std::sync::{Mutex, MutexGuard, PoisonError};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
