//! Events, as fences.

use super::api::{self, Status};
use super::context::Context;
use super::types::{CU_EVENT_DISABLE_TIMING, CUevent, CUstream};
use alpaka_ir::Result;
use alpaka_ir::backend::Fence;
use std::any::Any;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub struct Event {
    raw: CUevent,
    context: Arc<Context>,
    is_timed: bool,
    /// Whether a wait has returned without an error, so that another need not ask the driver.
    has_passed: AtomicBool,
}

// SAFETY: an event belongs to no thread, and is recorded only once, before it is shared.
unsafe impl Send for Event {}
// SAFETY: as above.
unsafe impl Sync for Event {}

/// The most events of each kind that a context keeps for reuse.
const MOST_SPARE: usize = 64;

/// The context must be current.
fn create(timed: bool) -> Result<CUevent> {
    let flags = if timed { 0 } else { CU_EVENT_DISABLE_TIMING };
    let mut raw = ptr::null_mut();
    // SAFETY: `raw` is writable.
    unsafe { api::cuEventCreate(&mut raw, flags) }.check("cuEventCreate")?;
    Ok(raw)
}

impl Event {
    /// # Safety
    ///
    /// The stream is alive, in the context, which is current.
    pub unsafe fn record(context: &Arc<Context>, stream: CUstream, timed: bool) -> Result<Self> {
        let spare = context.spare_events(timed).pop();
        let raw = spare.map_or_else(|| create(timed), Ok)?;
        let event = Self {
            raw,
            context: context.clone(),
            is_timed: timed,
            has_passed: AtomicBool::new(false),
        };
        // SAFETY: the caller's promise.
        unsafe { api::cuEventRecord(raw, stream) }
            .check("cuEventRecord")
            .map(|()| event)
    }

    pub fn raw_of(fence: &dyn Fence) -> Result<CUevent> {
        let event = (fence as &dyn Any).downcast_ref::<Self>();
        Ok(event.ok_or_else(crate::messages::foreign_object)?.raw)
    }
}

impl Fence for Event {
    fn is_reached(&self) -> bool {
        // SAFETY: the event is alive.
        self.context.enter().is_err() || unsafe { api::cuEventQuery(self.raw) } != Status::NOT_READY
    }

    fn wait(&self) -> Result<()> {
        if !self.has_passed.load(Ordering::Acquire) {
            self.context.enter()?;
            // SAFETY: the event is alive.
            unsafe { api::cuEventSynchronize(self.raw) }.check("cuEventSynchronize")?;
            self.has_passed.store(true, Ordering::Release);
        }
        Ok(())
    }

    fn since(&self, earlier: &dyn Fence) -> Result<Duration> {
        self.context.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and the result is writable.
        unsafe { api::cuEventElapsedTime(&mut milliseconds, Self::raw_of(earlier)?, self.raw) }
            .check("cuEventElapsedTime")?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let mut spare = self.context.spare_events(self.is_timed);
        if spare.len() < MOST_SPARE {
            // A stream that still waits for it keeps to the record that it had then.
            spare.push(self.raw);
        } else if self.context.enter().is_ok() {
            // SAFETY: the event is ours. The driver keeps it for the streams that still wait for it.
            unsafe { api::cuEventDestroy_v2(self.raw) }.ignore();
        }
    }
}
