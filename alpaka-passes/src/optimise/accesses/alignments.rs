//! What is known of the alignment of a kernel's buffers, in every launch and in a usual one.

use super::WIDTHS;
use crate::analysis::ranges::{Fact, Facts};
use alpaka_ir::Function;
use alpaka_ir::kernel::Staged;

/// A pointer or a stride of a buffer.
struct Aligned {
    /// Counted from the last parameter, because lowering replaces the first ones with fewer.
    from_end: usize,
    /// The bytes of which it is a multiple in every launch.
    certain: usize,
    /// The same for a buffer that this library made. An element of 48 bytes is aligned to 16 there.
    usual: usize,
}

pub struct Alignments(Vec<Aligned>);

impl Alignments {
    pub fn of(staged: &Staged) -> Self {
        let params = staged.buffers.iter().flat_map(|buffer| {
            let strides = (buffer.position + 1 + buffer.rank..).take(buffer.strides());
            strides.chain([buffer.position]).map(|position| Aligned {
                from_end: staged.function.params.len() - position,
                certain: buffer.align,
                usual: 1 << (buffer.element_bytes | WIDTHS[0] as usize).trailing_zeros(),
            })
        });
        Self(params.collect())
    }

    /// The positions of the parameters whose usual alignment would allow wider accesses, with that alignment.
    pub fn wanted(&self, function: &Function) -> Vec<(usize, u64)> {
        let gains = |param: &&Aligned| param.usual > param.certain.max(size_of::<u16>());
        (self.0.iter().filter(gains))
            .map(|param| (function.params.len() - param.from_end, param.usual as u64))
            .collect()
    }

    /// For each parameter of `function`, how many of its low bits are zero in the launches that have `facts`.
    pub fn zeros(&self, function: &Function, facts: &Facts) -> Vec<u32> {
        let mut zeros = vec![0; function.params.len()];
        for param in &self.0 {
            let position = function.params.len() - param.from_end;
            let is_usual = facts.has(function.params[position].id, Fact::Aligned);
            zeros[position] = (if is_usual { param.usual } else { param.certain }).ilog2();
        }
        zeros
    }
}
