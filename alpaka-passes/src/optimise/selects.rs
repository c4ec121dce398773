//! If-conversion: turns a short branch without side effects into a `Select`.
//!
//! ```text
//! if %2 {                     =>    %3: u32 = add %1, 1u32
//!   %3: u32 = add %1, 1u32          %5: u32 = select %2, %3, 0u32
//!   $4 = %3                         $4 = %5
//! } else {
//!   $4 = 0u32
//! }
//! ```
//!
//! Staging turns `&&` and `||` into branches. After this pass each is a single condition again, from which the
//! range analysis can learn what guards an access.

use crate::edit::reopen;
use alpaka_ir::{Builder, Function, Op, Stmt, Value, Var};

/// The most statements in both arms together.
const LONGEST: usize = 16;

pub fn flatten(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| match stmt {
        Stmt::If(condition, then, otherwise)
            if then.len() + otherwise.len() <= LONGEST
                && then.iter().chain(&otherwise).all(is_cheap) =>
        {
            let arms = [then, otherwise].map(|arm| add_arm(ir, arm));
            let mut vars = Vec::from_iter(arms.iter().flatten().map(|&(var, _)| var));
            vars.sort_by_key(|var| var.id);
            vars.dedup();
            for var in vars {
                let [a, b] = arms
                    .each_ref()
                    .map(|sets| latest(sets, var).unwrap_or_else(|| ir.get(var)));
                let chosen = ir.verbatim(var.ty, Op::Select(condition, a, b));
                ir.push(Stmt::Set(var, chosen));
            }
        }
        other => ir.push(other),
    });
    ir.finish()
}

/// Takes the arithmetic out of each short branch that has to stay, as round an access. A GPU issues it in any
/// case, and outside the branch its parts are shared with the neighbours'.
pub fn speculate(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, mut stmt| {
        if let Stmt::If(_, then, otherwise) = &mut stmt
            && otherwise.is_empty()
            && then.len() <= LONGEST
            && then
                .iter()
                .all(|stmt| stmt.bodies().next().is_none() && !matches!(stmt, Stmt::Leave(_)))
        {
            let mut inner = Vec::<Value>::new();
            ir.extend(then.extract_if(.., |stmt| {
                let mut can_move = matches!(stmt, Stmt::Let(_, op) if op.is_cheap());
                stmt.operands(|value| can_move &= !inner.contains(&value));
                if !can_move {
                    inner.extend(stmt.defines().iter().map(|&reg| Value::Reg(reg)));
                }
                can_move
            }));
        }
        ir.push(stmt);
    });
    ir.finish()
}

fn is_cheap(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(_, op) => op.is_cheap() || matches!(op, Op::Get(_)),
        other => matches!(other, Stmt::Set(..)),
    }
}

fn latest(sets: &[(Var, Value)], var: Var) -> Option<Value> {
    let found = sets.iter().rfind(|(other, _)| *other == var);
    found.map(|&(_, value)| value)
}

/// Emits an arm's computations unconditionally. Returns its assignments, which are not emitted.
fn add_arm(ir: &mut Builder, arm: Vec<Stmt>) -> Vec<(Var, Value)> {
    let mut sets = Vec::new();
    for stmt in arm {
        match stmt {
            // A copy, since the other arm may define the same register.
            Stmt::Set(var, value) => sets.push((var, ir.verbatim(var.ty, Op::Cast(value)))),
            Stmt::Let(reg, Op::Get(var)) if let Some(value) = latest(&sets, var) => {
                ir.push(Stmt::Let(reg, Op::Cast(value)))
            }
            other => ir.push(other),
        }
    }
    sets
}
