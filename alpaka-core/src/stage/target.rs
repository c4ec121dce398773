//! What is constant while a kernel is staged.

use crate::{ApiKind, DeviceKind, Executor, Properties};

/// The device that a kernel is staged for.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named after the fields of `Properties`")]
pub struct Target {
    pub api: ApiKind,
    pub kind: DeviceKind,
    pub warp_size: usize,
    pub shared_memory_per_block: usize,
    pub has_f64: bool,
    pub has_atomics_64: bool,
    pub has_forward_progress: bool,
    /// Whether the code names its source lines.
    pub line_info: bool,
}

impl Target {
    /// The target of a device.
    pub fn of(properties: &Properties) -> Self {
        let &Properties {
            api,
            kind,
            warp_size,
            shared_memory_per_block,
            has_f64,
            has_atomics_64,
            has_forward_progress,
            ..
        } = properties;
        Self {
            api,
            kind,
            warp_size,
            shared_memory_per_block,
            has_f64,
            has_atomics_64,
            has_forward_progress,
            line_info: false,
        }
    }

    /// Whether it looks for mistakes, and so needs to know where each access is in the source.
    pub fn is_checker(self) -> bool {
        self.api == ApiKind::Sim
    }

    /// The CPU, for a report that is made without a device.
    pub fn cpu() -> Self {
        Self {
            kind: DeviceKind::Cpu,
            has_forward_progress: true,
            ..Self::gpu(ApiKind::Cpu)
        }
    }

    /// A typical GPU of a back end, for code that is made without a device.
    pub fn gpu(api: ApiKind) -> Self {
        Self {
            api,
            kind: DeviceKind::Gpu,
            warp_size: if api == ApiKind::Cuda { 32 } else { 1 },
            shared_memory_per_block: 48 << 10,
            has_f64: true,
            has_atomics_64: true,
            has_forward_progress: api == ApiKind::Cuda,
            line_info: false,
        }
    }
}

/// The part of a launch that a kernel is specialised on.
///
/// A lowered kernel's first parameters are the extent of the grid, that of a frame, and the number of
/// frames. The last dimension runs along x, the one before along y, and all the others along z.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BlockShape {
    /// The extent of a block.
    pub threads: Vec<usize>,
    /// The extent of a frame, if it is compiled in.
    pub frame: Option<Vec<usize>>,
    /// Whether the launch has a frame spec.
    pub by_frames: bool,
    /// What runs the blocks.
    pub executor: Executor,
}

impl BlockShape {
    /// The most frames that a launch may have.
    pub const MOST_FRAMES: usize = 1 << 48;

    /// The threads in a block.
    pub fn thread_count(&self) -> usize {
        self.threads.iter().product()
    }
}
