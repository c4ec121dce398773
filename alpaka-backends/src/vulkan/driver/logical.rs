//! A `VkDevice` with its queues. Each object that is made on it keeps it alive.

use super::lock;
use super::offer::Offer;
use super::status::Checked;
use alpaka_ir::{ApiKind, Error, Result};
use ash::vk;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

/// Each takes the driver time to make, and more do not run at once.
const MOST_QUEUES: u32 = 4;

pub struct Logical {
    pub raw: ash::Device,
    pub offer: Arc<Offer>,
    pub family: u32,
    /// The index in its family of the first of `queues`.
    pub first_queue: u32,
    queues: Vec<vk::Queue>,
    streams: AtomicUsize,
    /// Calls on a queue must not overlap.
    submitting: Mutex<()>,
    /// That of every pipeline: all the push constants, and no descriptors.
    pub layout: vk::PipelineLayout,
    /// Each allocation holds a clone.
    allocations: Permit,
}

/// Stands for one of the allocations that a device may have.
pub type Permit = Arc<()>;

fn computes(family: &vk::QueueFamilyProperties) -> bool {
    family.queue_flags.contains(vk::QueueFlags::COMPUTE)
}

fn draws(family: &vk::QueueFamilyProperties) -> bool {
    family.queue_flags.contains(vk::QueueFlags::GRAPHICS)
}

impl Logical {
    /// It takes a family that does not draw, if there is one. On an H100, a scan is a third slower in the other.
    pub fn new(offer: &Arc<Offer>) -> Result<Self> {
        let families = offer
            .families
            .iter()
            .enumerate()
            .filter(|(_, family)| computes(family));
        let (family, count) = families
            .map(|(index, family)| (index as u32, family.queue_count.min(MOST_QUEUES)))
            .rev()
            .max_by_key(|&(index, count)| (!draws(&offer.families[index as usize]), count))
            .ok_or_else(|| {
                Error::Invalid(format!(
                    "{} has no queue for kernels",
                    offer.properties.name
                ))
            })?;
        let priorities = vec![0.5; count as usize];
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&priorities)];
        let (extensions, mut switches) = offer.to_enable();
        let (names, mut features) = (
            Vec::from_iter(extensions.iter().map(|name| name.as_ptr())),
            switches.chain(&extensions),
        );
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(&mut features);
        // SAFETY: the device offers all that `info` asks for, and so then has those queues.
        unsafe {
            let raw = offer
                .instance
                .create_device(offer.physical, &info, None)
                .of("vkCreateDevice")?;
            Self::of(offer, raw, family, 0..count)
        }
    }

    /// # Safety
    ///
    /// The device is of the offer, has its features and that queue, and outlives the result.
    pub unsafe fn adopt(
        offer: &Arc<Offer>,
        raw: vk::Device,
        family: u32,
        queue: u32,
    ) -> Result<Self> {
        if !offer.families.get(family as usize).is_some_and(computes) {
            let name = &offer.properties.name;
            return Err(Error::Invalid(format!(
                "the queue family {family} of {name} does not compute"
            )));
        }
        // SAFETY: the caller's promise.
        unsafe {
            let raw = ash::Device::load(offer.instance.fp_v1_0(), raw);
            Self::of(offer, raw, family, queue..queue + 1)
        }
    }

    /// # Safety
    ///
    /// As for `adopt`.
    unsafe fn of(
        offer: &Arc<Offer>,
        raw: ash::Device,
        family: u32,
        queues: std::ops::Range<u32>,
    ) -> Result<Self> {
        let mut logical = Self {
            offer: offer.clone(),
            family,
            first_queue: queues.start,
            // SAFETY: the caller's promise.
            queues: queues
                .map(|index| unsafe { raw.get_device_queue(family, index) })
                .collect(),
            raw,
            streams: AtomicUsize::new(0),
            submitting: Mutex::new(()),
            layout: vk::PipelineLayout::null(),
            allocations: Permit::default(),
        };
        let ranges = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(offer.limits.max_push_constants_size)];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
        // SAFETY: the range is the device's limit.
        logical.layout = unsafe { logical.raw.create_pipeline_layout(&info, None) }
            .of("vkCreatePipelineLayout")?;
        Ok(logical)
    }

    /// The queue for a new stream. They take turns.
    pub fn next_queue(&self) -> vk::Queue {
        self.queues[self.streams.fetch_add(1, Ordering::Relaxed) % self.queues.len()]
    }

    /// A driver need not check its own limit.
    pub fn permit_allocation(&self) -> Result<Permit> {
        let (permit, most) = (
            self.allocations.clone(),
            self.offer.limits.max_memory_allocation_count,
        );
        if Arc::strong_count(&permit) - 1 > most as usize {
            let reason =
                format!("the device has all its {most} allocations; use fewer and larger buffers");
            return Err(Error::driver(ApiKind::Vulkan, "vkAllocateMemory", reason));
        }
        Ok(permit)
    }

    pub fn lock_queues(&self) -> MutexGuard<'_, ()> {
        lock(&self.submitting)
    }
}

impl Drop for Logical {
    fn drop(&mut self) {
        // SAFETY: all that was made on the device has been dropped, and so its work has ended.
        unsafe { self.raw.destroy_pipeline_layout(self.layout, None) }
    }
}

/// An object of a device, which is destroyed on drop. No work may be using it by then.
pub struct Owned<T: Object> {
    pub raw: T,
    pub device: Arc<Logical>,
}

/// A kind of handle.
pub trait Object: Copy {
    /// # Safety
    ///
    /// It is the device's, and nothing uses it any more.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! objects {
    ($($handle:ident: $destroy:ident),*) => {$(
        impl Object for vk::$handle {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's promise.
                unsafe { device.$destroy(self, None) }
            }
        }
    )*};
}

objects! {
    Buffer: destroy_buffer,
    CommandPool: destroy_command_pool,
    DeviceMemory: free_memory,
    Pipeline: destroy_pipeline,
    QueryPool: destroy_query_pool,
    Semaphore: destroy_semaphore,
    ShaderModule: destroy_shader_module
}

impl Logical {
    /// # Safety
    ///
    /// The object is new, and of this device.
    pub unsafe fn own<T: Object>(self: &Arc<Self>, raw: T) -> Owned<T> {
        let device = self.clone();
        Owned { raw, device }
    }
}

impl<T: Object> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: it was new when it was taken, and its holder outlives its work.
        unsafe { self.raw.destroy(&self.device.raw) }
    }
}
