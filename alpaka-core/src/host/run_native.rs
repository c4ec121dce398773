//! Runs a kernel's Rust form on the host's threads.

use super::kernel::Code;
use super::{Arguments, coordinates, lock};
use crate::backend::{ALIGNMENT, Workers};
use crate::native::{self, Job};
use crate::passes::Prepared;
use crate::{Error, Fault};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// A piece of a worker's shared memory.
#[derive(Clone, Copy)]
#[repr(align(128))]
struct Line(#[allow(dead_code, reason = "only reached through pointers")] [u8; ALIGNMENT]);

/// Runs all the blocks, and gives a fault if there was one.
///
/// # Safety
///
/// `prepared` is that of `code`, the arguments are its own, and no other work uses their buffers in
/// a way that conflicts.
pub(super) unsafe fn run(
    workers: &dyn Workers,
    code: &Code,
    prepared: &Prepared,
    arguments: &Arguments<'_>,
    frames: &[usize],
    frame: &[usize],
) -> Result<(), Error> {
    let mut words = arguments.words.clone();
    for buffer in &arguments.buffers {
        let address = buffer
            .allocation
            .memory
            .host_address()
            .ok_or_else(|| Error::Internal("a native device's memory has no address".into()))?;
        words[buffer.position] = address.expose_provenance() as u64;
    }
    let (isa, racy) = (workers.isa(), !prepared.writes_stay_apart);
    let (has_failed, fault) = (AtomicBool::new(false), Mutex::new(None));
    workers.run(frames.iter().product(), &|blocks| {
        if has_failed.load(Ordering::Relaxed) {
            return;
        }
        // Zeros are a valid value of every element.
        let mut memory: Vec<_> = prepared
            .staged
            .shared
            .iter()
            .map(|&(_, bytes)| vec![Line([0; ALIGNMENT]); bytes.div_ceil(ALIGNMENT)])
            .collect();
        let shared: Vec<_> = prepared
            .staged
            .shared
            .iter()
            .zip(&mut memory)
            .map(|(&(declaration, _), lines)| (declaration, lines.as_mut_ptr().cast()))
            .collect();
        let block = Cell::new(0);
        let job = Job {
            isa,
            racy,
            words: &words,
            frames,
            frame,
            shared: &shared,
            block: &block,
        };
        // SAFETY: the caller's promise, the proof in `prepared`, and the memory just made.
        if let Err((message, site)) = native::catch(|| unsafe { (code.entry)(&job, blocks) }) {
            has_failed.store(true, Ordering::Relaxed);
            lock(&fault).get_or_insert_with(|| Fault {
                kernel: code.name.into(),
                location: site.unwrap_or(code.site),
                message,
                block: coordinates(block.get(), frames.to_vec()),
                thread: vec![0; frames.len()],
            });
        }
    });
    lock(&fault)
        .take()
        .map_or(Ok(()), |fault| Err(Error::Fault(fault.into())))
}
