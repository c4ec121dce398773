//! The ways into the back end.

use super::context::Context;
use super::disguise::disguise;
use super::fusion;
use super::heap::{GRANULE, Share};
use super::logical::Logical;
use super::memory::{Allocation, Span};
use super::module::Kernel;
use super::offer::Offer;
use super::replay::Replays;
use super::stream::Queue;
use crate::lazy::Lazy;
use crate::messages::{foreign_object, wrong_api};
use crate::spirv::shader;
use alpaka_ir::backend::{
    Base, Code, Compiler, Driver, Engine, Legalisations, Limits, Memory, Module, Side, Step, Stream,
};
use alpaka_ir::handles::{NativeDevice, NativeMemory, NativeQueue};
use alpaka_ir::{ApiKind, Error, MemoryKind, Program, Properties, Result, Type};
use ash::vk::{self, Handle};
use std::any::Any;
use std::sync::Arc;

/// CUDA's. Vulkan has no limit, since what is not pushed goes through memory.
const PARAM_BYTES: usize = 4096;

pub struct Device {
    offer: Arc<Offer>,
    context: Lazy<Context>,
    unfused: Lazy<Vec<Type>>,
}

impl Device {
    pub fn new(offer: Offer) -> Self {
        Self {
            offer: offer.into(),
            context: Lazy::new(),
            unfused: Lazy::new(),
        }
    }

    /// # Safety
    ///
    /// As for [`Logical::adopt`].
    pub unsafe fn adopt(offer: Offer, raw: vk::Device, family: u32, queue: u32) -> Result<Self> {
        let device = Self::new(offer.without_extensions());
        (device.context).get(|| {
            // SAFETY: the caller's promise.
            unsafe { Logical::adopt(&device.offer, raw, family, queue) }.map(Context::new)
        })?;
        Ok(device)
    }

    fn context(&self) -> Result<Arc<Context>> {
        self.context
            .get(|| Logical::new(&self.offer).map(Context::new))
    }

    /// The floats whose multiply-add rounds twice.
    fn unfused(&self) -> Result<Arc<Vec<Type>>> {
        self.unfused.get(|| fusion::unfused_types(self.context()?))
    }

    /// The device's memory, once it has a copy of `bytes`.
    fn holding(&self, bytes: &[u8]) -> Result<Share> {
        let share = self.context()?.local_heap.allocate(bytes.len())?;
        let (memory, mut stream) = (Allocation::Adopted(share.span), self.stream(false)?);
        let [from, to] = [Base::Host(bytes.as_ptr().cast_mut()), Base::Device(&memory)]
            .map(|base| Side::row(base, 0, bytes.len()));
        // SAFETY: both sides are that long, and a stream is dropped only when its work has ended.
        unsafe { stream.copy(from, to, [bytes.len(), 1, 1]) }?;
        stream.finish().map(|()| share)
    }
}

impl Driver for Device {
    fn properties(&self) -> &Properties {
        &self.offer.properties
    }

    fn free_memory(&self) -> Option<u64> {
        self.offer.free_memory()
    }

    fn largest_allocation(&self) -> usize {
        // A block has a granule to spare.
        (self.offer.largest_buffer / GRANULE - 1) * GRANULE
    }

    fn trim(&self) {
        if let Some(context) = self.context.peek() {
            context.local_heap.trim();
            context.host_heap.trim();
        }
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Box<dyn Memory>> {
        if bytes > self.largest_allocation() {
            let reason = format!(
                "one buffer holds at most {} bytes",
                self.largest_allocation()
            );
            return Err(Error::driver(ApiKind::Vulkan, "vkCreateBuffer", reason));
        }
        let context = self.context()?;
        let heap = match kind {
            MemoryKind::Device => &context.local_heap,
            _ => &context.host_heap,
        };
        Ok(Box::new(Allocation::Ours(heap.allocate(bytes)?)))
    }

    fn stream(&self, timed: bool) -> Result<Box<dyn Stream>> {
        let context = self.context()?;
        let queue = context.device.next_queue();
        Ok(Box::new(Queue::new(context, queue, timed)?))
    }

    fn must_finish_before_exit(&self) -> bool {
        true
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Compiled(self)
    }

    fn native(&self) -> Result<NativeDevice> {
        let device = &self.context()?.device;
        Ok(NativeDevice::Vulkan {
            instance: self.offer.instance.handle().as_raw(),
            physical_device: self.offer.physical.as_raw(),
            device: device.raw.handle().as_raw(),
            queue_family: device.family,
            queue_index: device.first_queue,
        })
    }

    fn with_queues_locked(&self, calls: &mut dyn FnMut()) -> Result<()> {
        let context = self.context()?;
        let _queues = context.device.lock_queues();
        calls();
        Ok(())
    }

    unsafe fn adopt_stream(&self, native: NativeQueue, timed: bool) -> Result<Box<dyn Stream>> {
        let NativeQueue::Vulkan { queue } = native else {
            return Err(wrong_api(ApiKind::Vulkan, native));
        };
        Ok(Box::new(Queue::new(
            self.context()?,
            Handle::from_raw(queue),
            timed,
        )?))
    }

    unsafe fn adopt_memory(
        &self,
        memory: NativeMemory,
        _bytes: usize,
    ) -> Result<(Box<dyn Memory>, usize)> {
        let NativeMemory::Vulkan { buffer, offset } = memory else {
            return Err(wrong_api(ApiKind::Vulkan, memory));
        };
        // SAFETY: the caller's promise.
        let start = unsafe { Span::of(&self.context()?.device.raw, Handle::from_raw(buffer)) };
        Ok((Box::new(Allocation::Adopted(start)), offset))
    }
}

impl Compiler for Device {
    fn limits(&self) -> Limits {
        let [z, y, x] = self.offer.properties.max_grid_extents;
        // If the trial fails, `compile` gives the error.
        let is_unfused = self.unfused().is_ok_and(|types| types.contains(&Type::F32));
        Limits {
            grid: [x, y, z].map(|most| most as u32),
            param_bytes: PARAM_BYTES,
            pointer_bytes: size_of::<u64>(),
            early_exit: false,
            one_barrier: false,
            idle_thread: false,
            gangs: false,
            shallow_branches: self.offer.quirks.loses_deep_branches,
            narrow_registers: true,
            newton_steps: false,
            reads_words: true,
            legalisations: Legalisations {
                widen_mul_add: is_unfused && self.offer.properties.has_f64,
                ..self.offer.features.legalisations()
            },
        }
    }

    fn compile(&self, program: &Program, emitted: &mut dyn FnMut(Code)) -> Result<Box<dyn Module>> {
        let function = program.function();
        let unfused = fusion::objection(function, &self.unfused()?);
        if let Some(reason) = unfused.or_else(|| self.offer.quirks.objection(function)) {
            return Err(Error::unsupported(&function.name, reason));
        }
        let mut shader = shader::emit(&disguise(program, self.offer.quirks)?, self.offer.features)?;
        emitted(Code {
            extension: "comp.spv",
            bytes: bytemuck::cast_slice(&shader.words).into(),
        });
        let data = std::mem::take(&mut shader.data);
        let data = (!data.is_empty())
            .then(|| self.holding(&data))
            .transpose()?;
        Ok(Box::new(Kernel::new(
            &self.context()?.device,
            shader,
            data,
        )?))
    }

    unsafe fn replay(
        &self,
        stream: &mut dyn Stream,
        graph: &mut Option<Box<dyn Any + Send>>,
        steps: &[Step<'_>],
    ) -> Result<()> {
        let replays = graph.get_or_insert_with(|| Box::new(Replays::default()));
        let replays = replays
            .downcast_mut::<Replays>()
            .ok_or_else(foreign_object)?;
        // SAFETY: the caller's promise.
        unsafe { replays.replay(Queue::of(stream)?, steps) }
    }
}
