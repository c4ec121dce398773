//! Runs a kernel's Rust form on the host's threads.

use super::{Variant, address, put_addresses};
use crate::backend::Workers;
use crate::host::args::Values;
use crate::host::coordinates;
use crate::host::kernel::Code;
use crate::host::schedule::Storage;
use crate::host::spec::Tiles;
use crate::native::{self, Fibers, Job, Outcome};
use crate::stage::{BlockShape, Declared, Dynamic, Implicit};
use crate::{Error, Fault, Result};
use std::any::TypeId;
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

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

impl Work<'_> {
    /// Runs all the blocks, and gives a fault if there was one.
    ///
    /// # Safety
    ///
    /// `variant` is that of `code` for `shape`, the arguments are its own, and no other work uses
    /// their buffers in a way that conflicts.
    pub unsafe fn run(&self, workers: &dyn Workers) -> Result<()> {
        let mut words = self.values.words.clone();
        put_addresses(self.values, &mut words)?;
        // The Rust form is compiled once, so each of its views reads a stride for every dimension.
        let buffers = (self.values.buffers.iter()).zip(&self.variant.prepared.staged.buffers);
        for ((position, _), view) in buffers.rev().filter(|(_, view)| !view.is_strided) {
            words.insert(position + 2 * view.rank, view.element_bytes as u64);
        }
        let (history, tiles, outcome) = (&self.variant.history, self.tiles, Outcome::default());
        let task = |blocks| {
            if outcome.has_failed() {
                return;
            }
            // SAFETY: the caller's promise.
            if let Err(error) = unsafe { self.run_blocks(&words, &outcome, blocks) } {
                outcome.fail(error);
            }
        };
        let blocks = tiles.frames.iter().product();
        if self.variant.prepared.staged.needs_one_thread {
            history.run(workers, 1, &tiles.frame, &|_| task(0..blocks));
        } else {
            history.run(workers, blocks, &tiles.frame, &task);
        }
        outcome.result()
    }

    /// # Safety
    ///
    /// As for `run`, and `words` are its arguments, with the buffers' addresses.
    unsafe fn run_blocks(
        &self,
        words: &[u64],
        outcome: &Outcome,
        blocks: Range<usize>,
    ) -> Result<()> {
        let Self {
            code,
            variant: Variant { prepared, .. },
            shape,
            tiles,
            ..
        } = *self;
        let value_bytes = prepared.staged.value_bytes;
        let sizes = (prepared.staged.declared.iter()).map(
            |&Declared {
                 key, native_bytes, ..
             }| {
                (
                    key,
                    if key == TypeId::of::<Dynamic>() {
                        self.values.dynamic_shared
                    } else {
                        native_bytes
                    },
                )
            },
        );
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
            words,
            frames: &tiles.frames,
            frame: &tiles.frame,
            shape,
            thread_range: 0..threads,
            barrier: None,
            memory: &memory,
            running: &running,
        };
        let waiting = if prepared.has_barriers { threads } else { 1 };
        let fibers = Fibers::new(waiting, value_bytes).map_err(|error| {
            let stacks = format!("the stacks of a block of `{}`", code.name);
            Error::allocation(stacks, "the host", error.to_string())
        })?;
        // SAFETY: the caller's promise, and the memory just made.
        let ran = native::catch(outcome, || unsafe { fibers.run(code.entry, &job, blocks) });
        ran.map_err(|(message, site)| {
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
