//! Turns the jumps out of short blocks into branches.
//!
//! ```text
//! '1: {                        =>    if %2 {
//!   if %2 {                            $3 = 1u32
//!     $3 = 1u32                      } else {
//!     leave '1                         $3 = 0u32
//!   }                                }
//!   $3 = 0u32
//! }
//! ```
//!
//! A `match` and an early `return` are staged as such blocks, and so is each method of `Option`. Only as branches
//! can they become [selects](super::selects).

use crate::inspect::{contains, size};
use alpaka_ir::{Function, Label, Stmt};

/// The most statements in such a block. A longer one would not become a select, and might nest deeply.
const LONGEST: usize = 64;

pub fn to_branches(mut function: Function) -> Function {
    function.body = in_list(function.body);
    function
}

fn in_list(body: Vec<Stmt>) -> Vec<Stmt> {
    let mut list = Vec::new();
    for mut stmt in body {
        for body in stmt.bodies_mut() {
            *body = in_list(std::mem::take(body));
        }
        let unwrapped = match &stmt {
            Stmt::Block(label, body) if size(body) <= LONGEST => {
                let body = falling_to_the_end(body.clone(), *label);
                (!contains(&body, |stmt| *stmt == Stmt::Leave(*label))).then_some(body)
            }
            _ => None,
        };
        list.extend(unwrapped.unwrap_or_else(|| vec![stmt]));
        if matches!(list.last(), Some(Stmt::Leave(_))) {
            break;
        }
    }
    list
}

/// `body`, whose end is that of the block `label`, with as few jumps to there as can be.
fn falling_to_the_end(mut body: Vec<Stmt>, label: Label) -> Vec<Stmt> {
    let leave = Stmt::Leave(label);
    let arm_that_leaves = |stmt: &Stmt| match stmt {
        Stmt::If(..) => stmt.bodies().position(|arm| arm.last() == Some(&leave)),
        _ => None,
    };
    let first = (body.iter().enumerate()).find_map(|(at, stmt)| Some((at, arm_that_leaves(stmt)?)));
    if let Some((at, leaving)) = first {
        let rest = body.split_off(at + 1);
        let other = body[at].bodies_mut().nth(1 - leaving);
        if let Some(other) = other.filter(|arm| !matches!(arm.last(), Some(Stmt::Leave(_)))) {
            other.extend(rest);
        }
    }
    body.pop_if(|last| *last == leave);
    if let Some(last @ Stmt::If(..)) = body.last_mut() {
        for arm in last.bodies_mut() {
            *arm = falling_to_the_end(std::mem::take(arm), label);
        }
    }
    body
}
