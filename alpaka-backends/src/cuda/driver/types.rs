//! The types and constants of the driver's C interface. An enum has only the values that we pass.

#![allow(
    clippy::enum_variant_names,
    non_camel_case_types,
    non_snake_case,
    reason = "the driver's names"
)]

use std::ffi::{c_int, c_uint, c_void};

pub type CUdevice = c_int;
pub type CUdeviceptr = u64;
pub type CUcontext = *mut c_void;
pub type CUstream = *mut c_void;
pub type CUevent = *mut c_void;
pub type CUmodule = *mut c_void;
pub type CUfunction = *mut c_void;
pub type CUgraph = *mut c_void;
pub type CUgraphExec = *mut c_void;
pub type CUgraphNode = *mut c_void;

pub const CU_EVENT_DISABLE_TIMING: c_uint = 2;
pub const CU_STREAM_NON_BLOCKING: c_uint = 1;
pub const CU_MEM_ATTACH_GLOBAL: c_uint = 1;
pub const CU_MEMHOSTALLOC_PORTABLE: c_uint = 1;
pub const CU_MEMHOSTALLOC_DEVICEMAP: c_uint = 2;
pub const CU_MEMHOSTREGISTER_PORTABLE: c_uint = 1;

#[derive(Clone, Copy)]
#[repr(C)]
pub enum CUdevice_attribute {
    MaxThreadsPerBlock = 1,
    MaxBlockDimX = 2,
    MaxBlockDimY = 3,
    MaxBlockDimZ = 4,
    MaxGridDimX = 5,
    MaxGridDimY = 6,
    MaxGridDimZ = 7,
    MaxSharedMemoryPerBlock = 8,
    WarpSize = 10,
    MultiprocessorCount = 16,
    Integrated = 18,
    PciBusId = 33,
    PciDeviceId = 34,
    PciDomainId = 50,
    ComputeCapabilityMajor = 75,
    ComputeCapabilityMinor = 76,
    ConcurrentManagedAccess = 89,
    CooperativeLaunch = 95,
    MaxSharedMemoryPerBlockOptin = 97,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub enum CUfunction_attribute {
    SharedSizeBytes = 1,
    LocalSizeBytes = 3,
    MaxDynamicSharedSizeBytes = 8,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub enum CUjit_option {
    ErrorLogBuffer = 5,
    ErrorLogBufferSizeBytes = 6,
    GenerateLineInfo = 13,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub enum CUlimit {
    StackSize = 0,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub enum CUmemorytype {
    Host = 1,
    Unified = 4,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub enum CUpointer_attribute {
    MemoryType = 2,
}

/// The first version, which the functions without a suffix take.
#[repr(C)]
pub struct CUDA_KERNEL_NODE_PARAMS {
    pub func: CUfunction,
    pub gridDimX: c_uint,
    pub gridDimY: c_uint,
    pub gridDimZ: c_uint,
    pub blockDimX: c_uint,
    pub blockDimY: c_uint,
    pub blockDimZ: c_uint,
    pub sharedMemBytes: c_uint,
    pub kernelParams: *mut *mut c_void,
    pub extra: *mut *mut c_void,
}

#[repr(C)]
pub struct CUDA_MEMCPY3D {
    pub srcXInBytes: usize,
    pub srcY: usize,
    pub srcZ: usize,
    pub srcLOD: usize,
    pub srcMemoryType: CUmemorytype,
    pub srcHost: *const c_void,
    pub srcDevice: CUdeviceptr,
    pub srcArray: *mut c_void,
    pub reserved0: *mut c_void,
    pub srcPitch: usize,
    pub srcHeight: usize,
    pub dstXInBytes: usize,
    pub dstY: usize,
    pub dstZ: usize,
    pub dstLOD: usize,
    pub dstMemoryType: CUmemorytype,
    pub dstHost: *mut c_void,
    pub dstDevice: CUdeviceptr,
    pub dstArray: *mut c_void,
    pub reserved1: *mut c_void,
    pub dstPitch: usize,
    pub dstHeight: usize,
    pub WidthInBytes: usize,
    pub Height: usize,
    pub Depth: usize,
}
