//! What a scan reads and writes.

use super::tile::after;
use crate::prelude::*;

#[derive(Views)]
pub struct Ends<T> {
    /// In place, it is not looked at.
    pub from: View<T>,
    pub to: ViewMut<T>,
}

#[device]
impl<T: Element> Ends<T> {
    pub fn input<const IN_PLACE: bool>(&self, at: usize) -> T {
        if IN_PLACE { self.to[at] } else { self.from[at] }
    }

    /// The `len` elements from `start` on.
    pub fn part<const IN_PLACE: bool>(&mut self, start: usize, len: usize) -> Self {
        let from = if IN_PLACE {
            self.from
        } else {
            self.from.slice(start..start + len)
        };
        let to = self.to.slice(start..start + len);
        Self { from, to }
    }

    /// Visits `len` elements from `start` on. If that is the `usual` length, it is a constant there, which takes the
    /// tests and the checks out of the loops.
    pub fn with_part<const IN_PLACE: bool>(
        &mut self,
        (start, len): (usize, usize),
        usual: Option<usize>,
        mut visit: impl FnMut(Self, usize),
    ) {
        let mut visit = |len: usize| visit(self.part::<IN_PLACE>(start, len), len);
        match usual {
            Some(usual) if len == usual => visit(usual),
            _ => visit(len),
        }
    }

    /// The scan of all `len` elements by one thread, from the left.
    pub fn scan_plainly<const IN_PLACE: bool, const EXCLUSIVE: bool>(
        &mut self,
        len: usize,
        mut before: Option<T>,
        combine: &impl Fn(T, T) -> T,
    ) {
        for at in 0..len {
            let inclusive = after(before, self.input::<IN_PLACE>(at), combine);
            self.to[at] = before.filter(|_| EXCLUSIVE).unwrap_or(inclusive);
            before = Some(inclusive);
        }
    }
}
