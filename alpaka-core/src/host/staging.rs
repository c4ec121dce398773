//! Stages kernels for a device, and keeps the results.
//!
//! Staging needs a shape of block, but the blocks for a frame spec depend on hints that only a staged
//! kernel gives. So the kernel is first staged for a typical block. That result also serves the launch,
//! unless the kernel looks at the extent of its block and the launch has another.

use super::builds::{Builds, Variant};
use super::compile::check_memory;
use super::dump::{dump, next_tag, run_passes};
use super::kernel::{Code, KernelId, on_deep_stack};
use super::memo::Memo;
use super::plan::{Plan, cpu_block};
use super::{native, vector};
use crate::backend::Limits;
use crate::passes::{self, LaunchHints, Prepared};
use crate::stage::{BlockShape, Target};
use crate::{Executor, Options, Properties, Result};
use alpaka_ir::isa::Level;
use alpaka_jit::Survey;
use std::sync::Arc;

/// A kernel, a shape of block, and whether the code has line information.
type VariantKey = (KernelId, BlockShape, bool);

/// The kernels that a device has met. It uses only the tables of its own route.
#[derive(Default)]
pub struct Kernels {
    portable: Memo<VariantKey, native::Variant>,
    surveyed: Memo<(KernelId, Executor), Surveyed>,
    vector: Memo<VariantKey, vector::Variant>,
    typical: Memo<KernelId, Typical>,
    compiled: Memo<VariantKey, Variant>,
}

/// As [`Typical`], for the CPU's machine code.
pub struct Surveyed {
    /// The lanes with which it is likely to run fastest, and the most that it can have.
    lanes: [usize; 2],
    prepared: Option<Arc<Prepared>>,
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
        let prepared = code.prepare(target, &shape).ok();
        let survey = (prepared.as_ref()).map(|prepared| Survey::of(&prepared.staged.function));
        Self {
            lanes: survey.map_or([1; 2], |survey| {
                [survey.best_lanes(level), survey.most_lanes()]
            }),
            prepared: prepared.map(Arc::new),
        }
    }

    /// The most threads in a block, for a frame spec that may have `asked` for some.
    pub fn lanes(&self, asked: Option<usize>) -> usize {
        let [best, most] = self.lanes;
        asked.unwrap_or(best).min(most)
    }
}

/// A kernel staged for a typical block of a frame spec.
#[derive(Default)]
pub struct Typical {
    pub hints: LaunchHints,
    /// `None` if the kernel was refused. It may still suit the launch's own block, so that is tried.
    prepared: Option<Arc<Prepared>>,
}

impl Typical {
    pub fn new(code: &Code, target: Target, most_threads: usize) -> Self {
        let staged = Plan::typical_shape(code, LaunchHints::default(), most_threads)
            .and_then(|shape| Ok((code.prepare(target, &shape)?, shape)));
        staged.map_or_else(
            |_| Self::default(),
            |(prepared, shape)| Self {
                hints: LaunchHints::of(&prepared, shape.thread_count()),
                prepared: Some(prepared.into()),
            },
        )
    }

    pub fn prepared_for(&self, shape: &BlockShape) -> Option<Arc<Prepared>> {
        reused(self.prepared.as_ref(), shape)
    }
}

/// A kernel that was staged for a typical block, if staging it for `shape` would give the same.
///
/// Frame specs differ to staging only in their threads: it sees a frame as a constant only if the
/// kernel fixes it.
fn reused(prepared: Option<&Arc<Prepared>>, shape: &BlockShape) -> Option<Arc<Prepared>> {
    prepared.cloned().filter(|prepared| {
        let staged = &prepared.staged;
        shape.by_frames && (!staged.depends_on_threads || staged.threads == shape.threads)
    })
}

impl Kernels {
    pub fn portable(
        &self,
        code: &Code,
        shape: &BlockShape,
        properties: &Properties,
    ) -> Result<Arc<native::Variant>> {
        let line_info = Options::current()?.line_info;
        self.portable.get(&(code.id, shape.clone(), line_info), || {
            let target = Target {
                is_portable: true,
                has_grid_barrier: false,
                ..Target::of(properties)
            };
            let prepared = stage(code, shape, properties, target, None)?;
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
        self.surveyed.get(&(code.id, executor), || {
            let _span = span(code, properties);
            Ok(Surveyed::new(code, Target::of(properties), level, executor))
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
        let line_info = Options::current()?.line_info;
        self.vector.get(&(code.id, shape.clone(), line_info), || {
            let typical = surveyed.and_then(|surveyed| reused(surveyed.prepared.as_ref(), shape));
            let prepared = stage(code, shape, properties, Target::of(properties), typical)?;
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
        let line_info = Options::current()?.line_info;
        self.compiled.get(&(code.id, shape.clone(), line_info), || {
            let typical = if shape.by_frames {
                self.typical(code, properties)?.prepared_for(shape)
            } else {
                None
            };
            let prepared = stage(code, shape, properties, Target::of(properties), typical)?;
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

    /// It never has line information, so that asking for that cannot change a launch's blocks.
    fn typical(&self, code: &Code, properties: &Properties) -> Result<Arc<Typical>> {
        self.typical.get(&code.id, || {
            let _span = span(code, properties);
            let most_threads = properties.max_threads_per_block;
            Ok(Typical::new(code, Target::of(properties), most_threads))
        })
    }
}

fn span(code: &Code, properties: &Properties) -> tracing::span::EnteredSpan {
    tracing::debug_span!("stage", kernel = code.name, device = properties.name).entered()
}

/// Stages a kernel, unless `typical` will do, and checks that it fits the device.
fn stage(
    code: &Code,
    shape: &BlockShape,
    properties: &Properties,
    target: Target,
    typical: Option<Arc<Prepared>>,
) -> Result<Arc<Prepared>> {
    let line_info = Options::current()?.line_info;
    let prepared = match typical {
        Some(prepared) if !line_info => prepared,
        _ => {
            let _span = span(code, properties);
            Arc::new(code.prepare(
                Target {
                    line_info,
                    ..target
                },
                shape,
            )?)
        }
    };
    dump(code.name, next_tag(), "ir", || prepared.to_string().into())?;
    check_memory(&prepared.staged.function, properties)?;
    Ok(prepared)
}
