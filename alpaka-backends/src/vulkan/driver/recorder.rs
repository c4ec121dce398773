//! Records a stream's work into batches, and submits them.

use super::logical::{Logical, Owned};
use super::status::Checked;
use super::timeline::Timeline;
use alpaka_ir::Result;
use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The commands after which a batch is submitted, so that the device works while the host records the next.
const LONGEST_BATCH: usize = 128;

/// A guess at how long launches take, in threads. It bounds a submission where the driver times those.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Load(u64);

impl Load {
    /// That of a full submission: so many threads hide its cost.
    const FULL: u64 = 1 << 18;

    /// Few threads may take long too.
    const LEAST: u64 = Self::FULL / 16;

    pub fn of(device: &Logical, grid: [u32; 3], block: u32) -> Self {
        let threads = (grid.into_iter().map(u64::from)).fold(block.into(), u64::saturating_mul);
        match device.offer.quirks.times_submissions {
            true => Self(threads.clamp(Self::LEAST, Self::FULL)),
            false => Self(0),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    pub fn is_full(self) -> bool {
        self.0 >= Self::FULL
    }
}

/// What a batch keeps alive until it has ended.
pub type Kept = Arc<dyn Send + Sync>;

/// One for each batch of a submission. Most have one batch, and then allocate nothing.
type PerBatch<T> = SmallVec<[T; 1]>;

struct Batch {
    commands: vk::CommandBuffer,
    /// The value that it gives the timeline.
    number: u64,
    len: usize,
    /// That of its last command.
    stage: Stage,
    /// The batches of other streams that must end first.
    after: Vec<(Arc<Timeline>, u64)>,
    kept: Vec<Kept>,
}

pub struct Recorder {
    pub timeline: Arc<Timeline>,
    pub queue: vk::Queue,
    pool: Owned<vk::CommandPool>,
    /// The batch that takes commands.
    open: Option<Batch>,
    /// Those that take no more, and that the driver does not have yet.
    closed: PerBatch<Batch>,
    in_flight: VecDeque<Batch>,
    spare: Vec<vk::CommandBuffer>,
    /// The number of the newest batch.
    last: u64,
    /// That of the work that the driver does not have.
    load: Load,
    /// When the oldest batch that the driver does not have was opened.
    waiting_since: Option<Instant>,
    /// Whether others submit to the queue too. Each command is then submitted at once, to keep its place among theirs.
    pub is_shared: bool,
    /// Whether the flusher has it in its list.
    pub is_watched: bool,
}

pub fn new_pool(device: &Arc<Logical>) -> Result<Owned<vk::CommandPool>> {
    let info = vk::CommandPoolCreateInfo::default()
        .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
        .queue_family_index(device.family);
    // SAFETY: the device has that family.
    unsafe {
        Ok(device.own(
            device
                .raw
                .create_command_pool(&info, None)
                .of("vkCreateCommandPool")?,
        ))
    }
}

/// It lives as long as the pool, which the caller has to itself.
pub fn new_commands(
    pool: &mut Owned<vk::CommandPool>,
    level: vk::CommandBufferLevel,
) -> Result<vk::CommandBuffer> {
    let info = vk::CommandBufferAllocateInfo::default()
        .command_pool(pool.raw)
        .level(level)
        .command_buffer_count(1);
    // SAFETY: the pool is alive, and borrowed.
    Ok(
        unsafe { pool.device.raw.allocate_command_buffers(&info) }
            .of("vkAllocateCommandBuffers")?[0],
    )
}

/// The stages of our own commands.
const OUR_STAGES: Stage =
    Stage::from_raw(Stage::COMPUTE_SHADER.as_raw() | Stage::ALL_TRANSFER.as_raw());

/// Makes what follows in the stages `after` wait for what came before in the stages `before`, and see its writes.
///
/// # Safety
///
/// `commands` is being recorded, and its pool is not in use elsewhere.
pub unsafe fn barrier(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    before: Stage,
    after: Stage,
) {
    // Between two shaders, wider masks cost NVIDIA's GPUs microseconds.
    let barriers = [vk::MemoryBarrier2::default()
        .src_stage_mask(before)
        .src_access_mask(if before == Stage::COMPUTE_SHADER {
            Access::SHADER_STORAGE_WRITE
        } else {
            Access::MEMORY_WRITE
        })
        .dst_stage_mask(after)
        .dst_access_mask(if after == Stage::COMPUTE_SHADER {
            Access::SHADER_STORAGE_READ | Access::SHADER_STORAGE_WRITE
        } else {
            Access::MEMORY_READ | Access::MEMORY_WRITE
        })];
    // SAFETY: the caller's promise.
    unsafe {
        device.cmd_pipeline_barrier2(
            commands,
            &vk::DependencyInfo::default().memory_barriers(&barriers),
        )
    }
}

impl Recorder {
    pub fn new(device: &Arc<Logical>, queue: vk::Queue) -> Result<Self> {
        Ok(Self {
            timeline: Timeline::new(device)?.into(),
            queue,
            pool: new_pool(device)?,
            open: None,
            closed: PerBatch::new(),
            in_flight: VecDeque::new(),
            spare: Vec::new(),
            last: 0,
            load: Load::default(),
            waiting_since: None,
            is_shared: false,
            is_watched: false,
        })
    }

    /// Lets `command` record work of `stage` that comes after all earlier work. Returns the number of its batch.
    pub fn record(
        &mut self,
        kept: Option<Kept>,
        (stage, load): (Stage, Load),
        command: &dyn Fn(&Logical, vk::CommandBuffer),
    ) -> Result<u64> {
        let mut batch = self.take_open()?;
        let device = &*self.pool.device;
        if batch.len > 0 {
            // SAFETY: the batch is open, and the pool is borrowed.
            unsafe { barrier(&device.raw, batch.commands, batch.stage, stage) };
        }
        command(device, batch.commands);
        (batch.len, batch.stage) = (batch.len + 1, stage);
        batch.kept.extend(kept);
        self.load = self.load.plus(load);
        let is_due = self.is_shared || self.load.is_full() || batch.len == LONGEST_BATCH;
        self.open = Some(batch);
        if is_due {
            self.submit_all()?;
        }
        Ok(self.last)
    }

    /// Makes later work wait for a batch of another stream, which the driver has.
    pub fn follow(&mut self, other: Arc<Timeline>, number: u64) -> Result<()> {
        if self.open.as_ref().is_some_and(|batch| batch.len > 0) {
            self.close()?;
        }
        let mut batch = self.take_open()?;
        batch.after.push((other, number));
        self.open = Some(batch);
        if self.is_shared {
            self.submit_all()
        } else {
            Ok(())
        }
    }

    /// The open batch, or a new one.
    fn take_open(&mut self) -> Result<Batch> {
        self.timeline.check()?;
        if let Some(batch) = self.open.take() {
            return Ok(batch);
        }
        self.recycle();
        let commands = match self.spare.pop() {
            Some(commands) => commands,
            None => new_commands(&mut self.pool, vk::CommandBufferLevel::PRIMARY)?,
        };
        let (device, flags) = (
            &self.pool.device.raw,
            vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT,
        );
        // SAFETY: no work uses the buffer, and its pool lets it begin again.
        unsafe {
            (device.begin_command_buffer(
                commands,
                &vk::CommandBufferBeginInfo::default().flags(flags),
            ))
            .of("vkBeginCommandBuffer")?;
            barrier(device, commands, Stage::ALL_COMMANDS, OUR_STAGES);
        }
        self.last += 1;
        self.waiting_since.get_or_insert_with(Instant::now);
        Ok(Batch {
            commands,
            number: self.last,
            len: 0,
            stage: Stage::NONE,
            after: Vec::new(),
            kept: Vec::new(),
        })
    }

    /// Takes back what the batches that have ended were holding.
    pub fn recycle(&mut self) {
        let ended = if self.in_flight.is_empty() {
            0
        } else {
            self.timeline.ended()
        };
        while let Some(batch) = self.in_flight.pop_front_if(|batch| batch.number <= ended) {
            self.spare.push(batch.commands);
        }
    }

    /// Ends the open batch. Returns the number of the last, whose end is that of all the work so far.
    pub fn close(&mut self) -> Result<u64> {
        if let Some(batch) = self.open.take() {
            let device = &self.pool.device.raw;
            // SAFETY: the batch is open, and the pool is borrowed.
            let ended = unsafe {
                barrier(
                    device,
                    batch.commands,
                    OUR_STAGES,
                    Stage::ALL_COMMANDS | Stage::HOST,
                );
                device.end_command_buffer(batch.commands)
            };
            ended
                .of("vkEndCommandBuffer")
                .map_err(|error| self.timeline.fail(error))?;
            self.closed.push(batch);
        }
        Ok(self.last)
    }

    /// How long work has been kept from the driver, if any is.
    pub fn delay(&self) -> Option<Duration> {
        self.waiting_since.map(|since| since.elapsed())
    }

    /// Gives the driver all the work so far, in one call.
    pub fn submit_all(&mut self) -> Result<()> {
        (self.waiting_since, self.load) = (None, Load::default());
        self.close()?;
        let batches = std::mem::take(&mut self.closed);
        self.timeline.check()?;
        if batches.is_empty() {
            return Ok(());
        }
        let at = |timeline: &Timeline, number: u64| {
            (vk::SemaphoreSubmitInfo::default().semaphore(timeline.semaphore.raw))
                .value(number)
                .stage_mask(Stage::ALL_COMMANDS)
        };
        let parts = PerBatch::from_iter(batches.iter().map(|batch| {
            (
                Vec::from_iter(batch.after.iter().map(|(other, number)| at(other, *number))),
                [vk::CommandBufferSubmitInfo::default().command_buffer(batch.commands)],
                [at(&self.timeline, batch.number)],
            )
        }));
        let submissions = PerBatch::from_iter(parts.iter().map(|(waits, commands, signals)| {
            (vk::SubmitInfo2::default().wait_semaphore_infos(waits))
                .command_buffer_infos(commands)
                .signal_semaphore_infos(signals)
        }));
        let device = &self.pool.device;
        let queues = device.lock_queues();
        // SAFETY: the queue is locked, and the batches are closed, and stay alive until they have ended.
        let submitted = unsafe {
            device
                .raw
                .queue_submit2(self.queue, &submissions, vk::Fence::null())
        };
        drop(queues);
        submitted
            .of("vkQueueSubmit2")
            .map_err(|error| self.timeline.fail(error))?;
        self.timeline.set_submitted(self.last);
        self.in_flight.extend(batches);
        Ok(())
    }
}
