//! Finds the branches of a loop that only keep it within the data, as `if first + i < x.len() { .. }` does.
//!
//! Such a condition holds for all trips up to some point, and in most blocks for all.

use crate::inspect::{contains, leaves_early, read_only_load};
use alpaka_ir::{BinaryOp, CompareOp, For, Op, Stmt, Value, walk};
use std::collections::HashSet;

/// The conditions of those branches, if they guard a load.
pub fn of(counted: &For) -> Vec<Value> {
    let mut inner = HashSet::<Value>::new();
    walk(&counted.body, &mut |stmt| {
        inner.extend(stmt.defines().iter().map(|&reg| Value::Reg(reg)))
    });
    let (mut fixed, mut rising) = (
        HashSet::<Value>::new(),
        HashSet::from([Value::Reg(counted.index)]),
    );
    let mut bounds = Vec::new();
    for stmt in &counted.body {
        let is_fixed = |value: Value| {
            fixed.contains(&value) || !(inner.contains(&value) || rising.contains(&value))
        };
        let never_falls = |value: Value| is_fixed(value) || rising.contains(&value);
        let Stmt::Let(reg, op) = *stmt else { continue };
        if !op.is_pure() {
            continue;
        }
        let mut is_constant = true;
        op.operands(|value| is_constant &= is_fixed(value));
        let rises = match op {
            Op::Cast(a) => never_falls(a),
            Op::Binary(BinaryOp::Add | BinaryOp::Mul, a, b) => never_falls(a) && never_falls(b),
            _ => false,
        };
        match op {
            // A constant bound is that of a tile, and fails for some threads in every block.
            Op::Compare(CompareOp::Lt, a, b @ Value::Reg(_)) if never_falls(a) && is_fixed(b) => {
                bounds.push(reg.into())
            }
            Op::Binary(BinaryOp::And, a, b)
                if [a, b]
                    .iter()
                    .all(|term| bounds.contains(term) || is_fixed(*term)) =>
            {
                bounds.push(reg.into())
            }
            _ => {}
        }
        if is_constant {
            fixed.insert(reg.into());
        } else if rises && reg.ty.is_int() {
            rising.insert(reg.into());
        }
    }
    let guards = counted.body.iter().filter_map(|stmt| match stmt {
        Stmt::If(condition, then, otherwise)
            if otherwise.is_empty()
                && !leaves_early(then)
                && contains(then, |stmt| read_only_load(stmt).is_some()) =>
        {
            Some(*condition).filter(|condition| bounds.contains(condition))
        }
        _ => None,
    });
    guards.collect()
}
