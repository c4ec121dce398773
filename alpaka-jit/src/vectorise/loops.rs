//! Loops.

use super::Vectoriser;
use super::prefetches::is_busy;
use super::reports::Exit;
use crate::CostKind;
use crate::analysis::Writes;
use crate::machine::{Kind, Label, Reg};
use alpaka_ir::{BinaryOp, CompareOp, For, Stmt, Value, Var};

/// One of the kernel's loops, around the code being added.
pub struct OpenLoop<'a> {
    pub stmt: &'a Stmt,
    /// The builder's, inside it.
    pub depth: usize,
    pub writes: Writes,
    pub is_busy: bool,
}

/// The variable that counts a loop. It shares the index's id, and so its form and its facts.
fn counter(counted: &For) -> Var {
    Var {
        id: counted.index.id,
        ty: counted.index.ty,
    }
}

impl<'a> Vectoriser<'a> {
    /// Starts the trips of a loop, and gives its head.
    fn open_loop(&mut self, stmt: &'a Stmt) -> Label {
        for &var in &self.liveness.across(stmt).within {
            let variable = self.variable(var);
            self.simd.keep(&variable);
        }
        let head = self.simd.code.open_loop();
        self.loops.push(OpenLoop {
            stmt,
            depth: self.simd.code.depth(),
            writes: Writes::of(stmt, self.definitions),
            is_busy: is_busy(std::slice::from_ref(stmt)),
        });
        if self.divergence.is_leaky(stmt) {
            self.refresh_mask();
        }
        head
    }

    fn close_loop(&mut self) {
        self.loops.pop();
        self.simd.code.close_loop();
    }

    /// Notes a loop that goes on until its last lane has ended.
    fn note_divergence(&mut self, stmt: &Stmt) {
        let mut inside = stmt.bodies().flatten();
        let first_site = inside.find_map(|stmt| self.request.function.site_of(stmt));
        self.site = self
            .request
            .function
            .site_of(stmt)
            .or(first_site)
            .or(self.site);
        self.cost(CostKind::DivergentLoop);
    }

    pub fn repeat(&mut self, stmt: &'a Stmt, body: &'a [Stmt]) {
        if self.divergence.is_leaky(stmt) {
            self.note_divergence(stmt);
        }
        let (before, head) = (self.before(), self.open_loop(stmt));
        self.body(body);
        if self.survey.waits_in(stmt) {
            self.suspend(Exit::Wait);
        }
        self.simd.code.mark(Kind::Jump(head));
        self.close_loop();
        self.resume(before);
    }

    pub fn counted(&mut self, stmt: &'a Stmt, counted: &'a For) {
        self.assign(counter(counted), counted.start);
        let is_leaky = self.divergence.is_leaky(stmt);
        if !self.divergence.diverges(counted) {
            if is_leaky {
                self.note_divergence(stmt);
            }
            let (ty, end) = (
                crate::simd::promoted(counted.index.ty),
                self.scalar(counted.end),
            );
            return self.count_together(stmt, counted, |this| {
                let index = this.scalar(counted.index.into());
                Some(this.simd.code.compare(CompareOp::Lt, ty, index, end))
            });
        }
        // Where the lanes take neighbouring indices, all of them run in every trip but the last.
        self.read(counted.index, counter(counted));
        let has_whole_trips =
            self.form(counted.end).is_uniform() && self.whole_trip(counted).is_some();
        if !(has_whole_trips && !is_leaky && self.may_copy(&counted.body)) {
            if !has_whole_trips || is_leaky {
                self.note_divergence(stmt);
            }
            return self.count_apart(stmt, counted);
        }
        self.count_together(stmt, counted, |this| this.whole_trip(counted));
        // The counter is now at the first trip that is not whole. If its lanes rise, the first is the least.
        self.read(counted.index, counter(counted));
        let is_over = (self.line(counted.end).zip(self.line(counted.index.into())))
            .and_then(|(end, index)| self.in_order(CompareOp::Le, counted.index.ty, end, index));
        let (is_over, rest) = (
            is_over.unwrap_or_else(|| self.simd.code.truth(false)),
            self.simd.code.label(),
        );
        self.simd.code.branch(is_over, false, rest);
        self.simd.code.open_rare(rest);
        self.count_apart(stmt, counted);
        self.simd.code.close_rare();
    }

    /// A truth value: whether the index is below the end in all lanes.
    fn whole_trip(&mut self, counted: &For) -> Option<Reg> {
        let (index, end) = (self.line(counted.index.into())?, self.line(counted.end)?);
        self.in_order(CompareOp::Lt, counted.index.ty, index, end)
    }

    fn step(&mut self, counted: &For) {
        let [index, step] =
            [counted.index.into(), counted.step].map(|value| self.fitted(counter(counted), value));
        let (next, variable) = (
            self.simd.binary(BinaryOp::Add, &index, &step),
            self.variable(counter(counted)),
        );
        self.simd.write(&variable, &next);
    }

    /// Makes trips with all the lanes that are on, for as long as `goes_on` gives true.
    fn count_together(
        &mut self,
        stmt: &'a Stmt,
        counted: &'a For,
        goes_on: impl Fn(&mut Self) -> Option<Reg>,
    ) {
        let test = |this: &mut Self, wanted: bool, target: Label| {
            this.read(counted.index, counter(counted));
            let truth = goes_on(this).unwrap_or_else(|| this.simd.code.truth(false));
            this.simd.code.branch(truth, wanted, target);
        };
        let (before, end) = (self.before(), self.simd.code.label());
        let has_trips = matches!((counted.start, counted.end), (Value::Const(start), Value::Const(end)) if start.int() < end.int());
        if !has_trips {
            test(self, false, end);
            self.simd.code.open();
        }
        let head = self.open_loop(stmt);
        self.read(counted.index, counter(counted));
        self.body(&counted.body);
        self.step(counted);
        test(self, true, head);
        self.close_loop();
        if !has_trips {
            self.simd.code.close();
            self.simd.code.mark(Kind::Label(end));
        }
        self.resume(before);
    }

    /// Makes trips until each lane has reached its own end.
    fn count_apart(&mut self, stmt: &'a Stmt, counted: &'a For) {
        let (before, lanes) = (self.before(), self.active());
        self.under_mask(&lanes, &self.liveness.across(stmt).at_end, |this, end| {
            let head = this.open_loop(stmt);
            this.read(counted.index, counter(counted));
            let goes_on = this.compare(CompareOp::Lt, counted.index.into(), counted.end);
            this.keep_lanes(&goes_on);
            let lanes = this.active();
            this.simd.branch_if_any(&lanes, false, end);
            this.simd.code.note_exit();
            this.body(&counted.body);
            this.step(counted);
            this.simd.code.mark(Kind::Jump(head));
            this.close_loop();
        });
        self.resume_if_any(before);
    }
}
