//! Copies and launches, each done before the call returns.

use super::code::Kernel;
use super::machine;
use super::storage::{Allocation, Bytes, filled};
use alpaka_ir::backend::{Argument, Base, Memory, Module, Side, Stream, copy_on_host, freeze};
use alpaka_ir::{Error, Result};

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
    if end > contents.values.len() {
        return Err(Error::Internal(format!(
            "an access up to byte {end}, in a buffer of {}",
            contents.values.len()
        )));
    }
    let start = contents.values.as_mut_ptr();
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
        let range = contents.values.get_mut(offset..offset + bytes);
        range
            .ok_or_else(|| Error::Internal("a fill outside its buffer".into()))?
            .fill(value);
        contents.count_as_written(offset..offset + bytes);
        Ok(())
    }

    unsafe fn copy(&mut self, from: Side<'_>, to: Side<'_>, extent: [usize; 3]) -> Result<()> {
        let copy = |from: Side<'_>, to: Side<'_>| {
            on_host(from, extent, |from| {
                // SAFETY: the caller vouches for its own sides on the host, `on_host` checks those on the
                // device, and `between` holds the box.
                on_host(to, extent, |to| unsafe { copy_on_host(from, to, extent) })
            })
        };
        let mut unwritten = Vec::new();
        if let (Base::Device(source), Base::Device(_)) = (from.base, to.base) {
            // Through the host, so that one lock is held at a time: both may be the same.
            let mut between = filled(0u8, extent.iter().product())?;
            let between = Side::dense(Base::Host(between.as_mut_ptr()), extent);
            copy(from, between).and_then(|()| copy(between, to))?;
            let source = Allocation::of(source)?.lock();
            unwritten.extend(
                from.rows(extent)
                    .flat_map(|row| source.unwritten.get(row..row + extent[0]))
                    .flatten(),
            );
        } else {
            copy(from, to)?;
        }
        match to.base {
            Base::Device(target) => {
                pass_on(&unwritten, &mut Allocation::of(target)?.lock(), to, extent)
            }
            Base::Host(_) => Ok(()),
        }
    }
}

/// A copy of what nothing wrote is no mistake, and is itself unwritten.
fn pass_on(
    unwritten: &[bool],
    target: &mut Bytes,
    side: Side<'_>,
    extent: [usize; 3],
) -> Result<()> {
    let rows = side.rows(extent).map(|row| row..row + extent[0]);
    if !unwritten.contains(&true) {
        rows.for_each(|row| target.count_as_written(row));
        return Ok(());
    }
    if target.unwritten.is_empty() {
        target.unwritten = filled(false, target.values.len())?;
    }
    for (row, unwritten) in rows.zip(unwritten.chunks(extent[0])) {
        target.unwritten[row].copy_from_slice(unwritten);
    }
    Ok(())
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
