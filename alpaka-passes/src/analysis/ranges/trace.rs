//! The abstract interpreter of the range analysis.
//!
//! It walks the kernel once, for all the threads of a launch together, with an interval for each value.
//! It starts from the facts that are wanted, and removes each one that an interval contradicts. Branch
//! conditions and loop bounds narrow the intervals. A value that is loaded from memory may be anything.
//!
//! Checks do not narrow intervals, because on OpenCL a thread keeps running after it has failed one.

use super::interval::{self, Interval};
use super::{Fact, Facts};
use crate::inspect::Definitions;
use alpaka_ir::{
    BinaryOp, CompareOp, For, High, Label, Op, Position, Reg, Stmt, Type, UnaryOp, Value, Var, walk,
};

/// How many definitions deep a branch condition is taken apart, through `!`, `&` and `|`.
const DEEPEST: usize = 12;

/// The sum of two such indices still fits 32 bits.
const SMALL: Interval = Interval::new(0, i32::MAX as i128);

/// How often a loop may be walked again, so that the work stays linear in the size of the kernel.
const MOST_WRONG_GUESSES: usize = 6;

/// The intervals of the variables. One that is not listed may hold anything.
type Vars = Vec<(Var, Interval)>;

/// Merges the variables of two paths where control flow joins. `None` is a path that no thread takes.
fn join(a: Option<Vars>, b: Option<Vars>) -> Option<Vars> {
    let (Some(a), Some(b)) = (&a, &b) else {
        return a.or(b);
    };
    let both = a.iter().filter_map(|&(var, first)| {
        let (_, second) = b.iter().find(|(other, _)| *other == var)?;
        Some((var, first.hull(*second)))
    });
    Some(both.collect())
}

/// The state of one walk.
pub struct Trace<'a> {
    definitions: &'a Definitions,
    /// The threads of a block, and then the blocks along each axis.
    extents: [u32; 4],
    regs: Vec<Interval>,
    /// An undo log: the intervals that registers had before the enclosing branches narrowed them.
    trail: Vec<(Reg, Interval)>,
    vars: Vars,
    /// For each enclosing block, the merged variables of the jumps to its end so far.
    exits: Vec<(Label, Option<Vars>)>,
    /// The variables that were wrongly taken to stay [`SMALL`] in a loop.
    growing: Vec<Var>,
    guesses_left: usize,
    pub facts: Facts,
}

impl<'a> Trace<'a> {
    pub fn new(definitions: &'a Definitions, extents: [u32; 4], facts: Facts) -> Self {
        Self {
            definitions,
            extents,
            regs: vec![Interval::ANY; facts.0.len()],
            trail: Vec::new(),
            vars: Vars::new(),
            exits: Vec::new(),
            growing: Vec::new(),
            guesses_left: MOST_WRONG_GUESSES,
            facts,
        }
    }

    pub fn define(&mut self, reg: Reg, interval: Interval) {
        self.regs[reg.id as usize] = interval;
        self.facts.confine(reg.id, interval);
    }

    /// Interprets `body`, and returns whether a thread may reach its end.
    pub fn body(&mut self, body: &[Stmt]) -> bool {
        body.iter().all(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> bool {
        match stmt {
            &Stmt::Let(reg, op) => {
                let interval = self.result(reg.ty, op, 2);
                self.define(reg, interval);
            }
            &Stmt::Set(var, value) => {
                let interval = self.value(value, 2);
                self.facts.confine(var.id, interval);
                self.vars.retain(|(other, _)| *other != var);
                self.vars.push((var, interval));
            }
            Stmt::LoadPack(..) | Stmt::Matrix(_) => {
                (stmt.defines().iter()).for_each(|&reg| self.define(reg, Interval::all(reg.ty)))
            }
            Stmt::If(condition, then, otherwise) => {
                let [then, otherwise] = [(true, then), (false, otherwise)].map(|(truth, arm)| {
                    self.nested(|trace| trace.assume(*condition, truth, DEEPEST) && trace.body(arm))
                });
                if then.is_some() != otherwise.is_some() {
                    self.assume(*condition, then.is_some(), DEEPEST);
                }
                return self.resume(join(then, otherwise));
            }
            Stmt::Block(label, body) => {
                self.exits.push((*label, None));
                let at_end = self.nested(|trace| trace.body(body));
                let at_exits = self.exits.pop().and_then(|(_, vars)| vars);
                return self.resume(join(at_end, at_exits));
            }
            Stmt::Leave(label) => {
                for (_, vars) in self.exits.iter_mut().filter(|(open, _)| open == label) {
                    *vars = join(vars.take(), Some(self.vars.clone()));
                }
                return false;
            }
            Stmt::Loop(body) => {
                self.repeat(body);
                return false;
            }
            Stmt::High(High::For(counted)) => self.counted(counted),
            _ => {}
        }
        true
    }

    fn counted(&mut self, counted: &For) {
        let For { index, body, .. } = counted;
        let [start, end, step] =
            [counted.start, counted.end, counted.step].map(|value| self.value(value, 2));
        let runs_once = start.least + step.least >= end.most;
        if !runs_once {
            self.facts.strike(index.id, Fact::Once);
        }
        // The loop's counter must fit too. It holds `start` even if that is past `end`, and stops one step past the last index.
        let last = Interval::exactly(end.most - 1);
        (self.facts).confine(index.id, start.hull(end).hull(start.hull(last).plus(step)));
        let most = if runs_once { start.most } else { end.most };
        if let Some(indices) =
            Interval::new(start.least, most.min(end.most - 1)).overlap(Interval::ANY)
        {
            self.define(*index, indices);
            self.repeat(body);
        }
    }

    /// Interprets a loop's body, with intervals for the variables that it assigns that cover every trip.
    ///
    /// An index that starts [`SMALL`] is taken to stay so, as the bounds of a binary search do. If the walk shows
    /// that it may not, the walk is repeated without that.
    fn repeat(&mut self, body: &[Stmt]) {
        let mut assigned = Vec::new();
        walk(body, &mut |stmt| {
            if let Stmt::Set(var, _) = stmt {
                assigned.push(*var);
            }
        });
        let is_small = |vars: &Vars, var: Var| {
            let mut intervals = vars.iter().filter(|(other, _)| *other == var);
            intervals.any(|(_, interval)| interval.is_within(SMALL))
        };
        let mut guessed = Vec::from_iter(self.vars.iter().map(|&(var, _)| var).filter(|&var| {
            var.ty == Type::U64 && is_small(&self.vars, var) && assigned.contains(&var)
        }));
        loop {
            guessed.retain(|var| self.guesses_left > 0 && !self.growing.contains(var));
            self.vars.retain(|(var, _)| !assigned.contains(var));
            self.vars.extend(guessed.iter().map(|&var| (var, SMALL)));
            let Some(at_end) = self.nested(|trace| trace.body(body)) else {
                return;
            };
            let known = self.growing.len();
            (self.growing).extend(guessed.iter().filter(|&&var| !is_small(&at_end, var)));
            if self.growing.len() == known {
                return;
            }
            self.guesses_left = self.guesses_left.saturating_sub(1);
        }
    }

    /// Interprets a nested list with `run`, and then restores the state. Returns the variables at the list's
    /// end, or `None` if that is unreachable.
    fn nested(&mut self, run: impl FnOnce(&mut Self) -> bool) -> Option<Vars> {
        let before = self.vars.clone();
        let is_reached = self.briefly(run);
        let after = std::mem::replace(&mut self.vars, before);
        is_reached.then_some(after)
    }

    /// Calls `run`, and then undoes its narrowing of registers.
    fn briefly<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.trail.len();
        let result = run(self);
        for (reg, before) in self.trail.drain(mark..).rev() {
            self.regs[reg.id as usize] = before;
        }
        result
    }

    /// Continues with `vars` after a join, and returns whether the join is reachable.
    fn resume(&mut self, vars: Option<Vars>) -> bool {
        vars.map(|vars| self.vars = vars).is_some()
    }

    /// The interval of `value`. If nothing is known of it, its definition is evaluated again, up to `depth` levels.
    ///
    /// That helps where `i - 1` was computed before the test `i > 0`. It could wrap there, but not inside the branch.
    fn value(&mut self, value: Value, depth: usize) -> Interval {
        let known = match value {
            Value::Const(constant) => return Interval::of(constant),
            Value::Reg(reg) => self.regs[reg.id as usize],
        };
        let is_vague = depth > 0 && value.ty().is_int() && known == Interval::all(value.ty());
        match is_vague.then(|| self.definitions.get(value)) {
            Some(Some(op @ (Op::Binary(..) | Op::Cast(_)))) => {
                self.result(value.ty(), op, depth - 1)
            }
            _ => known,
        }
    }

    /// The interval of one arm of a `Select`, evaluated again now that the condition is assumed.
    ///
    /// In `if i < 0 { i + n } else { i }`, the sum was computed before the `Select`, where `i` could have any sign.
    fn afresh(&mut self, value: Value, depth: usize) -> Interval {
        let known = self.value(value, depth);
        match self.definitions.get(value) {
            Some(op @ Op::Binary(..)) => self
                .result(value.ty(), op, depth)
                .overlap(known)
                .unwrap_or(known),
            _ => known,
        }
    }

    fn result(&mut self, ty: Type, op: Op, depth: usize) -> Interval {
        let is_whole = |ty: Type| ty.is_int() || ty == Type::Bool;
        match op {
            _ if !is_whole(ty) => Interval::ANY,
            Op::Position(position) => {
                let extent = match position {
                    Position::Thread => self.extents[0],
                    Position::Block(axis) => self.extents[1 + usize::from(axis)],
                };
                Interval::new(0, i128::from(extent) - 1)
            }
            Op::Get(var) => {
                let set = self.vars.iter().find(|(other, _)| *other == var);
                set.map_or(Interval::all(ty), |&(_, interval)| interval)
            }
            Op::Cast(a) | Op::Bitcast(a) if is_whole(a.ty()) && ty.is_int() => {
                self.value(a, depth).wrapped(ty)
            }
            Op::Unary(op, a) => interval::unary(op, ty, self.value(a, depth)),
            Op::Binary(op, a, b) => {
                interval::binary(op, ty, self.value(a, depth), self.value(b, depth))
            }
            Op::Compare(op, a, b) if is_whole(a.ty()) => {
                interval::compare(op, self.difference(a, b, depth))
            }
            Op::Select(condition, a, b) => {
                let arms = [(true, a), (false, b)].map(|(truth, arm)| {
                    self.briefly(|trace| {
                        let is_taken = trace.assume(condition, truth, DEEPEST);
                        is_taken.then(|| trace.afresh(arm, depth))
                    })
                });
                let taken = arms.into_iter().flatten().reduce(Interval::hull);
                taken.unwrap_or(Interval::all(ty))
            }
            _ => Interval::all(ty),
        }
    }

    /// The interval of `a - b`, without wrapping. If `a` is `b + c`, that is the interval of `c`, which is tighter
    /// than the difference of the two intervals.
    fn difference(&mut self, a: Value, b: Value, depth: usize) -> Interval {
        let mut excess = |sum: Value, term: Value| {
            let (first, second) = self.exact_sum(sum)?;
            [(first, second), (second, first)]
                .into_iter()
                .find_map(|((one, _), (_, other))| (one == Some(term)).then_some(other))
        };
        let related = excess(a, b).or_else(|| excess(b, a).map(Interval::negated));
        related.unwrap_or_else(|| self.value(a, depth).plus(self.value(b, depth).negated()))
    }

    /// The two terms of `sum`, if it is an addition or a subtraction that cannot wrap.
    fn exact_sum(&mut self, sum: Value) -> Option<(Term, Term)> {
        let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) = self.definitions.get(sum)?
        else {
            return None;
        };
        let (first, second) = ((Some(a), self.value(a, 0)), self.value(b, 0));
        let second = if op == BinaryOp::Add {
            (Some(b), second)
        } else {
            (None, second.negated())
        };
        let total = first.1.plus(second.1);
        (total.is_within(Interval::all(sum.ty()))).then_some((first, second))
    }

    /// Narrows the intervals by assuming that `condition` is `truth`. Returns false if that is impossible, as
    /// the three functions below do.
    fn assume(&mut self, condition: Value, truth: bool, depth: usize) -> bool {
        if !self.limit(condition, Interval::exactly(truth.into()), 0) {
            return false;
        }
        let (Some(op), Some(depth)) = (self.definitions.get(condition), depth.checked_sub(1))
        else {
            return true;
        };
        match (op, truth) {
            (Op::Unary(UnaryOp::Not, a), _) => self.assume(a, !truth, depth),
            (Op::Binary(BinaryOp::And, a, b), true) | (Op::Binary(BinaryOp::Or, a, b), false) => {
                self.assume(a, truth, depth) && self.assume(b, truth, depth)
            }
            (Op::Compare(op, a, b), _) if a.ty().is_int() => match (op, truth) {
                (CompareOp::Lt, true) => self.order(a, 1, b),
                (CompareOp::Lt, false) => self.order(b, 0, a),
                (CompareOp::Eq, true) => self.order(a, 0, b) && self.order(b, 0, a),
                (CompareOp::Eq, false) => self.avoid(a, b) && self.avoid(b, a),
                // The builder rewrites these as negations of `Lt` and `Eq`.
                (CompareOp::Le | CompareOp::Ne, _) => true,
            },
            _ => true,
        }
    }

    /// Assumes that `a + gap <= b`.
    fn order(&mut self, a: Value, gap: i128, b: Value) -> bool {
        let (low, high) = (self.value(a, 1), self.value(b, 1));
        self.limit(a, Interval::new(low.least, high.most - gap), 3)
            && self.limit(b, Interval::new(low.least + gap, high.most), 3)
    }

    /// Assumes that `a != b`. That narrows `a` only if `b` is a single number at one end of `a`'s interval.
    fn avoid(&mut self, a: Value, b: Value) -> bool {
        let (Interval { least, most }, excluded) = (self.value(a, 1), self.value(b, 1).single());
        let trimmed = |end: i128| i128::from(excluded == Some(end));
        let rest = Interval::new(least + trimmed(least), most - trimmed(most));
        self.limit(a, rest, 3)
    }

    /// Assumes that `value` is within `bounds`, and propagates that to its operands, up to `depth` levels.
    fn limit(&mut self, value: Value, bounds: Interval, depth: usize) -> bool {
        let before = self.value(value, 0);
        let Some(after) = before.overlap(bounds) else {
            return false;
        };
        let Value::Reg(reg) = value else { return true };
        if after == before {
            return true;
        }
        self.trail.push((reg, before));
        self.regs[reg.id as usize] = after;
        let Some(depth) = depth.checked_sub(1) else {
            return true;
        };
        if let Some(Op::Cast(source)) = self.definitions.get(value)
            && source.ty().is_int()
            && self.value(source, 0).is_within(Interval::all(reg.ty))
        {
            return self.limit(source, after, depth);
        }
        self.exact_sum(value).is_none_or(|(first, second)| {
            [(first, second), (second, first)]
                .into_iter()
                .all(|((term, _), (_, other))| {
                    term.is_none_or(|term| self.limit(term, after.plus(other.negated()), depth))
                })
        })
    }
}

/// A term of a sum, and its interval. A subtracted term has no value, and its interval is negated.
type Term = (Option<Value>, Interval);
