//! Decides which element loops run in their widened form on the CPU.
//!
//! That form interleaves the statements of neighbouring elements. It means the same if no element hands
//! anything to the next, through a variable or through memory.

use super::{Form, LANES, variables};
use crate::analysis::uniformity::Variation;
use crate::inspect;
use crate::inspect::{Definitions, accessed, contains};
use alpaka_ir::kernel::{Geometry, Staged};
use alpaka_ir::{
    BinaryOp, CompareOp, High, Offer, Op, ParallelFor, Site, Space, Stmt, Type, Value, Workers,
    walk,
};
use std::collections::{HashMap, HashSet};

/// What becomes of one loop. Later ones overrule earlier ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Widened,
    /// It gains only in a launch that checks no index.
    IfProved,
    Slower(&'static str),
    /// Nothing has been proved of it, so it overrules all that may be widened.
    Flat,
    Refused(&'static str),
}

const OWN_CHECKS: &str = "an inner loop has a check that each element must make on its own";

impl Verdict {
    fn settled(self, form: Form) -> Self {
        match self {
            Self::IfProved if form == Form::Proved => Self::Widened,
            Self::IfProved => Self::Slower(OWN_CHECKS),
            other => other,
        }
    }

    fn widens(self, form: Form, is_eager: impl Fn() -> bool) -> bool {
        match self.settled(form) {
            Self::Widened => true,
            Self::IfProved | Self::Slower(_) => is_eager(),
            Self::Flat | Self::Refused(_) => false,
        }
    }

    fn line(self, subject: String) -> String {
        match self {
            Self::Widened | Self::IfProved => format!("{subject} is widened"),
            Self::Flat => format!(
                "{subject} has no inner loop once short ones are unrolled, and is left to LLVM"
            ),
            Self::Slower(reason) => {
                format!("{subject} would not gain from being widened: {reason}")
            }
            Self::Refused(reason) => format!("{subject} cannot be widened: {reason}"),
        }
    }
}

/// The verdicts on an element loop in a racy launch, and in any other.
#[derive(Clone, Copy)]
struct Verdicts([Verdict; 2]);

impl Verdicts {
    fn under(self, form: Form) -> Verdict {
        self.0[usize::from(form != Form::Racy)]
    }
}

/// The loops of a kernel that have a widened form, or might.
pub struct Loops {
    elements: Vec<(Site, Verdicts)>,
    /// That over the threads of a block.
    threads: Option<(Site, Verdict)>,
    /// Whether an element loop's widened form takes sines out of their statements.
    pub have_angles: bool,
}

impl Loops {
    pub fn of(staged: &Staged) -> Self {
        let (definitions, mut elements) = (
            Definitions::of(&staged.function.body),
            Vec::<(Site, Verdicts)>::new(),
        );
        let mut have_angles = false;
        walk(&staged.function.body, &mut |stmt| {
            let Stmt::High(High::ParallelFor(
                parallel @ ParallelFor {
                    offer: Some(offer), ..
                },
            )) = stmt
            else {
                return;
            };
            have_angles |= offer.has_angles;
            let judge = Judge::new(staged, &definitions, parallel);
            let verdicts = [false, true].map(|is_owned| judge.verdict(offer, is_owned));
            // A device function has one native form for all its calls.
            match elements.iter_mut().find(|(site, _)| *site == offer.site) {
                Some((_, earlier)) => earlier.0 = [0, 1].map(|at| verdicts[at].max(earlier.0[at])),
                None => elements.push((offer.site, Verdicts(verdicts))),
            }
        });
        let threads = staged
            .offer
            .map(|offer| (offer.site, for_threads(staged, &definitions, &offer)));
        Self {
            elements,
            threads,
            have_angles,
        }
    }

    pub fn widened(&self, form: Form, is_eager: impl Fn() -> bool) -> Vec<Site> {
        let chosen = self
            .elements
            .iter()
            .filter(|(_, verdicts)| verdicts.under(form).widens(form, &is_eager));
        chosen.map(|&(site, _)| site).collect()
    }

    pub fn widens_threads(&self, is_eager: impl Fn() -> bool) -> bool {
        self.threads
            .is_some_and(|(_, verdict)| verdict.widens(Form::Proved, is_eager))
    }

    pub fn lines(&self, form: Form, is_faultless: bool) -> impl Iterator<Item = String> {
        let threads = self.threads.map(|(site, verdict)| {
            let needs =
                Verdict::Refused("that takes plain accesses, and a launch that cannot fault");
            let verdict = match verdict {
                Verdict::Widened | Verdict::Slower(_) if form != Form::Proved || !is_faultless => {
                    needs
                }
                _ => verdict,
            };
            verdict.line(format!("the loop over the threads of the kernel at {site}"))
        });
        let elements = self.elements.iter();
        let lines = elements.map(move |(site, verdicts)| {
            verdicts
                .under(form)
                .settled(form)
                .line(format!("the loop at {site}"))
        });
        threads.into_iter().chain(lines)
    }
}

/// The verdict that needs no look at memory, if there is one.
fn at_first_sight(body: &[Stmt], offer: &Offer) -> Option<Verdict> {
    let mut talk = None;
    walk(body, &mut |stmt| {
        talk = talk.or(match stmt {
            Stmt::Let(_, Op::Atomic { .. }) => Some("it has an atomic access"),
            Stmt::Let(_, op) => op.has_effect().then_some("it has a warp's operation"),
            Stmt::Barrier | Stmt::Fence(..) | Stmt::WarpBarrier(_) => {
                Some("it has a barrier or a fence")
            }
            Stmt::High(High::Print(..)) => Some("it prints"),
            Stmt::High(High::ParallelFor(_)) => Some("it has another shared loop"),
            _ => None,
        })
    });
    let is_flat = talk.is_none() && !offer.has_angles && !contains(body, Stmt::is_loop);
    is_flat
        .then_some(Verdict::Flat)
        .or(talk.or(offer.refusal).map(Verdict::Refused))
}

/// Threads with no barrier have no order, so any interleaving of their statements is right.
fn for_threads(staged: &Staged, definitions: &Definitions, offer: &Offer) -> Verdict {
    let body = &staged.function.body;
    let lanes = Variation::of(
        body,
        &Geometry::of(&staged.function, staged.rank).thread,
        &is_local_load,
    );
    let verdict = || match hindrance(body, definitions, &lanes, &|_| false) {
        Some(reason) => Verdict::Slower(reason),
        None if staged.threads.iter().product::<usize>() < LANES => {
            Verdict::Slower("a block has fewer than 32 threads")
        }
        None => Verdict::Widened,
    };
    at_first_sight(body, offer).unwrap_or_else(verdict)
}

fn is_local_load(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Let(_, Op::Load(pointer)) if pointer.ty() == Type::Ptr(Space::Local))
}

fn in_inner_loop(body: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
    contains(body, |stmt| stmt.is_loop() && stmt.any(&test))
}

/// What would keep the inner loops' statements from being vectorised across the lanes, apart from checks.
/// `is_lane` tells an index that grows by one from each lane to the next.
fn hindrance(
    body: &[Stmt],
    definitions: &Definitions,
    lanes: &Variation<'_>,
    is_lane: &dyn Fn(Value) -> bool,
) -> Option<&'static str> {
    let gathers = |stmt: &Stmt| {
        accessed(stmt).is_some_and(|pointer| match definitions.get(pointer) {
            Some(Op::Offset { base, index, .. }) if is_lane(index) => lanes.varies(base),
            _ => lanes.varies(pointer),
        })
    };
    let divides = |stmt: &Stmt| matches!(*stmt, Stmt::Let(reg, Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, by)) if reg.ty.is_int() && by.known().is_none() && lanes.reaches(stmt));
    if in_inner_loop(body, gathers) {
        Some("in an inner loop, neighbouring elements use memory that is far apart")
    } else {
        in_inner_loop(body, divides).then_some("an inner loop divides integers")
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
    staged: &'a Staged,
    definitions: &'a Definitions,
    parallel: &'a ParallelFor,
    /// The registers of the loop.
    inside: HashSet<Value>,
}

impl<'a> Judge<'a> {
    fn new(staged: &'a Staged, definitions: &'a Definitions, parallel: &'a ParallelFor) -> Self {
        let mut inside = HashSet::from_iter(parallel.index.iter().copied().map(Value::Reg));
        walk(&parallel.body, &mut |stmt| {
            inside.extend(stmt.defines().iter().copied().map(Value::Reg))
        });
        Self {
            staged,
            definitions,
            parallel,
            inside,
        }
    }

    /// `is_owned` says that the launch keeps the blocks apart in each view.
    fn verdict(&self, offer: &Offer, is_owned: bool) -> Verdict {
        if let Some(verdict) = at_first_sight(&self.parallel.body, offer) {
            verdict
        } else if variables::changes_outer(
            &self.staged.function,
            self.definitions,
            self.parallel,
            true,
        ) {
            Verdict::Refused(variables::REFUSAL)
        } else if !self.keeps_memory_apart(is_owned && self.owns_by_element()) {
            Verdict::Refused(
                "one element may use memory that another writes; subscript it with the loop's index",
            )
        } else {
            self.gain()
        }
    }

    /// Whether only this loop's indices can be what keeps the blocks apart, so that its elements are too.
    fn owns_by_element(&self) -> bool {
        let Staged { function, rank, .. } = self.staged;
        let block = Geometry::of(function, *rank).block;
        let is_this = |stmt: &Stmt| matches!(stmt, Stmt::High(High::ParallelFor(parallel)) if std::ptr::eq(parallel, self.parallel));
        let is_other_owner = |stmt: &Stmt| {
            let mut names_block = false;
            stmt.operands(|value| names_block |= block.contains(&value));
            names_block
                || matches!(stmt, Stmt::High(High::ParallelFor(_)))
                    && !is_this(stmt)
                    && stmt.any(&is_this)
        };
        self.parallel.workers == Workers::GridThreads && !contains(&function.body, is_other_owner)
    }

    fn keeps_memory_apart(&self, views_are_apart: bool) -> bool {
        let mut accesses = HashMap::<Value, Vec<(&Stmt, Value)>>::new();
        walk(&self.parallel.body, &mut |stmt| {
            let is_writable =
                |pointer: &Value| matches!(pointer.ty(), Type::Ptr(Space::Global | Space::Shared));
            if let Some(pointer) = accessed(stmt).filter(is_writable) {
                let root = self.definitions.root(pointer);
                accesses.entry(root).or_default().push((stmt, pointer));
            }
        });
        let is_load = |stmt: &Stmt| matches!(stmt, Stmt::Let(..) | Stmt::LoadPack(..));
        let is_known = |root: &Value| {
            variables::region(self.definitions, *root).is_some()
                || self
                    .staged
                    .function
                    .params
                    .iter()
                    .any(|&param| *root == param.into())
        };
        if !accesses.keys().all(is_known) {
            return accesses.values().flatten().all(|(stmt, _)| is_load(stmt));
        }
        let Staged {
            function, buffers, ..
        } = self.staged;
        let is_view = |root: Value| {
            buffers
                .iter()
                .any(|view| root == function.params[view.position].into())
        };
        accesses.iter().all(|(&root, accesses)| {
            let first = self.path(accesses[0].1);
            views_are_apart && is_view(root)
                || accesses.iter().all(|(stmt, _)| is_load(stmt))
                || first.is_some()
                    && accesses
                        .iter()
                        .all(|&(_, pointer)| self.path(pointer) == first)
        })
    }

    /// The steps to a pointer, up to the one that leaves only one element that can have taken them.
    fn path(&self, pointer: Value) -> Option<Vec<Step>> {
        let mut path = Vec::new();
        for inspect::Step {
            index,
            stride,
            confined,
        } in self.definitions.steps(pointer)
        {
            path.push(match self.own(index) {
                _ if self.inside.contains(&stride) => return None,
                Some((dimension, shift)) if confined => Step::Own(dimension, shift, stride),
                _ if confined => Step::Item(stride),
                _ => (!self.inside.contains(&index)).then_some(Step::Shared(index, stride))?,
            });
            let is_settled = |dimension| {
                path.iter()
                    .any(|step| matches!(*step, Step::Own(own, ..) if own == dimension))
            };
            if (0..self.parallel.index.len()).all(is_settled) {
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
            self.parallel
                .index
                .iter()
                .position(|&own| index == own.into())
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

    /// The verdict on a loop that may be widened.
    fn gain(&self) -> Verdict {
        let (body, last) = (&self.parallel.body, self.parallel.index.len() - 1);
        let lanes = Variation::of(body, &[self.parallel.index[last].into()], &is_local_load);
        let is_lane = |value: Value| {
            self.own(value)
                .is_some_and(|(dimension, _)| dimension == last)
        };
        let has_own_check = |is_for_view: bool| {
            in_inner_loop(body, |stmt| {
                matches!(stmt, Stmt::High(High::Check(check))
                    if self.staged.messages[check.message.0 as usize].is_for_view == is_for_view
                        && !self.is_countable(check.holds, &lanes, &is_lane))
            })
        };
        match hindrance(body, self.definitions, &lanes, &is_lane) {
            Some(reason) => Verdict::Slower(reason),
            None if has_own_check(false) => Verdict::Slower(OWN_CHECKS),
            None if has_own_check(true) => Verdict::IfProved,
            None => Verdict::Widened,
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
