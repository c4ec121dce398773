//! Finds the element loops that change a variable from outside. The widened form has only one of it for all lanes.

use crate::inspect::{Definitions, contains};
use alpaka_ir::{Function, High, Op, ParallelFor, Space, Stmt, Type, Value, walk};
use std::collections::HashSet;

pub const REFUSAL: &str = "it changes a variable from outside the loop";

/// Marks such loops while their stores can be seen: optimising removes a variable that each element sets before it reads it.
pub fn refuse_shared_variables(function: &mut Function) {
    fn mark(body: &mut [Stmt], verdicts: &mut impl Iterator<Item = bool>) {
        for stmt in body {
            if let Stmt::High(High::ParallelFor(ParallelFor {
                offer: Some(offer), ..
            })) = stmt
                && verdicts.next() == Some(true)
            {
                offer.refusal.get_or_insert(REFUSAL);
            }
            stmt.bodies_mut().for_each(|body| mark(body, verdicts));
        }
    }
    let is_offered = |stmt: &Stmt| {
        matches!(
            stmt,
            Stmt::High(High::ParallelFor(ParallelFor { offer: Some(_), .. }))
        )
    };
    if !contains(&function.body, is_offered) {
        return;
    }
    let (definitions, mut verdicts) = (Definitions::of(&function.body), Vec::new());
    walk(&function.body, &mut |stmt| {
        if let Stmt::High(High::ParallelFor(parallel @ ParallelFor { offer: Some(_), .. })) = stmt {
            verdicts.push(changes_outer(function, &definitions, parallel, false));
        }
    });
    mark(&mut function.body, &mut verdicts.into_iter());
}

/// Whether the loop writes a variable that other code names. `if_unknown` is the answer for a pointer that may lead anywhere.
pub fn changes_outer(
    function: &Function,
    definitions: &Definitions,
    parallel: &ParallelFor,
    if_unknown: bool,
) -> bool {
    let (mut vars, mut regions) = (HashSet::new(), HashSet::new());
    visit(&function.body, parallel, &mut |stmt| {
        if let Stmt::Set(var, _) | Stmt::Let(_, Op::Get(var)) = *stmt {
            vars.insert(var);
        }
        stmt.operands(|value| regions.extend(region(definitions, value)));
    });
    contains(&parallel.body, |stmt| match *stmt {
        Stmt::Set(var, _) => vars.contains(&var),
        Stmt::Store(pointer, _) if pointer.ty() == Type::Ptr(Space::Local) => {
            region(definitions, definitions.root(pointer))
                .map_or(if_unknown, |region| regions.contains(&region))
        }
        _ => false,
    })
}

/// The region that starts at `pointer`.
pub fn region(definitions: &Definitions, pointer: Value) -> Option<usize> {
    match definitions.get(pointer)? {
        Op::Address(region) => Some(region.0),
        _ => None,
    }
}

/// Shows each statement before those in it, apart from the loop `skipped`.
fn visit(body: &[Stmt], skipped: &ParallelFor, show: &mut dyn FnMut(&Stmt)) {
    for stmt in body {
        if !matches!(stmt, Stmt::High(High::ParallelFor(parallel)) if std::ptr::eq(parallel, skipped))
        {
            show(stmt);
            stmt.bodies().for_each(|body| visit(body, skipped, show));
        }
    }
}
