//! Streams: fills, launches and fences.

use super::context::Context;
use super::fence::{Point, Timestamp};
use super::lock;
use super::logical::Logical;
use super::memory::Span;
use super::module::Dispatch;
use super::recorder::{Kept, Load, Recorder};
use super::timeline::Timeline;
use crate::messages::foreign_object;
use alpaka_ir::backend::{Fence, Memory, Side, Stream};
use alpaka_ir::handles::NativeQueue;
use alpaka_ir::{Error, Result};
use ash::vk::{self, Handle, PipelineStageFlags2 as Stage};
use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

pub struct Queue {
    pub context: Arc<Context>,
    recorder: Arc<Mutex<Recorder>>,
    timeline: Arc<Timeline>,
    is_timed: bool,
    /// The batch and the size of each recent upload that went through a copy of its bytes.
    pub staged: VecDeque<(u64, usize)>,
}

impl Queue {
    pub fn new(context: Arc<Context>, queue: vk::Queue, is_timed: bool) -> Result<Self> {
        let Logical { offer, family, .. } = &*context.device;
        if is_timed && offer.families[*family as usize].timestamp_valid_bits == 0 {
            let name = &offer.properties.name;
            return Err(Error::Invalid(format!(
                "the queues of {name} have no clock, so none can profile"
            )));
        }
        let recorder = Recorder::new(&context.device, queue)?;
        Ok(Self {
            context,
            timeline: recorder.timeline.clone(),
            recorder: Arc::new(recorder.into()),
            is_timed,
            staged: VecDeque::new(),
        })
    }

    pub fn of(stream: &mut dyn Stream) -> Result<&mut Self> {
        (stream as &mut dyn Any)
            .downcast_mut()
            .ok_or_else(foreign_object)
    }

    /// Lets `change` add work, and sees to it that this is submitted soon.
    fn with_recorder<R>(&self, change: impl FnOnce(&mut Recorder) -> R) -> R {
        let mut recorder = lock(&self.recorder);
        let result = change(&mut recorder);
        if !recorder.is_watched && recorder.delay().is_some() {
            recorder.is_watched = true;
            drop(recorder);
            self.context.flusher.watch(&self.recorder);
        }
        result
    }

    /// As [`Recorder::record`], for launches.
    pub fn record_launches(
        &self,
        kept: Option<Kept>,
        load: Load,
        command: &dyn Fn(&Logical, vk::CommandBuffer),
    ) -> Result<u64> {
        self.with_recorder(|recorder| recorder.record(kept, (Stage::COMPUTE_SHADER, load), command))
    }

    /// The same for other work.
    pub fn record(
        &self,
        kept: Option<Kept>,
        stage: Stage,
        command: &dyn Fn(&Logical, vk::CommandBuffer),
    ) -> Result<u64> {
        self.with_recorder(|recorder| recorder.record(kept, (stage, Load::default()), command))
    }

    /// The end of a batch.
    pub fn end_of(&self, batch: u64) -> Point {
        Point {
            recorder: Arc::downgrade(&self.recorder),
            timeline: self.timeline.clone(),
            batch,
            timestamp: None,
        }
    }

    /// # Safety
    ///
    /// The rules of [`Stream`] hold for what it does, and its pipeline outlives the work.
    pub unsafe fn dispatch(&self, mut dispatch: Dispatch, kept: Option<Kept>) -> Result<u64> {
        let kept = match dispatch.stage_overflow(&self.context)? {
            Some(overflow) => Some(Arc::new((overflow, kept)) as Kept),
            None => kept,
        };
        // SAFETY: the caller's promise.
        self.record_launches(kept, dispatch.load, &|device, commands| unsafe {
            dispatch.record(device, commands)
        })
    }

    /// The end of the work so far.
    fn mark(&self) -> Result<Point> {
        let timestamp = self
            .is_timed
            .then(|| Timestamp::new(&self.context.device, &self.context.queries).map(Arc::new));
        let timestamp = timestamp.transpose()?;
        let after_all = (Stage::ALL_COMMANDS, Load::default());
        let batch = self.with_recorder(|recorder| {
            if let Some(timestamp) = &timestamp {
                // SAFETY: a timed stream's family has timestamps.
                let note = |_: &Logical, commands| unsafe { timestamp.record(commands) };
                recorder.record(Some(timestamp.clone()), after_all, &note)?;
            } else if recorder.is_shared {
                // A new batch comes after what others have submitted.
                recorder.record(None, after_all, &|_, _| {})?;
            }
            recorder.close()
        })?;
        Ok(Point {
            timestamp,
            ..self.end_of(batch)
        })
    }

    /// Waits for all that the driver has or can be given.
    fn drain(&self) -> Result<()> {
        let submitted = lock(&self.recorder).submit_all();
        let ended = self.timeline.wait(u64::MAX);
        lock(&self.recorder).recycle();
        submitted.and(ended)
    }
}

impl Stream for Queue {
    fn is_immediate(&self) -> bool {
        false
    }

    unsafe fn fill(
        &mut self,
        memory: &dyn Memory,
        offset: usize,
        bytes: usize,
        value: u8,
    ) -> Result<()> {
        const WORD: usize = size_of::<u32>();
        let to = Span::in_memory(memory)?.after(offset);
        // The command takes only whole words, so the bytes around them are copied.
        let head = bytes.min((to.offset.next_multiple_of(WORD as u64) - to.offset) as usize);
        let (words, tail) = ((bytes - head) / WORD * WORD, (bytes - head) % WORD);
        let pattern = (head + tail > 0)
            .then(|| self.context.stage(&[value; WORD]).map(Arc::new))
            .transpose()?;
        let fill = |device: &Logical, commands| {
            if words > 0 {
                let (start, word) = (to.after(head).offset, u32::from_ne_bytes([value; WORD]));
                // SAFETY: the caller vouches for the memory.
                unsafe {
                    device
                        .raw
                        .cmd_fill_buffer(commands, to.buffer, start, words as u64, word)
                };
            }
            for (start, len) in [(0, head), (head + words, tail)] {
                if let Some(from) = pattern.as_ref().filter(|_| len > 0) {
                    let region = vk::BufferCopy {
                        src_offset: from.span.offset,
                        dst_offset: to.after(start).offset,
                        size: len as u64,
                    };
                    // SAFETY: as above, and the batch keeps the pattern.
                    unsafe {
                        device
                            .raw
                            .cmd_copy_buffer(commands, from.span.buffer, to.buffer, &[region])
                    };
                }
            }
        };
        self.record(
            pattern.clone().map(|kept| kept as Kept),
            Stage::ALL_TRANSFER,
            &fill,
        )
        .map(drop)
    }

    unsafe fn copy(&mut self, from: Side<'_>, to: Side<'_>, extent: [usize; 3]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { super::copy::copy(self, from, to, extent) }
    }

    fn fence(&mut self) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(self.mark().inspect_err(|_| _ = self.drain())?))
    }

    fn wait_for(&mut self, fence: &dyn Fence) -> Result<()> {
        let point = Point::of(fence)?;
        // Streams share queues, so a wait that came before its signal would never end.
        point.submit()?;
        self.with_recorder(|recorder| recorder.follow(point.timeline.clone(), point.batch))
    }

    fn native(&mut self) -> Option<NativeQueue> {
        let mut recorder = lock(&self.recorder);
        recorder.is_shared = true;
        // The stream keeps an error for its next wait.
        _ = recorder.submit_all();
        let queue = recorder.queue.as_raw();
        Some(NativeQueue::Vulkan { queue })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        _ = self.drain();
        self.context.flusher.forget(&self.recorder);
    }
}
