//! Finding the platforms and their devices, and asking about them.

use super::api::{check, query_list, query_value};
use super::device::Device;
use super::extensions::wanted_warp_size;
use super::ffi::{self, cl_device_id, cl_int, cl_platform_id, cl_uint};
use super::orders::Orders;
use super::route::Route;
use crate::messages::{text_of, wrong_api};
use alpaka_ir::backend::{ALIGNMENT, Driver};
use alpaka_ir::handles::NativeDevice;
use alpaka_ir::{ApiKind, Error, Platform, Result};
use bytemuck::Pod;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const RUNTIMES: &str = "install an OpenCL runtime, such as PoCL or your GPU vendor's, or point \
                        OCL_ICD_VENDORS at the folder with its .icd file";

/// Loaders and runtimes set themselves up in the first query, and not all of them lock that.
fn alone() -> MutexGuard<'static, ()> {
    static LISTING: Mutex<()> = Mutex::new(());
    LISTING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unavailable(reason: String) -> Error {
    Error::unavailable(ApiKind::OpenCl, reason)
}

pub fn platforms() -> Result<Vec<Platform>> {
    let _alone = alone();
    Ok(list_platforms()?
        .into_iter()
        .map(|(_, platform)| platform)
        .collect())
}

/// # Safety
///
/// The context is alive, and has the device.
pub unsafe fn adopt(native: NativeDevice) -> Result<Arc<dyn Driver>> {
    let NativeDevice::OpenCl {
        platform,
        device,
        context,
    } = native
    else {
        return Err(wrong_api(ApiKind::OpenCl, native));
    };
    let _alone = alone();
    let listed = list_platforms()?
        .into_iter()
        .find(|&(id, _)| id == platform);
    let (_, described) = listed.ok_or_else(|| {
        unavailable(format!(
            "the loader does not list the platform {platform:?}"
        ))
    })?;
    let device = DeviceId { platform, device }
        .open(&described, wanted_warp_size()?)
        .map_err(|why| unavailable(format!("the native device {why}")))?;
    // SAFETY: the caller's promise, and the device is new.
    unsafe { device.adopt_context(context) }?;
    Ok(Arc::new(device))
}

pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    let _alone = alone();
    let platforms = list_platforms()?;
    if platforms.is_empty() {
        return Err(unavailable(format!("no platform is installed; {RUNTIMES}")));
    }

    // One broken platform or device must not hide the others.
    let mut usable: Vec<Arc<dyn Driver>> = Vec::new();
    let mut passed_over = Vec::new();
    for (id, platform) in platforms {
        let (ids, platform_name) = (devices_of(id), &platform.name);
        match &ids {
            Ok(ids) if ids.is_empty() => passed_over.push(format!("{platform_name} has no device")),
            Ok(_) => {}
            Err(error) => passed_over.push(format!("{platform_name} does not answer ({error})")),
        }
        for id in ids.unwrap_or_default() {
            match id.open(&platform, wanted_warp_size()?) {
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

fn list_platforms() -> Result<Vec<(cl_platform_id, Platform)>> {
    ffi::load().map_err(|failure| {
        unavailable(format!(
            "{failure}; install a loader of OpenCL 1.2 or later (Debian: ocl-icd-libopencl1), and a runtime"
        ))
    })?;
    let ids = list_ids(
        "clGetPlatformIDs",
        ffi::CL_PLATFORM_NOT_FOUND_KHR,
        |room, ids, count| {
            // SAFETY: `list_ids` gives the room that it states.
            unsafe { ffi::clGetPlatformIDs(room, ids, count) }
        },
    );
    let describe = |(index, id): (usize, cl_platform_id)| {
        let texts = [
            ffi::CL_PLATFORM_NAME,
            ffi::CL_PLATFORM_VENDOR,
            ffi::CL_PLATFORM_VERSION,
        ]
        .map(|what| platform_text(id, what));
        (id, Platform::new(index, texts))
    };
    Ok(ids
        .map_err(|error| unavailable(error.to_string()))?
        .into_iter()
        .enumerate()
        .map(describe)
        .collect())
}

fn platform_text(id: cl_platform_id, what: ffi::cl_platform_info) -> String {
    let text = query_list("clGetPlatformInfo", |room, value, size| {
        // SAFETY: the loader listed the platform, and `query_list` gives the room that it states.
        unsafe { ffi::clGetPlatformInfo(id, what, room, value, size) }
    });
    text.map_or_else(|_| "unknown".into(), |text| text_of(&text))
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

    pub fn platform_name(self) -> String {
        platform_text(self.platform, ffi::CL_PLATFORM_NAME)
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

    pub fn has_extension(self, wanted: &str) -> bool {
        let extensions = self.text(ffi::CL_DEVICE_EXTENSIONS).unwrap_or_default();
        extensions.split_whitespace().any(|name| name == wanted)
    }

    /// None, if the loader is too old to hand them on.
    pub fn intermediate_languages(self) -> String {
        if ffi::clCreateProgramWithIL().is_none() {
            return String::new();
        }
        // Before OpenCL 2.1 this query fails.
        self.text(ffi::CL_DEVICE_IL_VERSION).unwrap_or_default()
    }

    /// The device, or the rest of a sentence that says why it is passed over.
    fn open(self, platform: &Platform, warp_size: usize) -> Result<Device, String> {
        let silent = |error: Error| format!("does not answer ({error})");
        let number = |what: ffi::cl_device_info| self.value::<cl_uint>(what).map_err(silent);
        let orders = Orders::of(self).map_err(silent)?;
        let route = Route::choose(self, orders, warp_size)
            .map_err(silent)?
            .ok_or("takes neither SPIR-V nor OpenCL C 1.2")?;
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
            return Device::new(self, platform, route, orders).map_err(silent);
        };
        Err(objection.into())
    }
}
