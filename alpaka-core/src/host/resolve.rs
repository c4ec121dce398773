//! From a kernel and a spec to what its device runs.

use super::compile::{Compiled, Variant, static_shared};
use super::kernel::Code;
use super::memory::Storage;
use super::plan::{self, Plan};
use super::spec::{Tiles, Tiling, refusal};
use super::{Queue, lock, volume};
use crate::Result;
use crate::backend::{Engine, Workers};
use crate::stage::{BlockShape, Implicit};
use std::any::TypeId;
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// A launch, less its arguments.
pub struct Resolved {
    pub code: Code,
    pub variant: Arc<Variant>,
    pub route: Route,
    pub static_shared: usize,
    /// For each implicit parameter that is a device-global variable, its memory.
    pub globals: Vec<Option<Arc<Storage>>>,
}

pub enum Route {
    Native {
        tiles: Tiles,
        shape: BlockShape,
        /// In place of the device's own.
        workers: Option<Arc<dyn Workers>>,
    },
    Compiled {
        plan: Plan,
        compiled: Arc<Compiled>,
    },
}

impl<A> Queue<A> {
    /// Compiles what is missing. A launch with no frames gives nothing.
    pub(super) fn resolve<const D: usize>(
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
        let pack = || device.kernels.pack(code, properties);
        let tiles = tiling.resolve(code, |extents| match engine {
            Engine::Native(workers) => plan::cpu_frame(extents, workers.count()),
            Engine::Compiled(compiler) => {
                plan::gpu_frame(extents, pack(), most_threads.min(compiler.frame_limits().0))
            }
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
        let (variant, static_shared, route) = match engine {
            _ if tiles.frames.contains(&0) => return Ok(None),
            Engine::Native(workers) => {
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
                let variant = device.kernels.get(code, &shape, properties)?;
                let bytes = static_shared(&variant.prepared.staged.function);
                (
                    variant,
                    bytes,
                    Route::Native {
                        tiles,
                        shape,
                        workers: self.workers.clone(),
                    },
                )
            }
            Engine::Compiled(compiler) => {
                let (mut threads, mut grid) = (most_threads, compiler.limits().grid);
                if tiles.by_frames {
                    let most = compiler.frame_limits();
                    (threads, grid) = (threads.min(most.0), grid.map(|blocks| blocks.min(most.1)));
                }
                let plan = Plan::new(code, tiles, pack, threads, grid)?;
                let variant = device.kernels.get(code, &plan.shape, properties)?;
                let compiled = variant.compile(code, &plan.shape, properties, compiler)?;
                (
                    variant,
                    compiled.static_shared,
                    Route::Compiled { plan, compiled },
                )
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
            static_shared,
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
