//! Vulkan's result codes as errors.

use alpaka_ir::{ApiKind, Error, Result};
use ash::prelude::VkResult;
use ash::vk;

pub trait Checked<T> {
    /// `call` is the function that gave this result.
    fn of(self, call: &'static str) -> Result<T>;
}

impl<T> Checked<T> for VkResult<T> {
    fn of(self, call: &'static str) -> Result<T> {
        self.map_err(|code| {
            let advice = match code {
                vk::Result::ERROR_DEVICE_LOST => {
                    "; the device was reset, as after a kernel that runs for seconds. \
                     Its buffers are lost, and only a new process can use it"
                }
                _ => "",
            };
            Error::driver(ApiKind::Vulkan, call, format!("VK_{code:?}{advice}"))
        })
    }
}
