//! Each thread takes a section, and neighbouring threads take those of neighbouring lines.

use super::super::lines::along;
use super::{HostLines, Lines, RUN, SECTION, Scan};
use crate::algo::fitting;
use crate::algo::scan::after;
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Result};

/// Gives `visit` each position of `first..end`, which are at most a run, with its element.
///
/// There are few threads, so each loads a batch before it uses any.
#[device]
fn in_batches<T: Element, S>(
    (first, end): (usize, usize),
    state: &mut S,
    element: impl Fn(&S, usize) -> T,
    mut visit: impl FnMut(&mut S, usize, T),
) {
    let (batch, mut at) = (const { fitting::<T>(128, 1, RUN) }, first);
    while batch > 1 && at + batch <= end {
        let mut loaded = [T::zeroed(); RUN];
        #[unroll]
        for step in 0..batch {
            loaded[step] = element(state, at + step);
        }
        #[unroll]
        for step in 0..batch {
            visit(state, at + step, loaded[step]);
        }
        at += batch;
    }
    for at in at..end {
        let value = element(state, at);
        visit(state, at, value);
    }
}

#[kernel]
fn total_sections<T: Element, const AXIS: usize>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    combine: impl Fn(T, T) -> T,
    mut totals: ViewMut<T, 3>,
) {
    for section in acc.elements(totals.extents()) {
        let (mut total, mut first) = (None, section[AXIS] * SECTION);
        let end = first + SECTION;
        // A `for` would be unrolled.
        while first < end {
            let mut of_run = None;
            in_batches(
                (first, first + RUN),
                &mut of_run,
                |_, position| from[along::<AXIS>(section, position)],
                |of_run, _, value| *of_run = Some(after(*of_run, value, &combine)),
            );
            total = of_run.map(|of_run| after(total, of_run, &combine));
            first += RUN;
        }
        if let Some(total) = total {
            totals[section] = total;
        }
    }
}

#[kernel]
fn scan_sections<T: Element, const AXIS: usize, const IN_PLACE: bool>(
    acc: &impl Acc<3>,
    mut lines: Lines<T>,
    combine: impl Fn(T, T) -> T,
) {
    let (extents, len) = (lines.to.extents(), lines.to.extents()[AXIS]);
    for section in acc.elements(along::<AXIS>(extents, len.div_ceil(SECTION))) {
        let (mut runs, mut first) = (lines.carry::<AXIS>(section), section[AXIS] * SECTION);
        let end = len.min(first + SECTION);
        while first < end {
            let (mut before, mut of_run) = (runs, None);
            in_batches(
                (first, end.min(first + RUN)),
                &mut lines,
                |lines, position| lines.element::<IN_PLACE>(along::<AXIS>(section, position)),
                |lines, position, value| {
                    of_run = Some(after(of_run, value, &combine));
                    let result = lines.advance(&mut before, value, &combine);
                    lines.to[along::<AXIS>(section, position)] = result;
                },
            );
            runs = of_run.map(|of_run| after(runs, of_run, &combine));
            first += RUN;
        }
    }
}

/// For sections with these extents, of lines of `len` elements.
fn spec<const AXIS: usize>(sections: [usize; 3], len: usize) -> FrameSpec<3> {
    /// Long sections are few, so no thread of a GPU should get two.
    const VOLUME: usize = 128;
    if len <= RUN {
        return FrameSpec::over(sections);
    }
    let [_, rows, columns] = sections.map(usize::next_power_of_two);
    let columns = columns.min(VOLUME);
    let rows = rows.min(VOLUME / columns);
    let spec = FrameSpec::tiled(sections, [VOLUME / columns / rows, rows, columns]);
    // Along the last axis a CPU's lanes would have to gather each element.
    if AXIS == 2 {
        spec.with_cpu_lanes(1)
    } else {
        spec
    }
}

pub fn total<T: Element, C: HostClosure<(T, T), T>, A, const AXIS: usize>(
    scan: &Scan<'_, T, C, A>,
    from: BufferRef<'_, T, 3>,
    totals: BufferMut<'_, T, 3>,
) -> Result<()> {
    scan.queue.enqueue(
        spec::<AXIS>(totals.extents(), SECTION),
        total_sections::<T, AXIS>(from, scan.combine, totals),
    )
}

pub fn scan<T: Element, C: HostClosure<(T, T), T>, A, const AXIS: usize, const IN_PLACE: bool>(
    scan: &Scan<'_, T, C, A>,
    lines: HostLines<'_, T>,
) -> Result<()> {
    let (extents, len) = (lines.to.extents(), lines.to.extents()[AXIS]);
    scan.queue.enqueue(
        spec::<AXIS>(along::<AXIS>(extents, len.div_ceil(SECTION)), len),
        scan_sections::<T, AXIS, IN_PLACE>(lines, scan.combine),
    )
}
