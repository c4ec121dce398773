//! Everything that the macros' output names. It is no part of the API.

pub use crate::host::{Arg, Arguments, Kernel, Launch};
pub use alpaka_frontend::__private::*;

/// Pushes an argument whose type is that of its parameter, and has no name.
pub fn push_self<'a, T: Arg<'a, T>>(argument: T, arguments: &mut Arguments<'a>) {
    argument.__push(arguments);
}
