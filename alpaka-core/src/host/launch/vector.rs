//! The route on which the CPU runs machine code that was made from a kernel's IR.

use crate::backend::{PerParam, Workers};
use crate::host::args::Values;
use crate::host::builds::likely_launch;
use crate::host::device::DeviceCore;
use crate::host::globals::LinkedKernel;
use crate::host::kernel::Code;
use crate::host::native::{address, put_addresses};
use crate::host::plan::Plan;
use crate::host::spec::Tiles;
use crate::host::vector::{self, Footprint, Stores, Variant};
use crate::host::{coordinates, lock};
use crate::native::Outcome;
use crate::{Error, Fault, Result};
use alpaka_ir::isa::Level;
use alpaka_jit::{Kernel, Launch, Resident, Stop};
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// The most blocks of a frame spec with reducers, for each worker: enough for uneven work to balance.
const REDUCING_BLOCKS: usize = 16;

/// The most blocks of a launch with a barrier for the grid, each of which keeps its memory meanwhile.
const MOST_RESIDENT_BLOCKS: usize = 4096;

pub struct VectorLaunch {
    pub kernel: LinkedKernel,
    pub static_shared: usize,
    plan: Plan,
    variant: Arc<Variant>,
    stores: Stores,
    /// The queue's own host threads, which replace those of the device.
    queue_workers: Option<Arc<dyn Workers>>,
}

/// A launch with the code that suits its arguments.
pub struct BuiltVectorLaunch {
    pub launch: Arc<VectorLaunch>,
    code: Arc<Kernel>,
    /// Those of all its elements.
    bytes: usize,
}

impl VectorLaunch {
    /// Picks the blocks, and stages the kernel for them. A frame spec may have `asked` for some lanes.
    pub fn new(
        device: &Arc<DeviceCore>,
        queue_workers: Option<Arc<dyn Workers>>,
        code: &Code,
        tiles: Tiles,
        level: Level,
        asked: Option<usize>,
    ) -> Result<Self> {
        let (kernels, properties) = (&device.kernels, device.properties());
        let workers = queue_workers.as_deref().unwrap_or(device.workers()?);
        let executor = workers.executor();
        let surveyed = tiles
            .by_frames
            .then(|| kernels.surveyed(code, properties, level, executor));
        let surveyed = surveyed.transpose()?;
        let mut plan = vector::plan(code, tiles, surveyed.as_deref(), asked, executor)?;
        let variant = kernels.vector(code, &plan.shape, properties, level, surveyed.as_deref())?;
        if plan.shape.by_frames && variant.prepared.staged.has_reducers {
            plan.limit_blocks(REDUCING_BLOCKS * workers.count());
        }
        if variant.prepared.has_grid_barriers {
            let most = if plan.shape.by_frames {
                workers.count()
            } else {
                MOST_RESIDENT_BLOCKS
            };
            plan.keep_resident(code, most, properties)?;
        }
        Ok(Self {
            kernel: LinkedKernel::new(device, code, &variant.prepared)?,
            static_shared: crate::host::compile::static_shared(&variant.prepared.staged.function),
            plan,
            variant,
            stores: Stores::default(),
            queue_workers,
        })
    }

    /// Under a frame spec each thread has one, and else each block.
    pub fn reducer_slots(&self) -> usize {
        let shape = &self.plan.shape;
        self.plan.blocks()
            * if shape.by_frames {
                shape.thread_count()
            } else {
                1
            }
    }

    /// Picks the code for these arguments, and makes it if it is missing.
    pub fn build_for(self: Arc<Self>, values: &Values) -> Result<BuiltVectorLaunch> {
        let Footprint { bytes, is_far } = Footprint::of(&self.kernel.prepared.staged, values);
        let word = |position| self.plan.word(values, position);
        Ok(BuiltVectorLaunch {
            code: self.variant.build(self.plan.grid, word, is_far)?,
            launch: self,
            bytes,
        })
    }

    /// Makes the code that a likely launch will want, before there are arguments.
    pub fn build_ahead(&self) -> Result<()> {
        let (grid, words) = likely_launch(&self.plan, &self.kernel.prepared.staged);
        (self.variant.build(grid, |position| words[position], false)).map(drop)
    }

    /// Fills `words` with the bits of the lowered kernel's parameters.
    fn put_words(&self, values: &Values, words: &mut PerParam<u64>) -> Result<()> {
        let (geometry, globals) = (&self.plan.params, &self.kernel.globals);
        words.extend(geometry.iter().map(|&extent| extent as u64));
        words.extend_from_slice(&values.words);
        put_addresses(values, &mut words[geometry.len()..])?;
        for global in globals {
            words.push(match global {
                Some(global) => address(global)?.expose_provenance() as u64,
                None => values.dynamic_shared as u64,
            });
        }
        Ok(())
    }

    /// The error of a worker that has stopped, unless that was for another's.
    fn error(&self, stop: Stop) -> Option<Error> {
        let LinkedKernel { code, prepared, .. } = &self.kernel;
        Some(match stop {
            Stop::Fault {
                message,
                values,
                block,
                thread,
            } => {
                let message = &prepared.staged.messages[message.0 as usize];
                let thread = coordinates(thread, self.plan.shape.threads.clone());
                let place = [self.plan.block_at(block), thread];
                Error::Fault(
                    Fault::new(code.name, message.site, (message.render)(&values), place).into(),
                )
            }
            Stop::OutOfStep => Error::unsupported(
                code.name,
                "lanes that a warp operation names reach it from different places, and the CPU runs a warp in step; call it outside the branch, or name only the lanes that are there with `warp().masked(..)`",
            ),
            Stop::NoMemory(bytes, error) => {
                let memory = format!("{bytes} bytes for a block of `{}`", code.name);
                Error::allocation(memory, "the host", error.to_string())
            }
            Stop::Abandoned => return None,
        })
    }
}

impl BuiltVectorLaunch {
    /// Runs all the blocks, and returns when they have ended.
    ///
    /// # Safety
    ///
    /// The code was picked for `values`, and no other work uses their buffers or its variables in a way
    /// that conflicts.
    pub unsafe fn run(&self, device: &DeviceCore, values: &Values) -> Result<()> {
        let VectorLaunch {
            kernel,
            plan,
            variant,
            stores,
            queue_workers,
            ..
        } = &*self.launch;
        let (workers, outcome) = (
            queue_workers.as_deref().unwrap_or(device.workers()?),
            Outcome::default(),
        );
        // A store past the cache is not ordered before a barrier.
        let has_grid_barriers = kernel.prepared.has_grid_barriers;
        let may_stream = self.bytes > workers.cache_bytes() && !has_grid_barriers;
        let mut words = PerParam::new();
        self.launch.put_words(values, &mut words)?;
        let launch = Launch {
            words: &words,
            grid: plan.grid,
            dynamic_shared: values.dynamic_shared,
            streams: may_stream && stores.should_stream(),
            print: &|message, values| {
                let message = &kernel.prepared.staged.messages[message.0 as usize];
                print!("{}", (message.render)(values));
            },
            has_failed: &|| outcome.has_failed(),
        };
        let attempt = |run: &mut dyn FnMut() -> Result<(), Stop>| {
            // A print panics if it fails, and a worker must not unwind.
            let ran = (!outcome.has_failed())
                .then(|| std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)));
            let error = match ran {
                Some(Ok(Err(stop))) => self.launch.error(stop),
                Some(Err(_)) => Some(Error::Invalid(format!(
                    "`{}` cannot print",
                    kernel.code.name
                ))),
                Some(Ok(Ok(()))) | None => None,
            };
            error.into_iter().for_each(|error| outcome.fail(error));
        };
        let share = |task: &(dyn Fn(Range<usize>) + Sync)| {
            (variant.history).run(workers, plan.blocks(), plan.frame(), task)
        };
        if has_grid_barriers {
            // Each round takes every block to its next barrier, so no worker ever waits for another.
            let blocks = Vec::from_iter((0..plan.blocks()).map(Resident::new).map(Mutex::new));
            while !outcome.has_failed() && blocks.iter().any(|block| !lock(block).has_ended()) {
                share(&|own| {
                    for block in &blocks[own] {
                        // SAFETY: as below, and the block has only ever run this code for this launch.
                        attempt(&mut || unsafe { self.code.advance(&launch, &mut lock(block)) });
                    }
                });
            }
            return outcome.result();
        }
        let took = share(&|blocks| {
            // SAFETY: the code is for this CPU, the words are in the order of its parameters, the views'
            // extents are true, and the caller's promise.
            attempt(&mut || unsafe { self.code.run(&launch, blocks.clone()) })
        });
        if may_stream {
            stores.note(took);
        }
        outcome.result()
    }
}
