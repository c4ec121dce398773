//! The native `Acc`, and the walk over a thread's indices.

use std::any::TypeId;

/// The only thread of a block on the CPU.
pub struct Thread<'a, const D: usize> {
    pub(crate) block: [usize; D],
    pub(crate) frames: [usize; D],
    pub(crate) frame: [usize; D],
    shared: &'a [(TypeId, *mut u8)],
}

impl<'a, const D: usize> Thread<'a, D> {
    #[inline(always)]
    pub(super) fn new(
        block: [usize; D],
        frames: [usize; D],
        frame: [usize; D],
        shared: &'a [(TypeId, *mut u8)],
    ) -> Self {
        Self {
            block,
            frames,
            frame,
            shared,
        }
    }

    /// The block's memory for a declaration.
    #[inline(always)]
    pub(crate) fn shared(&self, declaration: TypeId) -> *mut u8 {
        find(self.shared, declaration)
    }

    /// This thread's share of a box: its frame, and those a whole grid further on.
    #[inline(always)]
    pub(crate) fn share(&self, len: [usize; D]) -> Strips<D> {
        let times_frame = |factors: [usize; D]| std::array::from_fn(|d| factors[d] * self.frame[d]);
        Strips::new(
            times_frame(self.block),
            self.frame,
            times_frame(self.frames),
            len,
        )
    }
}

fn find(shared: &[(TypeId, *mut u8)], declaration: TypeId) -> *mut u8 {
    shared
        .iter()
        .find(|shared| shared.0 == declaration)
        .expect("staging meets every declaration that runs")
        .1
}

/// The runs along the last dimension that one worker takes of a box.
///
/// In each dimension it takes `width` neighbours from `first`, and again every `step`, below `len`.
#[derive(Clone, Copy)]
pub struct Strips<const D: usize> {
    first: [usize; D],
    width: [usize; D],
    step: [usize; D],
    len: [usize; D],
    /// The start of the current group of neighbours, and the position in it.
    group: [usize; D],
    position: [usize; D],
    is_done: bool,
}

impl<const D: usize> Strips<D> {
    #[inline(always)]
    pub(crate) fn new(
        first: [usize; D],
        width: [usize; D],
        step: [usize; D],
        len: [usize; D],
    ) -> Self {
        let mut is_done = false;
        for d in 0..D {
            is_done |= first[d] >= len[d];
        }
        Self {
            first,
            width,
            step,
            len,
            group: first,
            position: first,
            is_done,
        }
    }

    /// The whole box.
    #[inline(always)]
    pub(crate) fn whole(len: [usize; D]) -> Self {
        Self::new([0; D], len, len, len)
    }

    #[inline(always)]
    fn group_end(&self, d: usize) -> usize {
        self.group[d] + self.width[d].min(self.len[d] - self.group[d])
    }

    /// The first index of the next run, and the end of the run in the last dimension.
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<([usize; D], usize)> {
        if self.is_done {
            return None;
        }
        let run = (self.position, self.group_end(D - 1));
        // No early exit: the loop must unroll, or the arrays stay in memory.
        let mut carry = true;
        for d in (0..D).rev() {
            if carry {
                carry = self.advance(d);
            }
        }
        self.is_done = carry;
        Some(run)
    }

    /// Moves on in one dimension, and says whether that wrapped round.
    #[inline(always)]
    fn advance(&mut self, d: usize) -> bool {
        if d + 1 < D && self.position[d] + 1 < self.group_end(d) {
            self.position[d] += 1;
            return false;
        }
        let wraps = self.len[d] - self.group[d] <= self.step[d];
        self.group[d] = if wraps {
            self.first[d]
        } else {
            self.group[d] + self.step[d]
        };
        self.position[d] = self.group[d];
        wraps
    }
}
