//! What is measured. A new workload is a [`Case`] and a line in [`ALL`].

mod dot;
mod input;
mod streams;

use alpaka::{ApiKind, Device, Properties, Queue, Result};
use streams::{Adding, Copying, Multiplying, Triad};

/// Every workload, in the order of the table.
pub const ALL: &[Workload] = &[
    streams::workload::<f32, Copying>("copy-f32"),
    streams::workload::<f32, Multiplying>("mul-f32"),
    streams::workload::<f32, Adding>("add-f32"),
    streams::workload::<f32, Triad>("triad-f32"),
    dot::workload::<f32>("dot-f32"),
    streams::workload::<f64, Copying>("copy-f64"),
    streams::workload::<f64, Multiplying>("mul-f64"),
    streams::workload::<f64, Adding>("add-f64"),
    streams::workload::<f64, Triad>("triad-f64"),
    dot::workload::<f64>("dot-f64"),
];

/// A kernel with its input and its check, for any device and size.
#[derive(Clone, Copy)]
pub struct Workload {
    /// The kernel and the number type, as in `triad-f32`.
    pub name: &'static str,
    /// The unit of its rate: 10⁹ of what [`work`](Self::work) counts, per second.
    pub unit: &'static str,
    /// Whether the device must have `f64`.
    pub needs_f64: bool,
    /// The sizes to run when the user names none.
    pub sizes: Sizes,
    /// What one launch does at a size: for a rate in GB/s, the bytes read and written.
    pub work: fn(usize) -> f64,
    /// The memory that it needs at a size.
    pub footprint: fn(usize) -> Footprint,
    /// Uploads the input for a size, and poisons the output.
    pub prepare: fn(&Queue, usize) -> Result<Box<dyn Case>>,
}

/// A workload's default sizes.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// For figures to quote.
    pub full: usize,
    /// For `--quick`.
    pub quick: usize,
    /// For the simulator, which interprets each thread.
    pub simulated: usize,
}

/// Memory in bytes, in a type that no size overflows.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// For the buffers.
    pub device: u128,
    /// For making the input and checking the output.
    pub host: u128,
}

/// A workload whose buffers are on a device.
pub trait Case {
    /// Enqueues the work once, without waiting. Each launch gives the same output.
    fn launch(&mut self, queue: &Queue) -> Result<()>;

    /// Compares the output with the host's, and describes the first difference.
    fn first_mismatch(&self, queue: &Queue) -> Result<Option<String>>;
}

impl Workload {
    /// Whether a device has all that it needs.
    pub fn runs_on(&self, device: &Properties) -> bool {
        device.has_f64 || !self.needs_f64
    }

    /// The size to run on `device` when the user names none.
    pub fn default_size(&self, device: &Device, quick: bool) -> usize {
        match (device.properties().api, quick) {
            (ApiKind::Sim, _) => self.sizes.simulated,
            (_, true) => self.sizes.quick,
            (_, false) => self.sizes.full,
        }
    }
}
