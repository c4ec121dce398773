//! How far a stream has come.

use super::logical::{Logical, Owned};
use super::status::Checked;
use alpaka_ir::{DeviceKind, Error, Result};
use ash::vk;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// How long a wait polls before it sleeps. To wake from that takes several times as long as a short kernel.
const SPIN: Duration = Duration::from_micros(200);

/// A timeline semaphore that counts a stream's batches.
pub struct Timeline {
    pub semaphore: Owned<vk::Semaphore>,
    /// The last batch that the driver has. Only a wait for this or less is sure to end.
    submitted: AtomicU64,
    /// The last batch that is known to have ended, and not by a reset of the device.
    confirmed: AtomicU64,
    /// The stream's first error. Work was lost with it, so the stream takes no more.
    failure: OnceLock<Error>,
}

impl Timeline {
    pub fn new(device: &Arc<Logical>) -> Result<Self> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        Ok(Self {
            // SAFETY: the device has timeline semaphores.
            semaphore: unsafe {
                device.own(
                    device
                        .raw
                        .create_semaphore(&info, None)
                        .of("vkCreateSemaphore")?,
                )
            },
            submitted: AtomicU64::new(0),
            confirmed: AtomicU64::new(0),
            failure: OnceLock::new(),
        })
    }

    pub fn submitted(&self) -> u64 {
        self.submitted.load(Ordering::Acquire)
    }

    pub fn set_submitted(&self, batch: u64) {
        self.submitted.store(batch, Ordering::Release);
    }

    /// Returns the stream's first error, which may be this one.
    pub fn fail(&self, error: Error) -> Error {
        self.failure.get_or_init(|| error).clone()
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// The last batch that has ended. A lost device has ended all.
    pub fn ended(&self) -> u64 {
        // SAFETY: the semaphore is alive.
        let value = unsafe {
            self.semaphore
                .device
                .raw
                .get_semaphore_counter_value(self.semaphore.raw)
        };
        // Some drivers tell of a lost device only by the largest value.
        let value = value.and_then(|value| match value {
            u64::MAX => Err(vk::Result::ERROR_DEVICE_LOST),
            _ => Ok(value),
        });
        value
            .of("vkGetSemaphoreCounterValue")
            .unwrap_or_else(|error| {
                self.fail(error);
                u64::MAX
            })
    }

    /// Waits for the batches up to this one, as far as the driver has them.
    pub fn wait(&self, batch: u64) -> Result<()> {
        let (device, values) = (&self.semaphore.device, [batch.min(self.submitted())]);
        if self.confirmed.load(Ordering::Acquire) >= values[0] {
            return self.check();
        }
        // A device in software needs the core.
        let (spins, start) = (
            device.offer.properties.kind != DeviceKind::Custom,
            Instant::now(),
        );
        while spins && self.ended() < values[0] && start.elapsed() < SPIN {}
        // Also if the batch has ended: a reset ends it too, and Mesa looks for a reset only in this call.
        let semaphores = [self.semaphore.raw];
        let info = vk::SemaphoreWaitInfo::default()
            .semaphores(&semaphores)
            .values(&values);
        // SAFETY: the semaphore is alive.
        let waited = unsafe { device.raw.wait_semaphores(&info, u64::MAX) };
        // On a lost device, a wait may also succeed early.
        let waited = waited.and_then(|()| match self.ended() {
            ended if ended < values[0] => Err(vk::Result::ERROR_DEVICE_LOST),
            ended => Ok(ended),
        });
        waited
            .of("vkWaitSemaphores")
            .map_err(|error| self.fail(error))?;
        self.confirmed.fetch_max(values[0], Ordering::Release);
        self.check()
    }
}
