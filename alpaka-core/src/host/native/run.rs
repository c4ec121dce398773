//! Runs a kernel's Rust form on the host's threads.

use super::Variant;
use super::scratch::{self, Scratch};
use crate::backend::Workers;
use crate::host::args::Values;
use crate::host::coordinates;
use crate::host::kernel::Code;
use crate::host::schedule::Storage;
use crate::host::spec::Tiles;
use crate::native::{self, Form, Isa, Job, Outcome, Streamer};
use crate::passes::cpu::Output;
use crate::stage::{BlockShape, Dynamic, Implicit};
use crate::{Error, Fault, Options, Result};
use std::any::TypeId;
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// What all the workers of a launch go by.
struct Orders<'a> {
    isa: Isa,
    form: Form,
    widens_threads: bool,
    /// The arguments, with the buffers' addresses.
    words: &'a [u64],
    /// The views whose stores pass the cache by.
    streamed: Vec<&'a Output>,
    outcome: Outcome,
}

/// One launch.
pub struct Work<'a> {
    pub code: &'a Code,
    pub variant: &'a Variant,
    pub shape: &'a BlockShape,
    pub tiles: &'a Tiles,
    pub values: &'a Values,
    /// For each implicit parameter, its memory.
    pub globals: &'a [Option<Arc<Storage>>],
}

fn address(storage: &Storage) -> Result<*mut u8> {
    storage
        .memory()
        .host_address()
        .ok_or_else(|| Error::Internal("a native device's memory has no address".into()))
}

impl Work<'_> {
    /// Runs all the blocks, and gives a fault if there was one.
    ///
    /// # Safety
    ///
    /// `variant` is that of `code` for `shape`, the arguments are its own, and no other work uses
    /// their buffers in a way that conflicts.
    pub unsafe fn run(&self, workers: &dyn Workers) -> Result<()> {
        let mut words = self.values.words.clone();
        for (position, operand) in &self.values.buffers {
            words[*position] =
                (address(&operand.used.storage)?.expose_provenance() + operand.offset) as u64;
        }
        let (
            Variant {
                prepared, history, ..
            },
            tiles,
        ) = (self.variant, self.tiles);
        let (found, stores) = &*history.findings(self.code, prepared, tiles, self.values)?;
        let survey = prepared.survey()?;
        let is_eager = || Options::current().is_ok_and(|options| options.widen_all);
        let widened = survey.widened(found.form, is_eager);
        let is_large = || self.bytes() > workers.cache_bytes();
        let may_stream = !found.outputs.is_empty() && is_large();
        let outputs = if may_stream && stores.should_stream() {
            &found.outputs[..]
        } else {
            &[]
        };
        let orders = Orders {
            isa: workers.isa(),
            form: found.form,
            widens_threads: found.is_faultless && survey.widens_threads(is_eager),
            words: &words,
            streamed: scratch::worthwhile(outputs, tiles, &words),
            outcome: Outcome::default(),
        };
        let task = |blocks| {
            if orders.outcome.has_failed() {
                return;
            }
            // SAFETY: the caller's promise.
            let run = || unsafe { self.run_blocks(&orders, blocks) };
            if let Err(error) = native::with_widened(&widened, run) {
                orders.outcome.fail(error);
            }
        };
        let blocks = tiles.frames.iter().product();
        let indices = tiles
            .frame
            .iter()
            .fold(blocks as f64, |indices, &extent| indices * extent as f64);
        if blocks == 1 {
            // Reading the clock would be a good part of such a launch.
            workers.run(1, Duration::ZERO, &task);
        } else {
            let nanoseconds = AtomicU64::new(0);
            workers.run(blocks, history.expected(indices), &|blocks| {
                let start = Instant::now();
                task(blocks);
                nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
            });
            let took = Duration::from_nanos(nanoseconds.into_inner());
            history.note(indices, took);
            if may_stream {
                stores.note(took);
            }
        }
        orders.outcome.result()
    }

    /// The size of all its views.
    fn bytes(&self) -> usize {
        let views = self
            .values
            .buffers
            .iter()
            .zip(&self.variant.prepared.staged.buffers);
        let bytes = views.map(|((position, _), view)| {
            let extents = &self.values.words[position + 1..][..view.rank];
            extents.iter().fold(view.element_bytes, |bytes, &extent| {
                bytes.saturating_mul(extent as usize)
            })
        });
        bytes.fold(0, usize::saturating_add)
    }

    /// # Safety
    ///
    /// As for `run`, and the orders are this launch's.
    unsafe fn run_blocks(&self, orders: &Orders<'_>, blocks: Range<usize>) -> Result<()> {
        let Self {
            code,
            variant: Variant { prepared, .. },
            shape,
            tiles,
            ..
        } = *self;
        let sizes = prepared.staged.declared.iter().map(|&(key, bytes)| {
            (
                key,
                if key == TypeId::of::<Dynamic>() {
                    self.values.dynamic_shared
                } else {
                    bytes
                },
            )
        });
        let mut lines: Vec<_> = sizes
            .clone()
            .map(|(_, bytes)| super::lines(bytes))
            .collect();
        let mut memory: Vec<_> = sizes
            .zip(&mut lines)
            .map(|((key, bytes), lines)| (key, lines.as_mut_ptr().cast(), bytes))
            .collect();
        for (implicit, global) in prepared.staged.implicit.iter().zip(self.globals) {
            if let (&Implicit::Global(key, bytes), Some(global)) = (implicit, global) {
                memory.push((key, address(global)?, bytes));
            }
        }
        let (threads, running) = (shape.thread_count(), Cell::new((0, 0)));
        let job = Job {
            isa: orders.isa,
            form: orders.form,
            widens_threads: orders.widens_threads,
            words: orders.words,
            frames: &tiles.frames,
            frame: &tiles.frame,
            shape,
            thread_range: 0..threads,
            barrier: None,
            memory: &memory,
            running: &running,
        };
        let needs_fibers = threads > 1 && prepared.has_barriers;
        if needs_fibers {
            native::reserve_stacks(threads).map_err(|error| {
                Error::allocation(
                    format!("stacks for {threads} threads"),
                    "the host",
                    error.to_string(),
                )
            })?;
        }
        // SAFETY: the caller's promise, the findings, and the memory just made.
        let outcome = native::catch(&orders.outcome, || unsafe {
            if needs_fibers {
                native::run_on_fibers(code.entry, &job, blocks)
            } else if orders.streamed.is_empty() {
                (code.entry)(&job, blocks)
            } else {
                let stand_ins = orders
                    .streamed
                    .iter()
                    .map(|output| Scratch::new(output, tiles, job.words));
                let mut stand_ins = Vec::from_iter(stand_ins);
                let (mut words, streamer) = (job.words.to_vec(), Streamer::new(job.isa));
                for block in blocks {
                    stand_ins
                        .iter_mut()
                        .for_each(|scratch| scratch.stand_in(block, &mut words, &streamer));
                    let thread_range = job.thread_range.clone();
                    (code.entry)(
                        &Job {
                            words: &words,
                            thread_range,
                            ..job
                        },
                        block..block + 1,
                    );
                    stand_ins
                        .iter()
                        .for_each(|scratch| scratch.flush(&streamer));
                }
            }
        });
        outcome.map_err(|(message, site)| {
            let (block, thread) = running.get();
            Error::Fault(Box::new(Fault::new(
                code.name,
                site.unwrap_or(code.site),
                message,
                [
                    coordinates(block, tiles.frames.clone()),
                    coordinates(thread, shape.threads.clone()),
                ],
            )))
        })
    }
}
