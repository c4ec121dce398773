//! Speeds up the innermost loops that lanes leave one by one, such as an iteration until convergence.

use super::plan::{Step, is_arithmetic};
use alpaka_ir::{Function, Op, Reg, Stmt, Value, Var, size, walk};
use std::collections::{HashMap, HashSet};

/// The most statements that a loop's body grows to, and the most trips that it holds.
const MOST_STATEMENTS: usize = 64;
const MOST_TRIPS: usize = 4;

/// Gives a loop of arithmetic several trips at once, which share the accesses to the lanes' arrays, and the test for its end.
pub fn unroll(function: &mut Function, steps: &mut [Step]) {
    for step in steps {
        match step {
            Step::Loop(inner) => match &mut inner[..] {
                [Step::Segment(body)] if body.iter().all(is_arithmetic) => {
                    let trip = body.clone();
                    for _ in 1..(MOST_STATEMENTS / size(&trip)).min(MOST_TRIPS) {
                        let mut copy = trip.clone();
                        rename(function, &mut copy, &mut HashMap::new());
                        body.extend(copy);
                    }
                }
                inner => unroll(function, inner),
            },
            Step::Block(_, inner) => unroll(function, inner),
            Step::Once(_) | Step::Segment(_) => {}
        }
    }
}

fn rename(function: &mut Function, body: &mut [Stmt], names: &mut HashMap<Reg, Reg>) {
    for stmt in body {
        stmt.operands_mut(|value| {
            if let Value::Reg(reg) = value {
                *reg = *names.get(reg).unwrap_or(reg);
            }
        });
        if let Stmt::Let(reg, _) = stmt {
            *reg = *names.entry(*reg).or_insert(function.reg(reg.ty));
        }
        for body in stmt.bodies_mut() {
            rename(function, body, names);
        }
    }
}

/// The variables that are assigned once before such a loop, and are otherwise used only in it. A lane that has left
/// the loop never reads them again, so it need not keep their values.
pub fn private_variables(body: &[Stmt]) -> HashSet<Var> {
    let mut found = HashSet::new();
    find_private(body, &mentions(body), &mut Vec::new(), &mut found);
    found
}

/// `assigned` has the variables that are sure to be assigned between the start of the enclosing loop's trip and here.
fn find_private(
    body: &[Stmt],
    in_all: &HashMap<Var, usize>,
    assigned: &mut Vec<Var>,
    found: &mut HashSet<Var>,
) {
    let outer = assigned.len();
    for stmt in body {
        match stmt {
            Stmt::Set(var, _) => assigned.push(*var),
            Stmt::Loop(trip) if trip.iter().all(is_arithmetic) => {
                let in_loop = mentions(trip);
                let is_private = |var: &&Var| in_loop.get(var) == Some(&(in_all[var] - 1));
                found.extend(assigned.iter().filter(is_private));
            }
            Stmt::Loop(trip) => find_private(trip, in_all, &mut Vec::new(), found),
            other => (other.bodies()).for_each(|body| find_private(body, in_all, assigned, found)),
        }
    }
    assigned.truncate(outer);
}

/// How often each variable is read or assigned.
fn mentions(body: &[Stmt]) -> HashMap<Var, usize> {
    let mut counts = HashMap::new();
    walk(body, &mut |stmt| {
        if let Stmt::Set(var, _) | Stmt::Let(_, Op::Get(var)) = *stmt {
            *counts.entry(var).or_default() += 1;
        }
    });
    counts
}
