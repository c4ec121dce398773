//! How the Rust form calls the library.

use crate::stage::Place;
use alpaka_macros::device;

/// Calls `function`, which the Rust form compiles once and does not inline: a kernel would take long to
/// build with a copy for each call.
#[device]
#[twin(|stage, args, _| stage.invoke(Place::Value(args[1].clone()), vec![args[0].clone()]))]
pub fn outlined<A, R>(arguments: A, function: impl FnOnce(A) -> R) -> R {
    dispatch(arguments, function)
}

/// The baseline of x86-64 has no fused multiply-add, so there each is a call of the C library. A second
/// copy has the instruction, and runs if the CPU does too. Both give the same bits.
#[inline(always)]
fn dispatch<A, R>(arguments: A, function: impl FnOnce(A) -> R) -> R {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "fma")))]
    if std::arch::is_x86_feature_detected!("fma") {
        // SAFETY: the CPU has the feature.
        return unsafe { with_fma(arguments, function) };
    }
    as_built(arguments, function)
}

#[cfg(all(target_arch = "x86_64", not(target_feature = "fma")))]
#[target_feature(enable = "fma")]
#[inline(never)]
fn with_fma<A, R>(arguments: A, function: impl FnOnce(A) -> R) -> R {
    function(arguments)
}

#[inline(never)]
fn as_built<A, R>(arguments: A, function: impl FnOnce(A) -> R) -> R {
    function(arguments)
}
