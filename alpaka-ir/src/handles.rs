//! The handles and the code that pass between this library and CUDA, OpenCL or Vulkan.

use std::ffi::c_void;

/// A device, in its own API. Unless you gave them, the handles stay valid for the life of the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NativeDevice {
    /// A device of CUDA.
    Cuda {
        /// The `CUdevice`, which is also its number in the runtime API.
        device: i32,
        /// Its primary `CUcontext`.
        context: *mut c_void,
    },
    /// A device of OpenCL.
    OpenCl {
        /// The `cl_platform_id`.
        platform: *mut c_void,
        /// The `cl_device_id`.
        device: *mut c_void,
        /// The `cl_context`.
        context: *mut c_void,
    },
    /// A device of Vulkan. Its handles, here and elsewhere, are the numbers of `ash::vk::Handle`.
    Vulkan {
        /// The `VkInstance`.
        instance: u64,
        /// The `VkPhysicalDevice`.
        physical_device: u64,
        /// The `VkDevice`.
        device: u64,
        /// The family of the queues that the library uses, which owns its buffers.
        queue_family: u32,
        /// The first of those in that family.
        queue_index: u32,
    },
}

/// A queue, in its own API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NativeQueue {
    /// The CPU has no handle: work is whatever the host does.
    Host,
    /// A queue of CUDA.
    Cuda {
        /// The `CUstream`, or `cudaStream_t`.
        stream: *mut c_void,
    },
    /// A queue of OpenCL.
    OpenCl {
        /// The `cl_command_queue`, which runs in order.
        queue: *mut c_void,
    },
    /// A queue of Vulkan.
    Vulkan {
        /// The `VkQueue`, which other queues of the library may share.
        queue: u64,
    },
}

/// The first element of a buffer, in its own API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NativeMemory {
    /// Memory of the CPU, or pinned memory.
    Host {
        /// Its address.
        pointer: *mut c_void,
    },
    /// Memory of CUDA.
    Cuda {
        /// The `CUdeviceptr`.
        pointer: u64,
    },
    /// Memory of OpenCL.
    OpenCl {
        /// The `cl_mem`.
        buffer: *mut c_void,
        /// The bytes before the element.
        offset: usize,
    },
    /// Memory of Vulkan.
    Vulkan {
        /// The `VkBuffer`, which may hold other buffers of the library too.
        buffer: u64,
        /// The bytes before the element.
        offset: usize,
    },
}

/// Kernels that another compiler made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum ForeignCode<'a> {
    /// PTX, as nvcc and Rust CUDA write it. For CUDA.
    Ptx(&'a str),
    /// OpenCL C. For OpenCL.
    OpenClC {
        /// The text.
        source: &'a str,
        /// The options of `clBuildProgram`, such as `-D N=4`.
        options: &'a str,
    },
    /// The bytes of a SPIR-V module. For an OpenCL runtime that takes SPIR-V.
    SpirV(&'a [u8]),
}

// SAFETY: the handles of these APIs belong to no thread, and using one takes `unsafe`.
unsafe impl Send for NativeDevice {}
// SAFETY: as above.
unsafe impl Sync for NativeDevice {}
// SAFETY: as above.
unsafe impl Send for NativeQueue {}
// SAFETY: as above.
unsafe impl Sync for NativeQueue {}
// SAFETY: as above.
unsafe impl Send for NativeMemory {}
// SAFETY: as above.
unsafe impl Sync for NativeMemory {}
