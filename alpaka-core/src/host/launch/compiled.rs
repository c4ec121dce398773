//! The route on which a device runs code that was compiled from a kernel's IR.

use crate::backend::{Argument, BlockLimit, Compiler, PerParam, Step, Stream};
use crate::host::args::Values;
use crate::host::builds::{Variant, likely_launch};
use crate::host::compile::{Build, compile};
use crate::host::device::DeviceCore;
use crate::host::globals::LinkedKernel;
use crate::host::kernel::Code;
use crate::host::plan::{Plan, cpu_frame, gpu_frame, with_pairs};
use crate::host::schedule::{Port, Reports, Turn};
use crate::host::spec::{Tiles, Tiling};
use crate::ir::Const;
use crate::passes::Pack;
use crate::{DeviceKind, Error, Result};
use std::sync::{Arc, OnceLock};

/// The blocks of a frame spec that keep one of a GPU's compute units busy.
const RESIDENT_BLOCKS: u32 = 4;

/// The most blocks of a frame spec with reducers, for each compute unit. Most numbers of resident blocks divide it.
const REDUCING_BLOCKS: usize = 12;

pub struct CompiledLaunch {
    pub kernel: LinkedKernel,
    plan: Plan,
    variant: Arc<Variant>,
    /// The same frames in smaller blocks, once a build has turned out to need them.
    fallback: OnceLock<Arc<Self>>,
}

/// A launch with the build that suits its arguments.
#[derive(Clone)]
pub struct BuiltLaunch {
    pub launch: Arc<CompiledLaunch>,
    pub build: Arc<Build>,
}

impl CompiledLaunch {
    /// Picks the frames and blocks, and stages the kernel for them. Gives `None` if there are no frames.
    pub fn new(
        device: &Arc<DeviceCore>,
        compiler: &dyn Compiler,
        tiling: Tiling<&[usize]>,
        code: &Code,
    ) -> Result<Option<Self>> {
        let properties = device.properties();
        let most_threads = properties.max_threads_per_block;
        // Lazy, since hints take a staging that a thread spec has no use for.
        let hints = || device.kernels.hints(code, properties);
        // A spec that names its frames gets the threads that fit them, unless it asks for one lane.
        let is_open = matches!(tiling, Tiling::Over { .. })
            || (code.frame)().is_some()
            || tiling.cpu_lanes() == Some(1);
        // An OpenCL runtime on a CPU runs most kernels faster with a single thread in each block.
        let is_single_thread =
            || is_open && properties.kind == DeviceKind::Cpu && hints().suits_one_thread;
        let tiles = tiling.resolve(code, |extents| {
            if is_single_thread() {
                cpu_frame(extents, properties.compute_units)
            } else {
                // Elsewhere each division and root is a branch of its own, so that a pair's do not overlap.
                let hints = if compiler.limits().newton_steps {
                    with_pairs(hints(), extents, properties.compute_units)
                } else {
                    hints()
                };
                gpu_frame(extents, hints, most_threads.min(compiler.frame_limits().0))
            }
        })?;
        tiles.check_block(code, properties)?;
        if tiles.frames.contains(&0) {
            return Ok(None);
        }
        let threads = if tiles.by_frames && is_single_thread() {
            1
        } else {
            most_threads
        };
        Self::of_tiles(device, compiler, code, tiles, threads).map(Some)
    }

    /// The frames of a frame spec get blocks of at most `most_threads`.
    fn of_tiles(
        device: &Arc<DeviceCore>,
        compiler: &dyn Compiler,
        code: &Code,
        tiles: Tiles,
        most_threads: usize,
    ) -> Result<Self> {
        let (kernels, properties) = (&device.kernels, device.properties());
        let (frame_threads, mut frame_blocks) = if tiles.by_frames {
            compiler.frame_limits()
        } else {
            (usize::MAX, u32::MAX)
        };
        if tiles.by_frames
            && properties.kind == DeviceKind::Gpu
            && kernels.hints(code, properties).has_busy_counter
        {
            frame_blocks =
                frame_blocks.min(RESIDENT_BLOCKS * properties.compute_units.max(1) as u32);
        }
        let mut plan = Plan::new(
            code,
            tiles,
            || kernels.hints(code, properties),
            most_threads.min(frame_threads),
            |threads| {
                compiler
                    .most_blocks(threads)
                    .map(|blocks| blocks.min(frame_blocks))
            },
        )?;
        if plan.shape.by_frames && kernels.hints(code, properties).has_reducers {
            // A kernel in packs does so little for each element that a second wave's merges would show.
            let each = match kernels.hints(code, properties).pack {
                Pack::SINGLE => REDUCING_BLOCKS,
                _ => RESIDENT_BLOCKS as usize,
            };
            plan.limit_blocks(each * properties.compute_units.max(1));
        }
        let variant = kernels.compiled(code, &plan.shape, properties, compiler.limits())?;
        Ok(Self {
            kernel: LinkedKernel::new(device, code, &variant.prepared)?,
            plan,
            variant,
            fallback: OnceLock::new(),
        })
    }

    pub fn blocks(&self) -> usize {
        self.plan.blocks()
    }

    /// Picks the build for these arguments, and compiles it if it is missing.
    pub fn build_for(
        self: Arc<Self>,
        device: &Arc<DeviceCore>,
        values: &Values,
    ) -> Result<BuiltLaunch> {
        let built = self.build_within_limits(device, |launch| {
            launch.build(device, launch.plan.grid, |position| {
                launch.plan.word(values, position)
            })
        })?;
        if !built.build.has_grid_barriers {
            return Ok(built);
        }
        let (launch, properties) = (&built.launch, device.properties());
        let each = built.build.module.resident_blocks(values.dynamic_shared)?;
        let resident = each * properties.compute_units.max(1);
        // With none, it has too much shared memory, and binding says so.
        if launch.blocks() <= resident || resident == 0 {
            return Ok(built);
        }
        let mut plan = launch.plan.clone();
        plan.keep_resident(&launch.kernel.code, resident, properties)?;
        Arc::new(Self {
            kernel: launch.kernel.clone(),
            plan,
            variant: launch.variant.clone(),
            fallback: OnceLock::new(),
        })
        .build_for(device, values)
    }

    /// Compiles the build that a likely launch will want, before there are arguments.
    pub fn build_ahead(self: Arc<Self>, device: &Arc<DeviceCore>) -> Result<()> {
        self.build_within_limits(device, |launch| {
            let (grid, words) = likely_launch(&launch.plan, &launch.kernel.prepared.staged);
            launch.build(device, grid, |position| words[position])
        })
        .map(drop)
    }

    /// Only a compiled build shows how many threads a block of it may have. While the launch has more,
    /// this tries again with smaller blocks.
    fn build_within_limits(
        self: Arc<Self>,
        device: &Arc<DeviceCore>,
        build: impl Fn(&Self) -> Result<Arc<Build>>,
    ) -> Result<BuiltLaunch> {
        let mut launch = self;
        loop {
            let build = build(&launch)?;
            let Some(limit) = build.module.exceeded_limit() else {
                return Ok(BuiltLaunch { launch, build });
            };
            launch = match launch.fallback.get() {
                Some(smaller) => smaller.clone(),
                None => {
                    let smaller = launch.shrink(device, limit)?;
                    launch.fallback.get_or_init(|| smaller.into()).clone()
                }
            };
        }
    }

    fn build(
        &self,
        device: &DeviceCore,
        grid: [u32; 3],
        word: impl Fn(usize) -> u64,
    ) -> Result<Arc<Build>> {
        let (variant, properties) = (&*self.variant, || device.properties());
        variant
            .builds
            .get(&variant.shaped.ranges, grid, word, |facts| {
                let (staged, shaped) = (&variant.prepared.staged, &variant.shaped);
                let name = self.kernel.code.name;
                compile(
                    name,
                    staged,
                    shaped,
                    facts,
                    properties(),
                    device.compiler()?,
                )
            })
    }

    /// The same launch in blocks within the limit. That is an error if its spec fixes the blocks.
    fn shrink(
        &self,
        device: &Arc<DeviceCore>,
        BlockLimit { threads, reason }: BlockLimit,
    ) -> Result<Self> {
        let (old, asked) = (&self.kernel, self.plan.shape.thread_count());
        let fewer = threads.min(asked - 1);
        if !self.plan.shape.by_frames || fewer == 0 {
            let advice = match fewer {
                0 => "keep large arrays in a buffer",
                _ => "use smaller blocks, or a frame spec",
            };
            let reason = format!(
                "{} runs it with at most {fewer} threads a block, not {asked}, because {reason}; {advice}",
                device.properties().name
            );
            return Err(Error::unsupported(old.code.name, reason));
        }
        let tiles = self.plan.tiles();
        let mut new = Self::of_tiles(device, device.compiler()?, &old.code, tiles, fewer)?;
        new.kernel.take_globals_of(old);
        Ok(new)
    }
}

impl BuiltLaunch {
    /// Gives the launch to the driver.
    ///
    /// # Safety
    ///
    /// The build was picked for `values`. It is the turn of work on its device that has all its uses.
    pub unsafe fn run(&self, turn: &Turn<'_>, values: &Values) -> Result<()> {
        let Port {
            stream, reports, ..
        } = &mut *turn.port();
        reports.expect(&*turn.device().driver, &mut **stream, &self.build)?;
        // SAFETY: the caller's promise.
        unsafe { self.issue(values, &mut **stream, reports, turn.ticket) }
    }

    /// The positions of the words in a launch's [`Values`] for which the build was picked.
    pub fn decisive_words(&self) -> impl Iterator<Item = usize> {
        let inputs = self.launch.variant.shaped.ranges.inputs();
        inputs.filter_map(|position| position.checked_sub(self.launch.plan.params.len()))
    }

    /// As `run`, once [`Reports::expect`] has been called for the build.
    ///
    /// # Safety
    ///
    /// The build was picked for `values`, and the stream has all the work that must come before.
    pub unsafe fn issue(
        &self,
        values: &Values,
        stream: &mut dyn Stream,
        reports: &Reports,
        ticket: u64,
    ) -> Result<()> {
        let step = self.step(values, reports, Some(ticket));
        // SAFETY: the arguments are in the order of the program's parameters, the views' extents are
        // true, and the caller's promise.
        unsafe {
            let (module, grid, bytes) = (step.module, step.grid, step.dynamic_shared);
            if self.build.has_grid_barriers {
                reports.reset_arrivals(stream)?;
                module.launch_together(stream, grid, bytes, &step.arguments)
            } else {
                module.launch(stream, grid, bytes, &step.arguments)
            }
        }
    }

    /// The launch as its back end takes it. [`Reports::expect`] must have been called for the build.
    pub fn step<'a>(
        &'a self,
        values: &'a Values,
        reports: &'a Reports,
        ticket: Option<u64>,
    ) -> Step<'a> {
        let (launch, build) = (&*self.launch, &*self.build);
        let (plan, globals) = (&launch.plan, &launch.kernel.globals);
        let words = (plan.params.iter().map(|&param| param as u64))
            .chain((0..values.words.len() + globals.len()).map(|position| values.word(position)));
        let mut arguments = PerParam::new();
        for (word, &ty) in words.zip(&build.params) {
            arguments.push(Argument::Scalar(Const::new(ty, word)));
        }
        let own = &mut arguments[plan.params.len()..];
        for (position, operand) in &values.buffers {
            own[*position] = Argument::Memory(operand.used.storage.memory(), operand.offset);
        }
        for (argument, global) in own[values.words.len()..].iter_mut().zip(globals) {
            *argument = global
                .as_ref()
                .map_or(*argument, |global| Argument::Memory(global.memory(), 0));
        }
        arguments.extend(reports.arguments(build, ticket));
        Step {
            module: &*build.module,
            grid: plan.grid,
            dynamic_shared: values.dynamic_shared,
            arguments,
        }
    }
}
