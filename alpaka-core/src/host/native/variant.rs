//! What the CPU keeps of a kernel between launches.

use crate::host::kernel::Code;
use crate::host::plan::cpu_frame;
use crate::host::spec::{Tiles, Tiling};
use crate::passes::Prepared;
use crate::stage::{BlockShape, Target};
use crate::{Executor, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A kernel for one shape of block, on the CPU. Its IR is only analysed.
pub struct Variant {
    pub prepared: Arc<Prepared>,
    pub(super) history: History,
}

impl Variant {
    pub fn new(prepared: Arc<Prepared>) -> Self {
        Self {
            prepared,
            history: History::default(),
        }
    }
}

/// What a variant's launches have shown.
#[derive(Default)]
pub struct History {
    /// The recent time for one index of a frame, in seconds, as the bits of an `f64`. Zero if unknown.
    cost: AtomicU64,
}

impl History {
    /// How long one thread may take for so many indices.
    pub(super) fn expected(&self, indices: f64) -> Duration {
        let seconds = Some(f64::from_bits(self.cost.load(Relaxed)) * indices)
            .filter(|&seconds| seconds > 0.0);
        seconds
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .unwrap_or(Duration::MAX)
    }

    /// Notes what a launch took. The estimate rises at once and falls slowly, because running a long
    /// launch on one thread loses more time than spreading a short one over many.
    pub(super) fn note(&self, indices: f64, took: Duration) {
        let faded = 0.75 * f64::from_bits(self.cost.load(Relaxed));
        self.cost
            .store(faded.max(took.as_secs_f64() / indices).to_bits(), Relaxed);
    }
}

/// The blocks that the CPU gives a launch.
pub fn shape(code: &Code, tiles: &Tiles, executor: Executor) -> BlockShape {
    let (threads, frame) = if tiles.by_frames {
        (vec![1; code.rank], (code.frame)())
    } else {
        (tiles.frame.clone(), Some(tiles.frame.clone()))
    };
    BlockShape {
        threads,
        frame,
        by_frames: tiles.by_frames,
        executor,
    }
}

/// The text of [`Launch::cpu_report`](crate::host::Launch::cpu_report).
pub fn report<const D: usize>(code: &Code, tiling: Tiling<D>) -> Result<String> {
    let workers = std::thread::available_parallelism().map_or(1, usize::from);
    let tiles = tiling.resolve(code, |extents| cpu_frame(extents, workers))?;
    if tiles.frames.contains(&0) {
        return Ok("it has no frames, and so does nothing".into());
    }
    code.prepare(Target::cpu(), &shape(code, &tiles, Executor::Rayon))?;
    Ok("it runs on the portable executor, one element at a time and with every check".into())
}
