//! Lets a runtime of OpenCL or Vulkan finish before the process ends.
//!
//! PoCL compiles a kernel on its own threads at the first launch, and crashes if `exit` takes LLVM apart
//! meanwhile. A queue that is dropped has waited by then, but one that is leaked or static has not.
//! `exit` ends its thread's locals before anything else, which no `atexit` handler can be sure of.

use super::StreamState;
use crate::fork::ParentOwned;
use std::cell::RefCell;
use std::sync::{Arc, Weak};

#[derive(Default)]
struct Streams(Vec<Weak<StreamState>>);

impl Drop for Streams {
    fn drop(&mut self) {
        self.0
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|stream| stream.finish_submitted());
    }
}

thread_local! {
    static MADE_HERE: ParentOwned<RefCell<Streams>> = ParentOwned::default();
}

/// Makes this thread, when it ends, wait for what the stream's stream has been given.
pub fn wait_at_thread_end(stream: &Arc<StreamState>) {
    _ = MADE_HERE.try_with(|streams| stream.join(&mut streams.borrow_mut().0));
}
