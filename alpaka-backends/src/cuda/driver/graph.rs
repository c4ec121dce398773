//! Replays, as graphs.

use super::api;
use super::context::Context;
use super::module::{Call, Kernel};
use super::stream::Queue;
use super::types::{CUgraph, CUgraphExec, CUgraphNode};
use alpaka_ir::Result;
use alpaka_ir::backend::{Argument, Step};
use std::ptr;
use std::sync::Arc;

/// Changing a node is a call into the driver. So a loop that rotates through a few
/// buffers gets a graph for each arrangement.
const MOST_GRAPHS: usize = 4;

/// The graphs of one list of kernels, the last used first.
#[derive(Default)]
pub struct Graphs(Vec<Graph>);

/// A chain of launches.
struct Graph {
    template: CUgraph,
    executable: CUgraphExec,
    /// Each with what it now launches.
    nodes: Vec<(CUgraphNode, Call)>,
    /// The context's [stack size](super::stack) after its last launch. It must not run with less.
    stack_size: usize,
    context: Arc<Context>,
}

// SAFETY: the handles belong to no thread.
unsafe impl Send for Graph {}

impl Graphs {
    /// # Safety
    ///
    /// As for [`Compiler::replay`](alpaka_ir::backend::Compiler::replay).
    pub unsafe fn replay(
        &mut self,
        context: Arc<Context>,
        queue: &Queue,
        steps: &[Step<'_>],
    ) -> Result<()> {
        let calls = steps.iter().map(|step| {
            Kernel::of(step.module)?.call(step.grid, step.dynamic_shared, &step.arguments)
        });
        let calls = calls.collect::<Result<Vec<_>>>()?;
        let has_buffers = |graph: &Graph| {
            steps
                .iter()
                .zip(&calls)
                .zip(&graph.nodes)
                .all(|((step, new), (_, old))| {
                    let mut words = step.arguments.iter().zip(new.words.iter().zip(&old.words));
                    words.all(|(argument, (new, old))| {
                        matches!(argument, Argument::Scalar(_)) || new == old
                    })
                })
        };
        let stream = queue.enter()?;
        let stack = context.stack()?;
        let stack_size = stack.size()?;
        self.0.retain(|graph| graph.stack_size <= stack_size);
        let oldest = (self.0.len() == MOST_GRAPHS).then_some(MOST_GRAPHS - 1);
        // One that fails halfway through its update is dropped.
        let mut graph = match self.0.iter().position(has_buffers).or(oldest) {
            Some(place) => self.0.remove(place).updated(calls),
            None => Graph::new(context.clone(), calls),
        }?;
        // SAFETY: the graph launches the steps, for which the caller vouches.
        unsafe { api::cuGraphLaunch(graph.executable, stream) }.check_launch("cuGraphLaunch")?;
        // The graph is queued, so this must not fail the replay. The next one then makes it anew.
        graph.stack_size = stack.size().unwrap_or(usize::MAX);
        self.0.insert(0, graph);
        Ok(())
    }
}

impl Graph {
    /// The context must be current.
    fn new(context: Arc<Context>, calls: Vec<Call>) -> Result<Self> {
        let mut graph = Self {
            template: ptr::null_mut(),
            executable: ptr::null_mut(),
            nodes: Vec::new(),
            stack_size: 0,
            context,
        };
        // SAFETY: the result is writable.
        unsafe { api::cuGraphCreate(&mut graph.template, 0) }.check("cuGraphCreate")?;
        for call in calls {
            let (mut node, previous) = (ptr::null_mut(), graph.nodes.last().map(|(node, _)| *node));
            let after = previous.as_slice();
            let list = after.first().map_or(ptr::null(), ptr::from_ref);
            // SAFETY: the list is of the graph's own nodes, and the driver copies the call's values.
            call.with(|call| unsafe {
                api::cuGraphAddKernelNode(&mut node, graph.template, list, after.len(), call)
            })
            .check("cuGraphAddKernelNode")?;
            graph.nodes.push((node, call));
        }
        // SAFETY: the template is alive, and the result is writable.
        unsafe {
            let (no_node, no_log) = (ptr::null_mut(), ptr::null_mut());
            api::cuGraphInstantiate(&mut graph.executable, graph.template, no_node, no_log, 0)
        }
        .check_launch("cuGraphInstantiate")?;
        Ok(graph)
    }

    /// Launches that are already queued keep their old values. The context must be current.
    fn updated(mut self, calls: Vec<Call>) -> Result<Self> {
        for ((node, old), new) in self
            .nodes
            .iter_mut()
            .zip(calls)
            .filter(|((_, old), new)| old != new)
        {
            // SAFETY: the node is of the executable's template, and the driver copies the call's values.
            new.with(|call| unsafe {
                api::cuGraphExecKernelNodeSetParams(self.executable, *node, call)
            })
            .check("cuGraphExecKernelNodeSetParams")?;
            *old = new;
        }
        Ok(self)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if self.context.enter().is_err() {
            return;
        }
        // SAFETY: both are ours. The driver lets an executable that is in flight finish.
        unsafe {
            if !self.executable.is_null() {
                api::cuGraphExecDestroy(self.executable).ignore();
            }
            if !self.template.is_null() {
                api::cuGraphDestroy(self.template).ignore();
            }
        }
    }
}
