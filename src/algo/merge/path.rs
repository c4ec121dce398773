//! The merge path of Odeh, Green and others: a binary search tells where any part of a merge's output comes from,
//! so that the parts can be made apart.
//!
//! The inputs are `a` and `b`, and of equal keys those of `a` come first. A *split* is the number of elements
//! that `a` has given at some place of the output. If the inputs are not sorted, or the comparison is no order,
//! all indices still stay within their runs.

use super::super::operands::Source;
use super::super::search::partition_point;
use super::pairs::{Pairs, PairsMut};
use crate::prelude::*;

/// The split after `done` outputs. `is_less(in_b, in_a)` compares the keys at two indices.
#[device]
pub fn split<I: Int>((a_len, b_len): (I, I), done: I, is_less: impl Fn(I, I) -> bool) -> I {
    let least = done.wrapping_sub(done.min(b_len));
    partition_point(least, done.min(a_len), |in_a: I| {
        !is_less(done.wrapping_sub(I::ONE).wrapping_sub(in_a), in_a)
    })
}

/// A part of a merge: where it starts in each input and in the output, and its length in `a` and in all.
#[derive(Clone, Copy, Data)]
pub struct Piece {
    pub a: usize,
    pub b: usize,
    pub to: usize,
    pub a_len: usize,
    pub len: usize,
}

#[device]
impl Piece {
    /// The outputs `start..end`, from the splits at those two places.
    pub fn between((start, end): (usize, usize), (first, last): (usize, usize)) -> Self {
        Self {
            a: first,
            b: start - first,
            to: start,
            // Only sorted inputs have splits that rise, and no faster than the output.
            a_len: last.saturating_sub(first).min(end - start),
            len: end - start,
        }
    }

    /// Merges it with one thread.
    pub fn merge_alone<K: Element, V: Element, Keys, Values>(
        self,
        (a, b): (&Pairs<Keys, Values>, &Pairs<Keys, Values>),
        to: &mut PairsMut<K, V>,
        is_less: &impl Fn(K, K) -> bool,
    ) where
        Keys: Source<1, Item = K>,
        Values: Source<1, Item = V>,
    {
        let (a_end, b_end) = (self.a + self.a_len, self.b + self.len - self.a_len);
        let (mut in_a, mut in_b, mut at) = (self.a, self.b, self.to);
        // Both sides are loaded, so that the choice needs no branch.
        while in_a < a_end && in_b < b_end {
            let (of_a, of_b) = ((a.key(in_a), a.value(in_a)), (b.key(in_b), b.value(in_b)));
            let takes_b = is_less(of_b.0, of_a.0);
            let (key, value) = if takes_b { of_b } else { of_a };
            to.set(at, key, value);
            in_a += usize::from(!takes_b);
            in_b += usize::from(takes_b);
            at += 1;
        }
        while in_a < a_end {
            to.set(at, a.key(in_a), a.value(in_a));
            (in_a, at) = (in_a + 1, at + 1);
        }
        while in_b < b_end {
            to.set(at, b.key(in_b), b.value(in_b));
            (in_b, at) = (in_b + 1, at + 1);
        }
    }
}
