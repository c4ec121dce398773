//! Stages kernels for a device, and keeps the results.
//!
//! Staging needs a shape of block, but the blocks for a frame spec depend on hints that only a staged
//! kernel gives. So the kernel is first staged for a typical block. That result also serves the launch,
//! unless the kernel looks at the extent of its block and the launch has another.

use super::builds::Variant;
use super::compile::check_memory;
use super::dump::{dump, next_tag, run_passes};
use super::kernel::{Code, on_deep_stack};
use super::memo::Memo;
use super::native;
use super::plan::Plan;
use crate::backend::Limits;
use crate::passes::{self, LaunchHints, Prepared};
use crate::stage::{BlockShape, Target};
use crate::{Options, Properties, Result};
use std::any::TypeId;
use std::sync::Arc;

/// A kernel, a shape of block, and whether the code has line information.
type VariantKey = (TypeId, BlockShape, bool);

/// The kernels that a device has met. The CPU uses only `native`, and other devices only the rest.
#[derive(Default)]
pub struct Kernels {
    native: Memo<VariantKey, native::Variant>,
    typical: Memo<TypeId, Typical>,
    compiled: Memo<VariantKey, Variant>,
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

    /// The staged kernel, if staging it for `shape` would give the same.
    ///
    /// Frame specs differ to staging only in their threads: it sees a frame as a constant only if the
    /// kernel fixes it.
    pub fn prepared_for(&self, shape: &BlockShape) -> Option<Arc<Prepared>> {
        self.prepared.clone().filter(|prepared| {
            let staged = &prepared.staged;
            shape.by_frames && (!staged.depends_on_threads || staged.threads == shape.threads)
        })
    }
}

impl Kernels {
    pub fn native(
        &self,
        code: &Code,
        shape: &BlockShape,
        properties: &Properties,
    ) -> Result<Arc<native::Variant>> {
        let line_info = Options::current()?.line_info;
        self.native.get(&(code.id, shape.clone(), line_info), || {
            let prepared = stage(code, shape, properties, line_info)?;
            dump_and_check(code, &prepared, properties)?;
            Ok(native::Variant::new(prepared))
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
            let reused = if shape.by_frames && !line_info {
                self.typical(code, properties)?.prepared_for(shape)
            } else {
                None
            };
            let prepared = reused.map_or_else(|| stage(code, shape, properties, line_info), Ok)?;
            dump_and_check(code, &prepared, properties)?;
            let shaped = on_deep_stack(|| {
                run_passes(code.name, "shape", |runner| {
                    passes::shape(&prepared, shape, limits, runner)
                })
            })?;
            Ok(Variant::new(prepared, shaped))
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

fn stage(
    code: &Code,
    shape: &BlockShape,
    properties: &Properties,
    line_info: bool,
) -> Result<Arc<Prepared>> {
    let _span = span(code, properties);
    let target = Target {
        line_info,
        ..Target::of(properties)
    };
    code.prepare(target, shape).map(Arc::new)
}

fn dump_and_check(code: &Code, prepared: &Prepared, properties: &Properties) -> Result<()> {
    dump(code.name, next_tag(), "ir", || prepared.to_string().into())?;
    check_memory(&prepared.staged.function, properties)
}
