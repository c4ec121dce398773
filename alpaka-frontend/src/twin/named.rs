//! Paths as values, as in `fold(0.0, f32::max)`. Only rustc knows whether one is a function or a constant.

#![allow(missing_docs, reason = "only the macros' output names these")]

use super::{Call, Hole, Link, Twin, conjure};
use crate::lang::Constant;

/// What stands in for the struct beside a device function, where a name has none.
pub struct NoFunction;

#[allow(non_upper_case_globals, reason = "it stands in for a function")]
impl NoFunction {
    pub const __device_call: Self = Self;
}

/// The hidden form that goes with a path, whose value the closure `Path` gives.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use this as a value",
    label = "it is neither plain data nor a `#[device]` function of up to six parameters"
)]
pub trait Hidden<Path, Args> {
    fn link() -> Link;
}

#[diagnostic::do_not_recommend]
impl<Path: Fn() -> C + Copy, C: Constant> Hidden<Path, Self> for NoFunction {
    fn link() -> Link {
        Hole::<Path>::OPEN.constant()
    }
}

/// A hidden form, for a function whose plain name is std's and may give other bits.
pub trait AsPlain<Args>: Copy {
    type Plain;

    fn to_plain(self) -> Self::Plain;
}

macro_rules! arities {
    ($(($($arg:ident $ty:ident)*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<H, Path, F, $($ty,)* R, W: Twin> Hidden<Path, ($($ty,)*)> for H
        where
            H: Fn($($ty),*) -> Call<R, W>,
            Path: Fn() -> F,
            F: Fn($($ty),*) -> R,
        {
            fn link() -> Link {
                Link::Function(W::callee, typeid::of::<H>())
            }
        }

        impl<H: Fn($($ty),*) -> Call<R, W> + Copy, $($ty,)* R, W> AsPlain<($($ty,)*)> for H {
            type Plain = fn($($ty),*) -> R;

            #[inline(always)]
            fn to_plain(self) -> Self::Plain {
                |$($arg),*| conjure::<H>()($($arg),*).value
            }
        }
    )*};
}

arities! {
    ()
    (a A)
    (a A b B)
    (a A b B c C)
    (a A b B c C d D)
    (a A b B c C d D e E)
    (a A b B c C d D e E g G)
}

impl<Path, H> Hole<(Path, H)> {
    /// Links a path that may be a function.
    pub fn named<Args>(self) -> Link
    where
        H: Hidden<Path, Args>,
    {
        H::link()
    }
}
