//! From a kernel and a spec to what its device runs.

use super::builds::Builds;
use super::compile::{Compiled, Variant, static_shared};
use super::kernel::Code;
use super::memory::Storage;
use super::plan::{self, Plan};
use super::recent::Recent;
use super::spec::{Tiles, Tiling, refusal};
use super::{Queue, lock, native, volume};
use crate::backend::{Engine, Workers};
use crate::stage::{BlockShape, Implicit};
use crate::{DeviceKind, Error, Options, Result};
use std::any::{Any, TypeId};
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// A launch, less its arguments.
pub struct Resolved {
    pub code: Code,
    pub variant: Arc<Variant>,
    pub route: Route,
    /// For each implicit parameter that is a device-global variable, its memory.
    pub globals: Vec<Option<Arc<Storage>>>,
}

pub enum Route {
    Native {
        tiles: Tiles,
        shape: BlockShape,
        static_shared: usize,
        /// In place of the device's own.
        workers: Option<Arc<dyn Workers>>,
    },
    Compiled {
        plan: Plan,
        builds: Arc<Builds>,
    },
}

/// A launch that was resolved before.
pub struct Known {
    tiling: Box<dyn Any + Send + Sync>,
    pub resolved: Arc<Resolved>,
}

impl Known {
    pub fn new<const D: usize>(tiling: Tiling<D>, resolved: Arc<Resolved>) -> Self {
        Self {
            tiling: Box::new(tiling),
            resolved,
        }
    }

    pub fn is<const D: usize>(&self, tiling: &Tiling<D>, code: &Code) -> bool {
        self.resolved.code.id == code.id && self.tiling.downcast_ref() == Some(tiling)
    }
}

/// A queue's latest launches, by their spec, their kernel and whether they have line information.
/// Resolving one takes a good part of a launch's time.
pub type Latest = Recent<(Box<dyn Any + Send + Sync>, TypeId, bool), Option<Arc<Resolved>>>;

impl<A> Queue<A> {
    /// Stages what is missing. A launch with no frames gives nothing.
    pub(super) fn resolve<const D: usize>(
        &self,
        tiling: Tiling<D>,
        code: &Code,
    ) -> Result<Option<Arc<Resolved>>> {
        crate::fork::check()?;
        let line_info = Options::current()?.line_info;
        self.recent.get(
            |(spec, id, lines)| {
                (*id, *lines) == (code.id, line_info) && spec.downcast_ref() == Some(&tiling)
            },
            || {
                let resolved = self.resolve_anew(tiling, code)?.map(Arc::new);
                Ok(((Box::new(tiling), code.id, line_info), resolved))
            },
        )
    }

    /// The code for a launch whose parameters `word` gives, which is compiled if it is missing.
    pub(super) fn build(
        &self,
        resolved: &Resolved,
        builds: &Builds,
        grid: [u32; 3],
        word: impl Fn(usize) -> u64,
    ) -> Result<Arc<Compiled>> {
        let (device, Resolved { code, variant, .. }) = (&self.device().core, resolved);
        builds.get(grid, word, |facts| match device.driver.engine() {
            Engine::Compiled(compiler) => {
                variant.compile(code, &builds.shaped, facts, device.properties(), compiler)
            }
            Engine::Native(_) => Err(Error::Internal("the CPU was asked to compile".into())),
        })
    }

    pub(super) fn resolve_anew<const D: usize>(
        &self,
        tiling: Tiling<D>,
        code: &Code,
    ) -> Result<Option<Resolved>> {
        let (device, properties) = (&self.device().core, self.device().properties());
        let most_threads = properties.max_threads_per_block;
        let engine = self
            .workers
            .as_deref()
            .map_or_else(|| device.driver.engine(), Engine::Native);
        let grain = || device.kernels.grain(code, properties);
        // A spec that names its frames gets the threads that fit them.
        let is_open = matches!(tiling, Tiling::Over(_)) || (code.frame)().is_some();
        let is_alone = || is_open && properties.kind == DeviceKind::Cpu && grain().suits_one_thread;
        let tiles = tiling.resolve(code, |extents| match engine {
            Engine::Native(workers) => plan::cpu_frame(extents, workers.count()),
            Engine::Compiled(_) if is_alone() => plan::cpu_frame(extents, properties.compute_units),
            Engine::Compiled(compiler) => plan::gpu_frame(
                extents,
                grain(),
                most_threads.min(compiler.frame_limits().0),
            ),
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
        let (variant, route) = match engine {
            _ if tiles.frames.contains(&0) => return Ok(None),
            Engine::Native(workers) => {
                let shape = native::shape(code, &tiles, workers.executor());
                let variant = device.kernels.get(code, &shape, properties)?;
                let static_shared = static_shared(&variant.prepared.staged.function);
                (
                    variant,
                    Route::Native {
                        tiles,
                        shape,
                        static_shared,
                        workers: self.workers.clone(),
                    },
                )
            }
            Engine::Compiled(compiler) => {
                let (mut threads, mut grid) = (most_threads, compiler.limits().grid);
                if tiles.by_frames {
                    let mut most = compiler.frame_limits();
                    if is_alone() {
                        most.0 = 1;
                    }
                    (threads, grid) = (threads.min(most.0), grid.map(|blocks| blocks.min(most.1)));
                }
                let plan = Plan::new(code, tiles, || grain().pack, threads, grid)?;
                let variant = device.kernels.get(code, &plan.shape, properties)?;
                let builds = variant.builds(&plan.shape, compiler.limits())?;
                (variant, Route::Compiled { plan, builds })
            }
        };
        let globals = variant
            .prepared
            .staged
            .implicit
            .iter()
            .map(|implicit| match *implicit {
                Implicit::Global(key, bytes) => self.global(key, bytes).map(Some),
                Implicit::DynamicBytes => Ok(None),
            });
        let globals = globals.collect::<Result<_>>()?;
        Ok(Some(Resolved {
            code: *code,
            variant,
            route,
            globals,
        }))
    }

    /// A variable's memory on this device, which the first use makes.
    fn global(&self, key: TypeId, bytes: usize) -> Result<Arc<Storage>> {
        let device = &self.device().core;
        match lock(&device.globals).entry(key) {
            Entry::Occupied(known) => Ok(known.get().clone()),
            Entry::Vacant(new) => Ok(new.insert(Storage::global(device, bytes)?.into()).clone()),
        }
    }
}
