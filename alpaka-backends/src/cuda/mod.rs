//! NVIDIA GPUs. The [`ptx`] emitter is always built; the driver needs the feature `cuda`.

#[cfg(feature = "cuda")]
mod driver;
pub mod ptx;

#[cfg(feature = "cuda")]
pub use driver::keep_owner;

use alpaka_ir::Result;
use alpaka_ir::backend::Driver;
use std::sync::Arc;

/// The GPUs of compute capability 7.0 or later, in the driver's order. Makes no context.
///
/// # Errors
///
/// [`Unavailable`](alpaka_ir::Error::Unavailable) if there is none, with the reason.
pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    #[cfg(feature = "cuda")]
    return driver::devices();
    #[cfg(not(feature = "cuda"))]
    Err(crate::messages::not_compiled_in(alpaka_ir::ApiKind::Cuda))
}
