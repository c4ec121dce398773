//! A device's primary context, which other CUDA libraries in the process share.

use super::api;
use super::stack::Stack;
use alpaka_ir::Result;
use cust::sys::{CUcontext, CUdevice};
use std::ptr;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// One reference to the primary context. Whatever lives in it holds this.
pub struct Context {
    raw: CUcontext,
    device: CUdevice,
    stack: RwLock<Stack>,
}

// SAFETY: a context may be current on any number of threads at once.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn retain(device: CUdevice) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: `raw` is writable.
        unsafe { api::cuDevicePrimaryCtxRetain(&mut raw, device) }
            .check("cuDevicePrimaryCtxRetain")?;
        Ok(Self {
            raw,
            device,
            stack: RwLock::default(),
        })
    }

    pub fn raw(&self) -> CUcontext {
        self.raw
    }

    /// Makes it current on this thread. Every entry into the back end does so first, as other code
    /// may have changed the current context since the last one.
    pub fn enter(&self) -> Result<()> {
        // SAFETY: our reference keeps the context alive.
        unsafe { api::cuCtxSetCurrent(self.raw) }.check("cuCtxSetCurrent")
    }

    /// Its threads' stack, with the context made current. We do not shrink it while this is held.
    pub fn stack(&self) -> Result<RwLockReadGuard<'_, Stack>> {
        self.enter()?;
        Ok(self.stack.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn stack_mut(&self) -> Result<RwLockWriteGuard<'_, Stack>> {
        self.enter()?;
        Ok(self.stack.write().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this gives back the reference that `retain` took.
        unsafe { api::cuDevicePrimaryCtxRelease(self.device) }.ignore();
    }
}
