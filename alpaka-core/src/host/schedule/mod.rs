//! Runs work in order, and learns how it ended.
//!
//! A queue's [`Schedule`] admits each piece of [`Work`] as a [`Task`] on one of its lanes, after the
//! tasks that it would race with. A lane is a stream with a backlog. Work that is ready goes to the
//! stream on the calling thread. Work that must wait for the host stays in the backlog, for the
//! lane's own thread. So user events, host functions and waits across back ends are the same on
//! every device, and no stream ever holds work that the host could fail to release.
//!
//! A task is *queued* in the backlog, *submitted* once the stream has it, and *retired* once the host
//! has seen it end. Only then does it have an outcome, and let go of its memory.

mod admit;
mod aside;
mod exit;
mod holds;
mod lane;
mod ledger;
mod reports;
mod retire;
mod task;
mod work;

pub use admit::{Group, Mode, Schedule};
pub use aside::call_aside;
pub use lane::{Lane, Port, Turn};
pub use reports::Reports;
pub use task::{Blame, Promise, QueueId, Task, TaskSet, keep_newest};
pub use work::{Role, Venue, Work};
