//! Shaders as pipelines, and their dispatches.

use super::context::Context;
use super::heap::Share;
use super::lock;
use super::logical::{Logical, Owned};
use super::memory::Span;
use super::recorder::Load;
use super::status::Checked;
use super::stream::Queue;
use crate::messages::foreign_object;
use crate::spirv::shader::{Shader, Slot};
use alpaka_ir::backend::{Argument, Module, Stream};
use alpaka_ir::{Error, Result};
use ash::vk;
use smallvec::SmallVec;
use std::any::Any;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::CString;
use std::sync::{Arc, Mutex};

/// Each size of dynamic shared memory takes a pipeline, so sizes are rounded up to a multiple of this.
const SHARED_GRANULE: usize = 2048;

pub struct Kernel {
    shader: Shader,
    module: Owned<vk::ShaderModule>,
    /// By the length of the dynamic array, or zero without one.
    pipelines: Mutex<HashMap<u32, Owned<vk::Pipeline>>>,
    data: Option<Share>,
}

/// One launch, ready to be recorded.
#[derive(Clone, PartialEq)]
pub struct Dispatch {
    pipeline: vk::Pipeline,
    grid: [u32; 3],
    /// Its share of a submission.
    pub load: Load,
    arguments: SmallVec<[u8; 256]>,
    /// How many of those bytes are push constants.
    pushed: usize,
    /// Where the address of the others goes, if there are any.
    overflow: Option<usize>,
}

impl Kernel {
    /// `data` has the bytes of the shader's own memory, if it has any.
    pub fn new(device: &Arc<Logical>, mut shader: Shader, data: Option<Share>) -> Result<Self> {
        let words = std::mem::take(&mut shader.words);
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        let kernel = Self {
            // SAFETY: the emitter writes valid modules, within the device's features.
            module: unsafe {
                device.own(
                    device
                        .raw
                        .create_shader_module(&info, None)
                        .of("vkCreateShaderModule")?,
                )
            },
            shader,
            pipelines: Mutex::default(),
            data,
        };
        if kernel.shader.dynamic_array.is_none() {
            kernel.pipeline(0)?;
        }
        Ok(kernel)
    }

    pub fn of(module: &dyn Module) -> Result<&Self> {
        (module as &dyn Any)
            .downcast_ref()
            .ok_or_else(foreign_object)
    }

    fn pipeline(&self, dynamic_shared: usize) -> Result<vk::Pipeline> {
        let len = self.shader.dynamic_array.map_or(0, |array| {
            let room = self.module.device.offer.properties.shared_memory_per_block - array.others;
            let bytes = (array.prefix + dynamic_shared)
                .max(1)
                .next_multiple_of(SHARED_GRANULE);
            (bytes.min(room) / array.element_bytes) as u32
        });
        Ok(match lock(&self.pipelines).entry(len) {
            Entry::Occupied(known) => known.get().raw,
            Entry::Vacant(place) => place.insert(self.compile(len)?).raw,
        })
    }

    fn compile(&self, dynamic_len: u32) -> Result<Owned<vk::Pipeline>> {
        let (device, shader) = (&self.module.device, &self.shader);
        let name = CString::new(&*shader.entry_point)
            .map_err(|error| Error::Internal(error.to_string()))?;
        let (entries, len) = (
            [vk::SpecializationMapEntry::default().size(size_of::<u32>())],
            dynamic_len.to_ne_bytes(),
        );
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(&len);
        let mut lanes = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(device.offer.features.warp_size as u32);
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(self.module.raw)
            .name(&name);
        if shader.dynamic_array.is_some() {
            stage = stage.specialization_info(&constants);
        }
        if shader.needs_full_warps {
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        if shader.uses_warps && device.offer.chooses_subgroups {
            stage = stage.push_next(&mut lanes);
        }
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(device.layout);
        // SAFETY: the module is alive, and its block and its arrays are within the device's limits.
        unsafe {
            let made =
                (device.raw).create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            Ok(device.own(
                made.map_err(|(_, code)| code)
                    .of("vkCreateComputePipelines")?[0],
            ))
        }
    }

    /// `words` has the bits or the address for each parameter. Those that it lacks are zero.
    pub fn dispatch(
        &self,
        grid: [u32; 3],
        dynamic_shared: usize,
        words: impl Iterator<Item = Result<u64>>,
    ) -> Result<Dispatch> {
        let layout = &self.shader.arguments;
        let mut arguments = SmallVec::from_elem(0, layout.bytes);
        let data = self
            .data
            .iter()
            .map(|data| (&layout.data, Ok(data.span.address)));
        for (slot, word) in layout.params.iter().zip(words).chain(data) {
            if let Some(Slot { offset, ty }) = *slot {
                arguments[offset..][..ty.size()].copy_from_slice(&word?.to_le_bytes()[..ty.size()]);
            }
        }
        Ok(Dispatch {
            pipeline: self.pipeline(dynamic_shared)?,
            grid,
            load: Load::of(&self.module.device, grid, self.shader.threads),
            arguments,
            pushed: layout.pushed,
            overflow: layout.overflow.map(|slot| slot.offset),
        })
    }
}

/// The words for [`Kernel::dispatch`].
pub fn words_of(arguments: &[Argument<'_>]) -> impl Iterator<Item = Result<u64>> {
    arguments.iter().map(|argument| match *argument {
        Argument::Scalar(value) => Ok(value.bits()),
        Argument::Memory(memory, offset) => Ok(Span::in_memory(memory)?.after(offset).address),
    })
}

impl Module for Kernel {
    unsafe fn launch(
        &self,
        stream: &mut dyn Stream,
        grid: [u32; 3],
        dynamic_shared: usize,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let dispatch = self.dispatch(grid, dynamic_shared, words_of(arguments))?;
        // SAFETY: the caller's promise.
        unsafe { Queue::of(stream)?.dispatch(dispatch, None) }.map(drop)
    }
}

impl Dispatch {
    /// Puts the arguments that are not pushed into memory, which must outlive the work.
    pub fn stage_overflow(&mut self, context: &Context) -> Result<Option<Share>> {
        let Some(offset) = self.overflow else {
            return Ok(None);
        };
        let share = context.stage(&self.arguments[self.pushed..])?;
        let address = share.span.address.to_le_bytes();
        self.arguments[offset..][..address.len()].copy_from_slice(&address);
        Ok(Some(share))
    }

    /// # Safety
    ///
    /// `commands` is being recorded, the overflow is staged, and the launch is sound.
    pub unsafe fn record(&self, device: &Logical, commands: vk::CommandBuffer) {
        let ([x, y, z], pushed) = (self.grid, &self.arguments[..self.pushed]);
        // SAFETY: the caller's promise.
        unsafe {
            (device.raw).cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, self.pipeline);
            if !pushed.is_empty() {
                (device.raw).cmd_push_constants(
                    commands,
                    device.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    pushed,
                );
            }
            device.raw.cmd_dispatch(commands, x, y, z);
        }
    }
}
