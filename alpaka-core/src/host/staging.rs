//! Stages kernels for a device, and keeps the results.
//!
//! The blocks for a frame spec depend on hints that only a prepared kernel gives. So the kernel is staged
//! with a symbolic extent for its block, and prepared for a typical one. It is prepared again, from the
//! same staging, if it reads that extent and the launch has another.

use super::builds::{Builds, Variant};
use super::compile::check_memory;
use super::dump::{dump, next_tag, run_passes};
use super::kernel::{Code, KernelId, on_deep_stack};
use super::memo::Memo;
use super::plan::{Plan, cpu_block, tile_block};
use super::{native, vector};
use crate::backend::Limits;
use crate::passes::{self, LaunchHints, Prepared};
use crate::stage::{BlockExtent, BlockShape, Staged, Target};
use crate::{Executor, Options, Properties, Result};
use alpaka_ir::isa::Level;
use alpaka_jit::{Survey, gang_of};
use std::sync::Arc;

/// A kernel, a shape of block, and whether the code has line information.
type VariantKey = (KernelId, BlockShape, bool);

/// The kernels that a device has met. It uses only the tables of its own route.
#[derive(Default)]
pub struct Kernels {
    portable: Memo<VariantKey, native::Variant>,
    surveyed: Memo<(KernelId, Executor, bool), Surveyed>,
    vector: Memo<VariantKey, vector::Variant>,
    typical: Memo<(KernelId, bool), Typical>,
    compiled: Memo<VariantKey, Variant>,
}

/// A kernel that is staged once for all the frame specs of a device.
///
/// Those differ to staging only in their threads: it sees a frame as a constant only if the kernel fixes it.
pub struct Template {
    target: Target,
    /// With a symbolic extent for its block. `None` if that was refused, or if `typical` serves every block.
    staged: Option<Staged>,
    /// A typical extent, and the kernel for it. `None` if that was refused: it may still suit the launch's own block.
    typical: Option<(Vec<usize>, Arc<Prepared>)>,
}

impl Template {
    fn new(code: &Code, target: Target, typical: Option<BlockShape>) -> Self {
        let mut template = Self {
            target,
            staged: None,
            typical: None,
        };
        let Some(mut shape) = typical else {
            return template;
        };
        template.staged = code.stage(target, &shape, BlockExtent::Symbolic).ok();
        if let Some(threads) = template.staged.as_ref().and_then(passes::tile_threads) {
            shape.threads = tile_block(shape.frame.as_ref().unwrap_or(&shape.threads), threads);
        }
        let prepared = (template.prepared_for(code, &shape.threads))
            .or_else(|| code.stage_and_prepare(target, &shape).ok().map(Arc::new));
        template.typical = prepared.map(|prepared| (shape.threads, prepared));
        template.staged.take_if(|staged| !staged.depends_on_threads);
        template
    }

    /// The kernel for a frame spec with such blocks.
    ///
    /// `None` if it is refused. The cause may lie in a branch that this extent rules out, so the caller must
    /// then stage it with a constant one.
    pub fn prepared_for(&self, code: &Code, threads: &[usize]) -> Option<Arc<Prepared>> {
        if let Some((typical, prepared)) = &self.typical
            && (typical == threads || !prepared.staged.depends_on_threads)
        {
            return Some(prepared.clone());
        }
        let prepared = code.prepare(self.staged.clone()?, self.target, threads);
        prepared.ok().map(Arc::new)
    }
}

/// As [`Typical`], for the CPU's machine code.
pub struct Surveyed {
    /// The lanes with which it is likely to run fastest, and the most that it can have.
    lanes: [usize; 2],
    has_tiles: bool,
    template: Template,
}

impl Surveyed {
    pub fn new(code: &Code, target: Target, level: Level, executor: Executor) -> Self {
        let (frame, lanes) = ((code.frame)(), alpaka_jit::WARP_SIZE);
        let shape = BlockShape {
            threads: cpu_block(frame.as_ref().unwrap_or(&vec![lanes; code.rank]), lanes),
            frame,
            by_frames: true,
            executor,
        };
        let template = Template::new(code, target, Some(shape));
        let lanes = (template.typical.as_ref()).map_or([1; 2], |(_, prepared)| {
            let survey = Survey::of(&prepared.staged.function);
            let best = prepared
                .tile_threads
                .unwrap_or_else(|| survey.best_lanes(level));
            [best, survey.most_lanes()]
        });
        let typical = template.typical.as_ref();
        Self {
            lanes,
            has_tiles: typical.is_some_and(|(_, prepared)| prepared.tile_threads.is_some()),
            template,
        }
    }

    /// The block for a frame spec, which may have `asked` for some lanes.
    pub fn block(&self, frame: &[usize], asked: Option<usize>) -> Vec<usize> {
        let [best, most] = self.lanes;
        let lanes = asked.unwrap_or(best).min(most);
        match self.has_tiles {
            true => tile_block(frame, gang_of(lanes)),
            false => cpu_block(frame, lanes),
        }
    }
}

/// A kernel with the hints that it gives for a typical block of a frame spec.
pub struct Typical {
    pub hints: LaunchHints,
    pub template: Template,
}

impl Typical {
    pub fn new(code: &Code, target: Target, most_threads: usize) -> Self {
        let shape = Plan::typical_shape(code, LaunchHints::default(), most_threads);
        let template = Template::new(code, target, shape.ok());
        let hints = (template.typical.as_ref())
            .map(|(threads, prepared)| LaunchHints::of(prepared, threads.iter().product()));
        Self {
            hints: hints.unwrap_or_default(),
            template,
        }
    }
}

impl Kernels {
    pub fn portable(
        &self,
        code: &Code,
        shape: &BlockShape,
        properties: &Properties,
    ) -> Result<Arc<native::Variant>> {
        let target = Target {
            is_portable: true,
            has_grid_barrier: false,
            ..target(properties)?
        };
        self.portable
            .get(&(code.id, shape.clone(), target.line_info), || {
                let prepared = prepare(code, shape, properties, target, None)?;
                Ok(native::Variant::new(prepared))
            })
    }

    pub fn surveyed(
        &self,
        code: &Code,
        properties: &Properties,
        level: Level,
        executor: Executor,
    ) -> Result<Arc<Surveyed>> {
        let target = target(properties)?;
        self.surveyed
            .get(&(code.id, executor, target.line_info), || {
                let _span = span(code, properties);
                Ok(Surveyed::new(code, target, level, executor))
            })
    }

    /// `surveyed` is for the launches that have a frame spec.
    pub fn vector(
        &self,
        code: &Code,
        shape: &BlockShape,
        properties: &Properties,
        level: Level,
        surveyed: Option<&Surveyed>,
    ) -> Result<Arc<vector::Variant>> {
        let target = target(properties)?;
        self.vector
            .get(&(code.id, shape.clone(), target.line_info), || {
                let template = surveyed.map(|surveyed| &surveyed.template);
                let prepared = prepare(code, shape, properties, target, template)?;
                vector::Variant::new(code.name, prepared, shape, level)
            })
    }

    pub fn hints(&self, code: &Code, properties: &Properties) -> LaunchHints {
        self.typical(code, properties)
            .map_or_else(|_| LaunchHints::default(), |typical| typical.hints)
    }

    pub fn compiled(
        &self,
        code: &Code,
        shape: &BlockShape,
        properties: &Properties,
        limits: Limits,
    ) -> Result<Arc<Variant>> {
        let target = target(properties)?;
        self.compiled
            .get(&(code.id, shape.clone(), target.line_info), || {
                let typical =
                    (shape.by_frames.then(|| self.typical(code, properties))).transpose()?;
                let template = typical.as_ref().map(|typical| &typical.template);
                let prepared = prepare(code, shape, properties, target, template)?;
                let shaped = on_deep_stack(|| {
                    run_passes(code.name, "shape", |runner| {
                        passes::shape(&prepared, shape, limits, runner)
                    })
                })?;
                Ok(Variant {
                    prepared,
                    shaped,
                    builds: Builds::default(),
                })
            })
    }

    fn typical(&self, code: &Code, properties: &Properties) -> Result<Arc<Typical>> {
        let target = target(properties)?;
        self.typical.get(&(code.id, target.line_info), || {
            let _span = span(code, properties);
            let most_threads = properties.max_threads_per_block;
            Ok(Typical::new(code, target, most_threads))
        })
    }
}

fn target(properties: &Properties) -> Result<Target> {
    Ok(Target {
        line_info: Options::current()?.line_info,
        ..Target::of(properties)
    })
}

fn span(code: &Code, properties: &Properties) -> tracing::span::EnteredSpan {
    tracing::debug_span!("stage", kernel = code.name, device = properties.name).entered()
}

/// Stages a kernel, unless `template` will do, and checks that it fits the device.
fn prepare(
    code: &Code,
    shape: &BlockShape,
    properties: &Properties,
    target: Target,
    template: Option<&Template>,
) -> Result<Arc<Prepared>> {
    let prepared = match template.and_then(|template| template.prepared_for(code, &shape.threads)) {
        Some(prepared) => prepared,
        None => {
            let _span = span(code, properties);
            Arc::new(code.stage_and_prepare(target, shape)?)
        }
    };
    dump(code.name, next_tag(), "ir", || prepared.to_string().into())?;
    check_memory(&prepared.staged.function, properties)?;
    Ok(prepared)
}
