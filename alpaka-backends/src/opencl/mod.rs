//! OpenCL devices. The [`spirv`] and [`c`] emitters are always built; the driver needs the feature
//! `opencl`, and gives OpenCL C only to a device that takes no SPIR-V.

pub mod c;
#[cfg(feature = "opencl")]
mod driver;
pub mod spirv;

use alpaka_core::{Result, backend::Driver};
use std::sync::Arc;

/// The devices, platform by platform. Makes no context.
///
/// # Errors
///
/// [`Unavailable`](alpaka_core::Error::Unavailable) if there is none, with what was passed over
/// and why.
pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    #[cfg(feature = "opencl")]
    return driver::devices();
    #[cfg(not(feature = "opencl"))]
    Err(crate::messages::not_compiled_in(
        alpaka_core::ApiKind::OpenCl,
    ))
}
