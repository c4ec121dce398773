//! A device's primary context, which other CUDA libraries in the process share.

use super::api;
use super::stack::Stack;
use super::types::{CUcontext, CUdevice, CUevent};
use alpaka_ir::Result;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// One reference to the primary context. Whatever lives in it holds this.
pub struct Context {
    raw: CUcontext,
    device: CUdevice,
    stack: RwLock<Stack>,
    spare_events: [Mutex<Vec<CUevent>>; 2],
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
            spare_events: Default::default(),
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

    /// The events that are free to be recorded again. Each wait would otherwise create and destroy one.
    pub fn spare_events(&self, timed: bool) -> MutexGuard<'_, Vec<CUevent>> {
        let spare = &self.spare_events[usize::from(timed)];
        spare.lock().unwrap_or_else(PoisonError::into_inner)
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
        if self.enter().is_ok() {
            for event in [false, true]
                .into_iter()
                .flat_map(|timed| self.spare_events(timed).clone())
            {
                // SAFETY: the event is ours, and nothing else holds it.
                unsafe { api::cuEventDestroy_v2(event) }.ignore();
            }
        }
        // SAFETY: this gives back the reference that `retain` took.
        unsafe { api::cuDevicePrimaryCtxRelease(self.device) }.ignore();
    }
}
