//! The drivers' functions, as another library in the process would call them.

#![allow(
    non_snake_case,
    clippy::too_many_arguments,
    reason = "the drivers' signatures"
)]

/// Each function opens the library, which a device has loaded already, so the suite starts without it.
macro_rules! functions {
    ($(fn $name:ident($($param:ident: $type:ty),* $(,)?) -> $result:ty;)*) => {$(
        pub unsafe fn $name($($param: $type),*) -> $result {
            // SAFETY: the function has this type, and the caller keeps its rules.
            unsafe {
                let library = libloading::Library::new(LIBRARY).unwrap();
                let name = stringify!($name).as_bytes();
                library.get::<unsafe extern "system" fn($($type),*) -> $result>(name).unwrap()($($param),*)
            }
        }
    )*};
}

pub mod cuda {
    use std::ffi::c_void;

    const LIBRARY: &str = if cfg!(windows) {
        "nvcuda.dll"
    } else {
        "libcuda.so.1"
    };

    functions! {
        fn cuMemsetD8Async(to: u64, value: u8, bytes: usize, stream: *mut c_void) -> i32;
        fn cuCtxSetCurrent(context: *mut c_void) -> i32;
        fn cuStreamCreate(stream: *mut *mut c_void, flags: u32) -> i32;
        fn cuStreamDestroy_v2(stream: *mut c_void) -> i32;
        fn cuMemAlloc_v2(address: *mut u64, bytes: usize) -> i32;
        fn cuMemFree_v2(address: u64) -> i32;
    }
}

pub mod opencl {
    use std::ffi::c_void;

    const LIBRARY: &str = cfg_select! {
        windows => { "OpenCL.dll" }
        target_vendor = "apple" => { "/System/Library/Frameworks/OpenCL.framework/OpenCL" }
        _ => { "libOpenCL.so.1" }
    };

    functions! {
        fn clEnqueueFillBuffer(
            queue: *mut c_void,
            to: *mut c_void,
            pattern: *const u8,
            width: usize,
            offset: usize,
            bytes: usize,
            count: u32,
            after: *const c_void,
            event: *mut c_void,
        ) -> i32;
        fn clCreateContext(
            properties: *const isize,
            count: u32,
            devices: *const *mut c_void,
            callback: *const c_void,
            data: *mut c_void,
            status: *mut i32,
        ) -> *mut c_void;
        fn clCreateCommandQueue(
            context: *mut c_void,
            device: *mut c_void,
            properties: u64,
            status: *mut i32,
        ) -> *mut c_void;
        fn clCreateBuffer(
            context: *mut c_void,
            flags: u64,
            bytes: usize,
            host: *mut c_void,
            status: *mut i32,
        ) -> *mut c_void;
        fn clReleaseContext(context: *mut c_void) -> i32;
        fn clReleaseCommandQueue(queue: *mut c_void) -> i32;
        fn clReleaseMemObject(buffer: *mut c_void) -> i32;
    }
}
