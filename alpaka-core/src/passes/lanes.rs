//! Decides which element loops run in their widened form on the CPU.
//!
//! That form interleaves the statements of neighbouring elements. It means the same if no element hands
//! anything to the next, through a variable or through memory.

use super::uniformity::Variation;
use super::{Definitions, accessed, contains};
use crate::ir::{BinaryOp, CompareOp, Function, High, Op, Share, Space, Stmt, Type, Value, walk};
use crate::twin::ast::Site;
use std::collections::{HashMap, HashSet};

/// What becomes of one loop. Later ones overrule earlier ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Widened,
    Flat,
    Slower(&'static str),
    Refused(&'static str),
}

/// The element loops of a kernel.
pub struct Loops(Vec<(Site, Verdict)>);

impl Loops {
    pub(super) fn of(function: &Function) -> Self {
        let (definitions, mut loops) = (
            Definitions::of(&function.body),
            Vec::<(Site, Verdict)>::new(),
        );
        walk(&function.body, &mut |stmt| {
            let Stmt::High(High::Share(
                share @ Share {
                    offer: Some(offer), ..
                },
            )) = stmt
            else {
                return;
            };
            let verdict = Judge::new(function, &definitions, share).verdict(offer.refusal);
            // A device function has one native form for all its calls.
            match loops.iter_mut().find(|(site, _)| *site == offer.site) {
                Some((_, earlier)) => *earlier = verdict.max(*earlier),
                None => loops.push((offer.site, verdict)),
            }
        });
        Self(loops)
    }

    /// Those to widen. `is_eager` says whether to take one that is not expected to gain.
    pub fn widened(&self, is_eager: impl Fn() -> bool) -> Vec<Site> {
        let chosen = self.0.iter().filter(|(_, verdict)| match verdict {
            Verdict::Widened => true,
            Verdict::Slower(_) => is_eager(),
            Verdict::Flat | Verdict::Refused(_) => false,
        });
        chosen.map(|&(site, _)| site).collect()
    }

    /// A line for each.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(site, verdict)| match verdict {
            Verdict::Widened => format!("the loop at {site} is widened"),
            Verdict::Flat => format!("the loop at {site} has no inner loop, and is left to LLVM"),
            Verdict::Slower(reason) => {
                format!("the loop at {site} would not gain from being widened: {reason}")
            }
            Verdict::Refused(reason) => format!("the loop at {site} cannot be widened: {reason}"),
        })
    }
}

/// One step from a pointer to a part of what it points to, as two elements' accesses compare.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// The loop's index along a dimension, plus something that all elements share, times a stride.
    Own(usize, Option<(BinaryOp, Value)>, Value),
    /// To any one item of that stride.
    Item(Value),
    /// The same for all elements.
    Shared(Value, Value),
}

struct Judge<'a> {
    function: &'a Function,
    definitions: &'a Definitions,
    share: &'a Share,
    /// The registers of the loop.
    inside: HashSet<Value>,
}

impl<'a> Judge<'a> {
    fn new(function: &'a Function, definitions: &'a Definitions, share: &'a Share) -> Self {
        let mut inside = HashSet::from_iter(share.index.iter().copied().map(Value::Reg));
        walk(&share.body, &mut |stmt| {
            inside.extend(stmt.defines().iter().copied().map(Value::Reg))
        });
        Self {
            function,
            definitions,
            share,
            inside,
        }
    }

    fn verdict(&self, refusal: Option<&'static str>) -> Verdict {
        let body = &self.share.body;
        let talks = |stmt: &Stmt| match stmt {
            Stmt::Let(_, op) => op.has_effect(),
            other => matches!(
                other,
                Stmt::Fence(..)
                    | Stmt::WarpBarrier(_)
                    | Stmt::High(High::Print(..) | High::Share(_))
            ),
        };
        if !contains(body, Stmt::is_loop) {
            Verdict::Flat
        } else if let Some(reason) = refusal {
            Verdict::Refused(reason)
        } else if contains(body, talks) {
            Verdict::Refused("it has an atomic access, a fence, a print or another shared loop")
        } else if self.carries_a_variable() {
            Verdict::Refused("it changes a variable from outside the loop")
        } else if !self.keeps_memory_apart() {
            Verdict::Refused(
                "one element may use memory that another writes; subscript it with the loop's index",
            )
        } else {
            self.hindrance().map_or(Verdict::Widened, Verdict::Slower)
        }
    }

    fn carries_a_variable(&self) -> bool {
        fn outside<'a>(body: &'a [Stmt], share: &Share, visit: &mut impl FnMut(&'a Stmt)) {
            for stmt in body {
                if !matches!(stmt, Stmt::High(High::Share(other)) if std::ptr::eq(other, share)) {
                    visit(stmt);
                    stmt.bodies().for_each(|body| outside(body, share, visit));
                }
            }
        }
        let (mut vars, mut values) = (HashSet::new(), HashSet::new());
        outside(&self.function.body, self.share, &mut |stmt| {
            if let Stmt::Set(var, _) | Stmt::Let(_, Op::Get(var)) = *stmt {
                vars.insert(var);
            }
            stmt.operands(|value| values.extend(self.region(value)));
        });
        contains(&self.share.body, |stmt| match *stmt {
            Stmt::Set(var, _) => vars.contains(&var),
            Stmt::Store(pointer, _) if pointer.ty() == Type::Ptr(Space::Local) => {
                let region = self.region(self.definitions.root(pointer));
                region.is_none_or(|region| values.contains(&region))
            }
            _ => false,
        })
    }

    fn region(&self, pointer: Value) -> Option<usize> {
        match self.definitions.get(pointer)? {
            Op::Address(region) => Some(region.0),
            _ => None,
        }
    }

    fn keeps_memory_apart(&self) -> bool {
        let mut accesses = HashMap::<Value, Vec<(&Stmt, Value)>>::new();
        walk(&self.share.body, &mut |stmt| {
            let is_writable =
                |pointer: &Value| matches!(pointer.ty(), Type::Ptr(Space::Global | Space::Shared));
            if let Some(pointer) = accessed(stmt).filter(is_writable) {
                let root = self.definitions.root(pointer);
                accesses.entry(root).or_default().push((stmt, pointer));
            }
        });
        let is_load = |stmt: &Stmt| matches!(stmt, Stmt::Let(..) | Stmt::LoadPack(..));
        let is_known = |root: &Value| {
            self.region(*root).is_some()
                || self
                    .function
                    .params
                    .iter()
                    .any(|&param| *root == param.into())
        };
        if !accesses.keys().all(is_known) {
            return accesses.values().flatten().all(|(stmt, _)| is_load(stmt));
        }
        accesses.values().all(|accesses| {
            let first = self.path(accesses[0].1);
            // One store, with no loop around it, keeps the order of the elements.
            matches!(accesses[..], [(store @ Stmt::Store(..), _)] if self.share.body.iter().any(|stmt| std::ptr::eq(stmt, store)))
                || accesses.iter().all(|(stmt, _)| is_load(stmt))
                || first.is_some() && accesses.iter().all(|&(_, pointer)| self.path(pointer) == first)
        })
    }

    /// The steps to a pointer, up to the one that leaves only one element that can have taken them.
    fn path(&self, mut pointer: Value) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        while let Some(Op::Offset {
            base,
            index,
            stride,
            confined,
        }) = self.definitions.get(pointer)
        {
            steps.push(match self.own(index) {
                _ if self.inside.contains(&stride) => None,
                Some((dimension, shift)) if confined => Some(Step::Own(dimension, shift, stride)),
                _ if confined => Some(Step::Item(stride)),
                _ => (!self.inside.contains(&index)).then_some(Step::Shared(index, stride)),
            });
            pointer = base;
        }
        let mut path = Vec::new();
        for step in steps.into_iter().rev() {
            path.push(step?);
            let is_settled = |dimension| {
                path.iter()
                    .any(|step| matches!(*step, Step::Own(own, ..) if own == dimension))
            };
            if (0..self.share.index.len()).all(is_settled) {
                return Some(path);
            }
        }
        None
    }

    /// The dimension whose index this is, with what it is shifted by.
    fn own(&self, value: Value) -> Option<(usize, Option<(BinaryOp, Value)>)> {
        let dimension = |value: Value| {
            let index = match self.definitions.get(value) {
                Some(Op::Cast(index)) if value.ty() == Type::U64 => index,
                _ => value,
            };
            self.share.index.iter().position(|&own| index == own.into())
        };
        let shifted = |op, index, shift: Value| {
            let dimension = dimension(index).filter(|_| !self.inside.contains(&shift))?;
            Some((dimension, Some((op, shift))))
        };
        match self.definitions.get(value) {
            Some(Op::Binary(op @ BinaryOp::Add, a, b)) => {
                shifted(op, a, b).or_else(|| shifted(op, b, a))
            }
            Some(Op::Binary(op @ BinaryOp::Sub, a, b)) => shifted(op, a, b),
            _ => Some((dimension(value)?, None)),
        }
    }

    /// What would keep the inner loops' statements from being vectorised across the lanes.
    fn hindrance(&self) -> Option<&'static str> {
        let (body, last) = (&self.share.body, self.share.index.len() - 1);
        let is_local_load = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Op::Load(pointer)) if pointer.ty() == Type::Ptr(Space::Local));
        let lanes = Variation::of(body, &[self.share.index[last].into()], &is_local_load);
        let is_lane = |value: Value| {
            self.own(value)
                .is_some_and(|(dimension, _)| dimension == last)
        };
        let in_inner_loop =
            |test: &dyn Fn(&Stmt) -> bool| contains(body, |stmt| stmt.is_loop() && stmt.any(&test));

        let gathers = |stmt: &Stmt| {
            accessed(stmt).is_some_and(|pointer| match self.definitions.get(pointer) {
                Some(Op::Offset { base, index, .. }) if is_lane(index) => lanes.varies(base),
                _ => lanes.varies(pointer),
            })
        };
        let divides = |stmt: &Stmt| matches!(*stmt, Stmt::Let(reg, Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, by)) if reg.ty.is_int() && by.known().is_none() && lanes.reaches(stmt));
        let checks = |stmt: &Stmt| matches!(stmt, Stmt::High(High::Check(check)) if !self.is_countable(check.holds, &lanes, &is_lane));
        if in_inner_loop(&gathers) {
            Some("in an inner loop, neighbouring elements use memory that is far apart")
        } else if in_inner_loop(&divides) {
            Some("an inner loop divides integers")
        } else {
            in_inner_loop(&checks)
                .then_some("an inner loop has a check that each element must make on its own")
        }
    }

    /// Whether the first lane that fails a check is known before any runs.
    fn is_countable(
        &self,
        holds: Value,
        lanes: &Variation<'_>,
        is_lane: &dyn Fn(Value) -> bool,
    ) -> bool {
        match self.definitions.get(holds) {
            _ if !lanes.varies(holds) => true,
            Some(Op::Binary(BinaryOp::And, a, b)) => {
                self.is_countable(a, lanes, is_lane) && self.is_countable(b, lanes, is_lane)
            }
            Some(Op::Compare(CompareOp::Lt, index, bound)) => {
                is_lane(index) && !lanes.varies(bound)
            }
            _ => false,
        }
    }
}
