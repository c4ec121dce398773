//! Passes that work round a bug or a weakness of one driver. Each names it.

pub mod gangs;
pub mod idle_thread;
pub mod one_barrier;
