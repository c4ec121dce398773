//! Device memory.

use super::api;
use super::context::Context;
use alpaka_core::Result;
use alpaka_core::backend::Memory;
use cust::sys::CUdeviceptr;
use std::any::Any;
use std::sync::Arc;

pub struct Allocation {
    address: CUdeviceptr,
    context: Arc<Context>,
}

impl Memory for Allocation {}

impl Allocation {
    /// The driver aligns to 256 bytes. Running out of memory does the context no harm.
    pub fn new(context: Arc<Context>, bytes: usize) -> Result<Self> {
        context.enter()?;
        let mut address = 0;
        // SAFETY: `address` is writable.
        unsafe { api::cuMemAlloc_v2(&mut address, bytes) }.check("cuMemAlloc")?;
        Ok(Self { address, context })
    }

    pub fn address_of(memory: &dyn Memory) -> Result<CUdeviceptr> {
        let allocation = (memory as &dyn Any).downcast_ref::<Self>();
        Ok(allocation
            .ok_or_else(crate::messages::foreign_object)?
            .address)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: the allocation is ours, and outlives the work that uses it.
            unsafe { api::cuMemFree_v2(self.address) }.ignore();
        }
    }
}
