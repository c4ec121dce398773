//! From a kernel and a spec to what its device runs.

use super::builds::Builds;
use super::compile::{Compiled, Variant, static_shared};
use super::kernel::Code;
use super::memory::Storage;
use super::plan::{self, Plan};
use super::recent::Recent;
use super::spec::{Tiles, Tiling, refusal};
use super::{Queue, lock, native, volume};
use crate::backend::{BlockLimit, Compiler, Engine, Workers};
use crate::passes::Facts;
use crate::stage::{BlockShape, Implicit};
use crate::{DeviceKind, Error, Options, Result};
use std::any::{Any, TypeId};
use std::collections::hash_map::Entry;
use std::sync::{Arc, OnceLock};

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
        /// The same frames in smaller blocks, once a build has turned out to need them.
        fallback: OnceLock<Arc<Resolved>>,
    },
}

/// Compiles a variant for the launches that have these facts.
pub type Compile<'a> = &'a dyn Fn(&Facts) -> Result<Compiled>;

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

    /// The code for a launch, which is compiled if it is missing. The CPU has none.
    ///
    /// If the device cannot run that code in blocks so large, `resolved` is replaced. `pick` asks the
    /// builds for the one that suits the launch, and gives them its last argument to compile with.
    pub(super) fn build(
        &self,
        resolved: &mut Arc<Resolved>,
        pick: impl Fn(&Resolved, &Plan, &Builds, Compile<'_>) -> Result<Arc<Compiled>>,
    ) -> Result<Option<Arc<Compiled>>> {
        let device = &self.device().core;
        while let Route::Compiled {
            plan,
            builds,
            fallback,
        } = &resolved.route
        {
            let Engine::Compiled(compiler) = device.driver.engine() else {
                return Err(Error::Internal("the CPU was asked to compile".into()));
            };
            let Resolved { code, variant, .. } = &**resolved;
            let compiled = pick(resolved, plan, builds, &|facts| {
                variant.compile(code, &builds.shaped, facts, device.properties(), compiler)
            })?;
            let Some(limit) = compiled.module.exceeded_limit() else {
                return Ok(Some(compiled));
            };
            *resolved = match fallback.get() {
                Some(smaller) => smaller.clone(),
                None => {
                    let smaller = self.shrink(resolved, plan, limit, compiler)?;
                    fallback.get_or_init(|| smaller.into()).clone()
                }
            };
        }
        Ok(None)
    }

    /// The same launch in blocks within `limit`, if its spec leaves the blocks open.
    fn shrink(
        &self,
        old: &Resolved,
        plan: &Plan,
        BlockLimit { threads, reason }: BlockLimit,
        compiler: &dyn Compiler,
    ) -> Result<Resolved> {
        let (code, asked) = (&old.code, plan.shape.thread_count());
        let fewer = threads.min(asked - 1);
        if !plan.shape.by_frames || fewer == 0 {
            let advice = match fewer {
                0 => "keep large arrays in a buffer",
                _ => "use smaller blocks, or a frame spec",
            };
            let reason = format!(
                "{} runs it with at most {fewer} threads a block, not {asked}, because {reason}; {advice}",
                self.device().name()
            );
            return Err(Error::unsupported(code.name, reason));
        }
        let (variant, route) = self.compiled_route(code, plan.tiles(), fewer, compiler)?;
        let mut new = self.with_globals(code, variant, route)?;
        // A tuner's trial has variables of its own.
        let old_implicit = &old.variant.prepared.staged.implicit;
        for (global, implicit) in
            (new.globals.iter_mut()).zip(&new.variant.prepared.staged.implicit)
        {
            if let Some(position) = old_implicit.iter().position(|old| old == implicit) {
                global.clone_from(&old.globals[position]);
            }
        }
        Ok(new)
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
        let hints = || device.kernels.hints(code, properties);
        // A spec that names its frames gets the threads that fit them.
        let is_open = matches!(tiling, Tiling::Over(_)) || (code.frame)().is_some();
        let is_single_thread =
            || is_open && properties.kind == DeviceKind::Cpu && hints().suits_one_thread;
        let tiles = tiling.resolve(code, |extents| match engine {
            Engine::Native(workers) => plan::cpu_frame(extents, workers.count()),
            Engine::Compiled(_) if is_single_thread() => {
                plan::cpu_frame(extents, properties.compute_units)
            }
            Engine::Compiled(compiler) => plan::gpu_frame(
                extents,
                hints(),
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
                let threads = if tiles.by_frames && is_single_thread() {
                    1
                } else {
                    most_threads
                };
                self.compiled_route(code, tiles, threads, compiler)?
            }
        };
        self.with_globals(code, variant, route).map(Some)
    }

    /// Frames get blocks of at most `most_threads`.
    fn compiled_route(
        &self,
        code: &Code,
        tiles: Tiles,
        most_threads: usize,
        compiler: &dyn Compiler,
    ) -> Result<(Arc<Variant>, Route)> {
        let (kernels, properties) = (&self.device().core.kernels, self.device().properties());
        let (frame_threads, frame_blocks) = if tiles.by_frames {
            compiler.frame_limits()
        } else {
            (usize::MAX, u32::MAX)
        };
        let plan = Plan::new(
            code,
            tiles,
            || kernels.hints(code, properties).pack,
            most_threads.min(frame_threads),
            |threads| {
                compiler
                    .most_blocks(threads)
                    .map(|blocks| blocks.min(frame_blocks))
            },
        )?;
        let variant = kernels.get(code, &plan.shape, properties)?;
        let route = Route::Compiled {
            builds: variant.builds(&plan.shape, compiler.limits())?,
            plan,
            fallback: OnceLock::new(),
        };
        Ok((variant, route))
    }

    fn with_globals(&self, code: &Code, variant: Arc<Variant>, route: Route) -> Result<Resolved> {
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
        Ok(Resolved {
            code: *code,
            variant,
            route,
            globals,
        })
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
