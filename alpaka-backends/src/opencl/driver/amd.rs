//! AMD's GPUs: their wavefronts, and the limits that their runtime does not report.

use super::discovery::DeviceId;
use super::ffi::{self, cl_device_info, cl_uint};
use crate::opencl::c::Amd;
use alpaka_ir::Result;

const VENDOR_ID: cl_uint = 0x1002;
const CL_DEVICE_WAVEFRONT_WIDTH_AMD: cl_device_info = 0x4043;

/// The private memory that a wavefront's threads share.
const WAVEFRONT_BYTES: usize = 8191 << 10;

/// The GPU, if it is AMD's and its runtime compiles with LLVM.
pub fn with_llvm(device: DeviceId) -> Result<Option<Amd>> {
    // As in `3581.0 (HSA1.1,LC)`, for its Lightning Compiler.
    let has_llvm = device.value::<cl_uint>(ffi::CL_DEVICE_VENDOR_ID)? == VENDOR_ID
        && device.text(ffi::CL_DRIVER_VERSION)?.contains(",LC)");
    let lanes = has_llvm.then(|| device.value::<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD));
    Ok(match lanes.transpose()? {
        Some(lanes @ (32 | 64)) => {
            Some(Amd::new(lanes as usize, &device.text(ffi::CL_DEVICE_NAME)?))
        }
        _ => None,
    })
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// The most threads along one axis of a grid.
    pub threads_along_axis: usize,
    /// The most bytes of arrays in one thread.
    pub local_bytes: usize,
}

impl Limits {
    /// Other devices have none.
    pub fn of(device: DeviceId) -> Result<Self> {
        if device.value::<cl_uint>(ffi::CL_DEVICE_VENDOR_ID)? != VENDOR_ID {
            return Ok(Self {
                threads_along_axis: usize::MAX,
                local_bytes: usize::MAX,
            });
        }
        // Mesa does not answer. With the narrower wavefront, nothing is refused that might build.
        let lanes = device
            .value::<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD)
            .unwrap_or(0)
            .max(32);
        Ok(Self {
            threads_along_axis: u32::MAX as usize,
            local_bytes: WAVEFRONT_BYTES / lanes as usize,
        })
    }
}
