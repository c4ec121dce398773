//! The back ends of `alpaka`: one folder each, with the emitter apart from the driver calls.

pub mod sim;

/// The answer to a [`High`](alpaka_core::ir::High) statement, which no valid program holds.
fn not_lowered() -> alpaka_core::Error {
    alpaka_core::Error::Internal("a back end met a statement that was not lowered".into())
}
