//! Copies that a stream's boxes would take element by element, such as one that transposes.

use super::borrow::Home;
use super::boxes::{Dimension, merged, offsets};
use super::shape::Shape;
use super::{BufferRef, Operand};
use crate::Result;
use crate::backend::HostSpan;
use crate::host::schedule::{RunsOn, Work};
use crate::host::{FrameSpec, Queue};
use crate::lang::{Acc, Element, View, ViewMut};
use alpaka_macros::kernel;
use std::ops::Range;

/// A dimension that a copy does not have.
const UNIT: Dimension = (1, [0; 2]);

/// Tiles that are narrower than this would be mostly empty.
const NARROWEST_TILE: usize = 16;

const fn tile_side<W>() -> usize {
    if size_of::<W>() <= 4 { 64 } else { 32 }
}

/// The words that a block of [`copy_boxes`] takes at once.
const BOX: usize = 2048;

/// Copies a box for each frame. Its sides are powers of two, and `shifts` are their logarithms.
///
/// Both views must have the same extents, and not be empty.
#[kernel(frame = [1, 1, BOX])]
fn copy_boxes<W: Element>(
    acc: &impl Acc<3>,
    from: View<W, 3>,
    mut to: ViewMut<W, 3>,
    shifts: [u32; 3],
) {
    let (mut words, extents) = (acc.per_element(W::zeroed()), to.extents());
    for frame in acc.frames() {
        let index = |at: usize| {
            let (row, corner) = (at >> shifts[2], frame.index());
            let within = [row >> shifts[1], row, at];
            std::array::from_fn(|d| (corner[d] << shifts[d]) | (within[d] & ((1 << shifts[d]) - 1)))
        };
        for place in frame.elements() {
            let own: [usize; 3] = index(place[2]);
            let clamped: [usize; 3] = std::array::from_fn(|d| own[d].min(extents[d] - 1));
            // SAFETY: it is clamped. With no branch, the loads overlap.
            words[place] = unsafe { from.get_unchecked(clamped) };
        }
        for place in frame.elements() {
            let own = index(place[2]);
            if own[0] < extents[0] && own[1] < extents[1] && own[2] < extents[2] {
                to[own] = words[place];
            }
        }
    }
}

/// The words in a sector of a GPU's cache. For small words it is 1, since a sector would be much of a tile.
const fn sector<W>() -> usize {
    if size_of::<W>() >= 4 {
        32 / size_of::<W>()
    } else {
        1
    }
}

/// Swaps the last two dimensions through shared memory, so that both sides are accessed along their rows.
///
/// Writing a part of a sector is slow. So where the rows of `to` start within one, each row of a tile is moved back to the
/// start of its sector, and the tiles overlap by as much. `phases` are the address and the outer strides of `to`, in words, modulo a sector.
///
/// Its frames must start within the first two dimensions of `to`, whose extents must be the swapped ones of `from`.
#[kernel(frame = [1, tile_side::<W>(), tile_side::<W>()])]
fn transpose_tiles<W: Element>(
    acc: &impl Acc<3>,
    from: View<W, 3>,
    mut to: ViewMut<W, 3>,
    overlap: usize,
    phases: [usize; 3],
) {
    let (side, sector) = (const { tile_side::<W>() }, const { sector::<W>() });
    // The spare column puts the elements of a column into different banks.
    let mut tile = acc.shared_view::<W, 2>([side, side + 1]);
    let ([_, rows, columns], width) = (from.extents(), side - overlap);
    for frame in acc.frames() {
        let ([plane, left, _], top) = (frame.origin(), frame.index()[2] * width);
        for [_, y, x] in frame.elements() {
            let index = [
                plane,
                ((top + y).max(overlap) - overlap).min(rows - 1),
                (left + x).min(columns - 1),
            ];
            // SAFETY: the plane is in the view, and the rest is clamped. With no branch, the loads overlap.
            tile[[y, x]] = unsafe { from.get_unchecked(index) };
        }
        acc.sync_block_threads();
        for [_, y, x] in frame.elements() {
            let row = left + y;
            let back = (phases[0] + plane * phases[1] + row * phases[2]) % sector;
            if x < width && row < columns && top + x >= back && top + x < rows + back {
                let word = tile[[(x + overlap).wrapping_sub(back) % side, y]];
                // SAFETY: the target has those extents.
                unsafe { to.set_unchecked([plane, row, (top + x).wrapping_sub(back)], word) };
            }
        }
        acc.sync_block_threads();
    }
}

/// The box for [`copy_boxes`]. It has several rows, which share what they read.
fn box_for(extents: [usize; 3]) -> [usize; 3] {
    let [_, rows, columns] = extents.map(usize::next_power_of_two);
    let columns = columns.min(BOX / rows.min(NARROWEST_TILE));
    let rows = rows.min(BOX / columns);
    [BOX / columns / rows, rows, columns]
}

/// Removes the dimension with the least key, if there is one.
fn take_least<K: Ord>(dimensions: &mut Vec<Dimension>, key: impl Fn(&Dimension) -> K) -> Dimension {
    let least = (0..dimensions.len()).min_by_key(|&d| key(&dimensions[d]));
    least.map_or(UNIT, |d| dimensions.remove(d))
}

/// How far apart a dimension's reads are. One that repeats an element is the worst to read along.
fn source_distance(&(_, [stride, _]): &Dimension) -> usize {
    stride.wrapping_sub(1)
}

impl Queue {
    /// Queues kernels that copy between two places of this device. They move words, so all element types share them.
    pub(super) fn reorder_on_device(
        &self,
        places: [(Home<'_>, usize); 2],
        size: usize,
        dimensions: &[Dimension],
    ) -> Result<()> {
        let addresses = places.map(|(home, offset)| home.address() + offset);
        let strides = dimensions.iter().flat_map(|dimension| dimension.1);
        let word = 1
            << strides
                .chain(addresses)
                .fold(size | 16, |all, bytes| all | bytes)
                .trailing_zeros();
        let (run, mut dimensions) = merged(size, &mut dimensions.iter().copied());
        if run > word {
            dimensions.insert(0, (run / word, [word; 2]));
        }
        match word {
            1 => self.reorder_words::<u8>(places, dimensions),
            2 => self.reorder_words::<u16>(places, dimensions),
            4 => self.reorder_words::<u32>(places, dimensions),
            8 => self.reorder_words::<u64>(places, dimensions),
            _ => self.reorder_words::<[u64; 2]>(places, dimensions),
        }
    }

    /// The target's fastest dimension comes first. A launch takes three, and there is one for each index of the others.
    fn reorder_words<W: Element>(
        &self,
        places: [(Home<'_>, usize); 2],
        mut rest: Vec<Dimension>,
    ) -> Result<()> {
        let longest =
            |rest: &mut Vec<Dimension>| take_least(rest, |dimension| usize::MAX - dimension.0);
        let read_along = (0..rest.len()).min_by_key(|&d| source_distance(&rest[d]));
        let tiled = read_along
            .filter(|&d| d > 0 && rest[0].1[0] > 0 && rest[0].0.min(rest[d].0) >= NARROWEST_TILE);
        let own = match tiled {
            Some(d) => {
                let (y, x) = (rest.remove(d), rest.remove(0));
                [longest(&mut rest), y, x]
            }
            None => {
                let mut own = [(); 3].map(|()| longest(&mut rest));
                own.sort_by_key(|&(extent, [_, stride])| (extent > 1, usize::MAX - stride));
                own
            }
        };
        let extents = own.map(|dimension| dimension.0);
        (0..rest.iter().map(|dimension| dimension.0).product()).try_for_each(|number| {
            let starts = offsets(&rest, number);
            let [from, to] = [0, 1].map(|side| {
                let (home, offset) = places[side];
                let strides = own.map(|dimension| dimension.1[side]);
                BufferRef::<W, 3>::at(
                    home,
                    Shape {
                        offset: offset + starts[side],
                        extents,
                        strides,
                        size: size_of::<W>(),
                    },
                )
            });
            if tiled.is_some() {
                self.transpose(from.permuted([0, 2, 1])?, to)
            } else {
                let sides = box_for(extents);
                let boxes = [0, 1, 2].map(|d| extents[d].div_ceil(sides[d]));
                let launch = copy_boxes::<W>(from, to.into_mut(), sides.map(usize::ilog2));
                self.launch_own(FrameSpec::new(boxes, [1, 1, BOX]), launch)
            }
        })
    }

    fn transpose<W: Element>(
        &self,
        from: BufferRef<'_, W, 3>,
        to: BufferRef<'_, W, 3>,
    ) -> Result<()> {
        let (
            Shape {
                offset,
                extents: [planes, rows, columns],
                strides,
                size,
            },
            side,
        ) = (to.shape, tile_side::<W>());
        let phase = |bytes: usize| {
            if strides[2] == size {
                bytes / size % sector::<W>()
            } else {
                0
            }
        };
        let phases = [to.home.address() + offset, strides[0], strides[1]].map(phase);
        let overlap = if phases == [0; 3] { 0 } else { sector::<W>() };
        let frames = [
            planes,
            rows.div_ceil(side),
            (columns + overlap).div_ceil(side - overlap),
        ];
        let launch = transpose_tiles::<W>(from, to.into_mut(), overlap, phases);
        self.launch_own(FrameSpec::new(frames, [1, side, side]), launch)
    }

    /// Queues a copy between two places in the host's memory, in tiles that stay in the cache.
    pub(super) fn reorder_on_host(
        &self,
        operands: [Operand; 2],
        size: usize,
        dimensions: &[Dimension],
    ) -> Result<()> {
        const SIDE: usize = 32;
        let (run, mut rest) = merged(size, &mut dimensions.iter().copied());
        let bytes = rest
            .iter()
            .fold(run, |bytes, dimension| bytes * dimension.0);
        let x = take_least(&mut rest, |dimension| dimension.1[1]);
        let y = take_least(&mut rest, source_distance);
        // A tile of a thin array is longer, so that it is as much work.
        let [width, height] = [y.0, x.0].map(|other| SIDE * SIDE / other.min(SIDE));
        let (across, down) = (x.0.div_ceil(width), y.0.div_ceil(height));
        let tiles = rest
            .iter()
            .fold(across * down, |tiles, dimension| tiles * dimension.0);
        let (uses, copiers) = (
            operands
                .iter()
                .map(|operand| operand.used.clone())
                .collect(),
            self.copiers(),
        );
        self.submit(Work::on(RunsOn::Host, uses), move |_| {
            let starts = operands.each_ref().map(|Operand { used, offset, .. }| {
                HostSpan(
                    used.storage
                        .memory()
                        .host_address()
                        .expect("it is on the host")
                        .wrapping_add(*offset),
                )
            });
            copiers.share(tiles, bytes, &|tiles| {
                for tile in tiles {
                    let (left, top) = (tile % across * width, tile / across % down * height);
                    let plane = offsets(&rest, tile / across / down);
                    let starts = [0, 1].map(|side| starts[side].0.wrapping_add(plane[side]));
                    let tile = [
                        (top..y.0.min(top + height), y.1),
                        (left..x.0.min(left + width), x.1),
                    ];
                    // SAFETY: the tile is in both views, which the borrows keep apart and the work may use.
                    unsafe {
                        match run {
                            1 => copy_tile(starts, tile, 1),
                            2 => copy_tile(starts, tile, 2),
                            4 => copy_tile(starts, tile, 4),
                            8 => copy_tile(starts, tile, 8),
                            16 => copy_tile(starts, tile, 16),
                            _ => copy_tile(starts, tile, run),
                        }
                    }
                }
            });
            Ok(())
        })
    }
}

/// It is inlined, so that a constant number of `bytes` makes each copy one move.
///
/// # Safety
///
/// At each pair of indices, with their strides, so many bytes can be copied.
#[inline(always)]
unsafe fn copy_tile(
    [from, to]: [*mut u8; 2],
    [(rows, down), (columns, across)]: [(Range<usize>, [usize; 2]); 2],
    bytes: usize,
) {
    for y in rows {
        for x in columns.clone() {
            // SAFETY: the caller's promise.
            unsafe {
                let source = from.add(y * down[0] + x * across[0]);
                to.add(y * down[1] + x * across[1])
                    .copy_from_nonoverlapping(source, bytes);
            }
        }
    }
}
