//! The clauses of a [data region](data). Each dereferences to its array.

use super::context::Context;
use super::devices::current;
use super::ranges::Span;
use super::table::Holder;
use super::{Async, refuse};
use crate::{Element, Result, plain};
use alpaka_core::fork;
use sealed::{Bytes, Visit};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::Relaxed;

/// An array, and what a region does with it.
#[derive(Debug)]
pub struct Clause<S> {
    data: S,
    entry: Entry,
    copies_out: bool,
}

/// What happens to absent data.
#[derive(Clone, Copy, Debug)]
enum Entry {
    Copy,
    Create,
    Refuse,
}

macro_rules! clauses {
    ($($(#[$doc:meta])* $name:ident($slice:ty): $entry:ident, $copies_out:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name<T: Element>(data: $slice) -> Clause<$slice> {
            Clause { data, entry: Entry::$entry, copies_out: $copies_out }
        }
    )*};
}

clauses! {
    /// Copies in at the start, and out at the end.
    copy(&mut [T]): Copy, true;
    /// Copies in at the start.
    copyin(&[T]): Copy, false;
    /// As [`copyin`], for an array that the region writes.
    copyin_mut(&mut [T]): Copy, false;
    /// Copies out at the end.
    copyout(&mut [T]): Create, true;
    /// Copies nothing.
    create(&mut [T]): Create, false;
    /// Holds data that must be present already.
    present(&[T]): Refuse, false;
    /// As [`present`], for an array that the region writes.
    present_mut(&mut [T]): Refuse, false;
}

impl<S: Deref> Deref for Clause<S> {
    type Target = S::Target;

    fn deref(&self) -> &S::Target {
        &self.data
    }
}

impl<S: DerefMut> DerefMut for Clause<S> {
    fn deref_mut(&mut self) -> &mut S::Target {
        &mut self.data
    }
}

/// A [`Clause`], or a tuple of up to twelve such, which may be tuples too.
pub trait Clauses: sealed::Sealed {}

impl<C: sealed::Sealed> Clauses for C {}

mod sealed {
    use crate::Result;

    pub struct Bytes<'a> {
        pub(super) entry: super::Entry,
        pub(super) host: super::Host<'a>,
    }

    pub type Visit<'a> = dyn FnMut(Bytes<'_>) -> Result<()> + 'a;

    pub trait Sealed {
        fn each(&mut self, visit: &mut Visit<'_>) -> Result<()>;
    }
}

enum Host<'a> {
    Kept(&'a [u8]),
    CopiedOut(&'a mut [u8]),
}

impl Bytes<'_> {
    fn get(&self) -> &[u8] {
        match &self.host {
            Host::Kept(bytes) => bytes,
            Host::CopiedOut(bytes) => bytes,
        }
    }
}

impl<T: Element> sealed::Sealed for Clause<&[T]> {
    fn each(&mut self, visit: &mut Visit<'_>) -> Result<()> {
        visit(Bytes {
            entry: self.entry,
            host: Host::Kept(plain::bytes(self.data)?),
        })
    }
}

impl<T: Element> sealed::Sealed for Clause<&mut [T]> {
    fn each(&mut self, visit: &mut Visit<'_>) -> Result<()> {
        let bytes = plain::bytes_mut(self.data)?;
        let host = if self.copies_out {
            Host::CopiedOut(bytes)
        } else {
            Host::Kept(bytes)
        };
        visit(Bytes {
            entry: self.entry,
            host,
        })
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Clauses, $($rest: Clauses),*> sealed::Sealed for ($first, $($rest),*) {
            #[allow(non_snake_case, reason = "named after the types")]
            fn each(&mut self, visit: &mut Visit<'_>) -> Result<()> {
                let ($first, $($rest),*) = self;
                $first.each(visit)?;
                $($rest.each(visit)?;)*
                Ok(())
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

/// The references that a region holds. Any that are left when it is dropped go without a copy.
struct Region<'a> {
    context: &'a Context,
    held: Vec<Span>,
}

impl Region<'_> {
    fn enter(&mut self, bytes: &Bytes<'_>) -> Result<()> {
        let (context, span) = (self.context, Span::of(bytes.get()));
        if span.len > 0 {
            context.enter(span, Holder::Region, |place| match bytes.entry {
                Entry::Copy => context.write(bytes.get(), &place, Async::Sync),
                Entry::Create => Ok(()),
                Entry::Refuse => refuse(format!(
                    "a `present` clause names {span}, which are not present"
                )),
            })?;
            self.held.push(span);
        }
        Ok(())
    }

    fn copy_out(&mut self, host: &mut [u8]) -> Result<()> {
        let (context, span) = (self.context, Span::of(host));
        match self.held.iter().position(|&held| held == span) {
            Some(position) => {
                context
                    .table()
                    .release(span, Holder::Region, |place| context.read(&place, host))?;
                self.held.remove(position);
                Ok(())
            }
            None if span.len == 0 => Ok(()),
            None => refuse("a clause was replaced inside its data region"),
        }
    }
}

impl Drop for Region<'_> {
    fn drop(&mut self) {
        for &span in self.held.iter().filter(|_| !fork::is_child()) {
            // It fails only if `unmap_data` and another mapping have come between.
            _ = self
                .context
                .table()
                .release(span, Holder::Region, |_| Ok(()));
        }
        self.context.regions.fetch_sub(1, Relaxed);
    }
}

/// Runs `body` with the clauses' arrays present, as `#pragma acc data` does.
///
/// Data that is present already is not copied in, and data that stays present is not copied out. If `body` fails or
/// panics, nothing is. The [module](super) has an example.
pub fn data<C: Clauses, R>(mut clauses: C, body: impl FnOnce(&mut C) -> Result<R>) -> Result<R> {
    let context = current()?;
    context.regions.fetch_add(1, Relaxed);
    let mut region = Region {
        context: &context,
        held: Vec::new(),
    };
    clauses.each(&mut |bytes| region.enter(&bytes))?;
    let result = body(&mut clauses)?;
    fork::check()?;
    clauses.each(&mut |bytes| match bytes.host {
        Host::CopiedOut(host) => region.copy_out(host),
        Host::Kept(_) => Ok(()),
    })?;
    Ok(result)
}
