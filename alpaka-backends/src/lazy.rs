//! A device's context, made on first use so that listing devices stays cheap.

use alpaka_ir::Result;
use std::sync::{Arc, Mutex, PoisonError};

pub struct Lazy<T>(Mutex<Option<Arc<T>>>);

impl<T> Lazy<T> {
    pub fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// It, if it has been made.
    #[cfg(any(feature = "cuda", feature = "vulkan"))]
    pub fn peek(&self) -> Option<Arc<T>> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// A failure is not kept: a device that is full or busy now may be free at the next call.
    pub fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(made) => Ok(made.clone()),
            None => Ok(slot.insert(Arc::new(make()?)).clone()),
        }
    }
}
