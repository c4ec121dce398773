//! Branches and blocks.
//!
//! Each construct in which lanes may part has a variable with the lanes that are still in it. A lane that
//! leaves a block is struck from all the constructs that it leaves, and is on again after that block.

use super::Vectoriser;
use crate::machine::{Kind, Label};
use crate::simd::{Val, Variable};
use alpaka_ir::{High, Op, Stmt, Type, Value, Var};

/// The cost up to which an arm runs even with no lane on, since a mispredicted branch costs as much.
const MOST_WASTED: usize = 32;

/// A construct that can be left.
pub struct Scope<'a> {
    label: Option<alpaka_ir::Label>,
    end: Label,
    /// The lanes that are still in it, if they may part.
    lanes: Option<Variable>,
    /// How many jumps out of it have been emitted for only some lanes.
    losses: usize,
    /// The variables whose values the lanes that wait for its end still need.
    protected: &'a [Var],
}

/// The state before a construct, to go on with after it.
pub struct Before {
    mask: Option<Val>,
    losses: usize,
}

/// What it costs to run `body` with no lane on, if that is harmless.
fn cost_of_idling(body: &[Stmt]) -> Option<usize> {
    let costs = body.iter().map(|stmt| match stmt {
        Stmt::Let(_, op) if op.is_cheap() => Some(1),
        Stmt::Let(_, op) if op.is_pure() => Some(MOST_WASTED / 2),
        Stmt::Let(_, Op::Get(_)) | Stmt::Set(..) | Stmt::Leave(_) => Some(0),
        Stmt::If(..) | Stmt::Block(..) => stmt.bodies().map(|body| cost_of_idling(body)).sum(),
        _ => None,
    });
    costs.sum()
}

impl<'a> Vectoriser<'a> {
    pub fn is_protected(&self, var: Var) -> bool {
        (self.scopes.iter()).any(|scope| scope.protected.binary_search(&var).is_ok())
    }

    fn innermost_masked(&self) -> Option<&Scope<'a>> {
        self.scopes.iter().rfind(|scope| scope.lanes.is_some())
    }

    pub fn before(&self) -> Before {
        Before {
            mask: self.mask.clone(),
            losses: self.innermost_masked().map_or(0, |scope| scope.losses),
        }
    }

    /// Reads the mask anew.
    pub fn refresh_mask(&mut self) {
        let lanes = self
            .innermost_masked()
            .and_then(|scope| scope.lanes.clone());
        self.mask = lanes.map(|lanes| self.simd.read(&lanes));
    }

    /// Restores the mask after a construct, less the lanes that have jumped out of it. Tells if there may be such.
    pub fn resume(&mut self, before: Before) -> bool {
        let has_lost = self.before().losses != before.losses;
        self.mask = before.mask;
        if has_lost {
            self.refresh_mask();
        }
        has_lost
    }

    /// The same after a construct in which lanes parted, so that none may be left.
    pub fn resume_if_any(&mut self, before: Before) {
        if self.resume(before)
            && let (Some(mask), Some(scope)) = (&self.mask, self.innermost_masked())
        {
            let end = scope.end;
            self.simd.branch_if_any(mask, false, end);
        }
    }

    fn scope(
        &mut self,
        label: Option<alpaka_ir::Label>,
        lanes: Option<&Val>,
        protected: &'a [Var],
        body: impl FnOnce(&mut Self, Label),
    ) {
        let lanes = lanes.map(|lanes| {
            let variable = self.simd.variable(Type::Bool, self.survey.usual, false);
            self.simd.write(&variable, lanes);
            variable
        });
        let end = self.simd.code.label();
        self.scopes.push(Scope {
            label,
            end,
            lanes,
            losses: 0,
            protected,
        });
        self.simd.code.open();
        body(self, end);
        self.simd.code.close();
        self.scopes.pop();
        self.simd.code.mark(Kind::Label(end));
    }

    /// Emits `body` for some of the lanes. It gets the label of its end, and leaves the mask unspecified.
    pub fn under_mask(
        &mut self,
        lanes: &Val,
        protected: &'a [Var],
        body: impl FnOnce(&mut Self, Label),
    ) {
        self.mask = Some(lanes.clone());
        self.scope(None, Some(lanes), protected, body);
    }

    /// Turns off the lanes of the innermost masked construct for which `stays` does not hold.
    pub fn keep_lanes(&mut self, stays: &Val) {
        self.refresh_mask();
        if let (Some(mask), Some(Some(lanes))) = (
            self.mask.take(),
            self.innermost_masked().map(|scope| scope.lanes.clone()),
        ) {
            let rest = self.simd.and(&mask, stays);
            self.simd.write(&lanes, &rest);
            self.refresh_mask();
        }
    }

    /// The lanes that are on.
    pub fn active(&mut self) -> Val {
        (self.mask.clone()).unwrap_or_else(|| self.simd.constant(Type::Bool, 1))
    }

    pub fn block(&mut self, stmt: &'a Stmt, label: alpaka_ir::Label, body: &'a [Stmt]) {
        let before = self.before();
        if !self.divergence.is_masked(label) {
            self.scope(Some(label), None, &[], |this, _| this.body(body));
            self.resume(before);
            return;
        }
        let (lanes, protected) = (self.active(), &self.liveness.across(stmt).at_end);
        self.scope(Some(label), Some(&lanes), protected, |this, _| {
            this.body(body)
        });
        self.resume_if_any(before);
    }

    pub fn leave(&mut self, label: alpaka_ir::Label) {
        self.simd.code.note_exit();
        let target = self
            .scopes
            .iter()
            .rposition(|scope| scope.label == Some(label));
        let left = &mut self.scopes[target.unwrap_or(0)..];
        let innermost = left.iter().rposition(|scope| scope.lanes.is_some());
        let (Some(mask), Some(innermost @ 1..)) = (&self.mask, innermost) else {
            return self.simd.code.mark(Kind::Jump(left[0].end));
        };
        for scope in &mut left[..innermost] {
            if let Some(lanes) = &scope.lanes {
                let before = self.simd.read(lanes);
                let rest = self.simd.without(&before, mask);
                self.simd.write(lanes, &rest);
                scope.losses += 1;
            }
        }
        self.simd.code.mark(Kind::Jump(left[innermost].end));
    }

    /// Emits an `If`, and tells whether it has also emitted `rest`, the statements after it.
    pub fn branch(
        &mut self,
        stmt: &'a Stmt,
        condition: Value,
        arms: [&'a [Stmt]; 2],
        rest: &'a [Stmt],
    ) -> bool {
        if self.form(condition).is_uniform() {
            let truth = self.scalar(condition);
            self.branch_together(truth, arms);
            return false;
        }
        // A guard or a boundary goes the same way in all the lanes of most gangs. Those need no masks,
        // and if the others may leave, then neither in what follows.
        let is_leaky = self.divergence.is_leaky(stmt);
        let is_worthwhile = is_leaky || arms.iter().any(|arm| cost_of_idling(arm).is_none());
        let ways = [true, false].map(|truth| {
            let is_open = self.mask.is_none() && is_worthwhile;
            is_open.then(|| self.in_all_lanes(condition, truth))?
        });
        let rest = if is_leaky { rest } else { &[] };
        if ways == [None; 2] || !(self.may_copy(std::slice::from_ref(stmt)) && self.may_copy(rest))
        {
            self.branch_apart(stmt, condition, arms);
            return false;
        }
        let (before, code) = (self.before(), &mut self.simd.code);
        let [all, none] = ways.map(|way| way.unwrap_or_else(|| code.truth(false)));
        let (agree, apart) = (code.either(all, none), code.label());
        let truth = if ways[1].is_some() {
            all
        } else {
            code.truth(true)
        };
        code.branch(agree, false, apart);
        code.open();
        self.branch_together(truth, arms);
        self.body(rest);
        self.simd.code.close();
        self.simd.code.open_rare(apart);
        self.mask = None;
        self.branch_apart(stmt, condition, arms);
        self.body(rest);
        self.simd.code.close_rare();
        self.resume(before);
        is_leaky
    }

    /// For lanes that all go the way of the scalar `truth`.
    fn branch_together(&mut self, truth: crate::machine::Reg, arms: [&'a [Stmt]; 2]) {
        if let Some(bits) = self.simd.code.known(truth) {
            return self.body(arms[usize::from(bits == 0)]);
        }
        let is_swapped = arms[0].is_empty();
        let [first, second] = if is_swapped { [arms[1], arms[0]] } else { arms };
        let before = self.before();
        // The usual end of a loop: one jump out of it, not one round another.
        if let ([Stmt::Leave(label)], []) = (first, second)
            && let Some(target) = self.direct_exit(*label)
        {
            self.simd.code.note_exit();
            return self.simd.code.branch(truth, !is_swapped, target);
        }
        let [middle, end] = [(); 2].map(|()| self.simd.code.label());
        self.simd.code.branch(truth, is_swapped, middle);
        for (arm, next) in [(first, middle), (second, end)] {
            self.mask.clone_from(&before.mask);
            self.simd.code.open();
            self.body(arm);
            self.simd.code.close();
            self.simd.code.mark(Kind::Jump(end));
            self.simd.code.mark(Kind::Label(next));
        }
        self.resume(before);
    }

    /// The end of a block, if leaving it is a mere jump.
    fn direct_exit(&self, label: alpaka_ir::Label) -> Option<Label> {
        let mut passed = self.scopes.iter().rev();
        let stop = passed.find(|scope| {
            scope.label == Some(label) || scope.lanes.is_some() && self.mask.is_some()
        })?;
        (stop.label == Some(label)).then_some(stop.end)
    }

    /// Runs each arm in turn, for its lanes.
    fn branch_apart(&mut self, stmt: &'a Stmt, condition: Value, arms: [&'a [Stmt]; 2]) {
        let (before, crossing) = (self.before(), self.liveness.across(stmt));
        let arms = [
            (arms[0], true, &crossing.within),
            (arms[1], false, &crossing.at_end),
        ];
        for (arm, truth, protected) in arms.into_iter().filter(|arm| !arm.0.is_empty()) {
            self.mask.clone_from(&before.mask);
            let lanes = self.active_where(condition, truth);
            // Out of the way, so that its values do not take the registers of the usual path.
            if arm.contains(&Stmt::High(High::Rare)) {
                let entry = self.simd.code.label();
                self.simd.branch_if_any(&lanes, true, entry);
                self.simd.code.open_rare(entry);
                self.under_mask(&lanes, protected, |this, _| this.body(arm));
                self.simd.code.close_rare();
                continue;
            }
            self.under_mask(&lanes, protected, |this, end| {
                if cost_of_idling(arm).is_none_or(|cost| cost > MOST_WASTED) {
                    this.simd.branch_if_any(&lanes, false, end);
                }
                this.body(arm);
            });
        }
        self.resume_if_any(before);
    }
}
