//! The adaptors that know how many items they give, if their sources do.

use crate::lang::Data;
use alpaka_macros::device;

iterator! {
    Map<I, F> as Map { source: I, map: F }
    Copied<I> as Copied { source: I }
    Cloned<I> as Other { source: I }
    Rev<I> as Rev { source: I }
    Enumerate<I> as Enumerate { source: I, count: usize }
    Zip<A, B> as Zip { source: A, other: B }
    Take<I> as Take { source: I, count: usize }
    Skip<I> as Skip { source: I, count: usize }
    StepBy<I> as StepBy { source: I, step: usize, skipped: usize }
}

/// Implements an adaptor that changes each item, with the field `$function` if it has one.
macro_rules! one_for_one {
    ($([$($generics:tt)*] $name:ty, $from:ty => $to:ty, |$($function:ident)?, $item:ident| $result:expr;)*) => {$(
        #[device(track_caller)]
        impl<$($generics)*> Iterator for $name where I: Iterator<Item = $from> {
            type Item = $to;

            fn next(&mut self) -> Option<$to> {
                let $item = self.source.next()?;
                $(let $function = &mut self.$function;)?
                Some($result)
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.source.size_hint()
            }

            #[hidden]
            fn drive(self, mut visit: impl FnMut($to)) {
                $(let mut $function = self.$function;)?
                for $item in self.source {
                    visit($result);
                }
            }
        }

        #[device(track_caller)]
        impl<$($generics)*> DoubleEndedIterator for $name where I: DoubleEndedIterator<Item = $from> {
            fn next_back(&mut self) -> Option<$to> {
                let $item = self.source.next_back()?;
                $(let $function = &mut self.$function;)?
                Some($result)
            }
        }

        #[device(track_caller)]
        impl<$($generics)*> ExactSizeIterator for $name where I: ExactSizeIterator<Item = $from> {
            fn len(&self) -> usize {
                self.source.len()
            }
        }
    )*};
}
pub(super) use one_for_one;

one_for_one! {
    [I, A, B, F: FnMut(A) -> B] Map<I, F>, A => B, |map, item| map(item);
    ['a, I, T: Copy + 'a] Copied<I>, &'a T => T, |, item| *item;
    ['a, I, T: Data] Cloned<I>, &'a T => T, |, item| item.clone();
}

#[device(track_caller)]
impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.source.next_back()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.source.size_hint()
    }

    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        self.source.nth_back(skipped)
    }
}

#[device(track_caller)]
impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.source.next()
    }

    fn nth_back(&mut self, skipped: usize) -> Option<I::Item> {
        self.source.nth(skipped)
    }
}

#[device(track_caller)]
impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {
    fn len(&self) -> usize {
        self.source.len()
    }
}

#[device(track_caller)]
impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);

    fn next(&mut self) -> Option<(usize, I::Item)> {
        let (item, position) = (self.source.next()?, self.count);
        self.count = position.wrapping_add(1);
        Some((position, item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.source.size_hint()
    }

    fn nth(&mut self, skipped: usize) -> Option<(usize, I::Item)> {
        let (item, position) = (self.source.nth(skipped)?, self.count.wrapping_add(skipped));
        self.count = position.wrapping_add(1);
        Some((position, item))
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut((usize, I::Item))) {
        let mut count = self.count;
        for item in self.source {
            let position = count;
            count = position.wrapping_add(1);
            visit((position, item));
        }
    }
}

#[device(track_caller)]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<(usize, I::Item)> {
        let item = self.source.next_back()?;
        Some((self.count.wrapping_add(self.source.len()), item))
    }
}

#[device(track_caller)]
impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {
    fn len(&self) -> usize {
        self.source.len()
    }
}

#[device(track_caller)]
impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        Some((self.source.next()?, self.other.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (first, second) = (self.source.size_hint(), self.other.size_hint());
        let most = match (first.1, second.1) {
            (Some(first), Some(second)) => Some(first.min(second)),
            (first, second) => first.or(second),
        };
        (first.0.min(second.0), most)
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut((A::Item, B::Item))) {
        let mut other = self.other;
        for first in self.source {
            let Some(second) = other.next() else { break };
            visit((first, second));
        }
    }
}

#[device(track_caller)]
impl<A, B> DoubleEndedIterator for Zip<A, B>
where
    A: DoubleEndedIterator + ExactSizeIterator,
    B: DoubleEndedIterator + ExactSizeIterator,
{
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        let (first, second) = (self.source.len(), self.other.len());
        let item = self.source.nth_back(first.saturating_sub(second));
        item.zip(self.other.nth_back(second.saturating_sub(first)))
    }
}

#[device]
impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {}

#[device(track_caller)]
impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.count = self.count.checked_sub(1)?;
        self.source.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.source.size_hint();
        (
            least.min(self.count),
            Some(most.unwrap_or(usize::MAX).min(self.count)),
        )
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(I::Item)) {
        let mut left = self.count;
        if left > 0 {
            for item in self.source {
                visit(item);
                left = left.wrapping_sub(1);
                if left == 0 {
                    break;
                }
            }
        }
    }
}

#[device(track_caller)]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let excess = self.source.len().saturating_sub(self.count);
        self.count = self.count.checked_sub(1)?;
        self.source.nth_back(excess)
    }
}

#[device]
impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {}

#[device(track_caller)]
impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let skipped = self.count;
        self.count = 0;
        self.source.nth(skipped)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let ((least, most), count) = (self.source.size_hint(), self.count);
        (
            least.saturating_sub(count),
            most.map(|most| most.saturating_sub(count)),
        )
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(I::Item)) {
        let mut source = self.source;
        if self.count == 0 || source.nth(self.count.wrapping_sub(1)).is_some() {
            for item in source {
                visit(item);
            }
        }
    }
}

#[device(track_caller)]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.source.len() > self.count {
            self.source.next_back()
        } else {
            None
        }
    }
}

#[device]
impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {}

#[device(track_caller)]
impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let skipped = self.skipped;
        self.skipped = self.step.wrapping_sub(1);
        self.source.nth(skipped)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let ((least, most), skipped, step) = (self.source.size_hint(), self.skipped, self.step);
        let steps = |count: usize| count.saturating_sub(skipped).div_ceil(step);
        (steps(least), most.map(steps))
    }
}

#[device(track_caller)]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let after_first = self
            .source
            .len()
            .checked_sub(self.skipped)?
            .checked_sub(1)?;
        self.source.nth_back(after_first % self.step)
    }
}

#[device]
impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}
