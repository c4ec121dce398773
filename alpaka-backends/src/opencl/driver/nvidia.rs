//! Where NVIDIA's runtime does not mean what it reports.

use super::discovery::DeviceId;
use alpaka_ir::Result;
use alpaka_ir::backend::ALIGNMENT;
use ocl::ffi::{self, cl_uint};

const VENDOR_ID: cl_uint = 0x10DE;

fn is_nvidia(device: DeviceId) -> Result<bool> {
    Ok(device.value::<cl_uint>(ffi::CL_DEVICE_VENDOR_ID)? == VENDOR_ID)
}

/// A launch with a local parameter fails if it asks for all of `CL_DEVICE_LOCAL_MEM_SIZE`: the
/// runtime keeps a little for itself, which the parameter's alignment then pads.
pub fn reserved_shared_bytes(device: DeviceId) -> Result<usize> {
    Ok(if is_nvidia(device)? { ALIGNMENT } else { 0 })
}

/// `CL_KERNEL_WORK_GROUP_SIZE` says 256 even of a kernel that requires larger blocks, and runs them.
pub fn understates_block_size(device: DeviceId) -> Result<bool> {
    is_nvidia(device)
}

/// It reports fences only for a block, but takes PTX's fence for the device.
pub fn has_own_fence(device: DeviceId) -> Result<bool> {
    is_nvidia(device)
}

/// It silently drops all but the low 32 bits of a box's origin along a row, of its numbers of rows and
/// planes, and of the offset and the size of a fill with a pattern of one byte.
pub fn truncates_to_32_bits(device: DeviceId) -> Result<bool> {
    is_nvidia(device)
}

/// Its compiler has an option of its own for line information, and refuses `-g`.
pub fn line_info_option(device: DeviceId) -> Result<&'static str> {
    Ok(if is_nvidia(device)? {
        "-nv-line-info"
    } else {
        "-g"
    })
}
