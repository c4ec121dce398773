//! The way in which most passes rebuild a function.

use alpaka_ir::{Builder, Function, Stmt};

/// Adds `body` with each statement replaced by what `replace` adds for it, innermost first.
pub fn rewrite(ir: &mut Builder, body: Vec<Stmt>, replace: &mut dyn FnMut(&mut Builder, Stmt)) {
    for mut stmt in body {
        for body in stmt.bodies_mut() {
            *body = ir.nested(|ir| rewrite(ir, std::mem::take(body), replace));
        }
        replace(ir, stmt);
    }
}

/// A builder for a new body, and the old one.
pub fn reopen(mut function: Function) -> (Builder, Vec<Stmt>) {
    let body = std::mem::take(&mut function.body);
    (Builder::new(function), body)
}
