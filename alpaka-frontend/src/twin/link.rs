//! How a type that rustc inferred in the body reaches the twin.

use super::{Call, Callee, References, Twin, conjure, never};
use crate::ir::Const;
use crate::lang::iter::{DeviceIntoIterator, drive_twin};
use crate::lang::{Constant, Data, Literal, Struct, Words, zeros};
use crate::native;
use crate::stage::{Kind, Number, Tree};
use std::any::TypeId;
use std::marker::PhantomData;
use std::panic::Location;

/// One fact about a body that its syntax does not give.
#[derive(Clone, Copy)]
pub enum Link {
    /// A literal, or the length of an array.
    Scalar(Const),
    /// A literal of 128 bits: its low half, and its high half, which has its sign.
    Wide([Const; 2]),
    /// What a path means as a value.
    Constant(fn() -> Tree),
    /// What a name in a pattern means, if it is a constant.
    Name(Option<fn() -> Option<Tree>>),
    /// What a call means, and its [`Twin::hidden_name`].
    Callee(fn() -> Callee, Option<&'static str>),
    /// The target of a cast.
    Cast(Number),
    /// A function that is named as a value, and its type.
    Function(fn() -> Callee, TypeId),
    /// A user's own `index`, and any `index_mut`. There is none for arrays, slices and views.
    Subscript(Option<Subscripts>),
    /// How a `for` loop runs over a type.
    Loop(Protocol),
    /// The type of an expression.
    Type(References),
    /// The type of a struct expression, the names of its fields in the order of their declaration, and its
    /// zeros if it is data.
    Struct(Kind, &'static [&'static str], Option<fn() -> Tree>),
    /// Formats a message from its values, and gives their zeros.
    Message(fn(&mut Words<'_>) -> String, fn() -> Tree),
}

/// The twins of `index` and `index_mut`.
pub type Subscripts = (fn() -> Callee, Option<fn() -> Callee>);

/// The twins that a `for` loop needs.
#[derive(Clone, Copy)]
pub struct Protocol {
    /// That of `into_iter`.
    pub into_iter: fn() -> Callee,
    /// That of the iterator's `drive`.
    pub drive: fn() -> Callee,
}

/// A type that the body infers. Declared before the body, and read in the branch beside it.
pub struct Hole<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Clone for Hole<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Hole<T> {}

impl<T: ?Sized> Hole<T> {
    /// A hole whose type is still open.
    pub const OPEN: Self = Self(PhantomData);

    /// Fixes the type. The macro calls this in unreachable code, which the borrow checker skips:
    /// a hole lasts for the whole body, and would make the borrows in its type last as long.
    pub fn is(self, _example: &T) {}
}

impl<T> Hole<T> {
    /// Links the type itself.
    pub fn ty(self) -> Link {
        Link::Type(References::of_value::<T>())
    }

    /// A value of the type, for unreachable code.
    pub fn example(self) -> T {
        unreachable!("only the type is wanted")
    }

    /// Gives `value` back. As an argument it is coerced to the type that the code around the call expects.
    #[inline(always)]
    pub fn pass(self, value: T) -> T {
        value
    }

    /// Links the type of a struct expression.
    pub fn structure(self, zeros: Option<fn() -> Tree>) -> Link
    where
        T: Struct,
    {
        const {
            assert!(
                !std::mem::needs_drop::<T>() || !matches!(T::__KIND, Kind::Struct | Kind::Views),
                "kernels cannot hold a type that implements `Drop`"
            )
        };
        Link::Struct(T::__KIND, T::__FIELDS, zeros)
    }

    /// Links the way in which a `for` loop runs over the type.
    pub fn iterate(self) -> Link
    where
        T: DeviceIntoIterator,
    {
        Link::Loop(Protocol {
            into_iter: || Call::callee_of(|| T::__device_into_iter(never())),
            drive: drive_twin::<T::IntoIter>,
        })
    }

    /// Makes sure that a closure which names a local does capture it.
    pub fn local(self) -> Link {
        const {
            assert!(
                size_of::<T>() > 0,
                "a glob import hides a local of the same name; import by name, or rename the local"
            )
        };
        Link::Name(None)
    }

    /// Links the target of a cast.
    pub fn cast(self) -> Link
    where
        T: Literal,
    {
        Link::Cast(T::__NUMBER)
    }

    /// Links the value of a closure that gives a constant.
    pub fn constant<C: Constant>(self) -> Link
    where
        T: Fn() -> C + Copy,
    {
        #[cold]
        fn tree<T: Fn() -> C + Copy, C: Constant>() -> Tree {
            conjure::<T>()().tree()
        }
        Link::Constant(tree::<T, C>)
    }

    /// Links a closure that probes a name in a pattern. It captures the name only if that is a binding.
    pub fn name(self) -> Link
    where
        T: Fn() -> Option<Tree> + Copy,
    {
        Link::Name((size_of::<T>() == 0).then_some(|| conjure::<T>()()))
    }
}

impl<T, const N: usize> Hole<[T; N]> {
    /// Links the length of an array.
    pub fn length(self) -> Link {
        Link::literal(N)
    }
}

impl<R, W: Twin> Hole<Call<R, W>> {
    /// Links the function that a call means.
    pub fn callee(self) -> Link {
        Link::Callee(W::callee, W::hidden_name())
    }
}

impl<V: Data, F: Fn(V) -> String + Copy> Hole<(V, F)> {
    /// Links the formatting of a message.
    pub fn message(self) -> Link {
        Link::Message(|words| conjure::<F>()(V::__decode(words)), zeros::<V>)
    }

    /// `panic!` in a native body.
    #[cold]
    #[inline(never)]
    pub fn fail(self, values: V, format: F, site: &'static Location<'static>) -> ! {
        native::raise(format(values), site)
    }

    /// `print!` in a native body.
    #[inline(never)]
    pub fn print(self, values: V, format: F) {
        print!("{}", format(values));
    }
}

impl Link {
    /// Links a literal.
    pub fn literal<T: Literal>(value: T) -> Self {
        value.__link()
    }
}
