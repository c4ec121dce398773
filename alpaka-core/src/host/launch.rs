//! From a kernel's arguments to work on a queue.

use super::args::Values;
use super::builds::likely_launch;
use super::compile::Compiled;
use super::memory::{Touch, Use};
use super::plan::Plan;
use super::resolve::{Resolved, Route};
use super::schedule::{Port, Reports, Turn, Venue, Work};
use super::spec::refusal;
use super::{Kernel, Launch, Queue, Spec, native};
use crate::backend::{Argument, Engine, Step};
use crate::ir::Const;
use crate::{Error, Result};
use std::sync::Arc;

/// Who wrote a kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    User,
    Library,
}

impl Author {
    /// What such a kernel does to memory that it writes and does not read.
    fn writing(self) -> Touch {
        match self {
            Self::User => Touch::Write,
            Self::Library => Touch::Overwrite,
        }
    }
}

impl<A> Queue<A> {
    /// Launches a kernel. Its first launch on a device, for each shape of block, compiles it.
    ///
    /// That code leaves out the checks that the launch's extents and integers cannot fail. A launch that
    /// needs one of them compiles again, which happens at most twice.
    pub fn enqueue<const D: usize>(&self, spec: impl Spec<D>, launch: Launch<'_, D>) -> Result<()> {
        self.launch(spec, launch, Author::User)
    }

    /// Compiles a kernel now, for all of this device's queues, and returns what a launch would refuse
    /// in it. A launch with the same spec then compiles nothing, unless it needs a check that one over
    /// large buffers of equal extents would not.
    ///
    /// With [`FrameSpec::over`](super::FrameSpec::over), all extents share that code if they are at
    /// least 256 in each dimension.
    pub fn compile<const D: usize>(&self, spec: impl Spec<D>, kernel: Kernel<D>) -> Result<()> {
        let Some(mut resolved) = self.resolve(spec.__tiling(), &kernel.code)? else {
            return Ok(());
        };
        self.build(&mut resolved, |resolved, plan, builds, compile| {
            let (grid, words) = likely_launch(plan, &resolved.variant.prepared.staged);
            builds.get(grid, |position| words[position], compile)
        })?;
        Ok(())
    }

    /// Launches a kernel of the library's, which no access mode binds, and which overwrites what it writes.
    pub(super) fn launch_own<const D: usize>(
        &self,
        spec: impl Spec<D>,
        launch: Launch<'_, D>,
    ) -> Result<()> {
        self.launch(spec, launch, Author::Library)
    }

    fn launch<const D: usize>(
        &self,
        spec: impl Spec<D>,
        launch: Launch<'_, D>,
        author: Author,
    ) -> Result<()> {
        let code = launch.kernel().code;
        let _span = tracing::debug_span!("launch", kernel = code.name, device = self.device().id())
            .entered();
        let Some(resolved) = self.resolve(spec.__tiling(), &code)? else {
            return Ok(());
        };
        let bound = self.bind(resolved, launch.arguments.values, author)?;
        // SAFETY: the work has the launch's uses.
        self.submit(
            Work::on(bound.venue(), bound.uses().collect()),
            move |turn| unsafe { bound.run(turn) },
        )
    }

    /// Checks a kernel's own arguments against the device, and picks the code for them.
    pub(super) fn bind(
        &self,
        mut resolved: Arc<Resolved>,
        mut values: Values,
        author: Author,
    ) -> Result<Bound> {
        let (device, code) = (&self.device().core, &resolved.code);
        let prepared = &resolved.variant.prepared;
        let seen = prepared.staged.buffers.iter().zip(&prepared.reads);
        for ((_, operand), (buffer, &reads)) in values.buffers.iter_mut().zip(seen) {
            if author == Author::User {
                operand
                    .check(device, reads)
                    .map_err(|reason| refusal(code, format!("on {}, {reason}", device.id())))?;
            }
            if operand.used.touch == Touch::Update && !prepared.reaches[buffer.position].reads {
                operand.used.touch = author.writing();
            }
        }
        let compiled = self.build(&mut resolved, |_, plan, builds, compile| {
            builds.get(plan.grid, |position| word(plan, &values, position), compile)
        })?;
        let fixed = match &resolved.route {
            Route::Native { static_shared, .. } => *static_shared,
            Route::Compiled { .. } => compiled.as_ref().map_or(0, |built| built.static_shared),
        };
        let (dynamic, properties) = (values.dynamic_shared, device.properties());
        if dynamic > 0 && fixed.saturating_add(dynamic) > properties.shared_memory_per_block {
            let reason = format!(
                "it needs {fixed} bytes of static and {dynamic} of dynamic shared memory, and a block on {} has {}",
                properties.name, properties.shared_memory_per_block
            );
            return Err(Error::unsupported(resolved.code.name, reason));
        }
        Ok(Bound {
            resolved,
            values,
            compiled,
            author,
        })
    }
}

/// The bits of a program's parameter, unless that is an address or a part of its reports.
fn word(plan: &Plan, values: &Values, position: usize) -> u64 {
    match position.checked_sub(plan.params.len()) {
        None => plan.params[position] as u64,
        Some(own) => values.word(own),
    }
}

/// A launch that borrows nothing.
pub struct Bound {
    pub resolved: Arc<Resolved>,
    pub values: Values,
    /// The CPU has none.
    compiled: Option<Arc<Compiled>>,
    author: Author,
}

impl Bound {
    pub fn venue(&self) -> Venue {
        match self.resolved.route {
            Route::Native { .. } => Venue::Host,
            Route::Compiled { .. } => Venue::Stream,
        }
    }

    /// What its device runs, unless that is the CPU.
    pub fn program(&self) -> Option<(&Plan, &Arc<Compiled>)> {
        match &self.resolved.route {
            Route::Native { .. } => None,
            Route::Compiled { plan, .. } => Some((plan, self.compiled.as_ref()?)),
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Use> {
        let Resolved {
            variant, globals, ..
        } = &*self.resolved;
        let reaches = &variant.prepared.reaches;
        let globals = globals
            .iter()
            .zip(&reaches[reaches.len() - globals.len()..]);
        let globals = globals.filter_map(|(global, reach)| {
            let touch = match (reach.reads, reach.writes) {
                (_, false) => Touch::Read,
                (true, true) => Touch::Update,
                (false, true) => self.author.writing(),
            };
            Some(Use::whole(global.as_ref()?, touch))
        });
        self.values
            .buffers
            .iter()
            .map(|(_, operand)| operand.used.clone())
            .chain(globals)
    }

    /// # Safety
    ///
    /// It is the turn of work at its venue, on its device, that has all its uses.
    pub unsafe fn run(&self, turn: &Turn<'_>) -> Result<()> {
        let driver = &*turn.device().driver;
        match (&self.resolved.route, driver.engine(), self.program()) {
            (
                Route::Native {
                    tiles,
                    shape,
                    workers,
                    ..
                },
                Engine::Native(own),
                _,
            ) => {
                let Resolved {
                    code,
                    variant,
                    globals,
                    ..
                } = &*self.resolved;
                let work = native::Work {
                    code,
                    variant,
                    shape,
                    tiles,
                    values: &self.values,
                    globals,
                };
                // SAFETY: a launch holds its own kernel's arguments, and the caller's promise.
                unsafe { work.run(workers.as_deref().unwrap_or(own)) }
            }
            (_, _, Some((plan, compiled))) => {
                let Port { stream, reports } = &mut *turn.port();
                reports.expect(driver, &mut **stream, compiled)?;
                let step = self.step(plan, compiled, reports, Some(turn.ticket));
                // SAFETY: the arguments are in the order of the program's parameters, the views' extents
                // are true, the code was picked for them, and the caller's promise.
                unsafe {
                    step.module.launch(
                        &mut **stream,
                        step.grid,
                        step.dynamic_shared,
                        &step.arguments,
                    )
                }
            }
            _ => Err(Error::Internal("a native launch reached a compiler".into())),
        }
    }

    /// The launch as its back end takes it, once `reports` expects it.
    pub fn step<'a>(
        &'a self,
        plan: &Plan,
        compiled: &'a Compiled,
        reports: &'a Reports,
        ticket: Option<u64>,
    ) -> Step<'a> {
        let (
            Values {
                words,
                buffers,
                dynamic_shared,
            },
            globals,
        ) = (&self.values, &self.resolved.globals);
        let scalars = (0..plan.params.len() + words.len() + globals.len())
            .map(|position| word(plan, &self.values, position));
        let mut arguments = Vec::with_capacity(compiled.params.len());
        arguments.extend(
            scalars
                .zip(&compiled.params)
                .map(|(word, &ty)| Argument::Scalar(Const::new(ty, word))),
        );
        let own = &mut arguments[plan.params.len()..];
        for (position, operand) in buffers {
            own[*position] = Argument::Memory(operand.used.storage.memory(), operand.offset);
        }
        for (argument, global) in own[words.len()..].iter_mut().zip(globals) {
            *argument = global
                .as_ref()
                .map_or(*argument, |global| Argument::Memory(global.memory(), 0));
        }
        arguments.extend(reports.arguments(compiled, ticket));
        Step {
            module: &*compiled.module,
            grid: plan.grid,
            dynamic_shared: *dynamic_shared,
            arguments,
        }
    }
}
