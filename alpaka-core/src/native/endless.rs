//! The iterator of `start..`.

use super::{caller_checks, raise_text};
use crate::lang::Int;
use crate::lang::ops::ADDITION_OVERFLOW;
use crate::twin::ast::Site;

/// Counts as std's `RangeFrom` does. That one checks overflow or not by the crate that happens to
/// instantiate it, which the IR cannot know, and its panic names no line of the kernel.
#[derive(Debug)]
pub struct Endless<T> {
    next: T,
    /// Where the range became an iterator.
    site: Site,
}

impl<T: Int> Endless<T> {
    /// Counts from `start`.
    #[inline(always)]
    pub fn new(start: T, site: Site) -> Self {
        Self { next: start, site }
    }
}

impl<T: Int> Iterator for Endless<T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    #[inline(always)]
    fn nth(&mut self, skipped: usize) -> Option<T> {
        let next = self.next.__to_const();
        // Like std's, it works out the number after the one that it gives.
        if next.int() + skipped as i128 >= T::MAX.__to_const().int() && caller_checks() {
            raise_text(ADDITION_OVERFLOW, self.site)
        }
        let item = next.bits().wrapping_add(skipped as u64);
        self.next = T::__from_word(item.wrapping_add(1));
        Some(T::__from_word(item))
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}
