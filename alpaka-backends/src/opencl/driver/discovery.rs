//! Finding the platforms and their devices, and asking about them.

use super::api::{check, query_list, query_value};
use super::device::Device;
use super::route::Route;
use crate::messages::text_of;
use alpaka_core::backend::{ALIGNMENT, Driver};
use alpaka_core::{ApiKind, Error, Result};
use bytemuck::Pod;
use ocl::ffi::{self, cl_device_id, cl_int, cl_platform_id, cl_uint};
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

const RUNTIMES: &str = "install an OpenCL runtime, such as PoCL or your GPU vendor's, or point \
                        OCL_ICD_VENDORS at the folder with its .icd file";

pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    // Loaders and runtimes set themselves up in the first query, and not all of them lock that.
    static LISTING: Mutex<()> = Mutex::new(());
    let _alone = LISTING.lock().unwrap_or_else(PoisonError::into_inner);

    let unavailable = |reason: String| Error::unavailable(ApiKind::OpenCl, reason);
    let platforms = platforms().map_err(|error| unavailable(error.to_string()))?;
    if platforms.is_empty() {
        return Err(unavailable(format!("no platform is installed; {RUNTIMES}")));
    }

    // One broken platform or device must not hide the others.
    let mut usable: Vec<Arc<dyn Driver>> = Vec::new();
    let mut passed_over = Vec::new();
    for platform in platforms {
        let platform_name = platform_name(platform).unwrap_or_else(|_| "a platform".into());
        let ids = devices_of(platform);
        match &ids {
            Ok(ids) if ids.is_empty() => passed_over.push(format!("{platform_name} has no device")),
            Ok(_) => {}
            Err(error) => passed_over.push(format!("{platform_name} does not answer ({error})")),
        }
        for id in ids.unwrap_or_default() {
            match id.open(&platform_name) {
                Ok(device) => usable.push(Arc::new(device)),
                Err(why) => {
                    let name = id
                        .text(ffi::CL_DEVICE_NAME)
                        .unwrap_or_else(|_| "a device".into());
                    passed_over.push(format!("{name} of {platform_name} {why}"));
                }
            }
        }
    }
    if usable.is_empty() {
        let passed_over = passed_over.join("; ");
        return Err(unavailable(format!(
            "no device can be used: {passed_over}; {RUNTIMES}"
        )));
    }
    Ok(usable)
}

/// Runs `clGetPlatformIDs` or `clGetDeviceIDs`, for which the status `none` means an empty list.
fn list_ids(
    call: &'static str,
    none: cl_int,
    list: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int,
) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    let status = list(0, ptr::null_mut(), &mut count);
    if status != none {
        check(call, status)?;
    }
    let mut ids = vec![ptr::null_mut(); count as usize];
    if count > 0 {
        check(call, list(count, ids.as_mut_ptr(), ptr::null_mut()))?;
    }
    Ok(ids)
}

fn platforms() -> Result<Vec<cl_platform_id>> {
    list_ids(
        "clGetPlatformIDs",
        ffi::CL_PLATFORM_NOT_FOUND_KHR,
        |room, ids, count| {
            // SAFETY: `list_ids` gives the room that it states.
            unsafe { ffi::clGetPlatformIDs(room, ids, count) }
        },
    )
}

fn platform_name(platform: cl_platform_id) -> Result<String> {
    let name = query_list("clGetPlatformInfo", |room, value, size| {
        // SAFETY: the loader listed the platform, and `query_list` gives the room that it states.
        unsafe { ffi::clGetPlatformInfo(platform, ffi::CL_PLATFORM_NAME, room, value, size) }
    })?;
    Ok(text_of(&name))
}

fn devices_of(platform: cl_platform_id) -> Result<Vec<DeviceId>> {
    let ids = list_ids(
        "clGetDeviceIDs",
        ffi::CL_DEVICE_NOT_FOUND,
        |room, ids, count| {
            // SAFETY: the loader listed the platform, and `list_ids` gives the room that it states.
            unsafe { ffi::clGetDeviceIDs(platform, ffi::CL_DEVICE_TYPE_ALL, room, ids, count) }
        },
    )?;
    Ok(ids
        .into_iter()
        .map(|device| DeviceId { platform, device })
        .collect())
}

/// A device that the loader listed. It lives as long as the process.
#[derive(Clone, Copy)]
pub struct DeviceId {
    platform: cl_platform_id,
    device: cl_device_id,
}

// SAFETY: the ids belong to no thread, and every call that takes them is thread-safe.
unsafe impl Send for DeviceId {}
// SAFETY: as above.
unsafe impl Sync for DeviceId {}

impl DeviceId {
    pub fn raw(self) -> cl_device_id {
        self.device
    }

    pub fn platform(self) -> cl_platform_id {
        self.platform
    }

    pub fn value<T: Pod>(self, what: ffi::cl_device_info) -> Result<T> {
        query_value("clGetDeviceInfo", |room, value, size| {
            // SAFETY: the device is alive, and `query_value` gives the room that it states.
            unsafe { ffi::clGetDeviceInfo(self.device, what, room, value, size) }
        })
    }

    pub fn list<T: Pod>(self, what: ffi::cl_device_info) -> Result<Vec<T>> {
        query_list("clGetDeviceInfo", |room, value, size| {
            // SAFETY: the device is alive, and `query_list` gives the room that it states.
            unsafe { ffi::clGetDeviceInfo(self.device, what, room, value, size) }
        })
    }

    pub fn text(self, what: ffi::cl_device_info) -> Result<String> {
        Ok(text_of(&self.list(what)?))
    }

    /// The device, or the rest of a sentence that says why it is passed over.
    fn open(self, platform_name: &str) -> Result<Device, String> {
        let silent = |error: Error| format!("does not answer ({error})");
        let number = |what: ffi::cl_device_info| self.value::<cl_uint>(what).map_err(silent);
        // Before OpenCL 2.1 this query fails.
        let languages = self.text(ffi::CL_DEVICE_IL_VERSION).unwrap_or_default();
        let c_version = self
            .text(ffi::CL_DEVICE_OPENCL_C_VERSION)
            .unwrap_or_default();
        let route =
            Route::choose(&languages, &c_version).ok_or("takes neither SPIR-V nor OpenCL C 1.2")?;
        let objection = if number(ffi::CL_DEVICE_AVAILABLE)? == 0 {
            "is switched off"
        } else if number(ffi::CL_DEVICE_COMPILER_AVAILABLE)? == 0 {
            "has no compiler"
        } else if number(ffi::CL_DEVICE_ADDRESS_BITS)? != 64 {
            "has no 64-bit addresses"
        } else if number(ffi::CL_DEVICE_ENDIAN_LITTLE)? == 0 {
            "is big-endian"
        } else if (number(ffi::CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize) < ALIGNMENT * 8 {
            "does not align its buffers enough"
        } else {
            return Device::new(self, platform_name, route).map_err(silent);
        };
        Err(objection.into())
    }
}
