//! The order of a scan along an axis, which depends on the position in the line alone.
//!
//! Each line is cut into runs. Their totals are scanned in the same way, and each run then goes on from the total before it.
//!
//! A thread takes a run. Where its elements are neighbours, a GPU's threads would then access memory far from each other.
//! So there a block first moves a *tile* of runs into shared memory. The order is the same.

use super::super::{fitting, up_to};
use super::lines::{OnLines, along, scratch};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, DeviceKind, Frame, HostClosure, Result};

const RUN: usize = 16;

/// Shorter lines would leave most of a tile empty.
const SHORTEST_TILED: usize = RUN / 2;

const fn runs_in_tile<T>() -> usize {
    fitting::<T>(1024, 1, 256)
}

/// The total of the run whose elements `value` gives.
#[device]
fn total_of<T: Element>(value: impl Fn(usize) -> T, combine: impl Fn(T, T) -> T) -> T {
    let mut total = value(0);
    #[unroll]
    for at in 1..RUN {
        total = combine(total, value(at));
    }
    total
}

/// What a run goes on from. `carries` has the total up to the end of each run but the last.
#[device]
fn carry<T: Element, const AXIS: usize>(
    carries: View<T, 3>,
    run: [usize; 3],
    start: Option<T>,
) -> Option<T> {
    if run[AXIS] == 0 {
        start
    } else {
        Some(carries[along::<AXIS>(run, run[AXIS] - 1)])
    }
}

/// Adds `value` to the total `before` it, and gives the result for its place.
#[device]
fn advance<T: Element>(
    before: &mut Option<T>,
    value: T,
    combine: impl Fn(T, T) -> T,
    is_exclusive: bool,
) -> T {
    let total = before.map_or(value, |before| combine(before, value));
    let result = if is_exclusive {
        before.unwrap_or(total)
    } else {
        total
    };
    *before = Some(total);
    result
}

#[kernel]
fn total_runs<T: Element, const AXIS: usize>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    combine: impl Fn(T, T) -> T,
    mut totals: ViewMut<T, 3>,
) {
    for run in acc.elements(totals.extents()) {
        totals[run] = total_of(
            |at| from[along::<AXIS>(run, run[AXIS] * RUN + at)],
            &combine,
        );
    }
}

#[kernel]
fn scan_runs<T: Element, const AXIS: usize>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    carries: View<T, 3>,
    combine: impl Fn(T, T) -> T,
    (start, is_exclusive): (Option<T>, bool),
    mut to: ViewMut<T, 3>,
) {
    let len = to.extents()[AXIS];
    for run in acc.elements(along::<AXIS>(to.extents(), len.div_ceil(RUN))) {
        let (first, mut before) = (run[AXIS] * RUN, carry::<T, AXIS>(carries, run, start));
        up_to(0, RUN, len - first, |at| {
            let here = along::<AXIS>(run, first + at);
            to[here] = advance(&mut before, from[here], &combine, is_exclusive);
        });
    }
}

/// The index of an element of a tile, whose rows are parts of neighbouring lines, of `1 << shift` elements each.
#[device]
fn in_tile<T: Element>([plane, down, across]: [usize; 3], shift: u32, at: usize) -> [usize; 3] {
    let height = const { runs_in_tile::<T>() * RUN } >> shift;
    [
        plane,
        down * height + (at >> shift),
        (across << shift) + (at & ((1 << shift) - 1)),
    ]
}

/// Past the ends of `from` it repeats the last elements, so that the loads need no branch.
#[device]
fn load_tile<T: Element>(frame: &Frame<3>, from: View<T, 3>, shift: u32, tile: &mut ViewMut<T, 2>) {
    let [_, lines, len] = from.extents();
    for [_, _, at] in frame.elements() {
        let [plane, line, position] = in_tile::<T>(frame.index(), shift, at);
        tile[[at / RUN, at % RUN]] = from[[plane, line.min(lines - 1), position.min(len - 1)]];
    }
}

/// [`total_runs`] along the last axis. A spare column keeps the threads in different banks.
#[kernel(frame = [1, 1, runs_in_tile::<T>() * RUN])]
fn total_tiles<T: Element>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    shift: u32,
    combine: impl Fn(T, T) -> T,
    mut totals: ViewMut<T, 3>,
) {
    let (slots, [_, lines, runs]) = (const { runs_in_tile::<T>() }, totals.extents());
    let mut tile = acc.shared_view::<T, 2>([slots, RUN + 1]);
    for frame in acc.frames() {
        load_tile(&frame, from, shift, &mut tile);
        acc.sync_block_threads();
        for [_, _, slot] in acc.idx_map((Block, Threads), IdxRange::new([1, 1, slots])) {
            let [plane, line, first] = in_tile::<T>(frame.index(), shift, slot * RUN);
            if line < lines && first / RUN < runs {
                totals[[plane, line, first / RUN]] = total_of(|at| tile[[slot, at]], &combine);
            }
        }
        acc.sync_block_threads();
    }
}

/// [`scan_runs`] along the last axis.
#[kernel(frame = [1, 1, runs_in_tile::<T>() * RUN])]
fn scan_tiles<T: Element>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    shift: u32,
    carries: View<T, 3>,
    combine: impl Fn(T, T) -> T,
    (start, is_exclusive): (Option<T>, bool),
    mut to: ViewMut<T, 3>,
) {
    let (slots, [_, lines, len]) = (const { runs_in_tile::<T>() }, to.extents());
    let mut tile = acc.shared_view::<T, 2>([slots, RUN + 1]);
    for frame in acc.frames() {
        load_tile(&frame, from, shift, &mut tile);
        acc.sync_block_threads();
        for [_, _, slot] in acc.idx_map((Block, Threads), IdxRange::new([1, 1, slots])) {
            let [plane, line, first] = in_tile::<T>(frame.index(), shift, slot * RUN);
            if line < lines && first < len {
                let mut before = carry::<T, 2>(carries, [plane, line, first / RUN], start);
                up_to(0, RUN, len - first, |at| {
                    tile[[slot, at]] =
                        advance(&mut before, tile[[slot, at]], &combine, is_exclusive);
                });
            }
        }
        acc.sync_block_threads();
        for [_, _, at] in frame.elements() {
            let [plane, line, position] = in_tile::<T>(frame.index(), shift, at);
            if line < lines && position < len {
                to[[plane, line, position]] = tile[[at / RUN, at % RUN]];
            }
        }
        acc.sync_block_threads();
    }
}

/// The frames for tiles over these extents, and the `shift` of [`in_tile`].
fn tiles<T>([planes, lines, len]: [usize; 3]) -> (FrameSpec<3>, u32) {
    let volume = runs_in_tile::<T>() * RUN;
    let width = len.clamp(RUN, volume).next_power_of_two();
    let frames = [planes, lines.div_ceil(volume / width), len.div_ceil(width)];
    (FrameSpec::new(frames, [1, 1, volume]), width.ilog2())
}

/// A scan of lines that are not empty. An exclusive one has a `start`.
pub struct Scan<'a, T, C, A> {
    pub queue: &'a Queue<A>,
    pub combine: C,
    pub start: Option<T>,
    pub is_exclusive: bool,
}

impl<T: Element, C: HostClosure<(T, T), T>, A> OnLines<T, T> for Scan<'_, T, C, A> {
    fn run<const AXIS: usize>(
        self,
        from: BufferRef<'_, T, 3>,
        to: BufferMut<'_, T, 3>,
    ) -> Result<()> {
        let Self {
            queue,
            combine,
            start,
            is_exclusive,
        } = self;
        let (len, kind) = (from.extents()[AXIS], queue.device().properties().kind);
        // An element of 32 bytes fills a sector of the cache by itself.
        let is_tiled =
            AXIS == 2 && size_of::<T>() < 32 && len >= SHORTEST_TILED && kind != DeviceKind::Cpu;
        let (runs, (tiles, shift)) = (len.div_ceil(RUN), tiles::<T>(from.extents()));
        let extents = along::<AXIS>(from.extents(), runs - 1);
        let mut carries = scratch(queue, extents)?;
        if runs > 1 {
            let mut totals = scratch(queue, extents)?;
            if is_tiled {
                queue.enqueue(tiles, total_tiles::<T>(from, shift, combine, &mut totals))?;
            } else {
                queue.enqueue(
                    FrameSpec::over(extents),
                    total_runs::<T, AXIS>(from, combine, &mut totals),
                )?;
            }
            Self {
                is_exclusive: false,
                ..self
            }
            .run::<AXIS>((&totals).into(), (&mut carries).into())?;
        }
        let form = (start, is_exclusive);
        if is_tiled {
            return queue.enqueue(
                tiles,
                scan_tiles::<T>(from, shift, &carries, combine, form, to),
            );
        }
        queue.enqueue(
            FrameSpec::over(along::<AXIS>(extents, runs)),
            scan_runs::<T, AXIS>(from, &carries, combine, form, to),
        )
    }
}
