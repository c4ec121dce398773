//! Work on the host's own threads: kernels in their Rust form, copies and fills.

mod copiers;
mod history;
mod run;
mod variant;

pub(super) use copiers::Copiers;
pub(super) use history::History;
pub(super) use run::Work;
pub(super) use variant::{Variant, shape};

use super::args::Values;
use super::schedule::Storage;
use crate::backend::ALIGNMENT;
use crate::{Error, Result};

pub(super) fn address(storage: &Storage) -> Result<*mut u8> {
    storage
        .memory()
        .host_address()
        .ok_or_else(|| Error::Internal("a native device's memory has no address".into()))
}

/// Writes the addresses of a launch's buffers into a copy of its arguments' words.
pub(super) fn put_addresses(values: &Values, words: &mut [u64]) -> Result<()> {
    for (position, operand) in &values.buffers {
        words[*position] =
            (address(&operand.used.storage)?.expose_provenance() + operand.offset) as u64;
    }
    Ok(())
}

/// A piece of a worker's own memory.
#[derive(Clone, Copy)]
#[repr(align(128))]
struct Line(#[allow(dead_code, reason = "only reached through pointers")] [u8; ALIGNMENT]);

/// So many zeros, which are a valid value of every element.
fn lines(bytes: usize) -> Vec<Line> {
    vec![Line([0; ALIGNMENT]); bytes.div_ceil(ALIGNMENT)]
}
