//! Copies and fills in host memory, shared among a queue's workers.
//!
//! They are cut in the proportions of a launch's frames, so the first touch of each page, which decides its
//! NUMA node, tends to be by the worker that will use it.

use crate::Result;
use crate::backend::{Base, Engine, Side, Workers, copy_on_host};
use crate::host::device::DeviceCore;
use crate::native::Streamer;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

const PIECE_BYTES: usize = 64 << 10;

/// About what one core moves.
const BYTES_PER_NANOSECOND: usize = 10;

/// The threads of a queue on the CPU. Any other queue has only the one that it is given.
pub struct Copiers {
    device: Arc<DeviceCore>,
    own: Option<Arc<dyn Workers>>,
}

/// An address in memory that the caller has set aside for all the workers.
#[derive(Clone, Copy)]
struct Address(*mut u8);

// SAFETY: each worker takes bytes of its own.
unsafe impl Sync for Address {}

impl Address {
    fn plus(&self, bytes: usize) -> *mut u8 {
        self.0.wrapping_add(bytes)
    }
}

impl Copiers {
    pub fn new(device: &Arc<DeviceCore>, own: Option<Arc<dyn Workers>>) -> Self {
        Self {
            device: device.clone(),
            own,
        }
    }

    /// The workers for a job of so many bytes, with the time that one would take. Gives `None` if the
    /// job is too small to share.
    fn workers(&self, bytes: usize) -> Option<(&dyn Workers, Duration)> {
        let Engine::Native(workers) = self.device.driver.engine() else {
            return None;
        };
        let work = Duration::from_nanos((bytes / BYTES_PER_NANOSECOND) as u64);
        (bytes > 4 * PIECE_BYTES).then(|| (self.own.as_deref().unwrap_or(workers), work))
    }

    /// # Safety
    ///
    /// As for [`std::ptr::write_bytes`].
    pub unsafe fn fill(&self, start: *mut u8, value: u8, bytes: usize) {
        let start = Address(start);
        let fill = |pieces: Range<usize>| {
            let (first, end) = (
                pieces.start * PIECE_BYTES,
                bytes.min(pieces.end * PIECE_BYTES),
            );
            // SAFETY: the caller's promise.
            unsafe { start.plus(first).write_bytes(value, end - first) }
        };
        self.share(bytes.div_ceil(PIECE_BYTES), bytes, &fill);
    }

    /// Calls `task` with ranges that cover the pieces of a job of so many bytes.
    pub fn share(&self, pieces: usize, bytes: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
        match self.workers(bytes) {
            Some((workers, work)) => workers.run(pieces, work, task),
            None => task(0..pieces),
        }
    }

    /// # Safety
    ///
    /// As for [`copy_on_host`].
    pub unsafe fn copy(&self, from: Side<'_>, to: Side<'_>, extent: [usize; 3]) -> Result<()> {
        let ([row_bytes, rows, planes], bytes) = (extent, extent.iter().product());
        let (Some((workers, work)), Base::Host(source), Base::Host(target)) =
            (self.workers(bytes), from.base, to.base)
        else {
            // SAFETY: the caller's promise.
            return unsafe { copy_on_host(from, to, extent) };
        };
        let sides = [(source, from), (target, to)]
            .map(|(base, side)| (Address(base.wrapping_add(side.offset)), side.pitches));
        let (per_row, streams) = (
            row_bytes.div_ceil(PIECE_BYTES),
            bytes > workers.cache_bytes() / 2 && row_bytes >= 512,
        );
        let isa = workers.isa();
        workers.run(per_row * rows * planes, work, &|pieces| {
            let streamer = streams.then(|| Streamer::new(isa));
            for piece in pieces {
                let (row, first) = (piece / per_row, piece % per_row * PIECE_BYTES);
                let [from, to] = sides.map(|(start, pitches)| {
                    start.plus(row / rows * pitches[1] + row % rows * pitches[0] + first)
                });
                let len = PIECE_BYTES.min(row_bytes - first);
                // SAFETY: the caller's promise, and each piece is copied once.
                unsafe {
                    match &streamer {
                        Some(streamer) => streamer.copy(from, to, len),
                        None => to.copy_from_nonoverlapping(from, len),
                    }
                }
            }
        });
        Ok(())
    }
}
