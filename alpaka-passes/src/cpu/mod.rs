//! Decides how the CPU runs a kernel's Rust form, from its IR and from each launch's arguments.

mod lanes;
mod outputs;
mod ownership;
mod spacing;
mod variables;

use crate::analysis::ranges::{Interval, Skeleton};
use crate::inspect::accessed;
use crate::optimise::{clean_up, selects};
use alpaka_ir::kernel::{BufferParam, Geometry, Staged};
use alpaka_ir::{Const, High, Reg, Result, Site, Space, Stmt, Type, Value};
use lanes::Loops;
use outputs::Candidate;
use ownership::Owners;
use spacing::Spacing;

pub use outputs::Output;
pub use variables::refuse_shared_variables;

/// The elements in a chunk: several vectors, so that their operations overlap.
pub const LANES: usize = 32;

/// How a kernel reaches the elements of its views.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// With checks, and atomically where it may write. Only this form has barriers.
    Racy,
    /// With checks. No two blocks reach one element of a writable view.
    Checked,
    /// As `Checked`, in a launch that cannot fail the check of a view's index, and so makes none.
    Proved,
}

/// What is known of a kernel before there are arguments.
pub struct Survey {
    skeleton: Skeleton,
    params: Vec<Reg>,
    threads: Vec<usize>,
    /// For each message, whether it is that of a view's bad index.
    are_for_views: Vec<bool>,
    owners: Owners,
    /// The views whose writes stay apart in some launches at best. Nothing if there is no hope.
    doubtful: Option<Vec<BufferParam>>,
    candidates: Vec<Candidate>,
    loops: Loops,
}

/// What holds in one launch.
pub struct Findings {
    /// The fastest form that is sound, if nothing else stands against it.
    pub form: Form,
    /// Whether no check of any kind can fail.
    pub is_faultless: bool,
    /// The message of the first check that may fail, of those that the proved form rests on.
    pub open_check: Option<usize>,
    /// The position of the first view in which two blocks may meet, if one can be named.
    pub contested: Option<usize>,
    /// The views that it overwrites element by element, and does not read.
    pub outputs: Vec<Output>,
}

impl Survey {
    /// `staged` still notes each element that the Rust form touches.
    pub fn of(staged: &Staged) -> Result<Self> {
        let (loops, mut staged) = (Loops::of(staged), staged.clone());
        staged.function = clean_up(selects::flatten(staged.function))?;
        let staged = &staged;
        let is_watched = |stmt: &Stmt| {
            matches!(stmt, Stmt::High(High::Check(_)))
                || accessed(stmt).is_some_and(|pointer| pointer.ty() == Type::Ptr(Space::Global))
        };
        let owners = Owners::of(staged);
        let skeleton = Skeleton::of(&staged.function, &is_watched);
        Ok(Self {
            params: staged.function.params.clone(),
            threads: staged.threads.clone(),
            are_for_views: Vec::from_iter(
                staged.messages.iter().map(|message| message.is_for_view),
            ),
            doubtful: owners.doubtful(staged),
            owners,
            candidates: Candidate::all(staged, &skeleton.definitions),
            skeleton,
            loops,
        })
    }

    /// Whether no two blocks reach one element of a writable view, whatever the launch.
    fn writes_stay_apart(&self) -> bool {
        self.doubtful.as_ref().is_some_and(Vec::is_empty)
    }

    /// The positions of the arguments that a launch's findings depend on, beside its frames.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        let geometry = Geometry::PARTS * self.threads.len();
        let positions = self.skeleton.inputs.iter().map(|&(position, _)| position);
        positions.filter_map(move |position| position.checked_sub(geometry))
    }

    /// The findings of a launch whose argument at each position has the bits that `word` gives.
    pub fn launch(
        &self,
        frames: &[usize],
        frame: &[usize],
        word: impl Fn(usize) -> u64,
    ) -> Findings {
        let mut findings = Findings {
            form: if self.writes_stay_apart() {
                Form::Checked
            } else {
                Form::Racy
            },
            is_faultless: false,
            open_check: None,
            contested: None,
            outputs: Vec::new(),
        };
        let Some(doubtful) = self
            .doubtful
            .as_ref()
            .filter(|_| self.skeleton.is_shallow())
        else {
            return findings;
        };
        let exactly = |&number: &usize| Interval::exactly(number as i128);
        let below = |&number: &usize| Interval::new(0, number as i128 - 1);
        // In the order of `Geometry::values`.
        let geometry = Vec::from_iter(
            (self.threads.iter().map(below))
                .chain(self.threads.iter().map(exactly))
                .chain(frames.iter().map(below))
                .chain(frames.iter().chain(frame).chain(frames).map(exactly)),
        );
        let input = |position: usize, reg: Reg| match position.checked_sub(geometry.len()) {
            None => geometry[position],
            Some(own) => Interval::of(Const::new(reg.ty, word(own))),
        };
        let (definitions, mut is_faultless) = (&self.skeleton.definitions, true);
        let mut views = Vec::from_iter(doubtful.iter().map(|view| {
            (
                Value::from(self.params[view.position]),
                Spacing::new(view.rank),
            )
        }));
        self.skeleton.watch(input, |trace, stmt| match stmt {
            Stmt::High(High::Check(check)) if trace.interval(check.holds).single() != Some(1) => {
                let message = check.message.0 as usize;
                is_faultless = false;
                // An angle is read ahead of its statement, and so of any check there that guards its index.
                if self.are_for_views[message] || self.loops.have_angles {
                    findings.open_check.get_or_insert(message);
                }
            }
            Stmt::High(High::ParallelFor(parallel)) => findings.outputs.extend(
                self.candidates
                    .iter()
                    .filter_map(|view| view.output(parallel, trace)),
            ),
            _ => {
                let Some(pointer) = accessed(stmt) else {
                    return;
                };
                let root = definitions.root(pointer);
                if let Some((_, spacing)) = views.iter_mut().find(|view| view.0 == root) {
                    spacing.add(pointer, definitions, &self.owners, trace);
                }
            }
        });
        findings.is_faultless = is_faultless;
        let contested = views
            .iter()
            .position(|(_, spacing)| !spacing.keeps_apart(&self.owners));
        findings.contested = contested.map(|at| doubtful[at].position);
        findings.form = match findings.open_check {
            _ if contested.is_some() => Form::Racy,
            Some(_) => Form::Checked,
            None => Form::Proved,
        };
        findings
    }

    /// The element loops to widen. `is_eager` says whether to take one that is not expected to gain.
    pub fn widened(&self, form: Form, is_eager: impl Fn() -> bool) -> Vec<Site> {
        self.loops.widened(form, is_eager)
    }

    /// Whether to run a block's threads in chunks, in a launch that cannot fault.
    pub fn widens_threads(&self, is_eager: impl Fn() -> bool) -> bool {
        self.loops.widens_threads(is_eager)
    }

    /// A line for each loop that could be widened.
    pub fn verdicts(&self, form: Form, is_faultless: bool) -> impl Iterator<Item = String> {
        self.loops.lines(form, is_faultless)
    }
}
