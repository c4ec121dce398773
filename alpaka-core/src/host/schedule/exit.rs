//! Lets an OpenCL runtime finish before the process ends.
//!
//! PoCL compiles a kernel on its own threads at the first launch, and crashes if `exit` takes LLVM apart
//! meanwhile. A queue that is dropped has waited by then, but one that is leaked or static has not.
//! `exit` ends its thread's locals before anything else, which no `atexit` handler can be sure of.

use super::Lane;
use crate::fork::ParentOwned;
use std::cell::RefCell;
use std::sync::{Arc, Weak};

#[derive(Default)]
struct Lanes(Vec<Weak<Lane>>);

impl Drop for Lanes {
    fn drop(&mut self) {
        self.0
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|lane| lane.finish_submitted());
    }
}

thread_local! {
    static MADE_HERE: ParentOwned<RefCell<Lanes>> = ParentOwned::default();
}

/// Makes this thread, when it ends, wait for what the lane's stream has been given.
pub fn wait_at_thread_end(lane: &Arc<Lane>) {
    _ = MADE_HERE.try_with(|lanes| lane.join(&mut lanes.borrow_mut().0));
}
