//! The first step of a launch: all that depends on the kernel and the spec alone.

use super::compiled::CompiledLaunch;
use super::native::NativeLaunch;
use crate::backend::Engine;
use crate::host::Queue;
use crate::host::globals::LinkedKernel;
use crate::host::kernel::Code;
use crate::host::recent::Recent;
use crate::host::spec::Tiling;
use crate::{Options, Result};
use std::any::{Any, TypeId};
use std::sync::Arc;

/// A launch on its route, without arguments.
#[derive(Clone)]
pub enum Resolved {
    Native(Arc<NativeLaunch>),
    Compiled(Arc<CompiledLaunch>),
}

impl Resolved {
    pub fn kernel(&self) -> &LinkedKernel {
        match self {
            Self::Native(launch) => &launch.kernel,
            Self::Compiled(launch) => &launch.kernel,
        }
    }

    /// Gives nothing once the launch has been cloned.
    pub fn kernel_mut(&mut self) -> Option<&mut LinkedKernel> {
        Some(match self {
            Self::Native(launch) => &mut Arc::get_mut(launch)?.kernel,
            Self::Compiled(launch) => &mut Arc::get_mut(launch)?.kernel,
        })
    }
}

/// A kernel with a spec of any rank. A launch that was resolved before is found by this.
pub struct SpecKey {
    kernel: TypeId,
    tiling: Box<dyn Any + Send + Sync>,
}

impl SpecKey {
    pub fn new<const D: usize>(tiling: Tiling<D>, code: &Code) -> Self {
        Self {
            kernel: code.id,
            tiling: Box::new(tiling),
        }
    }

    pub fn matches<const D: usize>(&self, tiling: &Tiling<D>, code: &Code) -> bool {
        self.kernel == code.id && self.tiling.downcast_ref() == Some(tiling)
    }
}

/// A queue's latest launches, by their key and by whether they have line information. Resolving each
/// anew would take a good part of a launch's time.
pub type RecentLaunches = Recent<(SpecKey, bool), Option<Resolved>>;

impl<A> Queue<A> {
    /// Gives `None` for a launch that has no frames.
    pub(in crate::host) fn resolve<const D: usize>(
        &self,
        tiling: Tiling<D>,
        code: &Code,
    ) -> Result<Option<Resolved>> {
        crate::fork::check()?;
        let line_info = Options::current()?.line_info;
        self.recent.get(
            |(key, has_lines)| *has_lines == line_info && key.matches(&tiling, code),
            || {
                let resolved = self.resolve_anew(tiling, code)?;
                Ok(((SpecKey::new(tiling, code), line_info), resolved))
            },
        )
    }

    /// Decides the route. The later steps only follow it.
    pub(in crate::host) fn resolve_anew<const D: usize>(
        &self,
        tiling: Tiling<D>,
        code: &Code,
    ) -> Result<Option<Resolved>> {
        let device = &self.device().core;
        Ok(match device.driver.engine() {
            Engine::Native(workers) => {
                NativeLaunch::new(device, workers, self.workers.clone(), tiling, code)?
                    .map(|launch| Resolved::Native(launch.into()))
            }
            Engine::Compiled(compiler) => CompiledLaunch::new(device, compiler, tiling, code)?
                .map(|launch| Resolved::Compiled(launch.into())),
        })
    }
}
