//! Along the last axis, threads that each walked a section would read memory far from each other. So on a GPU a
//! block moves a *tile* into shared memory, and each thread takes a run there.
//!
//! The rows of a tile are parts of neighbouring lines, with `1 << shift` places each.

use super::{HostLines, Lines, RUN, SECTION, Scan};
use crate::algo::scan::after;
use crate::algo::{fitting, up_to};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, Frame, HostClosure, Result};

/// Whether a section of these fits a tile, and lines of `len` are too long for a thread each.
pub fn suit<T>(len: usize) -> bool {
    size_of::<T>() <= 16 && len >= 8
}

const fn volume<T>() -> usize {
    fitting::<T>(16 << 10, SECTION, 4 * SECTION)
}

#[derive(Views)]
struct Tile<T> {
    /// A gap follows each run, so that the threads use different banks.
    elements: ViewMut<T>,
    /// The total of each whole run.
    runs: ViewMut<T>,
    shift: u32,
}

#[device]
impl<T: Element> Tile<T> {
    fn new(acc: &impl Acc<3>, shift: u32) -> Self {
        let volume = const { volume::<T>() };
        Self {
            elements: acc.shared_view(volume + volume / RUN),
            runs: acc.shared_view(volume / RUN),
            shift,
        }
    }

    /// The index in the input of a place in the tile.
    fn index(&self, frame: &Frame<3>, place: usize) -> [usize; 3] {
        let ([plane, down, across], shift) = (frame.index(), self.shift);
        let height = const { volume::<T>() } >> shift;
        [
            plane,
            down * height + (place >> shift),
            (across << shift) + (place & ((1 << shift) - 1)),
        ]
    }

    /// Loads the elements, and adds up the runs if a line has several. It ends with a barrier.
    fn load(
        &mut self,
        acc: &impl Acc<3>,
        frame: &Frame<3>,
        [_, lines, len]: [usize; 3],
        element: impl Fn([usize; 3]) -> T,
        combine: &impl Fn(T, T) -> T,
    ) {
        #[unroll]
        for [_, _, place] in frame.elements() {
            // Past the ends it repeats the last elements, so that the loads need no branch.
            let [plane, line, position] = self.index(frame, place);
            self.elements[place + place / RUN] =
                element([plane, line.min(lines - 1), position.min(len - 1)]);
        }
        acc.sync_block_threads();
        for run in shared_out(acc, self.runs.len()) {
            let [_, line, first] = self.index(frame, run * RUN);
            if line < lines && first + RUN <= len {
                self.runs[run] = total_of(RUN, |at| self.elements[run * (RUN + 1) + at], combine);
            }
        }
        acc.sync_block_threads();
    }
}

/// Shares `0..len` among the block's threads.
#[device]
fn shared_out(acc: &impl Acc<3>, len: usize) -> impl Iterator<Item = usize> {
    acc.idx_map((Block, Threads), IdxRange::new([1, 1, len]))
        .map(|[_, _, at]| at)
}

/// `len` is a constant.
#[device]
fn total_of<T: Element>(len: usize, value: impl Fn(usize) -> T, combine: &impl Fn(T, T) -> T) -> T {
    let mut total = value(0);
    #[unroll]
    for at in 1..len {
        total = combine(total, value(at));
    }
    total
}

#[kernel(frame = [1, 1, volume::<T>()])]
fn total_tiles<T: Element>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    shift: u32,
    combine: impl Fn(T, T) -> T,
    mut totals: ViewMut<T, 3>,
) {
    let (mut tile, [_, lines, sections]) = (Tile::<T>::new(acc, shift), totals.extents());
    for frame in acc.frames() {
        tile.load(acc, &frame, from.extents(), |index| from[index], &combine);
        for section in shared_out(acc, const { volume::<T>() } / SECTION) {
            let [plane, line, first] = tile.index(&frame, section * SECTION);
            if line < lines && first / SECTION < sections {
                let of_run = |run: usize| tile.runs[section * (SECTION / RUN) + run];
                totals[[plane, line, first / SECTION]] = total_of(SECTION / RUN, of_run, &combine);
            }
        }
        acc.sync_block_threads();
    }
}

#[kernel(frame = [1, 1, volume::<T>()], resident_threads = 1280)]
fn scan_tiles<T: Element, const IN_PLACE: bool>(
    acc: &impl Acc<3>,
    mut lines: Lines<T>,
    shift: u32,
    combine: impl Fn(T, T) -> T,
) {
    let (mut tile, extents) = (Tile::<T>::new(acc, shift), lines.to.extents());
    // A row may be shorter than a run.
    let ([_, count, len], run_shift) = (extents, shift.min(RUN.ilog2()));
    for frame in acc.frames() {
        let element = |index: [usize; 3]| lines.element::<IN_PLACE>(index);
        tile.load(acc, &frame, extents, element, &combine);
        for run in shared_out(acc, const { volume::<T>() } >> run_shift) {
            let place = run << run_shift;
            let [plane, line, first] = tile.index(&frame, place);
            if line < count && first < len {
                let mut before = lines.carry::<2>([plane, line, first / SECTION]);
                for other in run - first % SECTION / RUN..run {
                    before = Some(after(before, tile.runs[other], &combine));
                }
                let start = place + place / RUN;
                up_to(0, RUN, len - first, |at| {
                    let value = tile.elements[start + at];
                    tile.elements[start + at] = lines.advance(&mut before, value, &combine);
                });
            }
        }
        acc.sync_block_threads();
        #[unroll]
        for [_, _, place] in frame.elements() {
            let [plane, line, position] = tile.index(&frame, place);
            if line < count && position < len {
                lines.to[[plane, line, position]] = tile.elements[place + place / RUN];
            }
        }
        acc.sync_block_threads();
    }
}

/// The frames for tiles over these extents, and their `shift`.
fn tiles<T>([planes, lines, len]: [usize; 3]) -> (FrameSpec<3>, u32) {
    let (volume, width) = (volume::<T>(), len.min(volume::<T>()).next_power_of_two());
    let frames = [planes, lines.div_ceil(volume / width), len.div_ceil(width)];
    (FrameSpec::new(frames, [1, 1, volume]), width.ilog2())
}

pub fn total<T: Element, C: HostClosure<(T, T), T>, A>(
    scan: &Scan<'_, T, C, A>,
    from: BufferRef<'_, T, 3>,
    totals: BufferMut<'_, T, 3>,
) -> Result<()> {
    let [planes, lines, sections] = totals.extents();
    let from = from.view([0..planes, 0..lines, 0..sections * SECTION])?;
    let (spec, shift) = tiles::<T>(from.extents());
    scan.queue
        .enqueue(spec, total_tiles::<T>(from, shift, scan.combine, totals))
}

pub fn scan<T: Element, C: HostClosure<(T, T), T>, A, const IN_PLACE: bool>(
    scan: &Scan<'_, T, C, A>,
    lines: HostLines<'_, T>,
) -> Result<()> {
    let (spec, shift) = tiles::<T>(lines.to.extents());
    scan.queue
        .enqueue(spec, scan_tiles::<T, IN_PLACE>(lines, shift, scan.combine))
}
