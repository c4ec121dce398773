//! A failed check in native code unwinds to the block loop, without a word on stderr.

use crate::twin::ast::Site;
use crate::{Error, Result};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

thread_local! {
    /// That of the launch that this thread is running, or null.
    static RUNNING: Cell<*const Outcome> = const { Cell::new(ptr::null()) };
    /// The place of the fault that is unwinding this thread.
    static SITE: Cell<Option<Site>> = const { Cell::new(None) };
}

/// The launches in the process that have failed and not yet ended. It is quicker to read than `RUNNING`.
static FAILING: AtomicUsize = AtomicUsize::new(0);

/// The first error of a launch, which all its workers can see.
#[derive(Default)]
pub struct Outcome(OnceLock<Error>);

impl Outcome {
    /// Keeps the error if it is the first.
    pub fn fail(&self, error: Error) {
        if self.0.set(error).is_ok() {
            FAILING.fetch_add(1, Relaxed);
        }
    }

    /// Whether there is one.
    pub fn has_failed(&self) -> bool {
        self.0.get().is_some()
    }

    /// The result so far.
    pub fn result(&self) -> Result<()> {
        self.0.get().cloned().map_or(Ok(()), Err)
    }
}

impl Drop for Outcome {
    fn drop(&mut self) {
        if self.has_failed() {
            FAILING.fetch_sub(1, Relaxed);
        }
    }
}

/// Ends this worker's part of a launch that has failed. It may be waiting for the thread that did.
#[inline(always)]
pub fn give_up_if_failed() {
    #[cold]
    #[inline(never)]
    fn look() {
        // SAFETY: `catch` borrows the outcome for as long as the pointer is set.
        if unsafe { RUNNING.get().as_ref() }.is_some_and(Outcome::has_failed) {
            panic::resume_unwind(Box::new(()));
        }
    }
    if FAILING.load(Relaxed) != 0 {
        look();
    }
}

struct Raised(String);

/// Moves a fault that unwinds through a function of this library to the line that called the function.
///
/// The function forgets it on its way out, so it costs nothing unless there is a fault.
pub struct Blame {
    /// The function itself. Its helpers are in the same file, and the user's closures are not.
    pub callee: Site,
    /// Its call.
    pub caller: Site,
}

impl Drop for Blame {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn move_to(caller: Site, callee: Site) {
            if SITE.get().is_some_and(|site| site.file() == callee.file()) {
                SITE.set(Some(caller));
            }
        }
        move_to(self.caller, self.callee);
    }
}

/// Faults the running kernel. Where host code called a device function, panics.
#[cold]
#[inline(never)]
pub fn raise(message: String, site: Site) -> ! {
    if !RUNNING.get().is_null() && cfg!(panic = "unwind") {
        SITE.set(Some(site));
        panic::resume_unwind(Box::new(Raised(message)))
    }
    panic!("{message} at {site}")
}

/// [`raise`], with as little code at the caller as can be.
#[cold]
#[inline(never)]
pub fn raise_text(message: &'static str, site: Site) -> ! {
    raise(message.into(), site)
}

/// Runs kernel code, and gives the message of its fault with the place, if that is known.
pub fn catch(launch: &Outcome, run: impl FnOnce()) -> Result<(), (String, Option<Site>)> {
    let outer = RUNNING.replace(launch);
    let outcome = panic::catch_unwind(AssertUnwindSafe(run));
    RUNNING.set(outer);
    outcome.map_err(|payload| match payload.downcast::<Raised>() {
        Ok(raised) => (raised.0, SITE.take()),
        Err(other) => {
            let text = other
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(other.downcast_ref::<&str>().copied());
            (text.unwrap_or("a panic").into(), None)
        }
    })
}

/// The message for a bad index.
pub fn out_of_bounds_text(index: &[i128], extents: &[i128]) -> String {
    match (index, extents) {
        ([index], [len]) => format!("index {index} is out of bounds for length {len}"),
        _ => format!("index {index:?} is out of bounds for extents {extents:?}"),
    }
}

/// Faults on a bad index.
#[cold]
#[inline(never)]
pub fn out_of_bounds<const D: usize>(index: [i128; D], extents: [usize; D], site: Site) -> ! {
    raise(
        out_of_bounds_text(&index, &extents.map(|extent| extent as i128)),
        site,
    )
}

/// The message for a bad range.
pub fn bad_range_text(start: usize, end: usize, len: usize) -> String {
    format!("range {start}..{end} is out of bounds for length {len}")
}

/// Faults on a bad range.
#[cold]
#[inline(never)]
pub fn bad_range(start: usize, end: usize, len: usize, site: Site) -> ! {
    raise(bad_range_text(start, end, len), site)
}

/// The text of a caught panic.
pub fn panic_message(payload: Box<dyn std::any::Any + Send>) -> String {
    let text = payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or_else(|| payload.downcast_ref().copied());
    text.map(str::to_owned).unwrap_or_else(|| {
        // Dropping anything else might panic again.
        std::mem::forget(payload);
        "no message".into()
    })
}
