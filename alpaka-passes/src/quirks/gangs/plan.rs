//! Cuts a function into what a gang does once, and what each of its lanes does.

use super::uniform::Uniform;
use crate::inspect::{accessed, leaves_early};
use alpaka_ir::{Function, Label, Op, Stmt};

pub enum Step {
    /// A statement in which the running lanes all agree.
    Once(Stmt),
    /// Statements without a loop, for each running lane.
    Segment(Vec<Stmt>),
    Block(Label, Vec<Step>),
    Loop(Vec<Step>),
}

impl Step {
    pub fn inner(&self) -> &[Step] {
        match self {
            Self::Block(_, steps) | Self::Loop(steps) => steps,
            Self::Once(_) | Self::Segment(_) => &[],
        }
    }
}

/// Whether it does no harm in a lane that is off, once its assignments and jumps are selections.
pub fn is_arithmetic(stmt: &Stmt) -> bool {
    !stmt.any(&|stmt| match stmt {
        Stmt::Let(_, op) => !op.is_pure() && !matches!(op, Op::Get(_)),
        other => !matches!(other, Stmt::Set(..) | Stmt::Leave(_) | Stmt::If(..)),
    })
}

pub fn holds_loop(stmt: &Stmt) -> bool {
    stmt.any(&Stmt::is_loop)
}

/// Spells each branch that holds a loop with blocks and jumps, which leaves one way for lanes to part.
pub fn with_blocks_for_branches(function: &mut Function, body: Vec<Stmt>) -> Vec<Stmt> {
    let rewrite = |mut stmt: Stmt| {
        if !holds_loop(&stmt) {
            return stmt;
        }
        for body in stmt.bodies_mut() {
            *body = with_blocks_for_branches(function, std::mem::take(body));
        }
        let Stmt::If(condition, mut then, mut otherwise) = stmt else {
            return stmt;
        };
        let second_arm = function.label();
        then.insert(
            0,
            Stmt::If(condition, Vec::new(), vec![Stmt::Leave(second_arm)]),
        );
        if otherwise.is_empty() {
            return Stmt::Block(second_arm, then);
        }
        let end = function.label();
        if !matches!(then.last(), Some(Stmt::Leave(_))) {
            then.push(Stmt::Leave(end));
        }
        otherwise.insert(0, Stmt::Block(second_arm, then));
        Stmt::Block(end, otherwise)
    };
    body.into_iter().map(rewrite).collect()
}

pub fn steps(body: Vec<Stmt>, uniform: &Uniform) -> Vec<Step> {
    let (mut steps, mut segment, mut may_leave) = (Vec::new(), Vec::new(), false);
    for stmt in body {
        let has_loop = holds_loop(&stmt);
        if !has_loop && !uniform.runs_once(&stmt) {
            may_leave |= leaves_early(std::slice::from_ref(&stmt));
            segment.push(stmt);
            continue;
        }
        // A value can be found ahead of the open segment. But a load is in range only for a lane that is still running.
        let may_overtake = matches!(stmt, Stmt::Let(..) | Stmt::LoadPack(..))
            && !(may_leave && accessed(&stmt).is_some());
        if !may_overtake && !segment.is_empty() {
            steps.push(Step::Segment(std::mem::take(&mut segment)));
            may_leave = false;
        }
        steps.push(match stmt {
            Stmt::Block(label, body) => Step::Block(label, self::steps(body, uniform)),
            Stmt::Loop(body) => Step::Loop(self::steps(body, uniform)),
            other => Step::Once(other),
        });
    }
    steps.extend((!segment.is_empty()).then_some(Step::Segment(segment)));
    steps
}
