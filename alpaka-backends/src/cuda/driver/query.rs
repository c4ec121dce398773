//! What the driver says of itself and of its GPUs. None of it needs a context.

use super::api;
use super::types::{CUdevice, CUdevice_attribute};
use crate::messages::text_of;
use alpaka_ir::Result;

/// The major and the minor version of CUDA that the driver belongs to.
pub fn driver_version() -> Result<(i32, i32)> {
    let mut version = 0;
    // SAFETY: `version` is writable.
    unsafe { api::cuDriverGetVersion(&mut version) }.check("cuDriverGetVersion")?;
    Ok((version / 1000, version % 1000 / 10))
}

pub fn device_count() -> Result<i32> {
    let mut count = 0;
    // SAFETY: `count` is writable.
    unsafe { api::cuDeviceGetCount(&mut count) }.check("cuDeviceGetCount")?;
    Ok(count)
}

/// A GPU that the driver listed.
#[derive(Clone, Copy)]
pub struct DeviceId(CUdevice);

impl DeviceId {
    pub fn at(ordinal: i32) -> Result<Self> {
        let mut raw = 0;
        // SAFETY: `raw` is writable.
        unsafe { api::cuDeviceGet(&mut raw, ordinal) }.check("cuDeviceGet")?;
        Ok(Self(raw))
    }

    pub fn raw(self) -> CUdevice {
        self.0
    }

    pub fn name(self) -> Result<String> {
        let mut name = [0_u8; 256];
        // SAFETY: the name has the room that is stated.
        unsafe { api::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, self.0) }
            .check("cuDeviceGetName")?;
        Ok(text_of(&name))
    }

    pub fn total_memory(self) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: `bytes` is writable.
        unsafe { api::cuDeviceTotalMem_v2(&mut bytes, self.0) }.check("cuDeviceTotalMem")?;
        Ok(bytes)
    }

    pub fn attribute(self, attribute: CUdevice_attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: `value` is writable.
        unsafe { api::cuDeviceGetAttribute(&mut value, attribute, self.0) }
            .check("cuDeviceGetAttribute")?;
        Ok(value)
    }
}
