//! Guesses that the lanes of an index lie on a line, which a few scalar comparisons confirm at run time.
//!
//! `(i + 1) % n` and `(i - 1).max(0)` rise by one from lane to lane in all the gangs but one or two. An
//! access there is one load where the guess holds, and a gather only where it does not.

use super::Vectoriser;
use super::values::{apply, operands};
use crate::analysis::exact_stride;
use crate::machine::Reg;
use crate::simd::{Val, promoted};
use alpaka_ir::BinaryOp::{Add, And, Div, Max, Min, Or, Rem, Shr, Sub};
use alpaka_ir::{CompareOp, Op, Type, UnaryOp, Value, eval};

/// How many definitions deep a value is taken apart to find a selection, or to assume one of its arms.
const DEEPEST: usize = 6;

/// If the scalar truth value `holds`, the lanes are `first`, `first + stride` and so on, wrapping.
#[derive(Clone, Copy)]
pub struct Line {
    pub first: Reg,
    pub stride: i64,
    pub holds: Reg,
}

/// Takes a condition for granted, in definitions up to a depth.
#[derive(Clone, Copy)]
pub struct Assumption {
    condition: Value,
    truth: bool,
    depth: usize,
}

impl Vectoriser<'_> {
    pub fn line(&mut self, value: Value) -> Option<Line> {
        if !self.form(value).is_uniform() || value.ty().is_float() {
            return self.slot(value)?.line;
        }
        Some(Line {
            first: self.scalar(value),
            stride: 0,
            holds: self.simd.code.truth(true),
        })
    }

    fn line_assuming(&mut self, value: Value, assumed: Option<Assumption>) -> Option<Line> {
        let is_open = self.form(value).stride().is_none();
        match (assumed, self.definitions.get(value)) {
            (Some(assumed @ Assumption { depth: 1.., .. }), Some(op))
                if is_open && op.is_pure() =>
            {
                let depth = assumed.depth - 1;
                self.guess(value.ty(), op, Some(Assumption { depth, ..assumed }))
            }
            _ => self.line(value),
        }
    }

    /// A condition by which a pointer's lanes are on one of two lines: that for true, and that for false.
    pub fn two_lines(&mut self, pointer: Value) -> Option<(Value, [Line; 2])> {
        let (condition, depth) = (self.selector(pointer, DEEPEST)?, DEEPEST + 1);
        let [then, otherwise] = [true, false].map(|truth| {
            let assumed = Assumption {
                condition,
                truth,
                depth,
            };
            self.line_assuming(pointer, Some(assumed))
        });
        Some((condition, [then?, otherwise?]))
    }

    /// The condition of a selection on the way to `value` that differs between lanes.
    fn selector(&self, value: Value, depth: usize) -> Option<Value> {
        let is_open = self.form(value).stride().is_none();
        match self
            .definitions
            .get(value)
            .filter(|op| is_open && op.is_pure())?
        {
            Op::Select(condition, ..) if !self.form(condition).is_uniform() => Some(condition),
            op => operands(op)
                .into_iter()
                .find_map(|operand| self.selector(operand, depth.checked_sub(1)?)),
        }
    }

    /// The line of a pure operation's result, if its operands suggest one.
    pub fn guess(&mut self, ty: Type, op: Op, assumed: Option<Assumption>) -> Option<Line> {
        if ty.is_float() || ty.size() < 4 {
            return None;
        }
        let line = match op {
            Op::Select(condition, a, b) => self.guess_selection(condition, [a, b], assumed)?,
            _ => self.guess_arithmetic(ty, op, assumed)?,
        };
        (self.simd.code.known(line.holds) != Some(0)).then_some(line)
    }

    fn guess_selection(
        &mut self,
        condition: Value,
        arms: [Value; 2],
        assumed: Option<Assumption>,
    ) -> Option<Line> {
        if let Some(assumed) = assumed.filter(|assumed| assumed.condition == condition) {
            return self.line_assuming(arms[usize::from(!assumed.truth)], Some(assumed));
        }
        let [then, otherwise] = [(arms[0], true), (arms[1], false)].map(|(arm, truth)| {
            let line = self.line_assuming(arm, assumed)?;
            let is_taken = self.in_all_lanes(condition, truth)?;
            let holds = self.simd.code.both(line.holds, is_taken);
            Some(Line { holds, ..line })
        });
        match (then, otherwise) {
            (Some(a), Some(b)) if a.stride == b.stride => Some(Line {
                first: self.simd.code.choose(a.holds, a.first, b.first),
                holds: self.simd.code.either(a.holds, b.holds),
                ..a
            }),
            // An arm that is the same in all lanes is a boundary's, and rarely taken by all.
            _ => then
                .into_iter()
                .chain(otherwise)
                .find(|line| line.stride != 0),
        }
    }

    fn guess_arithmetic(&mut self, ty: Type, op: Op, assumed: Option<Assumption>) -> Option<Line> {
        let values = operands(op);
        // Uniform operands come last, so that nothing is emitted for them in vain.
        let mut open = values
            .iter()
            .filter(|&&value| !self.form(value).is_uniform());
        if assumed.is_none()
            && open.any(|&value| self.slot(value).is_none_or(|slot| slot.line.is_none()))
        {
            return None;
        }
        let lines = values
            .iter()
            .map(|&value| self.line_assuming(value, assumed));
        let lines: Vec<Line> = lines.collect::<Option<_>>()?;
        let firsts = values.iter().zip(&lines);
        let firsts =
            Vec::from_iter(firsts.map(|(value, line)| Val::general(value.ty(), line.first)));
        let stride = |value| Some(lines[values.iter().position(|&other| other == value)?].stride);
        let first = apply(&mut self.simd, ty, op, &firsts).regs[0];
        let (first, stride, mut holds) = match exact_stride(ty, op, &stride) {
            Some(stride) => (first, stride, self.simd.code.truth(true)),
            None => self.conditional_line(op, &lines, first)?,
        };
        for line in lines {
            holds = self.simd.code.both(line.holds, holds);
        }
        Some(Line {
            first,
            stride,
            holds,
        })
    }

    /// The first lane, the stride and the condition, for an operation that keeps a line only in places.
    fn conditional_line(&mut self, op: Op, lines: &[Line], first: Reg) -> Option<(Reg, i64, Reg)> {
        let (op, ty, divisor, a, b) = match (op, lines) {
            (Op::Cast(a), &[line]) => {
                return Some((first, line.stride, self.never_wraps(a.ty(), line)?));
            }
            (Op::Binary(op, a, b), &[x, y]) if y.stride == 0 => (op, a.ty(), b, x, y),
            (Op::Binary(op @ (Min | Max), a, _), &[x, y]) if x.stride == 0 => (op, a.ty(), a, y, x),
            _ => return None,
        };
        // What is left of the operand, and the most that may be left of it.
        let code = &mut self.simd.code;
        let (rest, most) = match op {
            Min => return Some((a.first, a.stride, self.in_order(CompareOp::Le, ty, a, b)?)),
            Max => return Some((a.first, a.stride, self.in_order(CompareOp::Le, ty, b, a)?)),
            And => (first, b.first),
            Shr => {
                let most = code.number(ty, (1 << (divisor.known()? % u64::from(ty.bits()))) - 1);
                (code.binary(And, ty, a.first, most), most)
            }
            Div | Rem => {
                let [x, y] = [a, b].map(|line| Val::general(ty, line.first));
                let rest = self.simd.binary(Rem, &x, &y).regs[0];
                (rest, self.simd.code.with(Sub, ty, b.first, 1))
            }
            _ => return None,
        };
        let span = self.span(a)?;
        if self
            .simd
            .code
            .known(most)
            .is_some_and(|most| most < 2 * span)
        {
            return None;
        }
        let fits = self.in_order(
            CompareOp::Le,
            ty,
            Line { first: rest, ..a },
            Line { first: most, ..b },
        )?;
        let (never_wraps, code) = (self.never_wraps(ty, a)?, &mut self.simd.code);
        let zero = code.number(ty, 0);
        let is_suitable = match op {
            And => {
                let next = code.with(Add, ty, most, 1);
                let holes = code.binary(And, ty, most, next);
                code.compare(CompareOp::Eq, ty, holes, zero)
            }
            _ if ty.is_signed() => code.compare(CompareOp::Le, ty, zero, a.first),
            _ => code.truth(true),
        };
        let holds = code.both(never_wraps, is_suitable);
        let stride = if matches!(op, Div | Shr) { 0 } else { a.stride };
        Some((first, stride, code.both(fits, holds)))
    }

    /// How far the last lane is above the first, if that is not far.
    pub fn span(&self, line: Line) -> Option<u64> {
        u16::try_from(line.stride)
            .ok()
            .map(|stride| u64::from(stride) * (self.lanes() as u64 - 1))
    }

    /// A truth value: whether the line's lanes rise, as numbers of type `ty`.
    fn never_wraps(&mut self, ty: Type, line: Line) -> Option<Reg> {
        let (span, code) = (self.span(line)?, &mut self.simd.code);
        if span == 0 {
            return Some(code.truth(true));
        }
        let most = code.number(ty, eval::int_range(ty).1 as u64 - span);
        Some(code.compare(CompareOp::Le, ty, line.first, most))
    }

    /// A truth value that implies `a op b` in each lane, for `Lt` or `Le`.
    pub fn in_order(&mut self, op: CompareOp, ty: Type, a: Line, b: Line) -> Option<Reg> {
        let (ty, span) = (promoted(ty), self.span(a)?);
        let rises = self.never_wraps(ty, b)?;
        let starts_below = if a.stride <= b.stride {
            self.simd.code.compare(op, ty, a.first, b.first)
        } else {
            // The bound is usually invariant, so this is hoisted, and leaves one comparison.
            let margin = span - u64::from(op == CompareOp::Le);
            let least = (eval::int_range(ty).0 as u64).wrapping_add(margin);
            let bound = self.simd.with(Max, &Val::general(ty, b.first), least);
            let limit = self.simd.code.with(Sub, ty, bound.regs[0], margin);
            self.simd.code.compare(CompareOp::Lt, ty, a.first, limit)
        };
        Some(self.simd.code.both(starts_below, rises))
    }

    /// A truth value that implies that the `Bool` is `truth` in all lanes, and that needs none of them.
    pub fn in_all_lanes(&mut self, value: Value, truth: bool) -> Option<Reg> {
        if self.form(value).is_uniform() {
            let first = self.scalar(value);
            return Some(if truth {
                first
            } else {
                self.simd.code.not(first)
            });
        }
        let implied = match self
            .definitions
            .get(value)
            .filter(|_| self.is_lazy(value))?
        {
            Op::Unary(UnaryOp::Not, a) => self.in_all_lanes(a, !truth)?,
            Op::Binary(op @ (And | Or), a, b) => {
                let [a, b] = [a, b].map(|term| self.in_all_lanes(term, truth));
                match (a, b) {
                    _ if (op == And) == truth => self.simd.code.both(a?, b?),
                    (Some(a), Some(b)) => self.simd.code.either(a, b),
                    _ => a.or(b)?,
                }
            }
            Op::Compare(CompareOp::Lt, a, b)
                if truth && let Some(below) = self.pattern_below(a, b) =>
            {
                below
            }
            Op::Compare(op, a, b) if a.ty().is_int() => {
                let (ty, x, y) = (a.ty(), self.line(a)?, self.line(b)?);
                let relation = match (op, truth) {
                    (CompareOp::Lt | CompareOp::Le, true) => self.in_order(op, ty, x, y)?,
                    (CompareOp::Lt, false) => self.in_order(CompareOp::Le, ty, y, x)?,
                    (CompareOp::Le, false) => self.in_order(CompareOp::Lt, ty, y, x)?,
                    _ => self.in_relation((op == CompareOp::Eq) == truth, ty, x, y)?,
                };
                let lines_hold = self.simd.code.both(x.holds, y.holds);
                self.simd.code.both(lines_hold, relation)
            }
            _ => return None,
        };
        (self.simd.code.known(implied) != Some(0)).then_some(implied)
    }

    /// A truth value that implies that two lines are equal in all lanes, or else in none.
    fn in_relation(&mut self, are_equal: bool, ty: Type, a: Line, b: Line) -> Option<Reg> {
        let (a, b) = if a.stride < b.stride { (b, a) } else { (a, b) };
        let stride = a.stride.wrapping_sub(b.stride);
        let (span, ty, code) = (
            self.span(Line { stride, ..a })?,
            promoted(ty).unsigned(),
            &mut self.simd.code,
        );
        if are_equal {
            return (span == 0).then(|| code.compare(CompareOp::Eq, ty, a.first, b.first));
        }
        let (gap, span) = (
            code.binary(Sub, ty, b.first, a.first),
            code.number(ty, span),
        );
        Some(code.compare(CompareOp::Lt, ty, span, gap))
    }
}
