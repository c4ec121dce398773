//! The types of a kernel's parameters.

use super::data::Build;
use super::{Data, Words};
use crate::ir::Space;
use crate::stage::{Layout, Stage, Tree};

/// A type that a kernel can take: data, a view, or a struct of views.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a parameter of type `{Self}`",
    note = "kernels take plain data by value, `View`, `ViewMut`, `AtomicView`, reducers, structs with `#[derive(Views)]`, and `impl Fn`"
)]
#[doc(hidden)]
pub trait Param: Sized + 'static {
    /// Adds its scalars to the kernel's parameters, and its tree to `trees`.
    #[doc(hidden)]
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>);

    /// Its native form.
    ///
    /// # Safety
    ///
    /// See [`Entry`](crate::native::Entry).
    #[doc(hidden)]
    unsafe fn __read(words: &mut Words<'_>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Data> Param for T {
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>) {
        declare_data(stage, trees, T::__build);
    }

    #[inline]
    unsafe fn __read(words: &mut Words<'_>) -> Self {
        T::__decode(words)
    }
}

// These two are not generic, so that each parameter adds little to a program's build.

fn declare_data(stage: &mut Stage, trees: &mut Vec<Tree>, build: Build) {
    trees.push(build(&mut |ty| stage.scalar_param(ty)));
}

pub(super) fn declare_view(
    stage: &mut Stage,
    trees: &mut Vec<Tree>,
    space: Space,
    layout: fn() -> Layout,
    rank: usize,
) {
    trees.push(stage.view_param(space, layout(), rank));
}

/// A parameter and those after it.
pub struct Params<First, Rest>(pub First, pub Rest);

/// The end of a list of [`Params`].
pub struct End;

/// All the parameters of a kernel. Its methods are those of [`Param`], for each in turn.
#[allow(missing_docs, clippy::missing_safety_doc, reason = "see `Param`")]
pub trait ParamList: Sized + 'static {
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>);
    unsafe fn __read(words: &mut Words<'_>) -> Self;
}

impl ParamList for End {
    fn __declare(_stage: &mut Stage, _trees: &mut Vec<Tree>) {}

    #[inline]
    unsafe fn __read(_words: &mut Words<'_>) -> Self {
        Self
    }
}

impl<First: Param, Rest: ParamList> ParamList for Params<First, Rest> {
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>) {
        First::__declare(stage, trees);
        Rest::__declare(stage, trees);
    }

    #[inline]
    unsafe fn __read(words: &mut Words<'_>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self(First::__read(words), Rest::__read(words)) }
    }
}
