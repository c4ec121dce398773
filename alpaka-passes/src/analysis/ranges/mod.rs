//! Range analysis: what the arguments of a launch imply about the kernel's integers.
//!
//! Before a launch, the host interprets the kernel once with intervals in place of numbers. That gives
//! [`Facts`]: checks that cannot fail, indices that fit 32 bits, and loops with at most one trip. With
//! views `x` and `y` of 1,000 elements each:
//!
//! ```text
//! for i in acc.elements(y.len()) {    i is in 0..=999, so it is `Narrow`
//!     y[i] = x[i];                    the bounds check `i < x.len()` is `True`
//! }
//! ```
//!
//! Code is compiled for a set of facts and not for the numbers, so it serves every launch that has those
//! facts, whatever its lengths.

mod interval;
mod skeleton;
mod trace;

use alpaka_ir::{BinaryOp, Const, Function, High, Op, Reg, Stmt, Type, UnaryOp, Value, walk};
use interval::Interval;
use skeleton::Skeleton;
use trace::Trace;

/// A property of a register or a variable, which holds in every thread and for every value that it gets.
#[derive(Clone, Copy)]
pub enum Fact {
    /// The `Bool` is always true.
    True = 1,
    /// The `Bool` is always false.
    False = 2,
    /// The `U64` fits a `U32`. For a loop's index, so does the value after the last step.
    Narrow = 4,
    /// The loop with this index makes at most one trip.
    Once = 8,
    /// The parameter is a multiple of the number that was asked for it.
    Aligned = 16,
}

/// A set of `Fact`s for each register and variable of one function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Facts(Vec<u8>);

impl Facts {
    pub(crate) fn has(&self, id: u32, fact: Fact) -> bool {
        self.0
            .get(id as usize)
            .is_some_and(|set| set & fact as u8 != 0)
    }

    /// Whether the `U64` register or variable with this id fits a `U32`.
    pub fn is_narrow(&self, id: u32) -> bool {
        self.has(id, Fact::Narrow)
    }

    /// Whether this set has all the facts of `other`, so that code compiled for `other` is valid for it.
    pub fn includes(&self, other: &Self) -> bool {
        self.0
            .iter()
            .zip(&other.0)
            .all(|(own, other)| own & other == *other)
    }

    /// The intersection of the two sets.
    pub fn common(self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    fn combine(mut self, other: &Self, apply: fn(u8, u8) -> u8) -> Self {
        for (own, &other) in self.0.iter_mut().zip(&other.0) {
            *own = apply(*own, other);
        }
        self
    }

    fn add(&mut self, id: u32, fact: Fact) {
        self.0[id as usize] |= fact as u8;
    }

    fn strike(&mut self, id: u32, fact: Fact) {
        self.0[id as usize] &= !(fact as u8);
    }

    /// Removes the facts about `id` that a value in `interval` could contradict.
    fn confine(&mut self, id: u32, interval: Interval) {
        for (fact, needs) in [
            (Fact::True, Interval::exactly(1)),
            (Fact::False, Interval::exactly(0)),
            (Fact::Narrow, Interval::all(Type::U32)),
        ] {
            if !interval.is_within(needs) {
                self.strike(id, fact);
            }
        }
    }
}

/// Computes the [`Facts`] of each launch of one kernel.
pub struct Ranges {
    skeleton: Skeleton,
    threads: u32,
    /// The facts that make the code faster. Only these are tracked: with all facts, nearly every length
    /// would give a different set, and so need a compilation of its own.
    wanted: Facts,
    /// The facts that hold whatever the arguments are.
    certain: Facts,
    /// The parameters for which [`Fact::Aligned`] is wanted: each position, id and number.
    alignments: Vec<(usize, u32, u64)>,
}

impl Ranges {
    /// Analyses `function` for blocks of `threads` threads. If `specialises` is false, the arguments of a
    /// launch are ignored, and it gets only the [certain](Self::certain) facts.
    pub(crate) fn of(function: &Function, threads: u32, specialises: bool) -> Self {
        let skeleton = Skeleton::of(function);
        let steers = skeleton.steers.clone();
        let mut ranges = Self {
            threads,
            wanted: skeleton.no_facts(),
            certain: skeleton.no_facts(),
            alignments: Vec::new(),
            skeleton,
        };
        let all = Facts(
            steers
                .iter()
                .map(|&steers| !(Fact::Aligned as u8) * u8::from(steers))
                .collect(),
        );
        ranges.certain = ranges.trace(all, [u32::MAX; 3], |_, reg| Interval::all(reg.ty));
        if specialises && ranges.skeleton.is_shallow() {
            ranges.want(function, &steers);
        } else {
            ranges.skeleton.inputs.clear();
            ranges.skeleton.body.clear();
        }
        ranges
    }

    /// Also asks of each launch whether the parameters at these positions are multiples of these numbers.
    pub(crate) fn with_alignments(mut self, function: &Function, wanted: &[(usize, u64)]) -> Self {
        let ids =
            |&(position, bytes): &(usize, u64)| (position, function.params[position].id, bytes);
        self.alignments.extend(wanted.iter().map(ids));
        self
    }

    /// The facts of every launch.
    pub fn certain(&self) -> &Facts {
        &self.certain
    }

    /// The positions of the parameters that the facts of a launch depend on, beside its grid.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        let aligned = self.alignments.iter().map(|&(position, ..)| position);
        (self.skeleton.inputs.iter().map(|&(position, _)| position)).chain(aligned)
    }

    /// The facts of one launch. `word` gives the bits of the parameter at a position, or a pointer's alignment.
    pub fn of_launch(&self, grid: [u32; 3], word: impl Fn(usize) -> u64) -> Facts {
        let exact = |position, reg: Reg| Interval::of(Const::new(reg.ty, word(position)));
        let mut facts = self.trace(self.wanted.clone(), grid, exact);
        for &(position, id, bytes) in &self.alignments {
            if word(position).is_multiple_of(bytes) {
                facts.add(id, Fact::Aligned);
            }
        }
        facts.combine(&self.certain, |a, b| a | b)
    }

    fn trace(
        &self,
        candidates: Facts,
        [x, y, z]: [u32; 3],
        input: impl Fn(usize, Reg) -> Interval,
    ) -> Facts {
        let trace = Trace::new(
            &self.skeleton.definitions,
            [self.threads, x, y, z],
            candidates,
        );
        self.skeleton.follow(trace, input)
    }

    /// Collects the facts that would speed up `function`.
    fn want(&mut self, function: &Function, steers: &[bool]) {
        let mut wide = function.params.clone();
        walk(&function.body, &mut |stmt| {
            wide.extend(stmt.defines());
            match stmt {
                Stmt::High(High::Check(check)) => self.want_truth(check.holds, true),
                // Only grid-stride loops have a step that is not constant.
                Stmt::High(High::For(counted)) if counted.step.known().is_none() => {
                    self.wanted.add(counted.index.id, Fact::Once)
                }
                Stmt::Set(var, _) if var.ty == Type::U64 && steers[var.id as usize] => {
                    self.wanted.add(var.id, Fact::Narrow)
                }
                _ => {}
            }
        });
        for reg in wide {
            if reg.ty == Type::U64 && steers[reg.id as usize] {
                self.wanted.add(reg.id, Fact::Narrow);
            }
        }
    }

    /// Asks for the fact that `condition` is `truth`, and the same for each of its terms. The bounds check of
    /// `a[[y, x]]` has two terms, and a launch may prove only one of them.
    fn want_truth(&mut self, condition: Value, truth: bool) {
        let Value::Reg(reg) = condition else { return };
        let fact = if truth { Fact::True } else { Fact::False };
        if self.wanted.has(reg.id, fact) {
            return;
        }
        self.wanted.add(reg.id, fact);
        match (self.skeleton.definitions.get(condition), truth) {
            (Some(Op::Unary(UnaryOp::Not, a)), _) => self.want_truth(a, !truth),
            (Some(Op::Binary(BinaryOp::And, a, b)), true)
            | (Some(Op::Binary(BinaryOp::Or, a, b)), false) => {
                self.want_truth(a, truth);
                self.want_truth(b, truth);
            }
            _ => {}
        }
    }
}
