//! Runs a kernel's Rust form on the host's threads.

use super::args::Values;
use super::coordinates;
use super::kernel::Code;
use super::memory::Storage;
use super::spec::Tiles;
use crate::backend::{ALIGNMENT, Workers};
use crate::native::{self, Isa, Job, Outcome};
use crate::passes::Prepared;
use crate::stage::{BlockShape, Dynamic, Implicit};
use crate::{Error, Fault, Options, Result};
use std::any::TypeId;
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

/// A piece of a worker's shared memory.
#[derive(Clone, Copy)]
#[repr(align(128))]
struct Line(#[allow(dead_code, reason = "only reached through pointers")] [u8; ALIGNMENT]);

/// One launch.
pub(super) struct Work<'a> {
    pub code: &'a Code,
    pub prepared: &'a Prepared,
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
    /// `prepared` is that of `code` for `shape`, the arguments are its own, and no other work uses
    /// their buffers in a way that conflicts.
    pub unsafe fn run(&self, workers: &dyn Workers) -> Result<()> {
        let mut words = self.values.words.clone();
        for (position, operand) in &self.values.buffers {
            words[*position] =
                (address(&operand.used.storage)?.expose_provenance() + operand.offset) as u64;
        }
        let (isa, outcome) = (workers.isa(), Outcome::default());
        let is_eager = || Options::current().is_ok_and(|options| options.widen_all);
        let widened = self.prepared.loops.widened(is_eager);
        workers.run(self.tiles.frames.iter().product(), &|blocks| {
            if outcome.has_failed() {
                return;
            }
            // SAFETY: the caller's promise.
            let run = || unsafe { self.run_blocks(isa, &words, blocks, &outcome) };
            if let Err(error) = native::with_widened(&widened, run) {
                outcome.fail(error);
            }
        });
        outcome.result()
    }

    /// # Safety
    ///
    /// As for `run`, and `words` has the buffers' addresses.
    unsafe fn run_blocks(
        &self,
        isa: Isa,
        words: &[u64],
        blocks: Range<usize>,
        launch: &Outcome,
    ) -> Result<()> {
        let Self {
            code,
            prepared,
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
        // Zeros are a valid value of every element.
        let mut lines: Vec<_> = sizes
            .clone()
            .map(|(_, bytes)| vec![Line([0; ALIGNMENT]); bytes.div_ceil(ALIGNMENT)])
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
        let racy = !prepared.writes_stay_apart || !shape.by_frames;
        let job = Job {
            isa,
            racy,
            words,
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
            native::reserve_stacks(threads).map_err(|error| Error::Allocation {
                what: format!("stacks for {threads} threads"),
                device: "the host".into(),
                reason: error.to_string(),
            })?;
        }
        // SAFETY: the caller's promise, the proof in `prepared`, and the memory just made.
        let outcome = native::catch(launch, || unsafe {
            if needs_fibers {
                native::run_on_fibers(code.entry, &job, blocks)
            } else {
                (code.entry)(&job, blocks)
            }
        });
        outcome.map_err(|(message, site)| {
            let (block, thread) = running.get();
            Error::Fault(Box::new(Fault {
                kernel: code.name.into(),
                location: site.unwrap_or(code.site),
                other_location: None,
                message,
                block: coordinates(block, tiles.frames.clone()),
                thread: coordinates(thread, shape.threads.clone()),
            }))
        })
    }
}
