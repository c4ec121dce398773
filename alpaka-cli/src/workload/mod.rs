//! What is measured. A new workload is a `Definition` and a line in [`ALL`].
//!
//! `docs/tool.md` describes each one.

mod algorithms;
mod apps;
mod black_scholes;
mod check;
mod definition;
mod dot;
mod histogram;
mod input;
mod latency;
mod mandelbrot;
mod matmul;
mod nbody;
mod sin;
mod spmv;
mod stencil;
mod streams;
mod transfers;
mod transpose;
mod unseen;
mod words;

use alpaka::{ApiKind, Device, DeviceKind, Properties, Queue, Result};
use definition::workload;
use dot::Dot;
use std::io::{self, Read, Write};
use streams::{Adding, Copying, Multiplying, Stream, Triad};
use words::Words;

/// Every workload, in the order of the table.
pub const ALL: &[Workload] = &[
    workload::<Stream<f32, Copying>, _>("copy-f32"),
    workload::<Stream<f32, Multiplying>, _>("mul-f32"),
    workload::<Stream<f32, Adding>, _>("add-f32"),
    workload::<Stream<f32, Triad>, _>("triad-f32"),
    workload::<Dot<f32>, _>("dot-f32"),
    workload::<Stream<f64, Copying>, _>("copy-f64"),
    workload::<Stream<f64, Multiplying>, _>("mul-f64"),
    workload::<Stream<f64, Adding>, _>("add-f64"),
    workload::<Stream<f64, Triad>, _>("triad-f64"),
    workload::<Dot<f64>, _>("dot-f64"),
    workload::<stencil::Stencil<2>, _>("stencil-2d-f32"),
    workload::<stencil::Stencil<3>, _>("stencil-3d-f32"),
    workload::<transpose::Transpose, _>("transpose-f32"),
    workload::<matmul::Matmul, _>("matmul-f32"),
    workload::<nbody::NBody, _>("nbody-f32"),
    workload::<black_scholes::BlackScholes, _>("blackscholes-f32"),
    workload::<mandelbrot::Mandelbrot, _>("mandelbrot-f32"),
    workload::<sin::Sin, _>("sin-f32"),
    workload::<spmv::Spmv, _>("spmv-f32"),
    workload::<Words<histogram::Histogram>, _>("histogram-u32"),
    workload::<Words<algorithms::Reduce>, _>("reduce-u32"),
    workload::<Words<algorithms::Scan>, _>("scan-u32"),
    workload::<Words<algorithms::Sort>, _>("sort-u32"),
    workload::<Words<transfers::Upload>, _>("upload"),
    workload::<Words<transfers::Download>, _>("download"),
    workload::<Words<latency::Queued>, _>("launch-queued"),
    workload::<Words<latency::Awaited>, _>("launch-awaited"),
    workload::<apps::lbm::Lbm, _>("apps-lbm-f32"),
    workload::<apps::lj::LennardJones, _>("apps-lj-f64"),
    workload::<apps::xs::CrossSections, _>("apps-xs-f64"),
    workload::<apps::pic::Deposit, _>("apps-pic-f32"),
    workload::<apps::advect::Advect, _>("apps-advect-f64"),
    workload::<apps::ax::Ax, _>("apps-ax-f64"),
    workload::<apps::bude::Docking, _>("apps-bude-f32"),
    workload::<apps::cg::ConjugateGradient, _>("apps-cg-f64"),
    workload::<apps::layernorm::LayerNorm, _>("apps-layernorm-f32"),
    workload::<apps::raymarch::RayMarch, _>("apps-raymarch-f32"),
    workload::<unseen::align::Align, _>("unseen-align-i16"),
    workload::<unseen::asian::Asian, _>("unseen-asian-f32"),
    workload::<unseen::bilateral::Bilateral, _>("unseen-bilateral-u8"),
    workload::<unseen::fft::Fft, _>("unseen-fft-f32"),
    workload::<unseen::kinetics::Kinetics, _>("unseen-kinetics-f64"),
    workload::<unseen::sha256::Sha256, _>("unseen-sha256-u32"),
];

/// A kernel with its input and its check, for any device and size.
#[derive(Clone, Copy)]
pub struct Workload {
    /// The kernel and the number type, as in `triad-f32`. Outside the suite its group comes first.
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
    /// The same input and check for a baseline, if the workload can be given to one.
    pub problem: Option<fn(usize) -> Box<dyn Problem>>,
}

/// A workload's default sizes.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// For figures to quote.
    pub full: usize,
    /// The same for a CPU, through any back end.
    pub full_on_cpu: usize,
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
    /// Enqueues the work once, without waiting. The output is right after any number of launches.
    fn launch(&mut self, queue: &Queue) -> Result<()>;

    /// Compares the output with the host's, and describes the first difference.
    fn first_mismatch(&self, queue: &Queue) -> Result<Option<String>>;

    /// The bytes that [`Problem::first_mismatch`] takes, if the workload has a problem.
    fn output(&self, _: &Queue) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

/// A workload at one size, as arrays of bytes: what another program needs to do the same work.
pub trait Problem {
    /// The numbers that describe its shape, such as rows and columns.
    fn extents(&self) -> Vec<usize>;

    /// The arrays that it reads.
    fn inputs(&self) -> Vec<Box<dyn Input>>;

    /// The size of the one array that it writes.
    fn output_bytes(&self) -> u128;

    /// Reads an output, compares it with the host's, and describes the first difference.
    fn first_mismatch(&self, output: &mut dyn Read) -> io::Result<Option<String>>;
}

/// An array that is made only when it is needed.
pub trait Input {
    /// Its size.
    fn bytes(&self) -> u128;

    /// Writes it as it lies in memory.
    fn write_to(&self, file: &mut dyn Write) -> io::Result<()>;
}

impl Workload {
    /// Whether a device has all that it needs.
    pub fn runs_on(&self, device: &Properties) -> bool {
        device.has_f64 || !self.needs_f64
    }

    /// The size to run on `device` when the user names none.
    pub fn default_size(&self, device: &Device, quick: bool) -> usize {
        let Properties { api, kind, .. } = *device.properties();
        match (api, kind) {
            (ApiKind::Sim, _) => self.sizes.simulated,
            _ if quick => self.sizes.quick,
            (_, DeviceKind::Cpu) => self.sizes.full_on_cpu,
            _ => self.sizes.full,
        }
    }
}
