//! Branches, labels and loops.

use super::call::Activation;
use super::coerce::Wanted;
use super::tree::mismatch;
use super::{Flow, Place, Pointer, Stage, Stop, Tree};
use crate::ir::{Label, Stmt, Value};
use crate::twin::ast::{Arm, Condition, Expr, LabelId, Pat, Site};

/// An open block that code may leave with a value.
#[derive(Clone)]
pub struct Target {
    id: LabelId,
    label: Label,
    /// What the value is coerced to.
    wanted: Wanted,
    /// Where the value goes, once something has left.
    result: Option<Pointer>,
}

/// A way out that a failed test takes. It knows whether any test did.
pub struct Exit {
    label: Label,
    taken: bool,
}

/// `None` for code that has left.
pub fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(refusal) => Err(refusal),
    }
}

/// The label of the block that [`Stage::first_of`] ends in. The macro's own are small.
const CHOICE: LabelId = LabelId::MAX;

impl Stage {
    pub(super) fn labelled(
        &mut self,
        here: &mut Activation,
        id: LabelId,
        body: &Expr,
        wanted: Wanted,
    ) -> Flow<Tree> {
        self.with_target(here, id, wanted, |stage, here| {
            stage.coerced(here, body, wanted)
        })
    }

    fn with_target(
        &mut self,
        here: &mut Activation,
        id: LabelId,
        wanted: Wanted,
        body: impl FnOnce(&mut Self, &mut Activation) -> Flow<Tree>,
    ) -> Flow<Tree> {
        let label = self.ir.function.label();
        here.targets.push(Target {
            id,
            label,
            wanted,
            result: None,
        });
        self.ir.open();
        let last = reached(body(self, here))?;
        let mut result = here.targets.pop().and_then(|target| target.result);
        if let (Some(last), Some(_)) = (&last, &result) {
            self.merge(&mut result, last)?;
        }
        let stmts = self.ir.close();
        match result {
            Some(result) => {
                self.clear_vacancies(&result, false)?;
                self.ir.push(Stmt::Block(label, stmts));
                self.read(&Place::Memory(result))
            }
            None => {
                self.ir.extend(stmts);
                last.ok_or(Stop::Diverged)
            }
        }
    }

    pub(super) fn leave(&mut self, here: &mut Activation, id: LabelId, value: &Expr) -> Flow<Tree> {
        let Some(position) = here.targets.iter().rposition(|target| target.id == id) else {
            return mismatch();
        };
        let value = self.coerced(here, value, here.targets[position].wanted)?;
        let target = &mut here.targets[position];
        self.merge(&mut target.result, &value)?;
        self.ir.push(Stmt::Leave(target.label));
        Err(Stop::Diverged)
    }

    /// Takes `exit` unless `holds`.
    pub(super) fn require(&mut self, holds: Value, exit: &mut Exit) -> Flow<()> {
        exit.taken |= holds.known() != Some(1);
        match holds.known() {
            Some(1) => {}
            Some(_) => {
                self.ir.push(Stmt::Leave(exit.label));
                return Err(Stop::Diverged);
            }
            None => self.ir.leave_unless(holds, exit.label),
        }
        Ok(())
    }

    /// Stages `body`, which never reaches its end, and says whether it may take its exit.
    pub(super) fn attempt(
        &mut self,
        body: impl FnOnce(&mut Self, &mut Exit) -> Flow<()>,
    ) -> Flow<bool> {
        let mut exit = Exit {
            label: self.ir.function.label(),
            taken: false,
        };
        self.ir.open();
        reached(body(self, &mut exit))?;
        let stmts = self.ir.close();
        self.ir.push(Stmt::Block(exit.label, stmts));
        Ok(exit.taken)
    }

    /// The value of the first of `count` cases that does not take its exit. One of them does not.
    fn first_of(
        &mut self,
        here: &mut Activation,
        count: usize,
        mut case: impl FnMut(&mut Self, &mut Activation, usize, &mut Exit) -> Flow<Tree>,
    ) -> Flow<Tree> {
        self.with_target(here, CHOICE, None, |stage, here| {
            let innermost = here.targets.len() - 1;
            for position in 0..count {
                let may_fail = stage.attempt(|stage, exit| {
                    let value = case(stage, here, position, exit)?;
                    let target = &mut here.targets[innermost];
                    stage.merge(&mut target.result, &value)?;
                    stage.ir.push(Stmt::Leave(target.label));
                    Ok(())
                })?;
                if !may_fail {
                    break;
                }
            }
            Err(Stop::Diverged)
        })
    }

    pub(super) fn conditions(
        &mut self,
        here: &mut Activation,
        conditions: &[Condition],
        exit: &mut Exit,
    ) -> Flow<()> {
        for condition in conditions {
            match condition {
                Condition::Holds(condition) => {
                    let holds = self.expr(here, condition)?.scalar()?;
                    self.require(holds, exit)?;
                }
                Condition::Matches(pattern, subject) => {
                    let subject = self.place(here, subject)?;
                    self.match_pattern(here, pattern, &subject, &[], Some(exit))?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn branch(
        &mut self,
        here: &mut Activation,
        conditions: &[Condition],
        [then, otherwise]: [&Expr; 2],
        wanted: Wanted,
    ) -> Flow<Tree> {
        let [Condition::Holds(condition)] = conditions else {
            return self.first_of(here, 2, |stage, here, position, exit| {
                if position == 1 {
                    return stage.coerced(here, otherwise, wanted);
                }
                stage.conditions(here, conditions, exit)?;
                stage.coerced(here, then, wanted)
            });
        };
        let condition = self.expr(here, condition)?.scalar()?;
        if let Some(truth) = condition.known() {
            return self.coerced(here, if truth == 1 { then } else { otherwise }, wanted);
        }
        let mut result = None;
        let mut arm = |stage: &mut Self, body: &Expr| {
            stage.ir.open();
            if let Some(value) = reached(stage.coerced(here, body, wanted))? {
                stage.merge(&mut result, &value)?;
            }
            Ok(stage.ir.close())
        };
        let (then, otherwise) = (arm(self, then)?, arm(self, otherwise)?);
        if let Some(result) = &result {
            self.clear_vacancies(result, false)?;
        }
        self.ir.push(Stmt::If(condition, then, otherwise));
        self.read(&Place::Memory(result.ok_or(Stop::Diverged)?))
    }

    /// Stages `code`, to run only if `condition` holds.
    pub(super) fn when(
        &mut self,
        condition: Value,
        code: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        match condition.known() {
            Some(0) => Ok(()),
            Some(_) => code(self),
            None => {
                self.ir.open();
                reached(code(self))?;
                let then = self.ir.close();
                self.ir.push(Stmt::If(condition, then, Vec::new()));
                Ok(())
            }
        }
    }

    pub(super) fn match_arms(
        &mut self,
        here: &mut Activation,
        subject: &Expr,
        arms: &[Arm],
        wanted: Wanted,
    ) -> Flow<Tree> {
        let subject = self.place(here, subject)?;
        // rustc has proved that the arms without a guard cover every value.
        let count = arms
            .iter()
            .rposition(|arm| arm.guard.is_empty())
            .map_or(0, |last| last + 1);
        self.first_of(here, count, |stage, here, position, exit| {
            let arm = &arms[position];
            stage.match_pattern(
                here,
                &arm.pattern,
                &subject,
                arm.guard,
                (position + 1 < count).then_some(exit),
            )?;
            stage.coerced(here, &arm.body, wanted)
        })
    }

    pub(super) fn binding(
        &mut self,
        here: &mut Activation,
        pattern: &Pat,
        value: Option<&Expr>,
        otherwise: Option<&Expr>,
    ) -> Flow<()> {
        let Some(value) = value else {
            self.bound_locals(here, pattern)
                .into_iter()
                .for_each(|local| here.locals[local] = None);
            return Ok(());
        };
        let subject = self.place(here, value)?;
        let Some(otherwise) = otherwise else {
            return self.destructure(here, pattern, subject);
        };
        let matches = self.test(here, pattern, &subject)?;
        if matches.known() == Some(0) {
            return self.expr(here, otherwise).map(drop);
        }
        if matches.known().is_none() {
            self.ir.open();
            reached(self.expr(here, otherwise))?;
            let otherwise = self.ir.close();
            self.ir.push(Stmt::If(matches, Vec::new(), otherwise));
        }
        self.destructure(here, pattern, subject)
    }

    pub(super) fn forever(&mut self, here: &mut Activation, body: &Expr, site: Site) -> Flow<Tree> {
        self.passed(here, site);
        let place = self.site;
        let body = self.loop_body(|stage| stage.expr(here, body))?;
        self.site = place;
        self.note_place();
        self.ir.push(Stmt::Loop(body));
        Err(Stop::Diverged)
    }

    pub(super) fn loop_body(
        &mut self,
        mut body: impl FnMut(&mut Self) -> Flow<Tree>,
    ) -> Flow<Vec<Stmt>> {
        self.loops.begin();
        self.ir.open();
        let first_event = self.loans.now();
        reached(self.scope(true, &mut body))?;
        if self.loops.end() {
            self.ir.close();
            return self.loop_body(body);
        }
        self.log_next_trip(first_event);
        self.captures.end_loop(self.loops.depth())?;
        Ok(self.ir.close())
    }
}

/// The loops that are open.
#[derive(Default)]
pub(super) struct Loops {
    /// How many have begun, which serves as the time.
    pub begun: usize,
    /// For each, when it began, and whether it must be staged again.
    open: Vec<(usize, bool)>,
}

impl Loops {
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    fn begin(&mut self) {
        self.begun += 1;
        self.open.push((self.begun, false));
    }

    /// Gives whether the loop must be staged again.
    fn end(&mut self) -> bool {
        self.open.pop().is_some_and(|(_, is_stale)| is_stale)
    }

    /// Notes a change to a variable from the time `made`, which a later trip would have seen at the time `missed`.
    pub fn stage_again(&mut self, made: usize, missed: usize) {
        if let Some((begun, is_stale)) = self.open.iter_mut().find(|open| open.0 > made) {
            *is_stale |= *begun <= missed;
        }
    }
}
