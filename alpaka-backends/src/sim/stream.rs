//! Copies and launches, each done before the call returns.

use super::code::Kernel;
use super::machine;
use super::storage::{Allocation, filled};
use alpaka_core::backend::{Argument, Base, Memory, Module, Side, Stream, copy_on_host, freeze};
use alpaka_core::{Error, Result};

pub struct ImmediateStream;

/// Lends a side's box as host memory. A device's is locked meanwhile.
fn on_host(
    side: Side<'_>,
    [bytes, rows, planes]: [usize; 3],
    work: impl FnOnce(Side<'_>) -> Result<()>,
) -> Result<()> {
    let Base::Device(memory) = side.base else {
        return work(side);
    };
    let mut contents = Allocation::of(memory)?.lock();
    let end = side.offset + (planes - 1) * side.pitches[1] + (rows - 1) * side.pitches[0] + bytes;
    if end > contents.len() {
        return Err(Error::Internal(format!(
            "an access up to byte {end}, in a buffer of {}",
            contents.len()
        )));
    }
    let start = contents.as_mut_ptr();
    work(Side {
        base: Base::Host(start),
        ..side
    })?;
    freeze(start);
    Ok(())
}

impl Stream for ImmediateStream {
    fn is_immediate(&self) -> bool {
        true
    }

    unsafe fn fill(
        &mut self,
        memory: &dyn Memory,
        offset: usize,
        bytes: usize,
        value: u8,
    ) -> Result<()> {
        let mut contents = Allocation::of(memory)?.lock();
        let range = contents.get_mut(offset..offset + bytes);
        range
            .map(|range| range.fill(value))
            .ok_or_else(|| Error::Internal("a fill outside its buffer".into()))
    }

    unsafe fn copy(&mut self, from: Side<'_>, to: Side<'_>, extent: [usize; 3]) -> Result<()> {
        if let (Base::Device(_), Base::Device(_)) = (from.base, to.base) {
            // Through the host, so that one lock is held at a time: both may be the same.
            let mut copy = filled(0u8, extent.iter().product())?;
            let between = Side {
                base: Base::Host(copy.as_mut_ptr()),
                offset: 0,
                pitches: [extent[0], extent[0] * extent[1]],
            };
            // SAFETY: the caller's promise, and `copy` holds the box.
            return unsafe {
                self.copy(from, between, extent)
                    .and_then(|()| self.copy(between, to, extent))
            };
        }
        on_host(from, extent, |from| {
            // SAFETY: the caller vouches for the host's side, and `on_host` has checked the other.
            on_host(to, extent, |to| unsafe { copy_on_host(from, to, extent) })
        })
    }
}

impl Module for Kernel {
    unsafe fn launch(
        &self,
        _: &mut dyn Stream,
        grid: [u32; 3],
        dynamic_shared: usize,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        machine::run(self, grid, dynamic_shared, arguments)
    }
}
