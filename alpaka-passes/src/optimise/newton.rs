//! Lets independent `f32` divisions and square roots share one test for unusual operands.
//!
//! NVIDIA's GPUs have no instruction for either. The driver refines an approximation by a Newton step, and
//! branches to a slow routine where that would not round correctly. The branch takes as many instructions as
//! the step, and nothing is scheduled across it. Here a group takes its steps side by side:
//!
//! ```text
//! a = sqrt x; ..; b = sqrt y    =>    a = step x; b = step y
//!                                     if not (a >= least and b >= least) { a = sqrt x; b = sqrt y }
//! ```
//!
//! An operand that is zero, subnormal, infinite or NaN makes its step give a tiny number or NaN, and so does
//! a result that overflows. So one comparison with each result finds nearly all that is unusual.

use crate::edit::reopen;
use crate::inspect::{is_check, read_only_load};
use alpaka_ir::{
    Approximation, BinaryOp, Builder, CompareOp, Const, Function, Op, Reg, Stmt, Type, UnaryOp,
    Value,
};
use std::collections::{HashMap, HashSet, VecDeque};

/// Each member holds its operands and its result in registers until the test.
const LARGEST_GROUP: usize = 8;

/// How many statements ahead a member may be found, so that the work stays linear in the size of the kernel.
const WINDOW: usize = 1024;

/// Each register must have one definition, as after a clean-up.
pub fn group(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    group_in(&mut ir, body);
    ir.finish()
}

fn group_in(ir: &mut Builder, body: Vec<Stmt>) {
    let mut rest = VecDeque::from(body);
    while let Some(mut stmt) = rest.pop_front() {
        for body in stmt.bodies_mut() {
            *body = ir.nested(|ir| group_in(ir, std::mem::take(body)));
        }
        let Some(first) = member(&stmt) else {
            ir.push(stmt);
            continue;
        };
        let mut members = vec![first];
        for stmt in take_companions(&mut rest, first.0) {
            match member(&stmt) {
                Some(another) => members.push(another),
                None => ir.push(stmt),
            }
        }
        match members[..] {
            [_] => ir.push(stmt),
            _ => emit(ir, &members),
        }
    }
}

/// An operation that has a Newton step.
#[derive(Clone, Copy)]
enum Slow {
    Root(Value),
    Quotient(Value, Value),
}

fn member(stmt: &Stmt) -> Option<(Reg, Slow)> {
    match *stmt {
        Stmt::Let(reg, _) if reg.ty != Type::F32 => None,
        Stmt::Let(reg, Op::Unary(UnaryOp::Sqrt, x)) => Some((reg, Slow::Root(x))),
        Stmt::Let(reg, Op::Binary(BinaryOp::Div, a, b)) => Some((reg, Slow::Quotient(a, b))),
        _ => None,
    }
}

/// Takes from `rest` the members that can run with the one that defines `first`, and what they need, in order.
fn take_companions(rest: &mut VecDeque<Stmt>, first: Reg) -> Vec<Stmt> {
    // The registers that are not to be had before the group, and the positions that define those that are.
    let (mut late, mut early) = (HashSet::from([first]), HashMap::<Value, usize>::new());
    let (mut open, mut may_load) = (Vec::new(), true);
    for (position, stmt) in rest.iter().enumerate().take(WINDOW) {
        // What follows a jump may often have unusual operands where it would not have run.
        if (stmt.bodies()).any(|body| matches!(body.last(), Some(Stmt::Leave(_)))) {
            break;
        }
        let mut can_move = match stmt {
            _ if read_only_load(stmt).is_some() => may_load,
            Stmt::Let(_, op) => op.is_cheap() || member(stmt).is_some(),
            _ => false,
        };
        // A branch or a check may guard a later load.
        may_load &= stmt.bodies().next().is_none() && !is_check(stmt);
        stmt.operands(|value| can_move &= !matches!(value, Value::Reg(reg) if late.contains(&reg)));
        if can_move && member(stmt).is_none() {
            early.extend(stmt.defines().iter().map(|&reg| (reg.into(), position)));
            continue;
        }
        late.extend(stmt.defines());
        open.extend(can_move.then_some(position));
        if open.len() + 1 == LARGEST_GROUP {
            break;
        }
    }
    let mut taken = HashSet::new();
    while let Some(position) = open.pop() {
        if taken.insert(position) {
            rest[position].operands(|value| open.extend(early.get(&value)));
        }
    }
    let end = taken.iter().max().map_or(0, |last| last + 1);
    let (companions, others): (Vec<_>, Vec<_>) =
        (rest.drain(..end).enumerate()).partition(|(position, _)| taken.contains(position));
    for (_, stmt) in others.into_iter().rev() {
        rest.push_front(stmt);
    }
    companions.into_iter().map(|(_, stmt)| stmt).collect()
}

fn emit(ir: &mut Builder, members: &[(Reg, Slow)]) {
    let (mut are_usual, mut again, mut results) = (Value::bool(true), Vec::new(), Vec::new());
    for &(reg, slow) in members {
        let (quick, exact) = match slow {
            Slow::Root(x) => (root(ir, x, &mut are_usual), Op::Unary(UnaryOp::Sqrt, x)),
            Slow::Quotient(a, b) => (
                quotient(ir, a, b, &mut are_usual),
                Op::Binary(BinaryOp::Div, a, b),
            ),
        };
        let (var, redone) = (ir.function.var(Type::F32), ir.function.reg(Type::F32));
        ir.push(Stmt::Set(var, quick));
        again.extend([Stmt::Let(redone, exact), Stmt::Set(var, redone.into())]);
        results.push(Stmt::Let(reg, Op::Get(var)));
    }
    ir.push(Stmt::If(are_usual, Vec::new(), again));
    ir.extend(results);
}

/// From this size on, the remainder that is left of an operand is a normal number, and so exact.
const LEAST_OPERAND: i32 = -100;

/// From this size on, a result and its neighbours are normal.
const LEAST_RESULT: i32 = -125;

fn number(value: f64) -> Value {
    Const::float(Type::F32, value).into()
}

/// Adds to `are_usual` that `x` is a number of at least 2 to the `exponent`.
fn require_at_least(ir: &mut Builder, x: Value, exponent: i32, are_usual: &mut Value) {
    let is_large = ir.compare(CompareOp::Le, number(2f64.powi(exponent)), x);
    *are_usual = ir.and(*are_usual, is_large);
}

/// The same for the size of `x`.
fn require_size(ir: &mut Builder, x: Value, exponent: i32, are_usual: &mut Value) {
    let size = ir.unary(UnaryOp::Abs, x);
    require_at_least(ir, size, exponent, are_usual);
}

/// `estimate`, corrected by `slope` times what `estimate * factor` lacks of `target`.
fn step(ir: &mut Builder, estimate: Value, factor: Value, target: Value, slope: Value) -> Value {
    let negated = ir.unary(UnaryOp::Neg, factor);
    let remainder = ir.op(Type::F32, Op::MulAdd(negated, estimate, target));
    ir.op(Type::F32, Op::MulAdd(remainder, slope, estimate))
}

fn root(ir: &mut Builder, x: Value, are_usual: &mut Value) -> Value {
    // So each negative operand gives a negative root, also a subnormal that the approximation takes for zero.
    let size = ir.unary(UnaryOp::Abs, x);
    let inverse = ir.unary(UnaryOp::Approximate(Approximation::Rsqrt), size);
    let (estimate, slope) = (ir.mul(x, inverse), ir.mul(inverse, number(0.5)));
    let root = step(ir, estimate, estimate, x, slope);
    require_at_least(ir, root, LEAST_OPERAND / 2, are_usual);
    root
}

fn quotient(ir: &mut Builder, a: Value, b: Value, are_usual: &mut Value) -> Value {
    let estimate = ir.unary(UnaryOp::Approximate(Approximation::Recip), b);
    let mut result = step(ir, estimate, b, number(1.0), estimate);
    // The reciprocal of a constant is folded, and may then be subnormal.
    if a == number(1.0) || b.known().is_some() {
        require_size(ir, result, LEAST_RESULT, are_usual);
    }
    if a != number(1.0) {
        let estimate = ir.mul(a, result);
        result = step(ir, estimate, b, a, result);
        require_size(ir, a, LEAST_OPERAND, are_usual);
        require_size(ir, result, LEAST_RESULT, are_usual);
    }
    result
}
