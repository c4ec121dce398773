//! Passes that work round a bug of one driver. Each names the bug.

pub mod idle_thread;
pub mod one_barrier;
