//! The order of a scan along an axis, which depends on the position in the line alone.
//!
//! Each line is cut into runs. Their totals are scanned in the same way, and each run then goes on from the total before it.

use super::super::up_to;
use super::lines::{OnLines, along, scratch};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Result};

const RUN: usize = 16;

#[kernel]
fn total_runs<T: Element, const AXIS: usize>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    combine: impl Fn(T, T) -> T,
    mut totals: ViewMut<T, 3>,
) {
    for index in acc.elements(totals.extents()) {
        let value = |at: usize| from[along::<AXIS>(index, index[AXIS] * RUN + at)];
        let mut total = value(0);
        #[unroll]
        for at in 1..RUN {
            total = combine(total, value(at));
        }
        totals[index] = total;
    }
}

/// `carries` has the total up to the end of each run but the last.
#[kernel]
fn scan_runs<T: Element, const AXIS: usize>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    carries: View<T, 3>,
    combine: impl Fn(T, T) -> T,
    start: Option<T>,
    is_exclusive: bool,
    mut to: ViewMut<T, 3>,
) {
    let len = to.extents()[AXIS];
    for index in acc.elements(along::<AXIS>(to.extents(), len.div_ceil(RUN))) {
        let (run, first) = (index[AXIS], index[AXIS] * RUN);
        let mut before = if run == 0 {
            start
        } else {
            Some(carries[along::<AXIS>(index, run - 1)])
        };
        up_to(0, RUN, len - first, |at| {
            let here = along::<AXIS>(index, first + at);
            let value = from[here];
            let total = before.map_or(value, |before| combine(before, value));
            to[here] = if is_exclusive {
                before.unwrap_or(total)
            } else {
                total
            };
            before = Some(total);
        });
    }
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
        let runs = from.extents()[AXIS].div_ceil(RUN);
        let extents = along::<AXIS>(from.extents(), runs - 1);
        let mut carries = scratch(queue, extents)?;
        if runs > 1 {
            let mut totals = scratch(queue, extents)?;
            queue.enqueue(
                FrameSpec::over(extents),
                total_runs::<T, AXIS>(from, combine, &mut totals),
            )?;
            Self {
                is_exclusive: false,
                ..self
            }
            .run::<AXIS>((&totals).into(), (&mut carries).into())?;
        }
        queue.enqueue(
            FrameSpec::over(along::<AXIS>(extents, runs)),
            scan_runs::<T, AXIS>(from, &carries, combine, start, is_exclusive, to),
        )
    }
}
