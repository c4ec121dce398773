//! Checked calls, owned handles and queries.

use super::ffi::{self, cl_int};
use super::status::status_name;
use alpaka_ir::{ApiKind, Error, Result};
use bytemuck::Pod;
use std::ffi::c_void;
use std::ptr;

pub fn check(call: &'static str, status: cl_int) -> Result<()> {
    if status == ffi::CL_SUCCESS {
        Ok(())
    } else {
        Err(Error::driver(ApiKind::OpenCl, call, status_name(status)))
    }
}

type Release = unsafe fn(*mut c_void) -> cl_int;

/// One reference to an OpenCL object, released on drop.
pub struct Handle {
    raw: *mut c_void,
    release: Release,
}

// SAFETY: OpenCL's objects belong to no thread.
unsafe impl Send for Handle {}
// SAFETY: every call is thread-safe but `clSetKernelArg`, whose caller holds a lock.
unsafe impl Sync for Handle {}

impl Handle {
    /// Owns the object that `create` returns, unless it writes a failure to its argument.
    ///
    /// # Safety
    ///
    /// On success, `create` returns a new reference of the kind that `release` takes.
    pub unsafe fn create(
        call: &'static str,
        release: Release,
        create: impl FnOnce(&mut cl_int) -> *mut c_void,
    ) -> Result<Self> {
        let mut status = ffi::CL_SUCCESS;
        let raw = create(&mut status);
        check(call, status)?;
        Ok(Self { raw, release })
    }

    /// Takes a reference of our own to an object.
    ///
    /// # Safety
    ///
    /// `raw` is an object of the kind that both functions take.
    pub unsafe fn retain(
        call: &'static str,
        retain: Release,
        release: Release,
        raw: *mut c_void,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        check(call, unsafe { retain(raw) }).map(|()| Self { raw, release })
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and `create`'s caller matched the function to it.
        unsafe { (self.release)(self.raw) };
    }
}

/// Runs one of the `clGet…Info` functions, given as a closure over its last three parameters: the
/// room, where to write, and where to put the size.
pub fn query_value<T: Pod>(
    call: &'static str,
    query: impl FnOnce(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<T> {
    let mut value = T::zeroed();
    check(
        call,
        query(
            size_of::<T>(),
            ptr::from_mut(&mut value).cast(),
            ptr::null_mut(),
        ),
    )?;
    Ok(value)
}

/// As [`query_value`], for an answer of any length.
pub fn query_list<T: Pod>(
    call: &'static str,
    query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<T>> {
    let mut bytes = 0;
    check(call, query(0, ptr::null_mut(), &mut bytes))?;
    let mut items = vec![T::zeroed(); bytes.div_ceil(size_of::<T>())];
    if bytes > 0 {
        check(
            call,
            query(bytes, items.as_mut_ptr().cast(), ptr::null_mut()),
        )?;
    }
    Ok(items)
}
