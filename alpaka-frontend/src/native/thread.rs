//! The native `Acc`, and the walk over a thread's indices.

use crate::Executor;
use std::any::TypeId;

/// A thread of the portable executor. Under a frame spec it is its block's only one, and takes the whole frame.
pub struct Thread<'a, const D: usize> {
    pub(crate) thread: [usize; D],
    pub(crate) threads: [usize; D],
    pub(crate) block: [usize; D],
    pub(crate) frames: [usize; D],
    pub(crate) frame: [usize; D],
    pub(crate) by_frames: bool,
    pub(crate) executor: Executor,
    pub(crate) barrier: Option<&'a dyn Fn()>,
    pub(super) memory: &'a [(TypeId, *mut u8, usize)],
}

impl<const D: usize> Thread<'_, D> {
    /// Becomes the next thread of its block.
    pub(super) fn advance(&mut self) {
        for (index, &extent) in self.thread.iter_mut().zip(&self.threads).rev() {
            *index += 1;
            if *index < extent {
                return;
            }
            *index = 0;
        }
    }

    /// The address and the size of a declaration or a device-global variable.
    #[inline]
    pub(crate) fn memory(&self, key: TypeId) -> (*mut u8, usize) {
        find(self.memory, key)
    }

    /// The neighbours that this thread takes of each frame.
    #[inline]
    pub(crate) fn width(&self) -> [usize; D] {
        if self.by_frames { self.frame } else { [1; D] }
    }

    /// This thread's share of a box: its part of its frame, and of those a whole grid further on.
    ///
    /// `E` is `D`. Callers that are generic over both know that only as a constant condition.
    #[inline]
    pub(crate) fn share<const E: usize>(&self, len: [usize; E]) -> Strips<E> {
        let (mut first, mut width, mut step) = ([0; E], [0; E], [0; E]);
        for d in 0..D.min(E) {
            (first[d], width[d], step[d]) = (
                self.block[d] * self.frame[d] + self.thread[d],
                self.width()[d],
                self.frames[d] * self.frame[d],
            );
        }
        Strips::new(first, width, step, len)
    }
}

fn find(memory: &[(TypeId, *mut u8, usize)], key: TypeId) -> (*mut u8, usize) {
    let &(_, address, bytes) = memory
        .iter()
        .find(|entry| entry.0 == key)
        .expect("staging meets every declaration that runs");
    (address, bytes)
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
    #[inline]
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
    #[inline]
    pub(crate) fn whole(len: [usize; D]) -> Self {
        Self::new([0; D], len, len, len)
    }

    #[inline]
    fn group_end(&self, d: usize) -> usize {
        self.group[d] + self.width[d].min(self.len[d] - self.group[d])
    }

    /// The first index of the next run, and the end of the run in the last dimension.
    #[inline]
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
    #[inline]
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
