//! Work on the host's own threads: kernels in their Rust form, copies and fills.

mod copiers;
mod run;
#[allow(dead_code, reason = "the vector code will use it")]
mod stores;
mod variant;

pub(super) use copiers::Copiers;
pub(super) use run::Work;
pub(super) use variant::{Variant, report, shape};

use crate::backend::ALIGNMENT;

/// A piece of a worker's own memory.
#[derive(Clone, Copy)]
#[repr(align(128))]
struct Line(#[allow(dead_code, reason = "only reached through pointers")] [u8; ALIGNMENT]);

/// So many zeros, which are a valid value of every element.
fn lines(bytes: usize) -> Vec<Line> {
    vec![Line([0; ALIGNMENT]); bytes.div_ceil(ALIGNMENT)]
}
