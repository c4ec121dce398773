//! Loading Vulkan, and finding its devices.

use super::device::Device;
use super::offer::{Offer, VERSION};
use super::status::Checked;
use crate::loader::Loaded;
use crate::messages::wrong_api;
use alpaka_ir::backend::Driver;
use alpaka_ir::handles::NativeDevice;
use alpaka_ir::{ApiKind, Error, Result};
use ash::vk::{self, Handle};
use std::sync::{Arc, LazyLock};

const LIBRARY: &str = cfg_select! {
    windows => { "vulkan-1.dll" }
    target_vendor = "apple" => { "libvulkan.1.dylib" }
    _ => { "libvulkan.so.1" }
};

fn unavailable(reason: impl Into<String>) -> Error {
    Error::unavailable(ApiKind::Vulkan, reason)
}

fn entry() -> Result<&'static ash::Entry> {
    static ENTRY: LazyLock<Result<ash::Entry>> = LazyLock::new(|| {
        // SAFETY: the field has that function's type.
        let found = Loaded::open(LIBRARY)
            .and_then(|loaded| unsafe { loaded.find("vkGetInstanceProcAddr") });
        let get_instance_proc_addr = found.map_err(|failure| {
            unavailable(format!(
                "{failure}; it comes with a GPU's driver, or as Debian's libvulkan1"
            ))
        })?;
        // SAFETY: it is the loader's, which stays loaded.
        Ok(unsafe {
            ash::Entry::from_static_fn(ash::StaticFn {
                get_instance_proc_addr,
            })
        })
    });
    ENTRY.as_ref().map_err(Error::clone)
}

/// It is never destroyed, as its devices last for the life of the process.
fn new_instance(entry: &ash::Entry) -> Result<ash::Instance> {
    // SAFETY: these two take no handle.
    let (version, extensions) = unsafe {
        (
            entry
                .try_enumerate_instance_version()
                .of("vkEnumerateInstanceVersion")?,
            entry
                .enumerate_instance_extension_properties(None)
                .of("vkEnumerateInstanceExtensionProperties")?,
        )
    };
    if version.is_none_or(|version| version < VERSION) {
        return Err(unavailable(format!(
            "{LIBRARY} is older than Vulkan 1.3; update it"
        )));
    }
    let application = vk::ApplicationInfo::default()
        .engine_name(c"alpaka")
        .api_version(VERSION);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    // MoltenVK is listed only to those who ask for it.
    let portability = ash::khr::portability_enumeration::NAME;
    let names = [portability.as_ptr()];
    if extensions
        .iter()
        .any(|extension| extension.extension_name_as_c_str() == Ok(portability))
    {
        info = (info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR))
            .enabled_extension_names(&names);
    }
    // SAFETY: `info` is complete.
    match unsafe { entry.create_instance(&info, None) } {
        Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => {
            Err(unavailable("the loader finds no driver"))
        }
        made => made.of("vkCreateInstance"),
    }
}

/// They are never dropped. NVIDIA's driver can deadlock if one `VkDevice` is destroyed while another is in use.
pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    static DEVICES: LazyLock<Result<Vec<Arc<dyn Driver>>>> = LazyLock::new(find_devices);
    DEVICES.clone()
}

fn find_devices() -> Result<Vec<Arc<dyn Driver>>> {
    let failed = |error: Error| match error {
        Error::Unavailable { .. } => error,
        _ => unavailable(format!("listing the devices failed ({error})")),
    };
    let entry = entry()?;
    let instance = Arc::new(new_instance(entry).map_err(failed)?);
    // SAFETY: the instance is alive.
    let listed = unsafe { instance.enumerate_physical_devices() };
    let (mut offers, mut passed_over) = (Vec::new(), String::new());
    for physical in listed.of("vkEnumeratePhysicalDevices").map_err(failed)? {
        // SAFETY: it is the instance's.
        match unsafe { Offer::of(entry, &instance, physical) } {
            Ok(offer) => offers.push(offer),
            Err(reason) => passed_over += &format!("; {reason}"),
        }
    }
    if offers.is_empty() {
        return Err(unavailable(format!(
            "it has no device that can be used{passed_over}"
        )));
    }
    offers.sort_by_key(|offer| offer.rank);
    let device = |offer| Arc::new(Device::new(offer)) as Arc<dyn Driver>;
    Ok(offers.into_iter().map(device).collect())
}

/// # Safety
///
/// As for [`crate::vulkan::adopt`].
pub unsafe fn adopt(native: NativeDevice) -> Result<Arc<dyn Driver>> {
    let NativeDevice::Vulkan {
        instance,
        physical_device,
        device,
        queue_family,
        queue_index,
    } = native
    else {
        return Err(wrong_api(ApiKind::Vulkan, native));
    };
    // SAFETY: the caller's promise.
    unsafe {
        let instance = ash::Instance::load(entry()?.static_fn(), Handle::from_raw(instance));
        let offer = Offer::of(
            entry()?,
            &Arc::new(instance),
            Handle::from_raw(physical_device),
        )
        .map_err(unavailable)?;
        let device = Device::adopt(offer, Handle::from_raw(device), queue_family, queue_index)?;
        Ok(Arc::new(device))
    }
}
