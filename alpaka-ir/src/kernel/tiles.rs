//! What the lowering of tiles must know of a device.

use crate::isa::Level;
use crate::{DeviceKind, Error, Factor, Result};

/// What a device multiplies tiles with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixUnit {
    /// The plain arithmetic of its threads.
    None,
    /// The vectors of a CPU, with a thread in each lane.
    Vectors {
        /// The size of one.
        bytes: usize,
        /// How many there are.
        registers: usize,
    },
    /// CUDA's tensor cores, [by warps](crate::WarpMatrixOp), with [copies](crate::CopyOp) that need no signal.
    Warps,
    /// Also [by groups](crate::GroupMatrixOp), with bulk copies, and for `f64`.
    Groups,
    /// Vulkan's [cooperative matrices](crate::CooperativeOp).
    Cooperative(CooperativeShapes),
}

impl MatrixUnit {
    /// That of a CPU.
    pub fn of_cpu(level: Level) -> Self {
        let registers = match level {
            Level::Baseline => return Self::None,
            Level::Avx2 => 16,
            Level::Neon | Level::Avx512 => 32,
        };
        let bytes = level.vector_bytes();
        Self::Vectors { bytes, registers }
    }

    /// As much of a GPU's as `ALPAKA_TENSOR_CORES` allows.
    pub fn allowed(self) -> Result<Self> {
        let value = std::env::var_os("ALPAKA_TENSOR_CORES").unwrap_or_default();
        match (&*value.to_string_lossy().trim().to_lowercase(), self) {
            ("off", _) => Ok(Self::None),
            ("warps", Self::Groups) => Ok(Self::Warps),
            ("" | "on" | "warps", _) => Ok(self),
            _ => Err(Error::Invalid(format!(
                "ALPAKA_TENSOR_CORES is {value:?}; set it to on, warps or off"
            ))),
        }
    }
}

/// The rows, the columns and the terms of one cooperative product, for the factors that have one.
///
/// Each is a power of two from 8 to 64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "named after the factors")]
pub struct CooperativeShapes {
    pub f16: Option<[u8; 3]>,
    pub bf16: Option<[u8; 3]>,
    pub i8: Option<[u8; 3]>,
}

impl CooperativeShapes {
    /// That for one factor.
    pub fn of(self, factor: Factor) -> Option<[usize; 3]> {
        let shape = match factor {
            Factor::F16 => self.f16,
            Factor::Bf16 => self.bf16,
            Factor::I8 => self.i8,
            Factor::F32 | Factor::F64 => None,
        };
        Some(shape?.map(usize::from))
    }
}

/// The device that a kernel with tiles is staged for.
#[derive(Clone, Copy, Debug)]
pub struct TileTarget {
    /// What multiplies them.
    pub unit: MatrixUnit,
    /// The sort of device.
    pub kind: DeviceKind,
    /// The threads in a warp.
    pub warp_size: usize,
    /// The shared memory of a block, in bytes.
    pub shared_bytes: usize,
}
