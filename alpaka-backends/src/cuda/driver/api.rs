//! The driver's functions, with their status as a plain integer, since a newer driver has more codes.

use super::tensor_map::Encoded;
use super::types::{
    CUDA_KERNEL_NODE_PARAMS, CUDA_MEMCPY3D, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr,
    CUevent, CUfunction, CUfunction_attribute, CUgraph, CUgraphExec, CUgraphNode, CUjit_option,
    CUlimit, CUmodule, CUpointer_attribute, CUstream,
};
use alpaka_ir::{ApiKind, Error, Result};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::{fmt, ptr};

/// A `CUresult`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub struct Status(c_uint);

impl Status {
    pub const SUCCESS: Self = Self(0);
    const OUT_OF_MEMORY: Self = Self(2);
    pub const STUB_LIBRARY: Self = Self(34);
    pub const NO_DEVICE: Self = Self(100);
    pub const NOT_READY: Self = Self(600);
    pub const ALREADY_REGISTERED: Self = Self(712);

    /// Whether every later call in the process fails too: after bad memory or links (214, 220, 226), a bad
    /// address (700), a watchdog (702), an assertion (710), or a kernel's other exceptions (714 to 719).
    fn is_sticky(self) -> bool {
        matches!(self.0, 214 | 220 | 226 | 700 | 702 | 710 | 714..=719)
    }

    pub fn check(self, call: &'static str) -> Result<()> {
        if self == Self::SUCCESS {
            Ok(())
        } else {
            Err(Error::driver(ApiKind::Cuda, call, self.to_string()))
        }
    }

    /// As `check`, for a call that readies or starts kernels.
    pub fn check_launch(self, call: &'static str) -> Result<()> {
        if self != Self::OUT_OF_MEMORY {
            return self.check(call);
        }
        let reason = format!(
            "{self}; a launch needs room for its kernel's arrays in every thread that the GPU can \
             hold at once; free some memory, or keep large arrays in a buffer"
        );
        Err(Error::driver(ApiKind::Cuda, call, reason))
    }

    /// For `Drop`, which cannot report. A release fails only once the context or the process is
    /// going down, and that frees everything anyway.
    pub fn ignore(self) {}
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = ptr::null();
        // SAFETY: any code may be asked about, and `name` is writable.
        if unsafe { cuGetErrorName(*self, &mut name) } == Self::SUCCESS && !name.is_null() {
            // SAFETY: the driver gave a static C string.
            f.write_str(&unsafe { CStr::from_ptr(name) }.to_string_lossy())?;
        } else {
            write!(f, "error {}", self.0)?;
        }
        if self.is_sticky() {
            f.write_str(
                "; the GPU's context is lost with all its buffers, and only a new process can use \
                 the GPU again",
            )?;
        }
        Ok(())
    }
}

crate::loader::functions! {
    library = cfg_select! {
        windows => { "nvcuda.dll" }
        target_vendor = "apple" => { "libcuda.dylib" }
        // Without the number it is often the toolkit's stub.
        _ => { "libcuda.so.1" }
    };
    required {
        fn cuGetErrorName(status: Status, name: *mut *const c_char) -> Status;
        fn cuInit(flags: c_uint) -> Status;
        fn cuDriverGetVersion(version: *mut c_int) -> Status;

        fn cuDeviceGetCount(count: *mut c_int) -> Status;
        fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int) -> Status;
        fn cuDeviceGetName(name: *mut c_char, room: c_int, device: CUdevice) -> Status;
        fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice) -> Status;
        fn cuDeviceGetAttribute(
            value: *mut c_int,
            attribute: CUdevice_attribute,
            device: CUdevice,
        ) -> Status;
        fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) -> Status;
        fn cuDevicePrimaryCtxRelease(device: CUdevice) -> Status;
        fn cuCtxGetLimit(value: *mut usize, limit: CUlimit) -> Status;
        fn cuCtxSetLimit(limit: CUlimit, value: usize) -> Status;
        fn cuCtxSetCurrent(context: CUcontext) -> Status;

        fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize) -> Status;
        fn cuMemFree_v2(address: CUdeviceptr) -> Status;
        fn cuMemsetD8Async(to: CUdeviceptr, value: u8, bytes: usize, stream: CUstream) -> Status;
        fn cuMemHostAlloc(address: *mut CUdeviceptr, bytes: usize, flags: c_uint) -> Status;
        fn cuMemFreeHost(address: CUdeviceptr) -> Status;
        fn cuMemHostRegister_v2(start: *mut u8, bytes: usize, flags: c_uint) -> Status;
        fn cuMemHostUnregister(start: *mut u8) -> Status;
        fn cuPointerGetAttribute(
            value: *mut c_void,
            attribute: CUpointer_attribute,
            address: CUdeviceptr,
        ) -> Status;
        fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) -> Status;
        fn cuMemcpyAsync(
            to: CUdeviceptr,
            from: CUdeviceptr,
            bytes: usize,
            stream: CUstream,
        ) -> Status;
        fn cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: CUstream) -> Status;

        fn cuStreamCreate(stream: *mut CUstream, flags: c_uint) -> Status;
        fn cuStreamGetCtx(stream: CUstream, context: *mut CUcontext) -> Status;
        fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint) -> Status;
        fn cuStreamSynchronize(stream: CUstream) -> Status;
        fn cuStreamDestroy_v2(stream: CUstream) -> Status;

        fn cuEventCreate(event: *mut CUevent, flags: c_uint) -> Status;
        fn cuEventRecord(event: CUevent, stream: CUstream) -> Status;
        fn cuEventQuery(event: CUevent) -> Status;
        fn cuEventSynchronize(event: CUevent) -> Status;
        fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent) -> Status;
        fn cuEventDestroy_v2(event: CUevent) -> Status;

        fn cuGraphCreate(graph: *mut CUgraph, flags: c_uint) -> Status;
        fn cuGraphAddKernelNode(
            node: *mut CUgraphNode,
            graph: CUgraph,
            after: *const CUgraphNode,
            count: usize,
            launch: *const CUDA_KERNEL_NODE_PARAMS,
        ) -> Status;
        fn cuGraphInstantiate(
            executable: *mut CUgraphExec,
            graph: CUgraph,
            failed_node: *mut CUgraphNode,
            log: *mut c_char,
            log_bytes: usize,
        ) -> Status;
        fn cuGraphExecKernelNodeSetParams(
            executable: CUgraphExec,
            node: CUgraphNode,
            launch: *const CUDA_KERNEL_NODE_PARAMS,
        ) -> Status;
        fn cuGraphLaunch(executable: CUgraphExec, stream: CUstream) -> Status;
        fn cuGraphExecDestroy(executable: CUgraphExec) -> Status;
        fn cuGraphDestroy(graph: CUgraph) -> Status;

        fn cuFuncGetAttribute(
            value: *mut c_int,
            attribute: CUfunction_attribute,
            function: CUfunction,
        ) -> Status;
        fn cuModuleLoadDataEx(
            module: *mut CUmodule,
            image: *const c_void,
            option_count: c_uint,
            options: *mut CUjit_option,
            values: *mut *mut c_void,
        ) -> Status;
        fn cuModuleGetFunction(
            function: *mut CUfunction,
            module: CUmodule,
            name: *const c_char,
        ) -> Status;
        fn cuFuncSetAttribute(
            function: CUfunction,
            attribute: CUfunction_attribute,
            value: c_int,
        ) -> Status;
        fn cuModuleUnload(module: CUmodule) -> Status;
        fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
            blocks: *mut c_int,
            function: CUfunction,
            threads: c_int,
            dynamic_shared_bytes: usize,
        ) -> Status;
        fn cuLaunchKernel(
            function: CUfunction,
            grid_x: c_uint,
            grid_y: c_uint,
            grid_z: c_uint,
            block_x: c_uint,
            block_y: c_uint,
            block_z: c_uint,
            dynamic_shared_bytes: c_uint,
            stream: CUstream,
            params: *mut *mut c_void,
            extra: *mut *mut c_void,
        ) -> Status;
    }
    optional {
        fn cuTensorMapEncodeTiled(
            map: *mut Encoded,
            element: c_uint,
            rank: u32,
            address: CUdeviceptr,
            extents: *const u64,
            strides: *const u64,
            box_extents: *const u32,
            steps: *const u32,
            interleave: c_uint,
            swizzle: c_uint,
            promotion: c_uint,
            fill: c_uint,
        ) -> Status;
        fn cuMemAllocManaged(address: *mut CUdeviceptr, bytes: usize, flags: c_uint) -> Status;
        fn cuLaunchCooperativeKernel(
            function: CUfunction,
            grid_x: c_uint,
            grid_y: c_uint,
            grid_z: c_uint,
            block_x: c_uint,
            block_y: c_uint,
            block_z: c_uint,
            dynamic_shared_bytes: c_uint,
            stream: CUstream,
            params: *mut *mut c_void,
        ) -> Status;
    }
}
