//! The adaptors that decide of each item whether to give it.

use super::counting::one_for_one;
use alpaka_macros::device;

iterator! {
    Filter<I, P> as Other { source: I, keep: P }
    FilterMap<I, F> as Other { source: I, map: F }
    Inspect<I, F> as Other { source: I, inspect: F }
    TakeWhile<I, P> as Other { source: I, keep: P, has_ended: bool }
    SkipWhile<I, P> as Other { source: I, skip: P, has_begun: bool }
    MapWhile<I, F> as Other { source: I, map: F }
    Scan<I, S, F> as Other { source: I, state: S, step: F }
    Fuse<I> as Other { source: I, has_ended: bool }
    Peekable<I, T> as Other { source: I, peeked: Option<T>, has_peeked: bool }
}

one_for_one! {
    [I, T, F: FnMut(&T)] Inspect<I, F>, T => T, |inspect, item| { inspect(&item); item };
}

#[device(track_caller)]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for Filter<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.source.find(&mut self.keep)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.source.size_hint().1)
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(I::Item)) {
        let mut keep = self.keep;
        for item in self.source {
            if keep(&item) {
                visit(item);
            }
        }
    }
}

#[device(track_caller)]
impl<I: DoubleEndedIterator, P: FnMut(&I::Item) -> bool> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.source.rfind(&mut self.keep)
    }
}

#[device(track_caller)]
impl<I: Iterator, B, F: FnMut(I::Item) -> Option<B>> Iterator for FilterMap<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        self.source.find_map(&mut self.map)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.source.size_hint().1)
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(B)) {
        let mut map = self.map;
        for item in self.source {
            if let Some(item) = map(item) {
                visit(item);
            }
        }
    }
}

#[device(track_caller)]
impl<I: DoubleEndedIterator, B, F: FnMut(I::Item) -> Option<B>> DoubleEndedIterator
    for FilterMap<I, F>
{
    fn next_back(&mut self) -> Option<B> {
        self.source.by_ref().rev().find_map(&mut self.map)
    }
}

#[device(track_caller)]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for TakeWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if self.has_ended {
            return None;
        }
        let item = self.source.next()?;
        self.has_ended = !(self.keep)(&item);
        (!self.has_ended).then_some(item)
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(I::Item)) {
        let mut keep = self.keep;
        if !self.has_ended {
            for item in self.source {
                if !keep(&item) {
                    break;
                }
                visit(item);
            }
        }
    }
}

#[device(track_caller)]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for SkipWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        loop {
            let item = self.source.next()?;
            if self.has_begun || !(self.skip)(&item) {
                self.has_begun = true;
                return Some(item);
            }
        }
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(I::Item)) {
        let (mut skip, mut has_begun) = (self.skip, self.has_begun);
        for item in self.source {
            if has_begun || !skip(&item) {
                has_begun = true;
                visit(item);
            }
        }
    }
}

#[device(track_caller)]
impl<I: Iterator, B, F: FnMut(I::Item) -> Option<B>> Iterator for MapWhile<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        (self.map)(self.source.next()?)
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(B)) {
        let mut map = self.map;
        for item in self.source {
            let Some(item) = map(item) else { break };
            visit(item);
        }
    }
}

#[device(track_caller)]
impl<I: Iterator, S, B, F: FnMut(&mut S, I::Item) -> Option<B>> Iterator for Scan<I, S, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        let item = self.source.next()?;
        (self.step)(&mut self.state, item)
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(B)) {
        let (mut state, mut step) = (self.state, self.step);
        for item in self.source {
            let Some(item) = step(&mut state, item) else {
                break;
            };
            visit(item);
        }
    }
}

#[device(track_caller)]
impl<I: Iterator> Iterator for Fuse<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let item = if self.has_ended {
            None
        } else {
            self.source.next()
        };
        self.has_ended = item.is_none();
        item
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.has_ended {
            (0, Some(0))
        } else {
            self.source.size_hint()
        }
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(I::Item)) {
        if !self.has_ended {
            for item in self.source {
                visit(item);
            }
        }
    }
}

#[device(track_caller)]
impl<I: DoubleEndedIterator> DoubleEndedIterator for Fuse<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let item = if self.has_ended {
            None
        } else {
            self.source.next_back()
        };
        self.has_ended = item.is_none();
        item
    }
}

#[device(track_caller)]
impl<I: ExactSizeIterator> ExactSizeIterator for Fuse<I> {
    fn len(&self) -> usize {
        if self.has_ended { 0 } else { self.source.len() }
    }
}

#[device(track_caller)]
impl<I: Iterator<Item = T>, T> Peekable<I, T> {
    pub fn peek(&mut self) -> Option<&T> {
        self.look_ahead();
        self.peeked.as_ref()
    }

    pub fn peek_mut(&mut self) -> Option<&mut T> {
        self.look_ahead();
        self.peeked.as_mut()
    }

    pub fn next_if(&mut self, test: impl FnOnce(&T) -> bool) -> Option<T> {
        if self.peek().is_some_and(test) {
            self.next()
        } else {
            None
        }
    }

    pub fn next_if_eq<U: ?Sized>(&mut self, expected: &U) -> Option<T>
    where
        T: PartialEq<U>,
    {
        self.next_if(|item| *item == *expected)
    }

    fn look_ahead(&mut self) {
        if !self.has_peeked {
            self.peeked = self.source.next();
            self.has_peeked = true;
        }
    }
}

#[device(track_caller)]
impl<I: Iterator<Item = T>, T> Iterator for Peekable<I, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.look_ahead();
        self.has_peeked = false;
        self.peeked.take()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let ((least, most), held) = (self.source.size_hint(), usize::from(self.peeked.is_some()));
        (
            least.saturating_add(held),
            most.and_then(|most| most.checked_add(held)),
        )
    }
}

#[device]
impl<I: ExactSizeIterator<Item = T>, T> ExactSizeIterator for Peekable<I, T> {}
