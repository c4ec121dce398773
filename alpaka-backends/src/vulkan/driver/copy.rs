//! Copies. The device reaches only its heaps, so other host memory goes through one of those, piece by piece.

use super::heap::{LARGEST_SHARE, Share};
use super::memory::Span;
use super::recorder::Kept;
use super::stream::Queue;
use alpaka_ir::backend::{Base, Fence, Side, copy_on_host};
use alpaka_ir::{Error, Result};
use ash::vk;
use std::sync::Arc;

/// Small enough that the host copies one while the device copies another.
const PIECE_BYTES: usize = LARGEST_SHARE / 2;

/// An upload waits while so much is on its way.
const MOST_STAGED_BYTES: usize = 4 * PIECE_BYTES;

/// A driver takes microseconds for each row. So a kernel copies a box with more rows, unless they are this long.
const MOST_ROWS: usize = 4;
const LONG_ROW: usize = 1 << 20;

/// One side of a copy, in memory that the device reaches.
#[derive(Clone, Copy)]
pub struct Reached {
    pub start: Span,
    pub pitches: [usize; 2],
}

impl Reached {
    /// `None` for host memory that is not the heap's.
    fn of(queue: &Queue, side: Side<'_>) -> Result<Option<Self>> {
        let start = match side.base {
            Base::Device(memory) => Some(Span::in_memory(memory)?.after(side.offset)),
            Base::Host(start) => queue
                .context
                .host_heap
                .find(start.wrapping_add(side.offset)),
        };
        let pitches = side.pitches;
        Ok(start.map(|start| Self { start, pitches }))
    }

    fn at(self, corner: [usize; 3]) -> Self {
        let start = self.start.after(distance(corner, self.pitches));
        Self { start, ..self }
    }
}

fn distance([byte, row, plane]: [usize; 3], pitches: [usize; 2]) -> usize {
    byte + row * pitches[0] + plane * pitches[1]
}

fn side_at(side: Side<'_>, corner: [usize; 3]) -> Side<'_> {
    let offset = side.offset + distance(corner, side.pitches);
    Side { offset, ..side }
}

/// The corners and the extents of the boxes that make up one, each of at most `most` bytes.
fn pieces(extent: [usize; 3], most: usize) -> impl Iterator<Item = ([usize; 3], [usize; 3])> {
    let [bytes, rows, _] = extent;
    let steps = [most, most / bytes, most / (bytes * rows)].map(|step| step.max(1));
    let along = move |axis: usize| (0..extent[axis]).step_by(steps[axis]);
    let corners = along(2).flat_map(move |plane| {
        along(1).flat_map(move |row| along(0).map(move |byte| [byte, row, plane]))
    });
    corners.map(move |corner| {
        (
            corner,
            [0, 1, 2].map(|axis| steps[axis].min(extent[axis] - corner[axis])),
        )
    })
}

/// A box without gaps in the host's heap.
struct Piece {
    share: Arc<Share>,
    on_host: Side<'static>,
    on_device: Reached,
}

impl Piece {
    fn new(queue: &Queue, extent: [usize; 3]) -> Result<Self> {
        let share = queue.context.host_heap.allocate(extent.iter().product())?;
        let on_host = Side::dense(Base::Host(share.mapped()?), extent);
        Ok(Self {
            on_device: Reached {
                start: share.span,
                pitches: on_host.pitches,
            },
            on_host,
            share: share.into(),
        })
    }
}

/// # Safety
///
/// As for [`Stream::copy`](alpaka_ir::backend::Stream::copy).
pub unsafe fn copy(
    queue: &mut Queue,
    from: Side<'_>,
    to: Side<'_>,
    extent: [usize; 3],
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        match (Reached::of(queue, from)?, Reached::of(queue, to)?) {
            (Some(from), Some(to)) => on_device(queue, from, to, extent, None).map(drop),
            (None, Some(to)) => upload(queue, from, to, extent),
            (Some(from), None) => download(queue, from, to, extent),
            (None, None) => Err(Error::Internal(
                "a stream was to copy within the host".into(),
            )),
        }
    }
}

/// Returns the number of its batch.
unsafe fn on_device(
    queue: &Queue,
    from: Reached,
    to: Reached,
    extent: [usize; 3],
    kept: Option<Kept>,
) -> Result<u64> {
    let [bytes, rows, planes] = extent;
    if rows * planes > MOST_ROWS && bytes < LONG_ROW {
        let dispatch =
            queue
                .context
                .box_kernels
                .dispatch(&queue.context.device, from, to, extent)?;
        // SAFETY: it touches just the box, and the context, which has the kernel, outlives the stream.
        return unsafe { queue.dispatch(dispatch, kept) };
    }
    let regions = Vec::from_iter(pieces(extent, bytes).map(|(corner, _)| vk::BufferCopy {
        src_offset: from.at(corner).start.offset,
        dst_offset: to.at(corner).start.offset,
        size: bytes as u64,
    }));
    // SAFETY: the caller vouches for both sides.
    queue.record(
        kept,
        vk::PipelineStageFlags2::ALL_TRANSFER,
        &|device, commands| unsafe {
            (device.raw).cmd_copy_buffer(commands, from.start.buffer, to.start.buffer, &regions)
        },
    )
}

/// Reads the host's bytes now. No earlier work can still be writing them, since a download to such memory waits.
unsafe fn upload(queue: &mut Queue, from: Side<'_>, to: Reached, extent: [usize; 3]) -> Result<()> {
    let mut staged: usize = queue.staged.iter().map(|&(_, bytes)| bytes).sum();
    for (corner, extent) in pieces(extent, PIECE_BYTES) {
        let bytes = extent.iter().product();
        while staged + bytes > MOST_STAGED_BYTES
            && let Some((batch, bytes)) = queue.staged.pop_front()
        {
            queue.end_of(batch).wait()?;
            staged -= bytes;
        }
        let piece = Piece::new(queue, extent)?;
        // SAFETY: the piece is new, its batch keeps it, and the caller vouches for the other sides.
        let batch = unsafe {
            copy_on_host(side_at(from, corner), piece.on_host, extent)?;
            on_device(
                queue,
                piece.on_device,
                to.at(corner),
                extent,
                Some(piece.share),
            )?
        };
        // Small ones are not worth a submission, or an entry that each upload has to add up.
        if bytes >= PIECE_BYTES / 32 {
            queue.end_of(batch).submit()?;
            queue.staged.push_back((batch, bytes));
            staged += bytes;
        }
    }
    Ok(())
}

/// Returns when the host has the bytes.
unsafe fn download(queue: &Queue, from: Reached, to: Side<'_>, extent: [usize; 3]) -> Result<()> {
    let mut started = pieces(extent, PIECE_BYTES).map(|(corner, extent)| {
        let piece = Piece::new(queue, extent)?;
        let kept: Kept = piece.share.clone();
        // SAFETY: as in `upload`.
        let batch =
            unsafe { on_device(queue, from.at(corner), piece.on_device, extent, Some(kept)) }?;
        let end = queue.end_of(batch);
        end.submit().map(|()| (end, piece, corner, extent))
    });
    let mut next = started.next();
    while let Some((end, piece, corner, extent)) = next.transpose()? {
        next = started.next();
        end.wait()?;
        // SAFETY: the device has written the piece, and the caller vouches for the other side.
        unsafe { copy_on_host(piece.on_host, side_at(to, corner), extent) }?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn pieces_cover_a_box_once_and_keep_to_their_size() {
        let extent @ [bytes, rows, planes] = [7, 5, 3];
        for most in 1..120 {
            let mut seen = vec![0; bytes * rows * planes];
            for (corner, own) in super::pieces(extent, most) {
                assert!(own.iter().product::<usize>() <= most);
                for (part, _) in super::pieces(own, 1) {
                    let place = [0, 1, 2].map(|axis| corner[axis] + part[axis]);
                    seen[super::distance(place, [bytes, bytes * rows])] += 1;
                }
            }
            assert!(seen.iter().all(|&times| times == 1), "{most}");
        }
    }
}
