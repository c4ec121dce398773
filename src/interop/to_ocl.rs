//! Ours as the types of `ocl`, for code that is written with that crate. [`from_ocl`](super::from_ocl) is the other way.

#![allow(unsafe_code, reason = "it makes ocl's types from handles")]

use super::convert::{code_of, hand_over, on_the_host, wrong_device};
use super::{ForeignCode, ForeignModule, NativeDevice, NativeMemory, NativeQueue};
use crate::{ApiKind, BufferMut, Device, Element, Error, Queue, Result};
use ocl::OclPrm;
use ocl::core::{self, BufferRegion, Mem, MemFlags, MemInfo, MemInfoResult};
use std::ffi::c_void;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Deref;

/// The device's context, in which all its buffers and queues are, and the device in it.
pub fn context<A>(device: &Device<A>) -> Result<(ocl::Context, ocl::Device)> {
    let native = (device.properties().api == ApiKind::OpenCl).then(|| device.native());
    let Some(NativeDevice::OpenCl {
        device, context, ..
    }) = native.transpose()?
    else {
        return Err(wrong_device(device, "ocl"));
    };
    // SAFETY: both are alive, and the context gets a reference of its own.
    unsafe {
        let context = core::Context::from_raw_copied_ptr(context);
        Ok((context.into(), core::DeviceId::from_raw(device).into()))
    }
}

/// The same command queue. What is queued there comes after our work so far, and our waits cover that.
pub fn queue<A>(queue: &Queue<A>) -> Result<ocl::Queue> {
    let (context, device) = context(queue.device())?;
    queue.flush()?;
    let NativeQueue::OpenCl { queue: handle } = queue.native()? else {
        return Err(wrong_device(queue.device(), "ocl"));
    };
    // ocl takes a handle only in exchange for one of its own.
    let mut theirs =
        ocl::Queue::new(&context, device, None).map_err(failed("clCreateCommandQueue"))?;
    // SAFETY: it is alive, and gets a reference of its own.
    *theirs = unsafe { core::CommandQueue::from_raw_copied_ptr(handle) };
    Ok(theirs)
}

/// A buffer, or a part without gaps, as one whose default queue is `queue`. Nothing is copied.
///
/// This waits for the queue and for the buffer's work, and dropping the result waits for the queue again.
/// A part must not be empty, and must start at a multiple of the device's `CL_DEVICE_MEM_BASE_ADDR_ALIGN`.
///
/// # Safety
///
/// Once the result is dropped, nothing uses the memory: no clone, no kernel that has kept it as an
/// argument, and no command on another queue.
pub unsafe fn buffer<'a, T: Element + OclPrm, const D: usize, A>(
    queue: &Queue<A>,
    buffer: impl Into<BufferMut<'a, T, D>>,
) -> Result<LentBuffer<'a, T>> {
    let default_queue = self::queue(queue)?;
    let (NativeMemory::OpenCl { buffer, offset }, len) = hand_over(queue, buffer.into())? else {
        return Err(on_the_host());
    };
    // ocl takes a handle only in exchange for one of that length. Nothing touches that one's memory.
    // SAFETY: no memory of the host is lent.
    let mut theirs =
        unsafe { ocl::Buffer::new(default_queue, MemFlags::new().read_write(), len, None) }
            .map_err(failed("clCreateBuffer"))?;
    // SAFETY: the borrow keeps it alive.
    *theirs = unsafe { tail(buffer, offset) }?;
    Ok(LentBuffer(theirs, PhantomData))
}

/// The module's code, built once more.
pub fn program(module: &ForeignModule) -> Result<ocl::Program> {
    let (context, device) = context(module.device())?;
    let mut builder = ocl::Program::builder();
    match code_of(module)? {
        ForeignCode::OpenClC { source, options } => builder.src(source).cmplr_opt(options),
        ForeignCode::SpirV(bytes) => builder.il(bytes),
        _ => return Err(wrong_device(module.device(), "ocl")),
    };
    builder
        .devices(device)
        .build(&context)
        .map_err(failed("clBuildProgram"))
}

/// A buffer's memory, from [`buffer`].
#[derive(Debug)]
pub struct LentBuffer<'a, T: OclPrm>(ocl::Buffer<T>, PhantomData<&'a mut T>);

impl<T: OclPrm> Deref for LentBuffer<'_, T> {
    type Target = ocl::Buffer<T>;

    fn deref(&self) -> &ocl::Buffer<T> {
        &self.0
    }
}

impl<T: OclPrm> Drop for LentBuffer<'_, T> {
    fn drop(&mut self) {
        // `Drop` cannot report, and a queue that has failed fails the next work too.
        _ = self.0.default_queue().map(ocl::Queue::finish);
    }
}

/// What follows `offset`, as a memory object.
///
/// # Safety
///
/// `buffer` is a memory object of more than `offset` bytes.
unsafe fn tail(buffer: *mut c_void, offset: usize) -> Result<Mem> {
    // SAFETY: the caller's promise, and it gets a reference of its own.
    let whole = unsafe { Mem::from_raw_copied_ptr(buffer) };
    if offset == 0 {
        return Ok(whole);
    }
    let ask = |what: MemInfo| {
        core::get_mem_object_info(&whole, what).map_err(failed("clGetMemObjectInfo"))
    };
    let (
        MemInfoResult::AssociatedMemobject(parent),
        MemInfoResult::Offset(start),
        MemInfoResult::Size(bytes),
    ) = (
        ask(MemInfo::AssociatedMemobject)?,
        ask(MemInfo::Offset)?,
        ask(MemInfo::Size)?,
    )
    else {
        return Err(Error::Internal("ocl answered another question".into()));
    };
    // A sub-buffer can have none of its own.
    let region = BufferRegion::<u8>::new(start + offset, bytes - offset);
    core::create_sub_buffer(
        parent.as_ref().unwrap_or(&whole),
        MemFlags::empty(),
        &region,
    )
    .map_err(failed("clCreateSubBuffer"))
}

pub(super) fn failed<E: Display>(call: &'static str) -> impl Fn(E) -> Error {
    move |error| Error::driver(ApiKind::OpenCl, call, error.to_string().trim())
}
