//! Working beside other CUDA, OpenCL and Vulkan code.
//!
//! | To | Call |
//! | --- | --- |
//! | call a library on our queue and buffers | [`Queue::with_native`](crate::Queue::with_native) |
//! | get at the handles | [`Device::native`](crate::Device::native), [`Queue::native`](crate::Queue::native) |
//! | work on a foreign stream | [`Device::queue_from_native`](crate::Device::queue_from_native) |
//! | work on foreign memory | [`Device::buffer_from_native`](crate::Device::buffer_from_native) |
//! | work in a foreign OpenCL context | [`OpenCl::device_from_native`](crate::OpenCl::device_from_native) |
//! | share a renderer's `VkDevice` | [`Vulkan::device_from_native`](crate::Vulkan::device_from_native), [`Device::with_queues_locked`](crate::Device::with_queues_locked) |
//! | launch foreign kernels | [`Device::load`](crate::Device::load), [`Queue::enqueue_foreign`](crate::Queue::enqueue_foreign) |
//! | convert the types of `cust` | `from_cust` and `to_cust`, with the feature `cust` |
//! | convert the types of `ocl` | `from_ocl` and `to_ocl`, with the feature `ocl` |

#[cfg(any(feature = "cust", feature = "ocl"))]
mod convert;
#[cfg(feature = "cust")]
pub mod from_cust;
#[cfg(feature = "ocl")]
pub mod from_ocl;
#[cfg(feature = "cust")]
pub mod to_cust;
#[cfg(feature = "ocl")]
pub mod to_ocl;

pub use alpaka_core::handles::{ForeignCode, NativeDevice, NativeMemory, NativeQueue};
pub use alpaka_core::host::{ForeignKernel, ForeignLaunch, ForeignModule, NativeBuffer};

/// bytemuck's bound for what [`ForeignLaunch::value`] takes.
#[doc(no_inline)]
pub use alpaka_core::host::NoUninit;
