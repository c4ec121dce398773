//! The one calling convention of device code: a call gives its value and the type of its twin.

use super::ast::{Function, Site};
use super::{Link, References, conjure};
use crate::lang::lookup::HostMethods;
use crate::stage::{Flow, Stage, Tree};
use std::any::TypeId;
use std::cell::Cell;
use std::marker::PhantomData;

/// What the hidden form of a device function returns.
#[must_use]
pub struct Call<R, W> {
    /// What the function returned.
    pub value: R,
    twin: PhantomData<W>,
}

/// A type that knows how to stage one function.
pub trait Twin {
    /// Describes the function, without running it.
    fn callee() -> Callee;

    /// Its name, if a call by that name would find an inherent host method in Rust.
    fn hidden_name() -> Option<&'static str> {
        None
    }
}

/// A function as staging sees it.
pub enum Callee {
    /// Written in the kernel language.
    Function {
        /// Its syntax.
        ast: &'static Function,
        /// What the syntax refers to.
        links: Vec<Link>,
        /// The type of what it returns.
        result: References,
        /// Differs between instantiations.
        instance: TypeId,
    },
    /// Written against the IR.
    Intrinsic(Receiver, Intrinsic),
}

/// Stages a built-in from its arguments.
pub type Intrinsic = fn(&mut Stage, &[Tree], Site) -> Flow<Tree>;

/// How an intrinsic method takes `self`.
#[derive(Clone, Copy)]
pub enum Receiver {
    /// As a value, read before the other arguments.
    Value,
    /// As a shared reference.
    Shared,
    /// As a mutable reference.
    Mutable,
}

impl Receiver {
    /// That of a method whose `self` has the type `T`.
    pub fn of<T: ?Sized>() -> Self {
        match References::of::<T>() {
            References { depth: 0, .. } => Self::Value,
            References {
                is_mutable: true, ..
            } => Self::Mutable,
            References { .. } => Self::Shared,
        }
    }
}

/// Says that a body has left its description in [`DESCRIPTION`].
///
/// It has no size. A description in the body's own result would share its bytes with the computed
/// value, and LLVM then keeps a tuple in memory.
pub struct Filed(());

thread_local! {
    static DESCRIPTION: Cell<Option<(&'static Function, Vec<Link>)>> = const { Cell::new(None) };
}

impl Callee {
    /// A body's answer when it is asked for its twin.
    #[inline(never)]
    pub fn function(ast: &'static Function, links: &[Link]) -> Filed {
        DESCRIPTION.set(Some((ast, links.to_vec())));
        Filed(())
    }

    #[inline(never)]
    fn filed(result: References, instance: TypeId) -> Self {
        let (ast, links) = DESCRIPTION
            .take()
            .expect("a body without arguments describes itself");
        Self::Function {
            ast,
            links,
            result,
            instance,
        }
    }
}

struct Body<A, R, F>(PhantomData<(A, R, F)>);

impl<A, R, F: Fn(Option<A>) -> Result<R, Filed> + Copy> Twin for Body<A, R, F> {
    #[cold]
    fn callee() -> Callee {
        _ = conjure::<F>()(None);
        Callee::filed(References::of_value::<R>(), typeid::of::<F>())
    }
}

/// Calls a kernel's body, to run it and to describe it. Each caller would otherwise compile a copy.
#[inline(never)]
fn call_outlined<A, R, F: Fn(Option<A>) -> Result<R, Filed> + Copy>(
    args: Option<A>,
) -> Result<R, Filed> {
    conjure::<F>()(args)
}

struct Described<F>(PhantomData<F>);

impl<F: Fn() -> Callee + Copy> Twin for Described<F> {
    fn callee() -> Callee {
        conjure::<F>()()
    }
}

struct Named<W, F>(PhantomData<(W, F)>);

impl<W: Twin, F: Fn() -> (&'static str, HostMethods) + Copy> Twin for Named<W, F> {
    fn callee() -> Callee {
        W::callee()
    }

    fn hidden_name() -> Option<&'static str> {
        let (name, host_methods) = conjure::<F>()();
        host_methods.contains(&(name, true)).then_some(name)
    }
}

impl<R> Call<R, ()> {
    /// Runs a body that the macro wrote: given arguments it computes, given none it describes itself.
    #[inline(always)]
    pub fn run<A, F: Fn(Option<A>) -> Result<R, Filed> + Copy>(
        args: A,
        body: F,
    ) -> Call<R, impl Twin> {
        match body(Some(args)) {
            Ok(value) => Call {
                value,
                twin: PhantomData::<Body<A, R, F>>,
            },
            Err(_) => unreachable!("a body with arguments computes"),
        }
    }

    /// [`Self::run`], for a kernel.
    #[inline(always)]
    pub fn run_kernel<A, F: Fn(Option<A>) -> Result<R, Filed> + Copy>(
        args: A,
        _body: F,
    ) -> Call<R, impl Twin> {
        Self::run(args, call_outlined::<A, R, F>)
    }

    /// A native result, with the twin that `describe` gives.
    #[inline(always)]
    pub fn with<F: Fn() -> Callee + Copy>(value: R, _describe: F) -> Call<R, impl Twin> {
        Call {
            value,
            twin: PhantomData::<Described<F>>,
        }
    }
}

impl<R, W> Call<R, W> {
    /// A native result, with the twin `W`.
    #[inline(always)]
    pub fn new(value: R) -> Self {
        Self {
            value,
            twin: PhantomData,
        }
    }

    /// The same call, of a method whose name and whose type's host methods `describe` gives.
    #[inline(always)]
    pub fn named<F: Fn() -> (&'static str, HostMethods) + Copy>(
        self,
        _describe: F,
    ) -> Call<R, impl Twin>
    where
        W: Twin,
    {
        Call::<R, Named<W, F>>::new(self.value)
    }

    /// The macro offers a site to every method that is named like a declaration. Only the built-in ones need it.
    #[inline(always)]
    pub fn declared_at<S>(self) -> Self {
        self
    }

    /// The twin of the call that `call` would make.
    pub fn callee_of(_call: impl FnOnce() -> Self) -> Callee
    where
        W: Twin,
    {
        W::callee()
    }
}
