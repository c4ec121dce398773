//! What a vendor's compiler takes beyond OpenCL C 1.2.

use super::Amd;
use crate::cuda::ptx::occupancy;
use alpaka_ir::Program;
use alpaka_ir::backend::{FloatSums, Legalisations, RoundingGuard};

/// A compiler's language. A vendor's has a file with the functions that the emitted code calls for warps and for atomic sums of floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// It has no warps, and no atomic sums of floats.
    Standard,
    /// The same, but a thread's arrays are reached through integers. Mesa's rusticl crashes when it sees one copied to another.
    Mesa,
    /// With inline PTX, for compute capability 7.0 or later.
    Nvidia,
    /// With LLVM's built-in functions for AMD's GPUs.
    Amd(Amd),
}

impl Dialect {
    /// The threads in a warp.
    pub fn warp_size(self) -> usize {
        match self {
            Self::Standard | Self::Mesa => 1,
            Self::Nvidia => 32,
            Self::Amd(gpu) => gpu.lanes,
        }
    }

    /// What [`emit`](super::emit) needs done to a program first.
    pub fn legalisations(self) -> Legalisations {
        let sums = match self {
            Self::Standard | Self::Mesa => FloatSums::NONE,
            Self::Nvidia => FloatSums {
                global_f32: true,
                global_f64: true,
                ..FloatSums::NONE
            },
            Self::Amd(gpu) => gpu.sums,
        };
        Legalisations {
            mask_shifts: true,
            expand_bool_comparisons: false,
            guard_divisors: true,
            expand_min_max: self != Self::Nvidia,
            saturate_casts: true,
            expand_bf16: true,
            guard_rounding: matches!(self, Self::Standard | Self::Mesa)
                .then_some(RoundingGuard::NanAndLarge),
            expand_float_sums: Some(sums),
            ..Legalisations::NONE
        }
    }

    /// The registers that a thread may have, where a build option should say that. The option is ignored for a kernel that
    /// requires its block's size, so this one must not. Without that, the runtime promises only blocks of 256.
    pub fn most_registers(self, program: &Program) -> Option<u32> {
        occupancy::most_registers(program)
            .filter(|_| self == Self::Nvidia && program.threads() <= 256)
    }

    pub(super) fn prelude(self) -> String {
        let own = match self {
            Self::Standard | Self::Mesa => String::new(),
            Self::Nvidia => include_str!("nvidia.cl").into(),
            Self::Amd(gpu) => gpu.prelude(),
        };
        [include_str!("prelude.cl"), &own].concat()
    }
}
