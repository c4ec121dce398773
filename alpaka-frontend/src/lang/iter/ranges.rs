//! The methods of ranges, and `start..=end` and `start..` as iterators.

use super::sources::Duplicable;
use super::{DeviceDoubleEndedIterator, DeviceExactSizeIterator, DeviceIterator};
use crate::ir::Value;
use crate::lang::Int;
use crate::lang::compare::DevicePartialOrd;
use crate::lang::int::checks_overflow;
use alpaka_macros::device;
use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeInclusive};

#[device(extension = RangeMethods)]
impl<T: DevicePartialOrd> Range<T> {
    fn contains(&self, value: &T) -> bool {
        (self.start <= *value) & (*value < self.end)
    }

    fn is_empty(&self) -> bool {
        !self.start.lt(&self.end)
    }
}

/// Whether std has run through it. Here that leaves a start above the end.
#[device]
#[twin(|_, _, _| Ok(Value::bool(false).into()))]
fn is_exhausted<T>(range: &RangeInclusive<T>) -> bool {
    matches!(range.end_bound(), Bound::Excluded(_))
}

#[device(extension = InclusiveRangeMethods)]
impl<T: DevicePartialOrd> RangeInclusive<T> {
    #[twin(|stage, args, _| stage.field_reference(&args[0], "start"))]
    fn start(&self) -> &T {
        self.start()
    }

    #[twin(|stage, args, _| stage.field_reference(&args[0], "end"))]
    fn end(&self) -> &T {
        self.end()
    }

    fn contains(&self, value: &T) -> bool {
        T::le(self.start(), value) & T::le(value, self.end()) & !is_exhausted(self)
    }

    fn is_empty(&self) -> bool {
        !T::le(self.start(), self.end()) | is_exhausted(self)
    }
}

/// How far the end of a range is from its start, unless it is empty.
#[device]
fn span<T: Int>(range: &RangeInclusive<T>) -> Option<usize> {
    (!range.is_empty()).then_some(
        range
            .end()
            .wrapping_sub(*range.start())
            .cast_unsigned()
            .cast(),
    )
}

impl<T> Duplicable for RangeInclusive<T> {}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<T: Int> DeviceIterator for RangeInclusive<T>
where
    Self: Iterator<Item = T>,
{
    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        let (span, item, end) = (
            span(self)?,
            self.start().wrapping_add(skipped.cast()),
            *self.end(),
        );
        *self = if skipped < span {
            item.wrapping_add(T::ONE)..=end
        } else {
            T::ONE..=T::ZERO
        };
        (skipped <= span).then_some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        span(self).map_or((0, Some(0)), |span| {
            (span.saturating_add(1), span.checked_add(1))
        })
    }
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<T: Int> DeviceDoubleEndedIterator for RangeInclusive<T>
where
    Self: DoubleEndedIterator<Item = T>,
{
    fn next_back(&mut self) -> Option<T> {
        self.nth_back(0)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<T> {
        let (span, start, item) = (
            span(self)?,
            *self.start(),
            self.end().wrapping_sub(skipped.cast()),
        );
        *self = if skipped < span {
            start..=item.wrapping_sub(T::ONE)
        } else {
            T::ONE..=T::ZERO
        };
        (skipped <= span).then_some(item)
    }
}

impl<T: Int> DeviceExactSizeIterator for RangeInclusive<T> where Self: ExactSizeIterator<Item = T> {}

impl<T> Duplicable for RangeFrom<T> {}

// std's checks overflow or not by the crate that happens to instantiate it, which the IR cannot know.
#[device(builtin, track_caller)]
#[diagnostic::do_not_recommend]
impl<T: Int> DeviceIterator for RangeFrom<T>
where
    Self: Iterator<Item = T>,
{
    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        // Like std's, it works out the number after the one that it gives.
        let room: usize = T::MAX.abs_diff(self.start).cast();
        assert!(
            !checks_overflow() || skipped < room,
            "attempt to add with overflow"
        );
        let item = self.start.wrapping_add(skipped.cast());
        self.start = item.wrapping_add(T::ONE);
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}
