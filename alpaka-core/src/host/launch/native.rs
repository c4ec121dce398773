//! The route on which the CPU runs a kernel's Rust form.

use crate::Result;
use crate::backend::Workers;
use crate::host::args::Values;
use crate::host::compile::static_shared;
use crate::host::device::DeviceCore;
use crate::host::globals::LinkedKernel;
use crate::host::kernel::Code;
use crate::host::native;
use crate::host::plan::cpu_frame;
use crate::host::spec::{Tiles, Tiling};
use crate::stage::BlockShape;
use std::sync::Arc;

pub struct NativeLaunch {
    pub kernel: LinkedKernel,
    pub static_shared: usize,
    variant: Arc<native::Variant>,
    tiles: Tiles,
    shape: BlockShape,
    /// The queue's own host threads, which replace those of the device.
    queue_workers: Option<Arc<dyn Workers>>,
}

impl NativeLaunch {
    /// Picks the frames and blocks, and stages the kernel for them. Gives `None` if there are no frames.
    pub fn new<const D: usize>(
        device: &Arc<DeviceCore>,
        device_workers: &dyn Workers,
        queue_workers: Option<Arc<dyn Workers>>,
        tiling: Tiling<D>,
        code: &Code,
    ) -> Result<Option<Self>> {
        let workers = queue_workers.as_deref().unwrap_or(device_workers);
        let tiles = tiling.resolve(code, |extents| cpu_frame(extents, workers.count()))?;
        tiles.check_block(code, device.properties())?;
        if tiles.frames.contains(&0) {
            return Ok(None);
        }
        let shape = native::shape(code, &tiles, workers.executor());
        let variant = device.kernels.native(code, &shape, device.properties())?;
        Ok(Some(Self {
            kernel: LinkedKernel::new(device, code, &variant.prepared)?,
            static_shared: static_shared(&variant.prepared.staged.function),
            variant,
            tiles,
            shape,
            queue_workers,
        }))
    }

    /// Runs all the blocks, and returns when they have ended.
    ///
    /// # Safety
    ///
    /// `values` are this kernel's arguments, and no other work uses their buffers or its variables in a
    /// way that conflicts.
    pub unsafe fn run(&self, device: &DeviceCore, values: &Values) -> Result<()> {
        let workers = match &self.queue_workers {
            Some(workers) => &**workers,
            None => device.workers()?,
        };
        let work = native::Work {
            code: &self.kernel.code,
            variant: &self.variant,
            shape: &self.shape,
            tiles: &self.tiles,
            values,
            globals: &self.kernel.globals,
        };
        // SAFETY: `new` took the variant for this shape, and the caller's promise.
        unsafe { work.run(workers) }
    }
}
