//! What the streams and the modules of one device share.

use super::box_kernel::BoxKernels;
use super::fence::Queries;
use super::flusher::Flusher;
use super::heap::{Heap, Share};
use super::logical::Logical;
use alpaka_ir::Result;
use std::sync::Arc;

pub struct Context {
    pub device: Arc<Logical>,
    pub local_heap: Arc<Heap>,
    pub host_heap: Arc<Heap>,
    pub flusher: Arc<Flusher>,
    pub queries: Arc<Queries>,
    pub box_kernels: BoxKernels,
}

impl Context {
    pub fn new(device: Logical) -> Self {
        let device = Arc::new(device);
        Self {
            local_heap: Heap::new(&device, false),
            host_heap: Heap::new(&device, true),
            flusher: Arc::default(),
            queries: Arc::default(),
            box_kernels: BoxKernels::default(),
            device,
        }
    }

    /// Host memory for the device to read, which has a copy of `bytes`.
    pub fn stage(&self, bytes: &[u8]) -> Result<Share> {
        let share = self.host_heap.allocate(bytes.len())?;
        // SAFETY: the share is new, and that long.
        unsafe { (share.mapped()?).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(share)
    }
}
