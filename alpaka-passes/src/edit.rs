//! Helpers for the passes that rebuild a function statement by statement.

use alpaka_ir::{Builder, Function, Stmt};

/// Passes each statement of `body` to `replace`, which emits any number of statements in its place.
/// A statement's nested lists are rewritten before the statement itself.
pub fn rewrite(ir: &mut Builder, body: Vec<Stmt>, replace: &mut dyn FnMut(&mut Builder, Stmt)) {
    for mut stmt in body {
        for body in stmt.bodies_mut() {
            *body = ir.nested(|ir| rewrite(ir, std::mem::take(body), replace));
        }
        replace(ir, stmt);
    }
}

/// Takes the body out of `function`. Returns a builder for the new body, and the old body.
pub fn reopen(mut function: Function) -> (Builder, Vec<Stmt>) {
    let body = std::mem::take(&mut function.body);
    (Builder::new(function), body)
}
