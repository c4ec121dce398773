//! Passes that spell an operation otherwise, where a target's own instruction means something else.

pub mod signs;
