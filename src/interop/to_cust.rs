//! Ours as the types of `cust`, for code that is written with that crate. [`from_cust`](super::from_cust) is the other way.
//!
//! Each call leaves the device's context current on its thread.

#![allow(unsafe_code, reason = "it makes cust's types from handles")]

use super::convert::{code_of, hand_over, on_the_host, wrong_device};
use super::{ForeignCode, ForeignModule, NativeDevice, NativeMemory, NativeQueue};
use crate::{ApiKind, BufferMut, Device, Element, Error, Queue, Result};
use cust::context::{Context, CurrentContext};
use cust::error::CudaError;
use cust::memory::{DeviceCopy, DevicePointer, DeviceSlice};
use cust::module::Module;
use cust::stream::Stream;
use cust::sys::CUstream;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, transmute};
use std::ops::{Deref, DerefMut};

/// The device's primary context, in which all its buffers and queues are.
pub fn context<A>(device: &Device<A>) -> Result<Context> {
    cust::device::Device::get_device(ordinal(device)?.cast_unsigned())
        .and_then(Context::new)
        .map_err(failed("cuDevicePrimaryCtxRetain"))
}

/// The queue's stream. What is queued there comes after the queue's work so far, and its waits cover that.
pub fn stream<A>(queue: &Queue<A>) -> Result<LentStream<'_>> {
    queue.flush()?;
    let NativeQueue::Cuda { stream } = queue.native()? else {
        return Err(wrong_device(queue.device(), "cust"));
    };
    // SAFETY: cust has no constructor for this. Its `Stream` is only the handle, which the queue keeps valid.
    let stream = unsafe { transmute::<CUstream, Stream>(stream.cast()) };
    Ok(LentStream(ManuallyDrop::new(stream), PhantomData))
}

/// A buffer, or a part without gaps, as a slice. Nothing is copied.
///
/// This waits for the queue and for the buffer's work, and dropping the result waits for the whole context.
/// In between, cust may so use any stream, or none. [`Queue::with_native`] needs no wait.
///
/// # Safety
///
/// The result is dropped, and nothing uses the memory after that. A `DeviceSlice` is `Copy`, so it could outlive the borrow.
pub unsafe fn slice<'a, T: Element + DeviceCopy, const D: usize, A>(
    queue: &Queue<A>,
    buffer: impl Into<BufferMut<'a, T, D>>,
) -> Result<LentSlice<'a, T>> {
    let context = context(queue.device())?;
    let (NativeMemory::Cuda { pointer }, len) = hand_over(queue, buffer.into())? else {
        return Err(on_the_host());
    };
    Ok(LentSlice {
        // SAFETY: these are the buffer's elements, which no work uses while it is borrowed.
        slice: unsafe { DeviceSlice::from_raw_parts(DevicePointer::from_raw(pointer), len) },
        context,
        borrow: PhantomData,
    })
}

/// The module's PTX, loaded once more. The two do not share their global variables.
pub fn module(module: &ForeignModule) -> Result<Module> {
    let _current = context(module.device())?;
    let ForeignCode::Ptx(text) = code_of(module)? else {
        return Err(wrong_device(module.device(), "cust"));
    };
    Module::from_ptx(text.trim_end_matches('\0'), &[]).map_err(failed("cuModuleLoadDataEx"))
}

/// A queue's stream, from [`stream`].
#[derive(Debug)]
pub struct LentStream<'a>(ManuallyDrop<Stream>, PhantomData<&'a ()>);

impl Deref for LentStream<'_> {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.0
    }
}

/// A buffer's memory, from [`slice()`].
#[derive(Debug)]
pub struct LentSlice<'a, T: DeviceCopy> {
    slice: DeviceSlice<T>,
    context: Context,
    borrow: PhantomData<&'a mut T>,
}

impl<T: DeviceCopy> Deref for LentSlice<'_, T> {
    type Target = DeviceSlice<T>;

    fn deref(&self) -> &DeviceSlice<T> {
        &self.slice
    }
}

impl<T: DeviceCopy> DerefMut for LentSlice<'_, T> {
    fn deref_mut(&mut self) -> &mut DeviceSlice<T> {
        &mut self.slice
    }
}

impl<T: DeviceCopy> Drop for LentSlice<'_, T> {
    fn drop(&mut self) {
        // This fails only with a context that is lost, which the next work reports.
        _ = finish(&self.context);
    }
}

/// Waits for all streams. Even cust's blocking copies and fills may return early, and our streams do not wait for them.
pub(super) fn finish(context: &Context) -> Result<()> {
    CurrentContext::set_current(context)
        .and_then(|()| CurrentContext::synchronize())
        .map_err(failed("cuCtxSynchronize"))
}

pub(super) fn ordinal<A>(device: &Device<A>) -> Result<i32> {
    match (device.properties().api == ApiKind::Cuda)
        .then(|| device.native())
        .transpose()?
    {
        Some(NativeDevice::Cuda { device, .. }) => Ok(device),
        _ => Err(wrong_device(device, "cust")),
    }
}

pub(super) fn failed(call: &'static str) -> impl Fn(CudaError) -> Error {
    move |error| Error::driver(ApiKind::Cuda, call, format!("{error:?}"))
}
