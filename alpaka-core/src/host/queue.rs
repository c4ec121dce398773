//! Queues.

use super::buffer::Allocation;
use super::compile::Known;
use super::kernel::Code;
use super::lane::{Lane, State};
use super::plan::{self, Plan};
use super::{Any, Arguments, Buffer, BufferRef, Device, FrameSpec, Launch, run_native, volume};
use crate::backend::{Argument, Compiler, Engine};
use crate::ir::Const;
use crate::lang::{Element, Extents};
use crate::{Error, Result};
use std::fmt;
use std::sync::Arc;

/// Runs work on one device, in the order in which it was given.
///
/// A mistake that can be seen at once is returned at once. What goes wrong while the work runs, such
/// as a [`Fault`](crate::Fault), is returned once, by the next [`wait`](Self::wait) or
/// [`download`](Self::download). The queue works afterwards. Dropping it waits for its work.
pub struct Queue<A = Any> {
    device: Device<A>,
    lane: Owner,
}

/// Reports the error that nobody waited for.
struct Owner(Arc<Lane>);

impl Drop for Owner {
    fn drop(&mut self) {
        if let Err(error) = self.0.wait() {
            eprintln!("alpaka: a queue was dropped with an error that nobody waited for: {error}");
        }
    }
}

impl<A> Queue<A> {
    pub(super) fn new(device: Device<A>) -> Result<Self> {
        Ok(Self {
            lane: Owner(Arc::new(Lane::new(device.core.driver.stream()?))),
            device,
        })
    }

    /// Its device.
    pub fn device(&self) -> &Device<A> {
        &self.device
    }

    /// The same queue, with its back end no longer in the type.
    pub fn into_any(self) -> Queue {
        Queue {
            device: self.device.to_any(),
            lane: self.lane,
        }
    }

    /// A new buffer of zeros.
    pub fn zeros<T: Element, const D: usize>(
        &self,
        extents: impl Extents<D>,
    ) -> Result<Buffer<T, D, A>> {
        let buffer = Buffer::allocate(&self.device.core, extents.to_array())?;
        // SAFETY: `transfer` gives live memory of that size, which it has ordered against other queues.
        self.transfer((&buffer).into(), true, |state, allocation, bytes| unsafe {
            state.stream.zero(&*allocation.memory, bytes)
        })?;
        Ok(buffer)
    }

    /// A new buffer of one dimension, with a copy of `data`.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<Buffer<T, 1, A>> {
        self.upload_shaped(data, data.len())
    }

    /// A new buffer with a copy of `data`, whose length must be the product of `extents`.
    pub fn upload_shaped<T: Element, const D: usize>(
        &self,
        data: &[T],
        extents: impl Extents<D>,
    ) -> Result<Buffer<T, D, A>> {
        let extents = extents.to_array();
        if volume(&extents) != Some(data.len()) {
            return Err(Error::Invalid(format!(
                "cannot upload {} elements as a buffer of extents {extents:?}",
                data.len()
            )));
        }
        let buffer = Buffer::allocate(&self.device.core, extents)?;
        // SAFETY: as in `zeros`, and `data` has that size.
        self.transfer((&buffer).into(), true, |state, allocation, bytes| unsafe {
            state
                .stream
                .upload(&*allocation.memory, data.as_ptr().cast(), bytes)
        })?;
        Ok(buffer)
    }

    /// Waits for the work so far, and gives a buffer's elements, the last index fastest.
    pub fn download<'a, T: Element, const D: usize>(
        &self,
        buffer: impl Into<BufferRef<'a, T, D>>,
    ) -> Result<Vec<T>> {
        let buffer = buffer.into();
        self.check_device(buffer.allocation, || "download".into())?;
        let mut data = Vec::<T>::new();
        data.try_reserve_exact(buffer.len())
            .map_err(|error| Error::Allocation {
                what: format!("{} elements", buffer.len()),
                device: "the host".into(),
                reason: error.to_string(),
            })?;
        let to = data.as_mut_ptr();
        // SAFETY: as in `zeros`, and `data` has room for that size.
        let copied = self.transfer(buffer, false, |state, allocation, bytes| unsafe {
            state.stream.download(&*allocation.memory, to.cast(), bytes)
        });
        self.wait().and(copied)?;
        // SAFETY: the copy filled it, and a buffer only ever holds valid elements.
        unsafe { data.set_len(buffer.len()) };
        Ok(data)
    }

    /// Launches a kernel. Its first launch on a device compiles it.
    pub fn enqueue<const D: usize>(&self, spec: FrameSpec<D>, launch: Launch<'_, D>) -> Result<()> {
        let (code, arguments, driver) = (
            launch.kernel().code,
            &launch.arguments,
            &self.device.core.driver,
        );
        for buffer in &arguments.buffers {
            self.check_device(buffer.allocation, || format!("launch `{}`", code.name))?;
        }
        let known = self.device.core.kernels.get(&code, driver.properties())?;
        let threads = driver
            .properties()
            .max_threads_per_block
            .min(plan::BLOCK_THREADS);
        let (frames, frame) = spec.resolve(&code, |extents| match driver.engine() {
            Engine::Native(workers) => plan::cpu_frame(extents, workers.count()),
            Engine::Compiled(_) => plan::gpu_frame(extents, known.prepared.pack, threads),
        })?;
        if frames.contains(&0) {
            return Ok(());
        }
        match driver.engine() {
            Engine::Native(workers) => {
                // SAFETY: a launch holds its own kernel's arguments. A native device's work ends
                // within each call, so the borrows in the launch rule out every conflict.
                let ran = unsafe {
                    run_native::run(workers, &code, &known.prepared, arguments, &frames, &frame)
                };
                ran.unwrap_or_else(|fault| self.lane.0.defer(fault));
                Ok(())
            }
            Engine::Compiled(compiler) => {
                let plan = Plan::new(
                    &code,
                    frames,
                    frame,
                    known.prepared.pack,
                    threads,
                    compiler.limits().grid,
                );
                self.launch_compiled(compiler, &code, &known, &plan, arguments)
            }
        }
    }

    /// Waits for the work so far, and returns its first error.
    pub fn wait(&self) -> Result<()> {
        self.lane.0.wait()
    }

    fn launch_compiled(
        &self,
        compiler: &dyn Compiler,
        code: &Code,
        known: &Known,
        plan: &Plan,
        arguments: &Arguments<'_>,
    ) -> Result<()> {
        let driver = &*self.device.core.driver;
        let compiled = known.compile(code, &plan.shape, driver.properties(), compiler)?;
        let words = plan
            .params
            .iter()
            .map(|&extent| extent as u64)
            .chain(arguments.words.iter().copied());
        let uses = arguments
            .buffers
            .iter()
            .map(|buffer| (buffer.allocation, buffer.writes));
        self.ordered(uses, |state| {
            let mut values: Vec<_> = words
                .zip(&compiled.params)
                .map(|(word, &ty)| Argument::Scalar(Const::new(ty, word)))
                .collect();
            for buffer in &arguments.buffers {
                values[plan.params.len() + buffer.position] =
                    Argument::Memory(&*buffer.allocation.memory);
            }
            values.extend(
                state
                    .reports
                    .arguments(driver, &mut *state.stream, &compiled)?,
            );
            // SAFETY: the values are in the order of the program's parameters, the views' extents are
            // true, and `ordered` keeps the buffers alive and free of conflicts.
            unsafe {
                compiled
                    .module
                    .launch(&mut *state.stream, plan.grid, 0, &values)
            }
        })
    }

    /// Queues work on all of a buffer's bytes, if it has any.
    fn transfer<T, const D: usize>(
        &self,
        buffer: BufferRef<'_, T, D>,
        writes: bool,
        work: impl FnOnce(&mut State, &Allocation, usize) -> Result<()>,
    ) -> Result<()> {
        match buffer.len() * size_of::<T>() {
            0 => Ok(()),
            bytes => self.ordered([(buffer.allocation, writes)].into_iter(), |state| {
                work(state, buffer.allocation, bytes)
            }),
        }
    }

    /// Queues work after whatever it would race with, and leaves word with its buffers.
    fn ordered<'a>(
        &self,
        uses: impl Iterator<Item = (&'a Allocation, bool)> + Clone,
        work: impl FnOnce(&mut State) -> Result<()>,
    ) -> Result<()> {
        let lane = &self.lane.0;
        uses.clone()
            .for_each(|(allocation, writes)| allocation.await_conflicts(lane, writes));
        let (ticket, queued) = lane.submit(work);
        uses.for_each(|(allocation, writes)| allocation.note_use(lane, ticket, writes));
        queued
    }

    fn check_device(&self, allocation: &Allocation, action: impl FnOnce() -> String) -> Result<()> {
        if Arc::ptr_eq(&allocation.device, &self.device.core) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "cannot {} on {}: a buffer is on {}; download it there, and upload it here",
            action(),
            self.device.id(),
            allocation.device.id()
        )))
    }
}

impl<A> fmt::Debug for Queue<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a queue on {:?}", self.device)
    }
}
