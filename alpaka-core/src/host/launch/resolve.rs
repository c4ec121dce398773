//! The first step of a launch: all that depends on the kernel and the spec alone.

use super::compiled::CompiledLaunch;
use super::portable::PortableLaunch;
use super::vector::VectorLaunch;
use crate::backend::Engine;
use crate::host::Queue;
use crate::host::globals::LinkedKernel;
use crate::host::kernel::{Code, KernelId};
use crate::host::plan::cpu_frame;
use crate::host::recent::Recent;
use crate::host::spec::Tiling;
use crate::{Options, Result};
use alpaka_ir::isa::Level;
use std::sync::Arc;

/// A launch on its route, without arguments.
#[derive(Clone)]
pub enum Resolved {
    Portable(Arc<PortableLaunch>),
    Vector(Arc<VectorLaunch>),
    Compiled(Arc<CompiledLaunch>),
}

impl Resolved {
    pub fn kernel(&self) -> &LinkedKernel {
        match self {
            Self::Portable(launch) => &launch.kernel,
            Self::Vector(launch) => &launch.kernel,
            Self::Compiled(launch) => &launch.kernel,
        }
    }

    /// How many partial results the launch leaves for each reducer.
    pub fn reducer_slots(&self) -> usize {
        match self {
            Self::Portable(_) => 1,
            Self::Vector(launch) => launch.reducer_slots(),
            Self::Compiled(launch) => launch.blocks(),
        }
    }

    /// Gives nothing once the launch has been cloned.
    pub fn kernel_mut(&mut self) -> Option<&mut LinkedKernel> {
        Some(match self {
            Self::Portable(launch) => &mut Arc::get_mut(launch)?.kernel,
            Self::Vector(launch) => &mut Arc::get_mut(launch)?.kernel,
            Self::Compiled(launch) => &mut Arc::get_mut(launch)?.kernel,
        })
    }
}

/// A kernel with a spec of any rank. A launch that was resolved before is found by this.
pub struct SpecKey {
    kernel: KernelId,
    tiling: Tiling<Vec<usize>>,
}

impl SpecKey {
    pub fn new(tiling: Tiling<&[usize]>, code: &Code) -> Self {
        Self {
            kernel: code.id,
            tiling: tiling.map(Vec::from),
        }
    }

    pub fn matches(&self, tiling: Tiling<&[usize]>, code: &Code) -> bool {
        self.kernel == code.id && self.tiling.borrowed() == tiling
    }
}

/// A queue's latest launches, by their key and by whether they have line information. Resolving each
/// anew would take a good part of a launch's time.
pub type RecentLaunches = Recent<(SpecKey, bool), Option<Resolved>>;

impl Queue {
    /// Gives `None` for a launch that has no frames.
    pub(in crate::host) fn resolve(
        &self,
        tiling: Tiling<&[usize]>,
        code: &Code,
    ) -> Result<Option<Resolved>> {
        crate::fork::check()?;
        let line_info = Options::current()?.line_info;
        self.recent.get(
            |(key, has_lines)| *has_lines == line_info && key.matches(tiling, code),
            || {
                let resolved = self.resolve_anew(tiling, code)?;
                Ok(((SpecKey::new(tiling, code), line_info), resolved))
            },
        )
    }

    /// Decides the route. The later steps only follow it.
    pub(in crate::host) fn resolve_anew(
        &self,
        tiling: Tiling<&[usize]>,
        code: &Code,
    ) -> Result<Option<Resolved>> {
        let device = &self.device().core;
        let workers = match device.driver.engine() {
            Engine::Native(workers) => workers,
            Engine::Compiled(compiler) => {
                let launch = CompiledLaunch::new(device, compiler, tiling, code)?;
                return Ok(launch.map(|launch| Resolved::Compiled(launch.into())));
            }
        };
        let (own, count) = (
            self.workers.clone(),
            self.workers.as_deref().unwrap_or(workers).count(),
        );
        let tiles = tiling.resolve(code, |extents| cpu_frame(extents, count))?;
        tiles.check_block(code, device.properties())?;
        if tiles.frames.contains(&0) {
            return Ok(None);
        }
        Ok(Some(match workers.isa().level() {
            Level::Baseline => {
                Resolved::Portable(PortableLaunch::new(device, own, code, tiles)?.into())
            }
            level => Resolved::Vector(
                VectorLaunch::new(device, own, code, tiles, level, tiling.cpu_lanes())?.into(),
            ),
        }))
    }
}
