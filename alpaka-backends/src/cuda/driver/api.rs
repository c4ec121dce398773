//! The driver's functions, with their status as a plain integer.
//!
//! `cust::sys` declares them as returning an enum of CUDA 11's codes, of which a newer driver's code
//! would be an invalid value. `cust` still supplies the types and links the library.

use alpaka_core::{ApiKind, Error, Result};
use cust::sys::{
    CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUfunction, CUfunction_attribute,
    CUjit_option, CUmodule, CUstream,
};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::{fmt, ptr};

/// A `CUresult`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub struct Status(c_uint);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const STUB_LIBRARY: Self = Self(34);
    pub const NO_DEVICE: Self = Self(100);

    pub fn check(self, call: &'static str) -> Result<()> {
        if self == Self::SUCCESS {
            Ok(())
        } else {
            Err(Error::driver(ApiKind::Cuda, call, self.to_string()))
        }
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
            f.write_str(&unsafe { CStr::from_ptr(name) }.to_string_lossy())
        } else {
            write!(f, "error {}", self.0)
        }
    }
}

unsafe extern "C" {
    fn cuGetErrorName(status: Status, name: *mut *const c_char) -> Status;
    pub safe fn cuInit(flags: c_uint) -> Status;

    pub fn cuDeviceGetAttribute(
        value: *mut c_int,
        attribute: CUdevice_attribute,
        device: CUdevice,
    ) -> Status;
    pub fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) -> Status;
    pub fn cuDevicePrimaryCtxRelease_v2(device: CUdevice) -> Status;
    pub fn cuCtxSetCurrent(context: CUcontext) -> Status;

    pub fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize) -> Status;
    pub fn cuMemFree_v2(address: CUdeviceptr) -> Status;
    pub fn cuMemsetD8Async(to: CUdeviceptr, value: u8, bytes: usize, stream: CUstream) -> Status;
    pub fn cuMemcpyHtoDAsync_v2(
        to: CUdeviceptr,
        from: *const c_void,
        bytes: usize,
        stream: CUstream,
    ) -> Status;
    pub fn cuMemcpyDtoHAsync_v2(
        to: *mut c_void,
        from: CUdeviceptr,
        bytes: usize,
        stream: CUstream,
    ) -> Status;

    pub fn cuStreamCreate(stream: *mut CUstream, flags: c_uint) -> Status;
    pub fn cuStreamSynchronize(stream: CUstream) -> Status;
    pub fn cuStreamDestroy_v2(stream: CUstream) -> Status;

    pub fn cuModuleLoadDataEx(
        module: *mut CUmodule,
        image: *const c_void,
        option_count: c_uint,
        options: *mut CUjit_option,
        values: *mut *mut c_void,
    ) -> Status;
    pub fn cuModuleGetFunction(
        function: *mut CUfunction,
        module: CUmodule,
        name: *const c_char,
    ) -> Status;
    pub fn cuFuncSetAttribute(
        function: CUfunction,
        attribute: CUfunction_attribute,
        value: c_int,
    ) -> Status;
    pub fn cuModuleUnload(module: CUmodule) -> Status;
    pub fn cuLaunchKernel(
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
