//! Whether overflow is a fault in the library's methods, such as `abs` and `sum`.
//!
//! std's methods follow `overflow-checks` of the crate that calls them. A method cannot be told that
//! without another parameter, so each device function of a user's leaves it here while it runs.

use std::cell::Cell;

thread_local! {
    static CALLER_CHECKS: Cell<bool> = const { Cell::new(alpaka_macros::checks_overflow!()) };
}

/// The setting of the innermost open function that is not the library's.
#[inline(always)]
pub fn caller_checks() -> bool {
    CALLER_CHECKS.get()
}

/// Sets it, and gives what to set again on leaving.
#[inline(always)]
pub fn replace_caller_checks(checks: bool) -> bool {
    CALLER_CHECKS.replace(checks)
}

/// Sets it back when dropped. Fibers share it, and their functions do not end in the order that they began.
pub(super) struct KeptSetting(bool);

impl KeptSetting {
    pub(super) fn new() -> Self {
        Self(caller_checks())
    }
}

impl Drop for KeptSetting {
    fn drop(&mut self) {
        replace_caller_checks(self.0);
    }
}
