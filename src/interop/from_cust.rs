//! The types of `cust` as ours, for our kernels in a program that is written with that crate.
//! [`to_cust`] is the other way.

#![allow(unsafe_code, reason = "it vouches for the handles in cust's types")]

use super::to_cust::{self, failed, finish, ordinal};
use super::{ForeignModule, NativeMemory, NativeQueue};
use crate::{
    Api, ApiKind, Buffer, BufferMut, BufferRef, Cuda, Device, Element, Error, Queue, QueueOptions,
    Result,
};
use alpaka_backends::cuda::keep_owner;
use alpaka_core::backend::{self, ForeignArgument, ForeignEntry, ForeignLibrary};
use cust::context::{Context, CurrentContext};
use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use cust::module::Module;
use cust::stream::Stream;
use cust::sys::{self, CUpointer_attribute};
use std::borrow::Cow;
use std::ffi::CStr;
use std::sync::Arc;
use std::{mem, ptr};

/// The device whose primary context this is. It is one of [`Cuda::devices`].
pub fn device(context: &Context) -> Result<Device<Cuda>> {
    let theirs = CurrentContext::set_current(context)
        .and_then(|()| CurrentContext::get_device())
        .map_err(failed("cuCtxGetDevice"))?;
    // A device's place in our list is at most its ordinal. Asking each would make a context on each.
    let devices = Cuda::devices()?;
    for device in devices.into_iter().take(theirs.as_raw() as usize + 1).rev() {
        if ordinal(&device)? == theirs.as_raw() {
            return Ok(device);
        }
    }
    let reason = format!("GPU {} is too old, or does not answer", theirs.as_raw());
    Err(Error::unavailable(ApiKind::Cuda, reason))
}

/// A queue on the stream, which it keeps alive. Pass an `Arc` to go on using the stream.
pub fn queue<A>(
    device: &Device<A>,
    stream: impl Into<Arc<Stream>>,
    options: QueueOptions,
) -> Result<Queue<A>> {
    let owner = stream.into();
    let native = NativeQueue::Cuda {
        stream: owner.as_inner().cast(),
    };
    // SAFETY: the owner keeps the stream valid. One of another context is refused.
    unsafe { device.__queue_from_native(native, options, |stream| keep_owner(stream, owner)) }
}

/// Borrows a buffer that is not empty, for any queue of the device. Nothing is copied.
///
/// This waits for the whole context, and dropping the result waits for the work on the buffer.
pub fn buffer<'a, T: Element + DeviceCopy, A>(
    device: &Device<A>,
    buffer: &'a mut DeviceBuffer<T>,
) -> Result<BorrowedBuffer<'a, T>> {
    let (context, pointer) = (to_cust::context(device)?, buffer.as_device_ptr().as_raw());
    if !buffer.is_empty() && !is_in(&context, ordinal(device)?, pointer) {
        return Err(Error::Invalid(format!(
            "this buffer of cust is not in the primary context of {}",
            device.id()
        )));
    }
    finish(&context)?;
    // SAFETY: the memory is the device's and holds these elements. The result owns it until ours is dropped.
    let ours = unsafe { device.buffer_from_native(NativeMemory::Cuda { pointer }, buffer.len()) }?;
    // SAFETY: so cust makes an empty buffer.
    let empty = unsafe { DeviceBuffer::from_raw_parts(DevicePointer::null(), 0) };
    Ok(BorrowedBuffer {
        ours: ours.into_any(),
        _theirs: Taken {
            buffer: mem::replace(buffer, empty),
            home: buffer,
        },
    })
}

/// A module that was loaded in the device's context, which the result keeps alive. Pass an `Arc` to go on using it.
pub fn module<A>(device: &Device<A>, module: impl Into<Arc<Module>>) -> Result<ForeignModule> {
    let loaded = Arc::new(Loaded {
        context: to_cust::context(device)?,
        module: module.into(),
    });
    // SAFETY: the driver refuses to launch a function of another context.
    Ok(unsafe { ForeignModule::__adopt(device.to_any(), Box::new(Library(loaded))) })
}

/// A buffer of cust, from [`buffer`].
#[derive(Debug)]
pub struct BorrowedBuffer<'a, T: DeviceCopy> {
    /// Dropped first, which waits for its work.
    ours: Buffer<T>,
    _theirs: Taken<'a, T>,
}

impl<T: DeviceCopy> BorrowedBuffer<'_, T> {
    /// Its elements, to read.
    pub fn view(&self) -> BufferRef<'_, T> {
        (&self.ours).into()
    }

    /// Its elements, to write.
    pub fn view_mut(&mut self) -> BufferMut<'_, T> {
        (&mut self.ours).into()
    }
}

/// A buffer that goes back to its place on drop. If this is forgotten, the memory leaks, and is not freed under a kernel.
#[derive(Debug)]
struct Taken<'a, T: DeviceCopy> {
    buffer: DeviceBuffer<T>,
    home: &'a mut DeviceBuffer<T>,
}

impl<T: DeviceCopy> Drop for Taken<'_, T> {
    fn drop(&mut self) {
        mem::swap(self.home, &mut self.buffer);
    }
}

fn is_in(context: &Context, ordinal: i32, pointer: u64) -> bool {
    use CUpointer_attribute::{CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    let (mut owner, mut device): (sys::CUcontext, i32) = (ptr::null_mut(), -1);
    // SAFETY: any address may be asked about, and each answer has its type. A failure leaves it as it is.
    unsafe {
        sys::cuPointerGetAttribute(
            (&raw mut owner).cast(),
            CU_POINTER_ATTRIBUTE_CONTEXT,
            pointer,
        );
        sys::cuPointerGetAttribute(
            (&raw mut device).cast(),
            CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
            pointer,
        );
    }
    // What is allocated in a stream's order belongs to a device, and to no context.
    owner == context.as_raw() || owner.is_null() && device == ordinal
}

struct Loaded {
    module: Arc<Module>,
    context: Context,
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // cust unloads a module in the current context, and this may be any thread.
        _ = CurrentContext::set_current(&self.context);
    }
}

struct Library(Arc<Loaded>);

impl ForeignLibrary for Library {
    fn entry(&self, name: &CStr) -> Result<Box<dyn ForeignEntry>> {
        let function = CurrentContext::set_current(&self.0.context)
            .and_then(|()| self.0.module.get_function(name.to_string_lossy()))
            .map_err(failed("cuModuleGetFunction"))?;
        Ok(Box::new(Entry {
            function: function.to_raw(),
            _module: self.0.clone(),
        }))
    }
}

struct Entry {
    function: sys::CUfunction,
    _module: Arc<Loaded>,
}

// SAFETY: the handle belongs to no thread, and a launch does not change it.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl ForeignEntry for Entry {
    unsafe fn launch(
        &self,
        stream: &mut dyn backend::Stream,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: &[ForeignArgument<'_>],
    ) -> Result<()> {
        let not_cudas =
            || Error::Internal("a module of cust met a handle that is not CUDA's".into());
        let (mut values, mut shared_bytes) = (Vec::<Cow<'_, [u8]>>::new(), 0);
        for argument in arguments {
            match *argument {
                ForeignArgument::Bytes(bytes) => values.push(bytes.into()),
                ForeignArgument::Memory(memory, offset) => {
                    let Some(NativeMemory::Cuda { pointer }) = memory.native(offset) else {
                        return Err(not_cudas());
                    };
                    values.push(pointer.to_ne_bytes().to_vec().into());
                }
                ForeignArgument::Shared(bytes) => shared_bytes += bytes as u32,
            }
        }
        let mut addresses =
            Vec::from_iter(values.iter().map(|value| value.as_ptr().cast_mut().cast()));
        // This also makes the context current.
        let Some(NativeQueue::Cuda { stream }) = stream.native() else {
            return Err(not_cudas());
        };
        // SAFETY: the function is loaded, the driver copies the values, and the caller vouches for the rest.
        let status = unsafe {
            sys::cuLaunchKernel(
                self.function,
                grid[0],
                grid[1],
                grid[2],
                block[0],
                block[1],
                block[2],
                shared_bytes,
                stream.cast(),
                addresses.as_mut_ptr(),
                ptr::null_mut(),
            )
        };
        if status == sys::CUresult::CUDA_SUCCESS {
            return Ok(());
        }
        Err(Error::driver(
            ApiKind::Cuda,
            "cuLaunchKernel",
            format!("{status:?}"),
        ))
    }
}
