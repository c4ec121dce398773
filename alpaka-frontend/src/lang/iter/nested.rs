//! The adaptors that run several iterators in turn.

use super::filters::Fuse;
use super::sources::duplicate;
use alpaka_macros::device;

iterator! {
    Chain<A, B> as Other { first: Fuse<A>, second: Fuse<B> }
    Flatten<I, U> as Other { source: Fuse<I>, front: Option<U>, back: Option<U> }
    Cycle<I> as Other { current: I, first: I }
}

#[device(track_caller)]
impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;

    fn next(&mut self) -> Option<A::Item> {
        let item = self.first.next();
        // As in std, a part is dropped only when the items run on into the other.
        if item.is_some() || self.second.has_ended {
            item
        } else {
            self.second.source.next()
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (first, second) = (self.first.size_hint(), self.second.size_hint());
        let most = first.1.zip(second.1).and_then(|(a, b)| a.checked_add(b));
        (first.0.saturating_add(second.0), most)
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(A::Item)) {
        for item in self.first {
            visit(item);
        }
        for item in self.second {
            visit(item);
        }
    }
}

#[device(track_caller)]
impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator
    for Chain<A, B>
{
    fn next_back(&mut self) -> Option<A::Item> {
        let item = self.second.next_back();
        if item.is_some() || self.first.has_ended {
            item
        } else {
            self.first.source.next_back()
        }
    }
}

/// An item from the iterator in `slot`, which is emptied when there is none.
#[device]
#[track_caller]
fn take_from<U, T>(slot: &mut Option<U>, take: impl FnOnce(&mut U) -> Option<T>) -> Option<T> {
    let item = if let Some(inner) = slot {
        take(inner)
    } else {
        None
    };
    if item.is_none() {
        *slot = None;
    }
    item
}

#[device(track_caller)]
impl<I: Iterator, U: Iterator> Iterator for Flatten<I, U>
where
    I::Item: IntoIterator<IntoIter = U, Item = U::Item>,
{
    type Item = U::Item;

    fn next(&mut self) -> Option<U::Item> {
        loop {
            if let Some(item) = take_from(&mut self.front, |inner| inner.next()) {
                return Some(item);
            }
            let Some(inner) = self.source.next() else {
                return take_from(&mut self.back, |inner| inner.next());
            };
            self.front = Some(inner.into_iter());
        }
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(U::Item)) {
        let mut run = |inner: Option<U>| {
            if let Some(inner) = inner {
                for item in inner {
                    visit(item);
                }
            }
        };
        run(self.front);
        for inner in self.source {
            run(Some(inner.into_iter()));
        }
        run(self.back);
    }
}

#[device(track_caller)]
impl<I: DoubleEndedIterator, U: DoubleEndedIterator> DoubleEndedIterator for Flatten<I, U>
where
    I::Item: IntoIterator<IntoIter = U, Item = U::Item>,
{
    fn next_back(&mut self) -> Option<U::Item> {
        loop {
            if let Some(item) = take_from(&mut self.back, |inner| inner.next_back()) {
                return Some(item);
            }
            let Some(inner) = self.source.next_back() else {
                return take_from(&mut self.front, |inner| inner.next_back());
            };
            self.back = Some(inner.into_iter());
        }
    }
}

#[device(track_caller)]
impl<I: Iterator + Clone> Iterator for Cycle<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if let Some(item) = self.current.next() {
            return Some(item);
        }
        self.current = duplicate(&self.first);
        self.current.next()
    }
}
