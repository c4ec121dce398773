//! Copies: OpenCL has a call for each pair of places, with and without pitches.

use super::context::Context;
use super::ffi::{self, CL_FALSE, cl_mem};
use super::memory::{Buffer, Window, needs_window};
use super::quirks::Quirk;
use super::stream::Queue;
use alpaka_ir::backend::{Base, Side};
use alpaka_ir::{Error, Result};
use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

/// A side, as the calls take it. The offset of a host's side is in its pointer.
#[derive(Clone, Copy)]
enum Place {
    Host(*mut c_void),
    Device(cl_mem),
}

/// A side's place, its origin, and what keeps those valid.
fn place(
    side: Side<'_>,
    context: &Context,
    is_row: bool,
) -> Result<(Place, [usize; 3], Option<Window>)> {
    Ok(match side.base {
        Base::Host(start) => (
            Place::Host(start.wrapping_add(side.offset).cast()),
            [0; 3],
            None,
        ),
        Base::Device(memory) if is_row => (
            Place::Device(Buffer::of(memory)?.raw()),
            [side.offset, 0, 0],
            None,
        ),
        Base::Device(memory) => {
            let window = Buffer::of(memory)?.window(context, side.offset)?;
            (
                Place::Device(window.buffer),
                [window.offset, 0, 0],
                Some(window),
            )
        }
    })
}

/// Where along its slowest axis a box must be cut for NVIDIA's runtime, if anywhere.
fn cut(sides: [Side<'_>; 2], context: &Context, extent: [usize; 3]) -> Result<Option<usize>> {
    let count = extent[slowest_axis(extent)];
    if count > u32::MAX as usize && context.quirks.has(Quirk::TruncatesTo32Bits) {
        return Ok(Some(count / 2));
    }
    // It refuses a box whose planes, with the gap after the last, are larger than the window.
    for side in sides {
        if let Base::Device(memory) = side.base
            && count > 1
            && needs_window(context, side.offset)
            && side.offset + extent[2] * side.pitches[1] > Buffer::of(memory)?.bytes()?
        {
            return Ok(Some(count - 1));
        }
    }
    Ok(None)
}

/// That of the planes, or of the rows if there is only one plane.
fn slowest_axis(extent: [usize; 3]) -> usize {
    if extent[2] > 1 { 2 } else { 1 }
}

/// The parts of a box before and from `at` along its slowest axis.
fn split(sides: [Side<'_>; 2], extent: [usize; 3], at: usize) -> [([Side<'_>; 2], [usize; 3]); 2] {
    let axis = slowest_axis(extent);
    [(0, at), (at, extent[axis] - at)].map(|(start, count)| {
        let mut extent = extent;
        extent[axis] = count;
        let sides = sides.map(|side| {
            let [row, plane] = side.pitches;
            Side {
                offset: side.offset + start * side.pitches[axis - 1],
                pitches: [
                    row,
                    if extent[2] > 1 {
                        plane
                    } else {
                        row * extent[1]
                    },
                ],
                ..side
            }
        });
        (sides, extent)
    })
}

/// From a side's first byte to its last, if it is the host's.
pub fn host_addresses(side: Side<'_>, [bytes, rows, planes]: [usize; 3]) -> Option<Range<usize>> {
    let Base::Host(base) = side.base else {
        return None;
    };
    let (start, [row, plane]) = (base.addr() + side.offset, side.pitches);
    Some(start..start + planes.saturating_sub(1) * plane + rows.saturating_sub(1) * row + bytes)
}

/// # Safety
///
/// As for [`Stream::copy`](alpaka_ir::backend::Stream::copy).
pub unsafe fn enqueue(
    queue: &mut Queue,
    from: Side<'_>,
    to: Side<'_>,
    extent: [usize; 3],
) -> Result<()> {
    let is_row = extent[1] * extent[2] == 1;
    // Within one buffer OpenCL wants equal pitches, and runtimes see overlaps where there are none.
    if let (Base::Device(source), Base::Device(target), false) = (from.base, to.base, is_row)
        && Buffer::of(source)?.raw() == Buffer::of(target)?.raw()
    {
        // A buffer that is released lives on for the commands that use it.
        let spare = Buffer::new(&queue.context, 0, extent.iter().product())?;
        let between = Side::dense(Base::Device(&spare), extent);
        // SAFETY: the spare buffer holds the box, and the caller's promise.
        return unsafe {
            enqueue(queue, from, between, extent).and_then(|()| enqueue(queue, between, to, extent))
        };
    }
    if let Some(at) = cut([from, to], &queue.context, extent)? {
        return split([from, to], extent, at)
            .into_iter()
            .try_for_each(|([from, to], extent)| {
                // SAFETY: the two parts make up the box, and the caller's promise.
                unsafe { enqueue(queue, from, to, extent) }
            });
    }
    let (source, source_origin, _source_window) = place(from, &queue.context, is_row)?;
    let (target, target_origin, _target_window) = place(to, &queue.context, is_row)?;
    let ([from_row, from_plane], [to_row, to_plane]) = (from.pitches, to.pitches);
    let (from_origin, to_origin, region) = (
        source_origin.as_ptr(),
        target_origin.as_ptr(),
        extent.as_ptr(),
    );
    let (bytes, none) = (extent[0], ptr::null());
    // SAFETY: origins and regions have three axes, and the caller vouches for both sides.
    unsafe {
        match (source, target) {
            (Place::Host(host), Place::Device(buffer)) if is_row => {
                queue.enqueue("clEnqueueWriteBuffer", |queue, event| {
                    ffi::clEnqueueWriteBuffer(
                        queue, buffer, CL_FALSE, to.offset, bytes, host, 0, none, event,
                    )
                })
            }
            (Place::Device(buffer), Place::Host(host)) if is_row => {
                queue.enqueue("clEnqueueReadBuffer", |queue, event| {
                    ffi::clEnqueueReadBuffer(
                        queue,
                        buffer,
                        CL_FALSE,
                        from.offset,
                        bytes,
                        host,
                        0,
                        none,
                        event,
                    )
                })
            }
            (Place::Device(source), Place::Device(target)) if is_row => {
                queue.enqueue("clEnqueueCopyBuffer", |queue, event| {
                    ffi::clEnqueueCopyBuffer(
                        queue,
                        source,
                        target,
                        from.offset,
                        to.offset,
                        bytes,
                        0,
                        none,
                        event,
                    )
                })
            }
            (Place::Host(host), Place::Device(buffer)) => {
                queue.enqueue("clEnqueueWriteBufferRect", |queue, event| {
                    ffi::clEnqueueWriteBufferRect(
                        queue,
                        buffer,
                        CL_FALSE,
                        to_origin,
                        from_origin,
                        region,
                        to_row,
                        to_plane,
                        from_row,
                        from_plane,
                        host,
                        0,
                        none,
                        event,
                    )
                })
            }
            (Place::Device(buffer), Place::Host(host)) => {
                queue.enqueue("clEnqueueReadBufferRect", |queue, event| {
                    ffi::clEnqueueReadBufferRect(
                        queue,
                        buffer,
                        CL_FALSE,
                        from_origin,
                        to_origin,
                        region,
                        from_row,
                        from_plane,
                        to_row,
                        to_plane,
                        host,
                        0,
                        none,
                        event,
                    )
                })
            }
            (Place::Device(source), Place::Device(target)) => {
                queue.enqueue("clEnqueueCopyBufferRect", |queue, event| {
                    ffi::clEnqueueCopyBufferRect(
                        queue,
                        source,
                        target,
                        from_origin,
                        to_origin,
                        region,
                        from_row,
                        from_plane,
                        to_row,
                        to_plane,
                        0,
                        none,
                        event,
                    )
                })
            }
            (Place::Host(_), Place::Host(_)) => Err(Error::Internal(
                "OpenCL was given a copy within the host".into(),
            )),
        }
    }
}
