//! Lets one thread do the work of a *gang* of threads, in step, so that the innermost loops run over its lanes.
//!
//! PoCL vectorises only innermost loops. In a kernel with a loop of its own, that leaves the threads scalar:
//!
//! ```text
//! for each thread {            loop {
//!   loop {                       body = bodies[j]                  once, as all lanes agree
//!     body = bodies[j]     =>    for each lane that runs { sum[lane] += pull(body) }
//!     sum += pull(body)          j += 1
//!     j += 1                   }
//! } }
//! ```
//!
//! The statements that hold a loop keep their structure. Each *segment* between them becomes a loop over the lanes,
//! and what passes from one segment to another lives in arrays. A lane that jumps out of its segment notes the label,
//! and stands still until the end of that block. `tight_loops.rs` saves some of the cost of that.

mod lanes;
mod plan;
mod tight_loops;
mod uniform;

use crate::edit::reopen;
use crate::inspect::{accessed, contains, is_barrier, is_warp_operation};
use alpaka_ir::{Function, Space, Stmt};
use plan::Step;
use uniform::Uniform;

/// Enough vectors to hide the latency of a chain of operations. More would wait longer for the slowest lane.
pub const LANES: usize = 32;

/// The function for blocks of `threads / LANES`, or `None` if the kernel is not fit for gangs, or would not gain.
pub fn form(function: &Function, threads: usize) -> Option<Function> {
    // In step, a lane that spins on an atomic would hold up the one that it waits for.
    let meets_others = |stmt: &Stmt| match stmt {
        Stmt::Loop(body) => contains(
            body,
            |stmt| matches!(stmt, Stmt::Let(_, op) if op.has_effect()),
        ),
        other => is_barrier(other) || is_warp_operation(other),
    };
    // A block must keep two threads, for the sake of `idle_thread`.
    if !threads.is_multiple_of(LANES)
        || threads == LANES
        || function.bytes_in(Space::Local) > 0
        || !contains(&function.body, Stmt::is_loop)
        || contains(&function.body, meets_others)
    {
        return None;
    }
    let (mut ir, body) = reopen(function.clone());
    let body = plan::with_blocks_for_branches(&mut ir.function, body);
    let uniform = Uniform::of(&body);
    let expendable = tight_loops::private_variables(&body);
    let mut steps = plan::steps(body, &uniform);
    if gathers(&steps, false) {
        return None;
    }
    tight_loops::unroll(&mut ir.function, &mut steps);
    lanes::emit(&mut ir, steps, expendable);
    Some(ir.finish())
}

/// Whether the lanes access memory each for itself in an innermost loop. Vectors then gain nothing.
fn gathers(steps: &[Step], is_in_innermost_loop: bool) -> bool {
    steps.iter().any(|step| match step {
        Step::Once(_) => false,
        Step::Segment(body) => {
            is_in_innermost_loop && contains(body, |stmt| accessed(stmt).is_some())
        }
        Step::Block(_, inner) => gathers(inner, is_in_innermost_loop),
        Step::Loop(inner) => gathers(inner, inner.iter().all(|step| step.inner().is_empty())),
    })
}
