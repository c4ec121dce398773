//! The order of a scan along an axis, which depends on the position in the line alone.
//!
//! A line is cut into *sections* of 32 *runs* of 32 elements. A result folds from the left the sections before it, then
//! the total of each run before it in its section, and then the elements of its run. The totals of the sections are
//! scanned in the same way, in place.
//!
//! Either one thread [walks](walk) along a section, or a block shares it in a [tile](tiles). The order is the same.

mod tiles;
mod walk;

use super::super::scan::after;
use super::lines::{OnLines, along, scratch};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, DeviceKind, HostClosure, Result};

const RUN: usize = 32;
const SECTION: usize = 32 * RUN;

/// A scan of lines that are not empty. An exclusive one has a `start`.
pub struct Scan<'a, T, C, A> {
    pub queue: &'a Queue<A>,
    pub combine: C,
    pub start: Option<T>,
    pub is_exclusive: bool,
}

/// What a kernel scans, and how.
#[derive(Views)]
struct Lines<T> {
    /// It is not read in a scan in place.
    from: View<T, 3>,
    to: ViewMut<T, 3>,
    /// The total up to the end of each section but the last.
    carries: View<T, 3>,
    start: Option<T>,
    is_exclusive: bool,
}

#[device]
impl<T: Element> Lines<T> {
    fn element<const IN_PLACE: bool>(&self, index: [usize; 3]) -> T {
        if IN_PLACE {
            self.to[index]
        } else {
            self.from[index]
        }
    }

    /// What a section goes on from.
    fn carry<const AXIS: usize>(&self, section: [usize; 3]) -> Option<T> {
        if section[AXIS] == 0 {
            self.start
        } else {
            Some(self.carries[along::<AXIS>(section, section[AXIS] - 1)])
        }
    }

    /// Adds `value` to the total `before` it, and gives the result for its place.
    fn advance(&self, before: &mut Option<T>, value: T, combine: &impl Fn(T, T) -> T) -> T {
        let total = after(*before, value, combine);
        let result = if self.is_exclusive {
            before.unwrap_or(total)
        } else {
            total
        };
        *before = Some(total);
        result
    }
}

impl<T: Element, C: HostClosure<(T, T), T>, A> Scan<'_, T, C, A> {
    fn is_cpu(&self) -> bool {
        self.queue.device().properties().kind == DeviceKind::Cpu
    }

    /// Without `from`, it scans `to`.
    fn scan<const AXIS: usize>(
        &self,
        from: Option<BufferRef<'_, T, 3>>,
        to: BufferMut<'_, T, 3>,
    ) -> Result<()> {
        let (extents, len) = (to.extents(), to.extents()[AXIS]);
        let is_tiled = AXIS == 2 && !self.is_cpu() && tiles::suit::<T>(len);
        let whole = len.div_ceil(SECTION) - 1;
        let mut carries = scratch(self.queue, along::<AXIS>(extents, whole))?;
        if whole > 0 {
            let source = from.unwrap_or((&to).into());
            if is_tiled {
                tiles::total(self, source, (&mut carries).into())?;
            } else {
                walk::total::<T, C, A, AXIS>(self, source, (&mut carries).into())?;
            }
            let of_totals = Self {
                is_exclusive: false,
                ..*self
            };
            of_totals.scan::<AXIS>(None, (&mut carries).into())?;
        }
        let lines = LinesArgs {
            from: from.unwrap_or((&carries).into()),
            to,
            carries: (&carries).into(),
            start: self.start,
            is_exclusive: self.is_exclusive,
        };
        match (is_tiled, from.is_none()) {
            (true, true) => tiles::scan::<T, C, A, true>(self, lines),
            (true, false) => tiles::scan::<T, C, A, false>(self, lines),
            (false, true) => walk::scan::<T, C, A, AXIS, true>(self, lines),
            (false, false) => walk::scan::<T, C, A, AXIS, false>(self, lines),
        }
    }
}

type HostLines<'a, T> =
    LinesArgs<BufferRef<'a, T, 3>, BufferMut<'a, T, 3>, BufferRef<'a, T, 3>, Option<T>, bool>;

impl<T: Element, C: HostClosure<(T, T), T>, A> OnLines<T, T> for Scan<'_, T, C, A> {
    fn run<const AXIS: usize>(
        self,
        from: BufferRef<'_, T, 3>,
        to: BufferMut<'_, T, 3>,
    ) -> Result<()> {
        self.scan::<AXIS>(Some(from), to)
    }
}
