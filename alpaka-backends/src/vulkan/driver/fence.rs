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
use std::time::Duration;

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

    fn ticks(&self) -> Result<u64> {
        let timestamp = self.timestamp.as_ref();
        timestamp
            .ok_or_else(|| Error::Internal("a fence has no time".into()))?
            .read()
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
        // The clock wraps, and the other fence may be the later one.
        let ticks = (self.ticks()?.wrapping_sub(Self::of(earlier)?.ticks()?) << unused)
            .cast_signed()
            >> unused;
        let nanoseconds = ticks.max(0) as f64 * f64::from(device.offer.limits.timestamp_period);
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
