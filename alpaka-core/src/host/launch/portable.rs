//! The route on which the CPU runs a kernel's Rust form, where it makes no machine code.

use crate::Result;
use crate::backend::Workers;
use crate::host::args::Values;
use crate::host::compile::static_shared;
use crate::host::device::DeviceCore;
use crate::host::globals::LinkedKernel;
use crate::host::kernel::Code;
use crate::host::native;
use crate::host::spec::Tiles;
use crate::stage::BlockShape;
use std::sync::Arc;

pub struct PortableLaunch {
    pub kernel: LinkedKernel,
    pub static_shared: usize,
    variant: Arc<native::Variant>,
    tiles: Tiles,
    shape: BlockShape,
    /// The queue's own host threads, which replace those of the device.
    queue_workers: Option<Arc<dyn Workers>>,
}

impl PortableLaunch {
    /// Picks the blocks, and stages the kernel for them.
    pub fn new(
        device: &Arc<DeviceCore>,
        queue_workers: Option<Arc<dyn Workers>>,
        code: &Code,
        tiles: Tiles,
    ) -> Result<Self> {
        let workers = queue_workers.as_deref().unwrap_or(device.workers()?);
        let shape = native::shape(code, &tiles, workers.executor());
        let variant = device.kernels.portable(code, &shape, device.properties())?;
        Ok(Self {
            kernel: LinkedKernel::new(device, code, &variant.prepared)?,
            static_shared: static_shared(&variant.prepared.staged.function),
            variant,
            tiles,
            shape,
            queue_workers,
        })
    }

    /// Runs all the blocks, and returns when they have ended.
    ///
    /// # Safety
    ///
    /// `values` are this kernel's arguments, and no other work uses their buffers or its variables in a
    /// way that conflicts.
    pub unsafe fn run(&self, device: &DeviceCore, values: &Values) -> Result<()> {
        let workers = self.queue_workers.as_deref().unwrap_or(device.workers()?);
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
