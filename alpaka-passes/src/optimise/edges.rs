//! Gives a loop a second form without its tests for the edge of the data, which all but the last frame can take.
//!
//! ```text
//! for x in 0..32 {                  if left < n and 32 <= n - left {
//!   if left + x < n { work }   =>     for x in 0..32 { work }
//! }                                 } else { the loop as it was }
//! ```
//!
//! It is for a thread that takes a whole frame. The runtime's compiler would else mask each vector, or stay scalar.

use crate::edit::reopen;
use crate::inspect::{Definitions, contains, size};
use alpaka_ir::{BinaryOp, CompareOp, For, Function, High, Op, Stmt, Type, Value, walk};
use std::collections::HashSet;

/// The most statements of a loop that is copied. In a longer one the test hardly counts.
const LONGEST: usize = 48;

/// Each register must have one definition, and a clean-up must follow.
pub fn split_off(function: Function) -> Function {
    let definitions = Definitions::of(&function.body);
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| {
        let Stmt::High(High::For(counted)) = &stmt else {
            return ir.push(stmt);
        };
        let (mut inner, mut is_inside) = (counted.clone(), Value::bool(true));
        for (position, [base, edge]) in edge_tests(counted, &definitions) {
            let (starts_inside, room) = (ir.compare(CompareOp::Lt, base, edge), ir.sub(edge, base));
            let fits = ir.compare(CompareOp::Le, counted.end, room);
            let holds = ir.and(starts_inside, fits);
            is_inside = ir.and(is_inside, holds);
            if let Stmt::Let(_, test) = &mut inner.body[position] {
                *test = Op::Compare(CompareOp::Le, Value::index(0), Value::index(0));
            }
        }
        match is_inside {
            Value::Const(_) => ir.push(stmt),
            Value::Reg(_) => ir.push(Stmt::If(
                is_inside,
                vec![Stmt::High(High::For(inner))],
                vec![stmt],
            )),
        }
    });
    ir.finish()
}

/// Each `base + index < edge` of a short innermost loop, by its position in the body.
fn edge_tests(counted: &For, definitions: &Definitions) -> Vec<(usize, [Value; 2])> {
    let (body, index) = (&counted.body, Value::from(counted.index));
    if index.ty() != Type::U64 || size(body) > LONGEST || contains(body, Stmt::is_loop) {
        return Vec::new();
    }
    let mut changing = HashSet::from([index]);
    walk(body, &mut |stmt| {
        changing.extend(stmt.defines().iter().map(|&reg| Value::from(reg)))
    });
    let test = |(position, stmt): (usize, &Stmt)| {
        let Stmt::Let(_, Op::Compare(CompareOp::Lt, sum, edge)) = *stmt else {
            return None;
        };
        let base = match definitions.get(sum)? {
            Op::Binary(BinaryOp::Add, base, other) | Op::Binary(BinaryOp::Add, other, base)
                if other == index =>
            {
                base
            }
            _ => return None,
        };
        (!changing.contains(&base) && !changing.contains(&edge)).then_some((position, [base, edge]))
    };
    body.iter().enumerate().filter_map(test).collect()
}
