//! OpenCL devices. The [`spirv::kernel`](crate::spirv::kernel) and [`c`] emitters are always built; the driver needs the feature
//! `opencl`, and gives OpenCL C only to a device that takes no SPIR-V, or lacks some memory orders.

pub mod c;
#[cfg(feature = "opencl")]
mod driver;

#[cfg(feature = "opencl")]
pub use driver::adopt_program;

use alpaka_ir::backend::Driver;
use alpaka_ir::handles::NativeDevice;
use alpaka_ir::{Platform, Result};
use std::sync::Arc;

macro_rules! with_driver {
    ($call:expr) => {
        cfg_select! {
            feature = "opencl" => { $call }
            _ => { Err(crate::messages::not_compiled_in(alpaka_ir::ApiKind::OpenCl)) }
        }
    };
}

/// The devices, platform by platform. Makes no context.
///
/// # Errors
///
/// [`Unavailable`](alpaka_ir::Error::Unavailable) if there is none, with what was passed over
/// and why.
pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    with_driver!(driver::devices())
}

/// The platforms that the loader lists, also those without a device that can be used.
pub fn platforms() -> Result<Vec<Platform>> {
    with_driver!(driver::platforms())
}

/// A device that works in a context of the user's.
///
/// # Safety
///
/// The context is alive, and has the device.
#[cfg_attr(not(feature = "opencl"), allow(unused_variables))]
pub unsafe fn adopt(native: NativeDevice) -> Result<Arc<dyn Driver>> {
    // SAFETY: the caller's promise.
    with_driver!(unsafe { driver::adopt(native) })
}
