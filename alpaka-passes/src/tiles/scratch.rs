//! The shared memory through which tiles pass. It is one region, which is used as a stack.
//!
//! Whatever takes a part starts with a barrier, since other threads may still be reading what was there.

use super::emit::{advance, word};
use alpaka_ir::{Builder, RegionId, Value};
use std::cell::Cell;

/// The part that is free. What a copy of it takes is free again in the original.
#[derive(Clone, Copy)]
pub struct Scratch<'a> {
    pub region: RegionId,
    pub start: usize,
    /// What the device has. To take more makes a kernel that the host refuses, with the limit.
    pub end: usize,
    /// That of each part.
    pub align: usize,
    /// The most that was ever in use.
    pub used: &'a Cell<usize>,
}

impl Scratch<'_> {
    pub fn room(&self) -> usize {
        self.end.saturating_sub(self.start)
    }

    /// What a part of so many bytes takes.
    pub fn rounded(&self, bytes: usize) -> usize {
        bytes.next_multiple_of(self.align)
    }

    pub fn take(&mut self, ir: &mut Builder, bytes: usize) -> Value {
        let first = ir.address(self.region);
        let part = advance(ir, first, word(self.start), 1);
        self.used.set(self.used.get().max(self.start + bytes));
        self.start += self.rounded(bytes);
        part
    }
}
