//! What is constant while a kernel is staged.

use crate::{ApiKind, DeviceKind, Properties};
use alpaka_ir::kernel::{CPU_SHARED_BYTES, MatrixUnit, TileTarget};

/// The device that a kernel is staged for.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named after the fields of `Properties`")]
pub struct Target {
    pub api: ApiKind,
    pub kind: DeviceKind,
    pub warp_size: usize,
    pub shared_memory_per_block: usize,
    pub has_f64: bool,
    pub keeps_subnormals: bool,
    pub has_atomics_64: bool,
    pub has_forward_progress: bool,
    pub has_grid_barrier: bool,
    pub matrix_unit: MatrixUnit,
    /// Whether the portable executor will run the kernel's Rust form. Its IR is then only analysed.
    pub is_portable: bool,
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
            keeps_subnormals,
            has_atomics_64,
            has_forward_progress,
            has_grid_barrier,
            matrix_unit,
            ..
        } = properties;
        Self {
            api,
            kind,
            warp_size,
            shared_memory_per_block,
            has_f64,
            keeps_subnormals,
            has_atomics_64,
            has_forward_progress,
            has_grid_barrier,
            matrix_unit,
            is_portable: false,
            line_info: false,
        }
    }

    /// Whether it looks for mistakes, and so needs to know where each access is in the source.
    pub fn is_checker(self) -> bool {
        self.api == ApiKind::Sim
    }

    pub(super) fn for_tiles(self) -> TileTarget {
        TileTarget {
            unit: self.matrix_unit,
            kind: self.kind,
            warp_size: self.warp_size,
            shared_bytes: self.shared_memory_per_block,
        }
    }

    /// The CPU with machine code, for a report that is made without a device.
    pub fn cpu(warp_size: usize, matrix_unit: MatrixUnit) -> Self {
        Self {
            matrix_unit,
            shared_memory_per_block: CPU_SHARED_BYTES,
            kind: DeviceKind::Cpu,
            warp_size,
            has_forward_progress: true,
            has_grid_barrier: true,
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
            keeps_subnormals: api != ApiKind::Vulkan,
            has_atomics_64: true,
            has_forward_progress: api == ApiKind::Cuda,
            has_grid_barrier: api == ApiKind::Cuda,
            matrix_unit: MatrixUnit::None,
            is_portable: false,
            line_info: false,
        }
    }
}
