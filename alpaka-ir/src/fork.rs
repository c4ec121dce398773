//! Keeps a forked child away from what it has inherited.
//!
//! The child has none of its parent's threads: not ours, not rayon's, and not a driver's. Any lock that
//! one of them held stays locked, also in the standard library. So if the parent has used this library,
//! each call in the child fails before it takes a lock or reaches a driver, and each drop frees nothing.

use crate::{Error, Result};
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::{AtomicU8, Ordering};

const UNUSED: u8 = 0;
const USED: u8 = 1;
const FORKED: u8 = 2;

static STATE: AtomicU8 = AtomicU8::new(UNUSED);

/// Whether this process was forked from one that had used the library.
#[inline]
pub fn is_child() -> bool {
    STATE.load(Ordering::Relaxed) == FORKED
}

/// Fails in such a child. Elsewhere it counts as a use of the library.
#[inline]
pub fn check() -> Result<()> {
    match STATE.load(Ordering::Acquire) {
        USED => Ok(()),
        UNUSED => watch(),
        _ => Err(Error::Invalid(
            "this process was forked from one that had used alpaka, whose threads and drivers do not survive a fork; \
             fork before the first use, or start the child with `exec`, as `std::process::Command` does"
                .into(),
        )),
    }
}

/// Two threads may both get here, which does no harm. A `Once` would itself hang a child that was forked meanwhile.
#[cold]
fn watch() -> Result<()> {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            STATE.store(FORKED, Ordering::Relaxed);
        }
        // SAFETY: the handler only stores to an atomic.
        if unsafe { libc::pthread_atfork(None, None, Some(in_child)) } != 0 {
            return Err(Error::host("`pthread_atfork` is out of memory".into()));
        }
    }
    STATE.store(USED, Ordering::Release);
    Ok(())
}

/// A value that a forked child leaks, since its drop may take a lock or reach a driver.
#[derive(Default)]
pub struct ParentOwned<T>(ManuallyDrop<T>);

impl<T> ParentOwned<T> {
    /// Wraps it.
    pub fn new(value: T) -> Self {
        Self(ManuallyDrop::new(value))
    }
}

impl<T> Deref for ParentOwned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Drop for ParentOwned<T> {
    fn drop(&mut self) {
        if !is_child() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}
