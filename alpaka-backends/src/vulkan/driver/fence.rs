//! Points in a stream, and their times.

use super::lock;
use super::logical::{Logical, Owned};
use super::recorder::Recorder;
use super::status::Checked;
use super::timeline::Timeline;
use crate::messages::foreign_object;
use alpaka_ir::backend::Fence;
use alpaka_ir::{Error, Result};
use ash::vk;
use std::any::Any;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

/// The end of one batch, which the driver may not have yet.
pub struct Point {
    pub recorder: Weak<Mutex<Recorder>>,
    pub timeline: Arc<Timeline>,
    pub batch: u64,
    pub timestamp: Option<Arc<Timestamp>>,
}

impl Point {
    pub fn of(fence: &dyn Fence) -> Result<&Self> {
        (fence as &dyn Any)
            .downcast_ref()
            .ok_or_else(foreign_object)
    }

    /// Makes sure that the driver has the batch. A stream that was dropped has submitted all, or has failed.
    pub fn submit(&self) -> Result<()> {
        if self.timeline.submitted() < self.batch
            && let Some(recorder) = self.recorder.upgrade()
        {
            lock(&recorder).submit_all()?;
        }
        self.timeline.check()
    }

    fn timestamp(&self) -> Result<&Timestamp> {
        (self.timestamp.as_deref()).ok_or_else(|| Error::Internal("a fence has no time".into()))
    }
}

impl Fence for Point {
    fn is_reached(&self) -> bool {
        // After a failure, the batches that the driver does not have are lost.
        _ = self.submit();
        self.timeline.ended() >= self.batch.min(self.timeline.submitted())
    }

    fn wait(&self) -> Result<()> {
        let submitted = self.submit();
        submitted.and(self.timeline.wait(self.batch))
    }

    fn since(&self, earlier: &dyn Fence) -> Result<Duration> {
        let device = &self.timeline.semaphore.device;
        let unused = u64::BITS - device.offer.families[device.family as usize].timestamp_valid_bits;
        let (end, start) = (self.timestamp()?, Self::of(earlier)?.timestamp()?);
        let tick = f64::from(device.offer.limits.timestamp_period);
        // The clock wraps, within an hour on some of Intel's GPUs. Half of what it can tell is left for the work's delay.
        let longest = Duration::from_secs_f64((u64::MAX >> unused >> 2) as f64 * tick / 1e9);
        if end.made.max(start.made) - end.made.min(start.made) > longest {
            return Err(Error::Invalid(format!(
                "the device's clock cannot time events that are more than {longest:.0?} apart"
            )));
        }
        // The other fence may be the later one.
        let ticks = (end.read()?.wrapping_sub(start.read()?) << unused).cast_signed() >> unused;
        let nanoseconds = ticks.max(0) as f64 * tick;
        Ok(Duration::from_nanos(nanoseconds as u64))
    }
}

/// The query pools, of one timestamp each, that no fence uses.
#[derive(Default)]
pub struct Queries(Mutex<Vec<Owned<vk::QueryPool>>>);

/// A place for the device to note its time.
pub struct Timestamp {
    /// `None` only while it is dropped.
    pool: Option<Owned<vk::QueryPool>>,
    spare: Arc<Queries>,
    made: Instant,
}

impl Timestamp {
    pub fn new(device: &Arc<Logical>, spare: &Arc<Queries>) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(1);
        let pool = match lock(&spare.0).pop() {
            Some(pool) => pool,
            // SAFETY: `info` is complete.
            None => unsafe {
                device.own(
                    device
                        .raw
                        .create_query_pool(&info, None)
                        .of("vkCreateQueryPool")?,
                )
            },
        };
        Ok(Self {
            pool: Some(pool),
            spare: spare.clone(),
            made: Instant::now(),
        })
    }

    fn pool(&self) -> &Owned<vk::QueryPool> {
        self.pool.as_ref().expect("it is not being dropped")
    }

    /// Notes the time at which all earlier work has ended.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded for a family with timestamps, and keeps this alive.
    pub unsafe fn record(&self, commands: vk::CommandBuffer) {
        let Owned { raw: pool, device } = self.pool();
        // SAFETY: the caller's promise.
        unsafe {
            device.raw.cmd_reset_query_pool(commands, *pool, 0, 1);
            device.raw.cmd_write_timestamp2(
                commands,
                vk::PipelineStageFlags2::ALL_COMMANDS,
                *pool,
                0,
            );
        }
    }

    /// Its batch has ended.
    fn read(&self) -> Result<u64> {
        let (Owned { raw: pool, device }, mut ticks) = (self.pool(), [0u64]);
        // SAFETY: the pool has one query, of that size.
        unsafe {
            device
                .raw
                .get_query_pool_results(*pool, 0, &mut ticks, vk::QueryResultFlags::TYPE_64)
        }
        .of("vkGetQueryPoolResults")?;
        Ok(ticks[0])
    }
}

impl Drop for Timestamp {
    fn drop(&mut self) {
        lock(&self.spare.0).extend(self.pool.take());
    }
}
