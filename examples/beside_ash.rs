//! A renderer on `ash` takes a kernel's pixels into an image of its own, with no trip through the host.
//!
//! The renderer makes the `VkDevice`, since only it knows which extensions it needs. The library then works on that.

use alpaka::interop::{NativeDevice, NativeMemory, NativeQueue};
use alpaka::prelude::*;
use anyhow::{Context, Result, bail, ensure};
use ash::vk::{self, Handle};

const SIDE: u32 = 64;

#[kernel]
fn paint(acc: &impl Acc<2>, mut pixels: ViewMut<[u8; 4], 2>) {
    for [y, x] in acc.elements(pixels.extents()) {
        pixels[[y, x]] = [(4 * x) as u8, (4 * y) as u8, 0, 255];
    }
}

/// The process ends before any of it would be destroyed.
struct Renderer {
    device: ash::Device,
    handles: NativeDevice,
    image: vk::Image,
    commands: vk::CommandBuffer,
}

impl Renderer {
    /// # Safety
    ///
    /// Vulkan's loader and drivers are sound.
    unsafe fn new() -> Result<Self> {
        // SAFETY: each object is made from those before it, with features that `docs/interop.md` requires.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load()?));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance = entry.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let physical = *instance
                .enumerate_physical_devices()?
                .first()
                .context("Vulkan has no device")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let draws = |family: &vk::QueueFamilyProperties| {
                family
                    .queue_flags
                    .contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
            };
            let family = families.iter().position(draws).context("no queue draws")? as u32;

            // All that the device offers includes what the library needs.
            let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut v11)
                .push_next(&mut v12)
                .push_next(&mut v13);
            instance.get_physical_device_features2(physical, &mut features);
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .push_next(&mut features);
            let device = instance.create_device(physical, &info, None)?;

            let info = vk::ImageCreateInfo::default()
                .image_type(vk::ImageType::TYPE_2D)
                .format(vk::Format::R8G8B8A8_UNORM)
                .extent(region(0).image_extent)
                .mip_levels(1)
                .array_layers(1)
                .samples(vk::SampleCountFlags::TYPE_1)
                .usage(
                    vk::ImageUsageFlags::SAMPLED
                        | vk::ImageUsageFlags::TRANSFER_DST
                        | vk::ImageUsageFlags::TRANSFER_SRC,
                );
            let image = device.create_image(&info, None)?;
            let needs = device.get_image_memory_requirements(image);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(needs.memory_type_bits.trailing_zeros());
            device.bind_image_memory(image, device.allocate_memory(&info, None)?, 0)?;
            let pool = device.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(family),
                None,
            )?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1);
            Ok(Self {
                handles: NativeDevice::Vulkan {
                    instance: instance.handle().as_raw(),
                    physical_device: physical.as_raw(),
                    device: device.handle().as_raw(),
                    queue_family: family,
                    queue_index: 0,
                },
                image,
                commands: device.allocate_command_buffers(&info)?[0],
                device,
            })
        }
    }

    /// Copies `pixels` to the image, and that to `screenshot`.
    ///
    /// # Safety
    ///
    /// It is called once, with the queue locked, and with buffers of the image's size.
    unsafe fn draw(
        &self,
        queue: NativeQueue,
        [pixels, screenshot]: [NativeMemory; 2],
    ) -> Result<()> {
        let (
            NativeQueue::Vulkan { queue },
            NativeMemory::Vulkan {
                buffer: from,
                offset: from_offset,
            },
            NativeMemory::Vulkan {
                buffer: to,
                offset: to_offset,
            },
        ) = (queue, pixels, screenshot)
        else {
            bail!("these are no handles of Vulkan");
        };
        let Self {
            ref device,
            image,
            commands,
            ..
        } = *self;
        let (layout, stage) = (vk::ImageLayout::GENERAL, vk::PipelineStageFlags::TRANSFER);
        let barrier = vk::ImageMemoryBarrier::default()
            .image(image)
            .subresource_range(
                vk::ImageSubresourceRange::default()
                    .aspect_mask(vk::ImageAspectFlags::COLOR)
                    .level_count(1)
                    .layer_count(1),
            )
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::TRANSFER_READ | vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(layout);
        // SAFETY: the caller's promise. The library puts barriers between its work and this.
        unsafe {
            let order = |barrier| {
                device.cmd_pipeline_barrier(
                    commands,
                    stage,
                    stage,
                    vk::DependencyFlags::empty(),
                    &[],
                    &[],
                    &[barrier],
                )
            };
            device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            order(barrier);
            device.cmd_copy_buffer_to_image(
                commands,
                Handle::from_raw(from),
                image,
                layout,
                &[region(from_offset)],
            );
            order(barrier.old_layout(layout));
            device.cmd_copy_image_to_buffer(
                commands,
                image,
                layout,
                Handle::from_raw(to),
                &[region(to_offset)],
            );
            device.end_command_buffer(commands)?;
            let batch = [commands];
            let submission = vk::SubmitInfo::default().command_buffers(&batch);
            Ok(device.queue_submit(Handle::from_raw(queue), &[submission], vk::Fence::null())?)
        }
    }
}

/// The whole image, and its pixels so many bytes into a buffer.
fn region(offset: usize) -> vk::BufferImageCopy {
    vk::BufferImageCopy::default()
        .buffer_offset(offset as u64)
        .image_subresource(
            vk::ImageSubresourceLayers::default()
                .aspect_mask(vk::ImageAspectFlags::COLOR)
                .layer_count(1),
        )
        .image_extent(vk::Extent3D::default().width(SIDE).height(SIDE).depth(1))
}

fn main() -> Result<()> {
    // SAFETY: the renderer's device has the features, lasts as long as the process, and gets work only in `draw`.
    let (renderer, device) = unsafe {
        let renderer = Renderer::new()?;
        let device = Vulkan::device_from_native(renderer.handles)?;
        (renderer, device)
    };
    let (queue, extents) = (device.queue()?, [SIDE as usize; 2]);
    let (mut pixels, mut screenshot) = (queue.zeros(extents)?, queue.zeros::<[u8; 4], 2>(extents)?);
    queue.enqueue(FrameSpec::over(extents), paint(&mut pixels))?;
    queue.with_native(
        [(&pixels).into(), (&mut screenshot).into()],
        |native, buffers| {
            // SAFETY: the queue is locked, and both buffers have the image's size and no gaps.
            device.with_queues_locked(|| unsafe { renderer.draw(native, buffers) })
        },
    )???;

    let seen = queue.download(&screenshot)?;
    let is_right = |(at, pixel): (usize, &[u8; 4])| {
        *pixel == [(at % 64 * 4) as u8, (at / 64 * 4) as u8, 0, 255]
    };
    ensure!(
        seen.iter().enumerate().all(is_right),
        "the image has other pixels"
    );
    println!(
        "the renderer's image on {} has the kernel's {} pixels",
        device.properties().name,
        seen.len()
    );
    Ok(())
}
