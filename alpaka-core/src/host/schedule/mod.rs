//! Runs work in order, and learns how it ended.
//!
//! One rule shapes this module: **work that waits for the host never reaches a driver.** It stays in a
//! backlog until it is ready. So user events, host functions and waits across back ends are the same on
//! every device, and a wait for a driver's stream always ends.
//!
//! # Terms
//!
//! | Term | Meaning |
//! | --- | --- |
//! | [`Schedule`] | All the work of one queue. |
//! | stream | A driver's in-order list of work. A queue has one, or up to 32 if it is out of order. [`StreamState`] is the host's record of one, and its [`Port`] has the driver's handle. |
//! | [`Work`] | What the scheduler needs to place a launch, a copy or the like: where it runs, and which memory it uses. |
//! | [`Use`] | A region of a buffer's [`Storage`], and what work does to it. The storage's tracker finds the tasks that conflict with it. |
//! | action | The closure that does the work, or gives it to the driver. It is called with a [`Turn`]. |
//! | [`Task`] | Admitted work, as events, buffers and other tasks refer to it. It outlives the work, and keeps its outcome. |
//! | command | A task with all that it needs until it retires, such as its memory. |
//! | ticket, position | A task's number in its stream, and in its queue. Both count from one. |
//! | tail | The newest task of a stream. |
//! | dependency | A task that another must come after: by a conflict on a buffer, an event or a barrier. |
//! | run | Launches that follow a task onto its stream, and for which it stands. Each has a ticket. See `run.rs`. |
//! | backlog | The tasks of a stream that the driver does not have yet. |
//! | checkpoint | A driver's fence, with the ticket of the last task before it. To *pass* it is to take in what happened up to there. |
//! | held | Waiting, directly or not, for a user event that is still open. |
//! | [`Cause`] | Why a task failed. Many tasks and buffers may share one failure. |
//! | spoiled | Said of memory that failed work may have written. Work that reads it fails too. |
//! | cancelled | Said of a task whose action is skipped, since a host function or a user event before it failed. |
//! | error log | The errors of a queue that no wait has returned yet. |
//!
//! # The life of a task
//!
//! 1. **Queued** (`admit.rs`). The queue asks the work's buffers for its dependencies, picks a stream,
//!    and takes the next ticket. The task gets a place in that stream's backlog.
//! 2. **Submitted** (`stream.rs`). One thread *executes* it: it orders the task after its dependencies on
//!    other streams, and calls its action. That is the caller's own thread if it would not have to wait,
//!    and else the stream's thread, which is started on demand. Work on the host runs to its end here.
//! 3. **Ended** (`retire.rs`). The host has passed a checkpoint behind it. Nothing watches the device for
//!    this: it is done by whichever thread waits, polls, or needs room for more tasks. Only a pending
//!    future gets a thread for it.
//! 4. **Retired** (`retire.rs`). It has an outcome. Its outputs are marked as spoiled or mended, its error
//!    is in the log, and it lets go of its memory.
//!
//! A stream's tasks go through each step in the order of their tickets. So three counters tell where all
//! of them are: `retired <= ended <= submitted`.
//!
//! # Locks
//!
//! A thread that holds one of these takes only later ones:
//!
//! | Lock | Of | Guards |
//! | --- | --- | --- |
//! | `UNGUARDED` | the process | the admission of work on memory that no borrow guards |
//! | `order` | a queue | its streams, its last barrier, and the admission of one task |
//! | `passing` | a stream | the passing of its checkpoints |
//! | `port` | a stream | calls on the driver's stream, and its open run |
//! | `progress` | a stream | its backlog, tasks in flight, checkpoints, holds and wakers |
//! | trackers, error logs | a buffer, a queue | who uses which region; the errors |
//!
//! None is held while a task waits for its turn or its dependencies, or when an action or a waker is called.
//!
//! # Races
//!
//! - **Two threads queue work on one queue.** `order` is held from the choice of a ticket until the task
//!   is in the backlog, so the backlog is in the order of tickets. A caller that will execute its task
//!   itself leaves an empty entry there, and waits until that is at the front. `is_executing` keeps the
//!   next task from starting before this one is submitted.
//! - **Two queues admit work on one buffer.** Finding the conflicts and recording the use are two steps.
//!   No conflicting work can come between them, because the caller still borrows the buffer. Where there
//!   is no borrow, something else stands in: `UNGUARDED` for a variable and for OpenACC's memory, and a claim for a replay.
//! - **A thread records a checkpoint while another submits.** It reads `submitted` with the port locked,
//!   and that counter only advances after the driver has the task. So a checkpoint may cover more than
//!   its ticket says, but never less.
//! - **Two threads wait for one stream.** Both wait for the fence with no lock. Then `passing` lets one of
//!   them pass the checkpoint, and the other finds it gone. A task retires under `progress`, and so once.
//! - **A task ends before the host has seen its dependency end.** The device ordered the two, but the
//!   later one may inherit a failure. So retiring a task first retires its dependencies on other streams.
//! - **The stream's thread ends as work arrives.** It decides to end under `progress`, and only with an
//!   empty backlog. Under the same lock, a caller either sees the thread and adds an entry, or starts a
//!   new thread.
//! - **A wait needs the waiter's own help.** A host function that waits for its own queue gets an error.
//!   The waits that the library adds by itself (in a queue's drop, for a full backlog, in the pool) are
//!   skipped for held tasks and inside actions. `holds.rs` tells which tasks are held.

mod admit;
mod cgroup;
mod error_log;
mod exit;
mod holds;
mod host_functions;
mod index;
mod pool;
mod region;
mod reports;
mod retire;
mod run;
mod storage;
mod stream;
mod task;
mod tracker;
mod work;

pub use admit::{Group, Mode, Schedule};
pub use host_functions::call_host_function;
pub use pool::{Pool, PoolState, PoolUsage, Requester};
pub use region::{Footprint, Region};
pub use reports::Reports;
pub use run::Memo;
pub use storage::{Mirror, Origin, Storage, Use};
pub(super) use stream::once;
pub use stream::{Port, StreamState, Turn};
pub use task::{Cause, Promise, QueueId, Task, TaskSet, keep_newest};
pub use tracker::{Claim, Touch};
pub use work::{Role, RunsOn, Work};
