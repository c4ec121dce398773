//! The errors and texts that several back ends share.

use alpaka_ir::{BinaryOp, Error};

/// The answer to a [`High`](alpaka_ir::High) statement, which no valid program holds.
pub fn not_lowered() -> Error {
    Error::Internal("a back end met a statement that was not lowered".into())
}

/// The answer to an atomic update that no valid program holds.
pub fn not_atomic(op: BinaryOp) -> Error {
    Error::Internal(format!("a back end met an atomic {op:?}"))
}

/// The answer to an operation that the emitter's legalisations remove.
pub fn not_legalised(op: impl std::fmt::Debug) -> Error {
    Error::Internal(format!("an emitter met a {op:?} that was not legalised"))
}

pub fn no_warps() -> Error {
    Error::Internal("a vote or a shuffle reached a back end that has none".into())
}

pub fn no_matrix_unit() -> Error {
    Error::Internal("an instruction of a matrix unit reached a back end that lacks it".into())
}

pub fn foreign_object() -> Error {
    Error::Internal("a back end was given another one's memory or stream".into())
}

#[cfg(not(all(feature = "cuda", feature = "opencl", feature = "vulkan")))]
pub fn not_compiled_in(api: alpaka_ir::ApiKind) -> Error {
    let reason = format!("it is not compiled in; enable the feature `{api}` of alpaka-rs");
    Error::unavailable(api, reason)
}

/// The answer to a call of an optional function that is missing, which the device's properties rule out.
#[cfg(any(feature = "cuda", feature = "opencl"))]
pub fn not_loaded(function: &str) -> Error {
    Error::Internal(format!("the driver lacks {function}"))
}

/// What a driver wrote into a buffer: the text before the first NUL, trimmed.
#[cfg(any(feature = "cuda", feature = "opencl"))]
pub fn text_of(buffer: &[u8]) -> String {
    let text = buffer.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim().into()
}

pub fn wrong_api(api: alpaka_ir::ApiKind, handle: impl std::fmt::Debug) -> Error {
    Error::Invalid(format!("{handle:?} is no handle of {api}"))
}
