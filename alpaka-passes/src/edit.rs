//! Helpers for the passes that rebuild a function statement by statement.

use alpaka_ir::{Builder, Function, Stmt};

/// Takes the body out of `function`. Returns a builder for the new body, and the old body.
pub fn reopen(mut function: Function) -> (Builder, Vec<Stmt>) {
    let body = std::mem::take(&mut function.body);
    (Builder::new(function), body)
}
