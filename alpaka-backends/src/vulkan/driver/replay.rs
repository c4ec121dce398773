//! Replays, as command buffers that are recorded once.
//!
//! A command buffer has its arguments built in. So a sequence is recorded when it comes for the second time with
//! the same ones, and until then it goes into the stream's own batch. So does one that is too long for one submission.

use super::context::Context;
use super::heap::Share;
use super::logical::Owned;
use super::module::{Dispatch, Kernel, words_of};
use super::recorder::{Load, barrier, new_commands, new_pool};
use super::status::Checked;
use super::stream::Queue;
use alpaka_ir::Result;
use alpaka_ir::backend::Step;
use ash::vk::{self, PipelineStageFlags2 as Stage};
use std::collections::VecDeque;
use std::sync::Arc;

/// Enough for buffers that take turns.
const MOST_SEQUENCES: usize = 4;

/// The latest sequences of one recording, the newest first.
#[derive(Default)]
pub struct Replays(VecDeque<Sequence>);

struct Sequence {
    dispatches: Vec<Dispatch>,
    recorded: Option<Arc<Recorded>>,
}

/// A secondary command buffer.
struct Recorded {
    commands: vk::CommandBuffer,
    _pool: Owned<vk::CommandPool>,
    _overflows: Vec<Share>,
}

impl Replays {
    /// # Safety
    ///
    /// As for [`Compiler::replay`](alpaka_ir::backend::Compiler::replay).
    pub unsafe fn replay(&mut self, queue: &Queue, steps: &[Step<'_>]) -> Result<()> {
        let dispatch = |step: &Step<'_>| {
            Kernel::of(step.module)?.dispatch(
                step.grid,
                step.dynamic_shared,
                words_of(&step.arguments),
            )
        };
        let dispatches = steps.iter().map(dispatch).collect::<Result<Vec<_>>>()?;
        let load = (dispatches.iter()).fold(Load::default(), |load, next| load.plus(next.load));
        let is_same = |known: &&mut Sequence| !load.is_full() && known.dispatches == dispatches;
        let Some(known) = self.0.iter_mut().find(is_same) else {
            for dispatch in &dispatches {
                // SAFETY: the caller's promise.
                unsafe { queue.dispatch(dispatch.clone(), None) }?;
            }
            self.0.truncate(MOST_SEQUENCES - 1);
            let recorded = None;
            self.0.push_front(Sequence {
                dispatches,
                recorded,
            });
            return Ok(());
        };
        let recorded = match &known.recorded {
            Some(recorded) => recorded,
            // SAFETY: the caller's promise.
            None => known
                .recorded
                .insert(unsafe { record(&queue.context, dispatches) }?.into()),
        };
        // SAFETY: the caller's promise, and the batch keeps the command buffer.
        let batch =
            queue.record_launches(Some(recorded.clone()), load, &|device, commands| unsafe {
                device
                    .raw
                    .cmd_execute_commands(commands, &[recorded.commands])
            });
        batch.map(drop)
    }
}

/// # Safety
///
/// The launches are sound whenever the result is run.
unsafe fn record(context: &Context, dispatches: Vec<Dispatch>) -> Result<Recorded> {
    let (device, mut overflows) = (&context.device, Vec::new());
    let mut pool = new_pool(device)?;
    let commands = new_commands(&mut pool, vk::CommandBufferLevel::SECONDARY)?;
    let inherited = vk::CommandBufferInheritanceInfo::default();
    let info = vk::CommandBufferBeginInfo::default()
        .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
        .inheritance_info(&inherited);
    // SAFETY: the buffer and its pool are new, and the caller's promise.
    unsafe {
        device
            .raw
            .begin_command_buffer(commands, &info)
            .of("vkBeginCommandBuffer")?;
        for (position, mut dispatch) in dispatches.into_iter().enumerate() {
            overflows.extend(dispatch.stage_overflow(context)?);
            if position > 0 {
                barrier(
                    &device.raw,
                    commands,
                    Stage::COMPUTE_SHADER,
                    Stage::COMPUTE_SHADER,
                );
            }
            dispatch.record(device, commands);
        }
        device
            .raw
            .end_command_buffer(commands)
            .of("vkEndCommandBuffer")?;
    }
    Ok(Recorded {
        commands,
        _pool: pool,
        _overflows: overflows,
    })
}
