//! How a type that rustc inferred in the body reaches the twin.

use super::{Call, Callee, References, Twin, conjure};
use crate::ir::{Const, Type};
use crate::lang::{Constant, Data, Primitive, Struct, Words};
use crate::native;
use crate::stage::{Kind, Tree};
use std::marker::PhantomData;
use std::panic::Location;

/// One fact about a body that its syntax does not give.
#[derive(Clone, Copy)]
pub enum Link {
    /// A literal, or the length of an array.
    Scalar(Const),
    /// What a path means as a value.
    Constant(fn() -> Tree),
    /// What a name in a pattern means, if it is a constant.
    Name(Option<fn() -> Option<Tree>>),
    /// What a call means, and its [`Twin::hidden_name`].
    Callee(fn() -> Callee, Option<&'static str>),
    /// The target of a cast.
    Cast(Type),
    /// The type of an expression.
    Type(References),
    /// The type of a struct expression, and the names of its fields in the order of their declaration.
    Struct(Kind, &'static [&'static str]),
    /// Formats a message from its values.
    Message(fn(&mut Words<'_>) -> String),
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

    /// Links the type itself.
    pub fn ty(self) -> Link {
        Link::Type(References::of::<T>())
    }
}

impl<T> Hole<T> {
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
    pub fn structure(self) -> Link
    where
        T: Struct,
    {
        const {
            assert!(
                !std::mem::needs_drop::<T>(),
                "kernels cannot hold a type that implements `Drop`"
            )
        };
        Link::Struct(T::__KIND, T::__FIELDS)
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
        T: Primitive,
    {
        Link::Cast(T::__TYPE)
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
        Link::Message(|words| conjure::<F>()(V::__decode(words)))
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
    pub fn literal<T: Primitive>(value: T) -> Self {
        Self::Scalar(value.__to_const())
    }
}

/// Gives a tree for a value if its type has one: [`IsConstant`] comes first in method lookup.
pub struct Probe<'a, T>(pub &'a T);

/// See [`Probe`].
pub trait IsConstant {
    /// The value's tree.
    fn __probe(&self) -> Option<Tree>;
}

impl<T: Data> IsConstant for Probe<'_, T> {
    fn __probe(&self) -> Option<Tree> {
        Some(self.0.tree())
    }
}

/// See [`Probe`].
pub trait IsNoConstant {
    /// Nothing.
    fn __probe(&self) -> Option<Tree> {
        None
    }
}

impl<T> IsNoConstant for &Probe<'_, T> {}
