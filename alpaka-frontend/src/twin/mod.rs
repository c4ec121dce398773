//! The twin of a function: its syntax as constant data, and what rustc found out about it.
//!
//! The macro writes each body once as Rust, and once as an [`ast::Function`]. The syntax tree has no
//! types. Where staging needs one (a literal, a cast, which function a call means), the tree holds
//! an index into a list of [`Link`]s, which the Rust body's own type inference fills in.

pub mod ast;
mod call;
mod link;
pub mod named;
pub mod probe;
mod references;

pub use call::{Call, Callee, Receiver, Twin};
pub use link::{Hole, Link, Protocol, Subscripts};
pub use references::References;

/// An argument for a call of which only the type is wanted.
pub fn never<T>() -> T {
    unreachable!("the call is never made")
}

/// A function that captures nothing, from its type alone.
///
/// # Panics
///
/// If it has a size.
#[inline]
pub(crate) fn conjure<F: Copy>() -> F {
    assert!(size_of::<F>() == 0, "the macro's closures capture nothing");
    // SAFETY: `F` has no bytes to get wrong. Callers name only closures that the macros wrote, and
    // those hold no capability, not even one without a size.
    unsafe { std::ptr::dangling::<F>().read() }
}
