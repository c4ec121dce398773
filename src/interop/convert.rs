//! What the conversions for `cust` and for `ocl` share.

use super::{ForeignCode, ForeignModule, NativeMemory};
use crate::{BufferMut, Device, Element, Error, Queue, Result};

/// The answer to a device of another back end than that of the crate `name`.
pub fn wrong_device<A>(device: &Device<A>, name: &str) -> Error {
    Error::Invalid(format!("{name} cannot drive {}", device.id()))
}

/// Waits for the queue and for the buffer's work on any other. Gives its memory and its length.
pub fn hand_over<T: Element, const D: usize, A>(
    queue: &Queue<A>,
    buffer: BufferMut<'_, T, D>,
) -> Result<(NativeMemory, usize)> {
    let (len, extents, pitches) = (buffer.len(), buffer.extents(), buffer.pitches());
    let is_dense = |flat: &BufferMut<'_, T>| len <= 1 || flat.pitches() == [size_of::<T>()];
    let flat = buffer.flattened().filter(is_dense).ok_or_else(|| {
        Error::Invalid(format!(
            "another crate takes only elements without gaps, and these {extents:?} have pitches of {pitches:?} bytes; copy them first"
        ))
    })?;
    let memory = queue.with_native([flat.into()], |_, [memory]| memory)?;
    queue.wait().map(|()| (memory, len))
}

pub fn on_the_host() -> Error {
    Error::Invalid("this buffer is the host's memory; give the other crate its `host_slice`".into())
}

pub fn code_of(module: &ForeignModule) -> Result<ForeignCode<'_>> {
    module.code().ok_or_else(|| {
        Error::Invalid("another crate has built this module; keep a clone of that one's".into())
    })
}
