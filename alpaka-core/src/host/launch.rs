//! From a spec and a kernel's arguments to work on a queue.

use super::buffer::Allocation;
use super::kernel::Code;
use super::plan::{self, Plan};
use super::spec::{Tiles, Tiling, refusal};
use super::{Arguments, Queue, run_native, volume};
use crate::backend::{Argument, Compiler, Engine, Workers};
use crate::ir::{Const, Function, Space};
use crate::stage::{BlockShape, Implicit};
use crate::{Error, Result};
use std::sync::Arc;

impl<A> Queue<A> {
    pub(super) fn launch<const D: usize>(
        &self,
        tiling: Tiling<D>,
        code: &Code,
        arguments: &Arguments<'_>,
    ) -> Result<()> {
        for buffer in &arguments.buffers {
            self.check_device(buffer.allocation, || format!("launch `{}`", code.name))?;
        }
        let (device, properties) = (&self.device().core, self.device().properties());
        let most_threads = properties.max_threads_per_block;
        let engine = self
            .workers
            .as_deref()
            .map_or_else(|| device.driver.engine(), Engine::Native);
        let pack = || device.kernels.pack(code, properties);
        let tiles = tiling.resolve(code, |extents| match engine {
            Engine::Native(workers) => plan::cpu_frame(extents, workers.count()),
            Engine::Compiled(_) => plan::gpu_frame(extents, pack(), most_threads),
        })?;
        if !tiles.by_frames && volume(&tiles.frame).is_none_or(|threads| threads > most_threads) {
            return Err(refusal(
                code,
                format!(
                    "a block of {:?} threads is too large; {} takes at most {most_threads}",
                    tiles.frame, properties.name
                ),
            ));
        }
        match engine {
            _ if tiles.frames.contains(&0) => Ok(()),
            Engine::Native(workers) => self.launch_native(workers, code, &tiles, arguments),
            Engine::Compiled(compiler) => {
                let plan = Plan::new(code, tiles, pack, most_threads, compiler.limits().grid)?;
                self.launch_compiled(compiler, code, &plan, arguments)
            }
        }
    }

    fn launch_native(
        &self,
        workers: &dyn Workers,
        code: &Code,
        tiles: &Tiles,
        arguments: &Arguments<'_>,
    ) -> Result<()> {
        let (threads, frame) = if tiles.by_frames {
            (vec![1; code.rank], (code.frame)())
        } else {
            (tiles.frame.clone(), Some(tiles.frame.clone()))
        };
        let shape = BlockShape {
            threads,
            frame,
            by_frames: tiles.by_frames,
            executor: workers.executor(),
        };
        let variant = self
            .device()
            .core
            .kernels
            .get(code, &shape, self.device().properties())?;
        self.check_dynamic_shared(
            code,
            static_shared(&variant.prepared.staged.function),
            arguments,
        )?;
        let globals = self.globals(&variant.prepared.staged.implicit)?;
        let work = run_native::Work {
            code,
            prepared: &variant.prepared,
            shape: &shape,
            tiles,
            arguments,
            globals: &globals,
        };
        // SAFETY: a launch holds its own kernel's arguments. A native device's work ends within each
        // call, so the borrows in the launch rule out every conflict.
        match unsafe { work.run(workers) } {
            Err(fault @ Error::Fault(_)) => self.lane().defer(fault),
            other => other?,
        }
        Ok(())
    }

    fn launch_compiled(
        &self,
        compiler: &dyn Compiler,
        code: &Code,
        plan: &Plan,
        arguments: &Arguments<'_>,
    ) -> Result<()> {
        let (device, driver) = (&self.device().core, &*self.device().core.driver);
        let variant = device.kernels.get(code, &plan.shape, driver.properties())?;
        let compiled = variant.compile(code, &plan.shape, driver.properties(), compiler)?;
        self.check_dynamic_shared(code, compiled.static_shared, arguments)?;
        let globals = self.globals(&variant.prepared.staged.implicit)?;
        let words = plan
            .params
            .iter()
            .map(|&extent| extent as u64)
            .chain(arguments.words.iter().copied());
        let words = words.chain(globals.iter().map(|_| arguments.dynamic_shared as u64));
        let uses = arguments
            .buffers
            .iter()
            .map(|buffer| (buffer.allocation, buffer.writes))
            .chain(globals.iter().flatten().map(|global| (&**global, true)));
        self.ordered(uses, |state| {
            let mut values: Vec<_> = words
                .zip(&compiled.params)
                .map(|(word, &ty)| Argument::Scalar(Const::new(ty, word)))
                .collect();
            let buffers = arguments
                .buffers
                .iter()
                .map(|buffer| (buffer.position, buffer.allocation));
            let globals = (arguments.words.len()..)
                .zip(&globals)
                .filter_map(|(position, global)| Some((position, global.as_deref()?)));
            for (position, allocation) in buffers.chain(globals) {
                values[plan.params.len() + position] = Argument::Memory(&*allocation.memory);
            }
            values.extend(
                state
                    .reports
                    .arguments(driver, &mut *state.stream, &compiled)?,
            );
            // SAFETY: the values are in the order of the program's parameters, the views' extents are
            // true, and `ordered` keeps the buffers alive and free of conflicts.
            unsafe {
                compiled.module.launch(
                    &mut *state.stream,
                    plan.grid,
                    arguments.dynamic_shared,
                    &values,
                )
            }
        })
    }

    /// The memory of each implicit parameter that is a device-global variable.
    fn globals(&self, implicit: &[Implicit]) -> Result<Vec<Option<Arc<Allocation>>>> {
        let memory = implicit.iter().map(|implicit| match *implicit {
            Implicit::Global(key, bytes) => self.global(key, bytes).map(Some),
            Implicit::DynamicBytes => Ok(None),
        });
        memory.collect()
    }

    fn check_dynamic_shared(
        &self,
        code: &Code,
        static_bytes: usize,
        arguments: &Arguments<'_>,
    ) -> Result<()> {
        let (dynamic, properties) = (arguments.dynamic_shared, self.device().properties());
        if dynamic == 0
            || static_bytes.saturating_add(dynamic) <= properties.shared_memory_per_block
        {
            return Ok(());
        }
        let reason = format!(
            "it needs {static_bytes} bytes of static and {dynamic} of dynamic shared memory, and a block on {} has {}",
            properties.name, properties.shared_memory_per_block
        );
        Err(Error::unsupported(code.name, reason))
    }
}

/// The most that the shared regions of fixed size can take before the dynamic one, in any order.
pub fn static_shared(function: &Function) -> usize {
    let shared = || {
        function
            .regions
            .iter()
            .filter(|region| region.space == Space::Shared)
    };
    let align = shared().map(|region| region.align).max().unwrap_or(1);
    shared()
        .filter(|region| !region.is_dynamic)
        .map(|region| region.size.next_multiple_of(align))
        .sum()
}
