//! Vulkan devices. Their emitter, [`spirv::shader`](crate::spirv::shader), is always built; the driver needs the feature `vulkan`.

#[cfg(feature = "vulkan")]
mod driver;

use alpaka_ir::Result;
use alpaka_ir::backend::Driver;
use alpaka_ir::handles::NativeDevice;
use std::sync::Arc;

/// The devices: discrete GPUs first, and those in software last. Makes no `VkDevice`.
///
/// # Errors
///
/// [`Unavailable`](alpaka_ir::Error::Unavailable) if there is none, with what was passed over
/// and why.
pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    cfg_select! {
        feature = "vulkan" => { driver::devices() }
        _ => { Err(crate::messages::not_compiled_in(alpaka_ir::ApiKind::Vulkan)) }
    }
}

/// A device that works on a `VkDevice` of the user's.
///
/// # Safety
///
/// The handles are valid and outlive the result. The `VkDevice` has the features that the manual lists.
#[cfg_attr(not(feature = "vulkan"), allow(unused_variables))]
pub unsafe fn adopt(native: NativeDevice) -> Result<Arc<dyn Driver>> {
    cfg_select! {
        // SAFETY: the caller's promise.
        feature = "vulkan" => { unsafe { driver::adopt(native) } }
        _ => { Err(crate::messages::not_compiled_in(alpaka_ir::ApiKind::Vulkan)) }
    }
}
