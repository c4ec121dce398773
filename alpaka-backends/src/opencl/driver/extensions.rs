//! What a device offers for warps and for atomic sums of floats, on either route.

use super::amd;
use super::discovery::DeviceId;
use super::ffi::{cl_bitfield, cl_device_info, cl_uint};
use super::quirks::{Quirk, Quirks};
use crate::opencl::c::Dialect;
use crate::spirv::kernel::Extensions;
use alpaka_ir::backend::FloatSums;
use alpaka_ir::{Error, Result};

const COMPUTE_CAPABILITY_MAJOR_NV: cl_device_info = 0x4000;
const SUB_GROUP_SIZES_INTEL: cl_device_info = 0x4108;
const SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const GLOBAL_FP_ATOMIC_ADD_EXT: cl_bitfield = 1 << 1;
const LOCAL_FP_ATOMIC_ADD_EXT: cl_bitfield = 1 << 17;

/// CUDA's, for which the algorithms are tuned.
const USUAL_WARP_SIZE: usize = 32;

/// The lanes of a `LaneMask`.
const WIDEST_WARP: usize = 64;

/// `ALPAKA_OPENCL_WARP_SIZE`, or the usual one.
pub fn wanted_warp_size() -> Result<usize> {
    let value = std::env::var_os("ALPAKA_OPENCL_WARP_SIZE").unwrap_or_default();
    match value.to_string_lossy().trim() {
        "" => Ok(USUAL_WARP_SIZE),
        text => (text.parse().ok())
            .filter(|&lanes: &usize| lanes.is_power_of_two() && lanes <= WIDEST_WARP)
            .ok_or_else(|| {
                Error::Invalid(format!(
                    "ALPAKA_OPENCL_WARP_SIZE is {value:?}; set it to a power of two up to {WIDEST_WARP}"
                ))
            }),
    }
}

/// The compiler's language. If warps of one thread are `wanted`, that is plain OpenCL C.
pub fn dialect(device: DeviceId, quirks: Quirks, wanted: usize) -> Result<Dialect> {
    // From Volta on, a shuffle waits for the lanes of its mask.
    let has_inline_ptx = device.has_extension("cl_nv_device_attribute_query")
        && device.value::<cl_uint>(COMPUTE_CAPABILITY_MAJOR_NV)? >= 7;
    Ok(match amd::with_llvm(device)? {
        _ if quirks.has(Quirk::CrashesOnArrayCopies) => Dialect::Mesa,
        _ if wanted == 1 => Dialect::Standard,
        _ if has_inline_ptx => Dialect::Nvidia,
        Some(gpu) => Dialect::Amd(gpu),
        None => Dialect::Standard,
    })
}

/// Those of SPIR-V, with the widest sub-groups that have at most the `wanted` lanes.
pub fn of_spirv(device: DeviceId, quirks: Quirks, wanted: usize) -> Result<Extensions> {
    // Only with a required size is it known which threads share a sub-group.
    let needed = [
        "cl_khr_subgroup_ballot",
        "cl_khr_subgroup_shuffle",
        "cl_intel_required_subgroup_size",
    ];
    let mut extensions = Extensions::NONE;
    if needed.iter().all(|name| device.has_extension(name))
        && device.intermediate_languages().contains("SPIR-V_1.3")
        && !quirks.has(Quirk::MiscompilesSubGroups)
    {
        let sizes = device.list::<usize>(SUB_GROUP_SIZES_INTEL)?.into_iter();
        let fitting = sizes.filter(|&lanes| lanes <= wanted && lanes.is_power_of_two());
        extensions.warp_size = fitting.max().unwrap_or(1);
    }
    if device.has_extension("cl_ext_float_atomics") {
        // Without `f64`, the second query may fail.
        let [single, double] = [
            SINGLE_FP_ATOMIC_CAPABILITIES_EXT,
            DOUBLE_FP_ATOMIC_CAPABILITIES_EXT,
        ]
        .map(|what| device.value::<cl_bitfield>(what).unwrap_or(0));
        extensions.float_sums = FloatSums {
            global_f32: single & GLOBAL_FP_ATOMIC_ADD_EXT != 0,
            global_f64: double & GLOBAL_FP_ATOMIC_ADD_EXT != 0,
            shared_f32: single & LOCAL_FP_ATOMIC_ADD_EXT != 0,
            shared_f64: double & LOCAL_FP_ATOMIC_ADD_EXT != 0,
        };
    }
    Ok(extensions)
}
