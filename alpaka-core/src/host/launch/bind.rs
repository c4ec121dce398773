//! The second step of a launch: it gets its arguments.

use super::compiled::BuiltLaunch;
use super::portable::PortableLaunch;
use super::resolve::Resolved;
use super::vector::BuiltVectorLaunch;
use crate::host::args::Values;
use crate::host::device::DeviceCore;
use crate::host::globals::LinkedKernel;
use crate::host::schedule::{RunsOn, Touch, Turn, Use};
use crate::host::spec::refusal;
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

/// A launch that is ready to run. It owns its arguments, so it can wait in a queue.
pub struct Bound {
    route: Route,
    pub values: Values,
    author: Author,
}

enum Route {
    Portable(Arc<PortableLaunch>),
    Vector(BuiltVectorLaunch),
    Compiled(BuiltLaunch),
}

impl Resolved {
    /// Checks the kernel's arguments against the device, and picks the code for them.
    pub fn bind(
        self,
        device: &Arc<DeviceCore>,
        mut values: Values,
        author: Author,
    ) -> Result<Bound> {
        let LinkedKernel { code, prepared, .. } = self.kernel();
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
        let name = code.name;
        let (fixed, route) = match self {
            Self::Portable(launch) => (launch.static_shared, Route::Portable(launch)),
            Self::Vector(launch) => (
                launch.static_shared,
                Route::Vector(launch.build_for(&values)?),
            ),
            Self::Compiled(launch) => {
                let built = launch.build_for(device, &values)?;
                (built.build.static_shared, Route::Compiled(built))
            }
        };
        let (dynamic, properties) = (values.dynamic_shared, device.properties());
        if dynamic > 0 && fixed.saturating_add(dynamic) > properties.shared_memory_per_block {
            let reason = format!(
                "it needs {fixed} bytes of static and {dynamic} of dynamic shared memory, and a block on {} has {}",
                properties.name, properties.shared_memory_per_block
            );
            return Err(Error::unsupported(name, reason));
        }
        Ok(Bound {
            route,
            values,
            author,
        })
    }
}

impl Bound {
    pub fn kernel(&self) -> &LinkedKernel {
        match &self.route {
            Route::Portable(launch) => &launch.kernel,
            Route::Vector(built) => &built.launch.kernel,
            Route::Compiled(built) => &built.launch.kernel,
        }
    }

    /// The launch without its arguments. Binding may have given it smaller blocks.
    pub fn resolved(&self) -> Resolved {
        match &self.route {
            Route::Portable(launch) => Resolved::Portable(launch.clone()),
            Route::Vector(built) => Resolved::Vector(built.launch.clone()),
            Route::Compiled(built) => Resolved::Compiled(built.launch.clone()),
        }
    }

    /// What a launch on the compiled route runs.
    pub fn built(&self) -> Option<&BuiltLaunch> {
        match &self.route {
            Route::Portable(_) | Route::Vector(_) => None,
            Route::Compiled(built) => Some(built),
        }
    }

    pub fn runs_on(&self) -> RunsOn {
        match self.route {
            Route::Portable(_) | Route::Vector(_) => RunsOn::Host,
            Route::Compiled(_) => RunsOn::Stream,
        }
    }

    /// What it does to its buffers and its device-global variables.
    pub fn uses(&self) -> Vec<Use> {
        let LinkedKernel {
            prepared, globals, ..
        } = self.kernel();
        let buffers = self.values.buffers.iter();
        let mut uses = Vec::from_iter(buffers.map(|(_, operand)| operand.used.clone()));
        let reaches = &prepared.reaches[prepared.reaches.len() - globals.len()..];
        for (global, reach) in globals.iter().zip(reaches) {
            let touch = match (reach.reads, reach.writes) {
                (_, false) => Touch::Read,
                (true, true) => Touch::Update,
                (false, true) => self.author.writing(),
            };
            uses.extend(global.as_ref().map(|global| Use::whole(global, touch)));
        }
        uses
    }

    /// # Safety
    ///
    /// It is the turn of work on its device that has its [`runs_on`](Self::runs_on) and all its uses.
    pub unsafe fn run(&self, turn: &Turn<'_>) -> Result<()> {
        // SAFETY: the route was bound to these arguments, and the caller's promise.
        unsafe {
            match &self.route {
                Route::Portable(launch) => launch.run(turn.device(), &self.values),
                Route::Vector(built) => built.run(turn.device(), &self.values),
                Route::Compiled(built) => built.run(turn, &self.values),
            }
        }
    }
}
