//! New buffers.

use super::Buffer;
use super::buffer::Owner;
use super::shape::Shape;
use crate::backend::{ALIGNMENT, Base, Side, freeze};
use crate::host::device::DeviceCore;
use crate::host::native::Copiers;
use crate::host::schedule::{Mirror, Origin, Requester, Role, RunsOn, Storage, Touch, Use, Work};
use crate::host::{BufferOptions, Queue};
use crate::lang::{Element, Extents};
use crate::stage::Layout;
use crate::{Error, MemoryKind, Options, Result};
use std::sync::{Arc, OnceLock};

/// The byte that each number of poisoned memory is made of.
const POISON: u8 = u8::MAX;

impl<A> Queue<A> {
    /// A new buffer of zeros.
    pub fn zeros<T: Element, const D: usize>(
        &self,
        extents: impl Extents<D>,
    ) -> Result<Buffer<T, D, A>> {
        self.allocate(extents, BufferOptions::default().zeroed())
    }

    /// A new buffer of any kind. Unless it is zeroed, its elements are unspecified, but valid.
    ///
    /// ```
    /// # use alpaka_core::{MemoryKind, host::{BufferOptions, Queue}};
    /// # fn example(queue: &Queue) -> alpaka_core::Result<()> {
    /// let mut staging = queue.allocate::<f32, 1>(1024, BufferOptions::new(MemoryKind::Pinned))?;
    /// staging.host_slice_mut()?.fill(1.0);
    /// let mut grid = queue.allocate::<f32, 2>([32, 32], BufferOptions::default().pitched())?;
    /// queue.copy(&staging, &mut grid)?;
    /// # Ok(()) }
    /// ```
    pub fn allocate<T: Element, const D: usize>(
        &self,
        extents: impl Extents<D>,
        options: BufferOptions,
    ) -> Result<Buffer<T, D, A>> {
        let (owner, shape) = self.as_any().allocate_shaped(
            element_bytes::<T>(),
            T::__layout,
            extents.to_array(),
            options,
        )?;
        Ok(Buffer::new(owner, shape))
    }

    /// A new buffer of one dimension, with a copy of `data`. It is not ordered behind the queue's work.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<Buffer<T, 1, A>> {
        self.upload_shaped(data, data.len())
    }

    /// As [`upload`](Self::upload), for extents whose product is the length of `data`.
    pub fn upload_shaped<T: Element, const D: usize>(
        &self,
        data: &[T],
        extents: impl Extents<D>,
    ) -> Result<Buffer<T, D, A>> {
        // SAFETY: that is the slice.
        let (owner, shape) = unsafe {
            self.as_any().upload_bytes(
                element_bytes::<T>(),
                (data.as_ptr().cast(), data.len()),
                extents.to_array(),
            )
        }?;
        Ok(Buffer::new(owner, shape))
    }
}

impl Queue {
    #[inline(never)]
    fn allocate_shaped<const D: usize>(
        &self,
        size: usize,
        layout: fn() -> Layout,
        extents: [usize; D],
        options: BufferOptions,
    ) -> Result<(Owner, Shape<D>)> {
        let (shape, bytes) = shape(&self.device().core, size, extents, options)?;
        Ok((
            self.allocate_storage(Request::new(&shape, bytes, options), layout)?,
            shape,
        ))
    }

    fn allocate_storage(&self, request: Request<'_>, layout: fn() -> Layout) -> Result<Owner> {
        let Request {
            extents,
            strides,
            bytes,
            options,
        } = request;
        let rank = extents.len();
        let (mut poison, mut is_numbers) = (Vec::new(), true);
        if !options.is_zeroed {
            poison.resize(strides[rank - 1], 0);
            is_numbers = layout().mark_numbers(&mut poison);
        }
        let is_poisoned = !options.is_zeroed && Options::current()?.poison;
        let is_patterned = is_poisoned && !is_numbers;
        // The host is about to write other kinds, and should not have to wait for their last owner.
        let tail = self
            .schedule()
            .only_tail()
            .filter(|_| !is_patterned && options.kind == MemoryKind::Device);
        let requester = Requester {
            queue: Some(self.schedule().id),
            tail,
        };
        let mut storage = reserve(&self.device().core, request, &requester)?;
        if is_patterned && bytes > 0 {
            let pitch = if rank > 1 { strides[rank - 2] } else { bytes };
            let mut row = poison.repeat(extents[rank - 1]);
            row.resize(pitch, 0);
            // SAFETY: the memory is new and idle, and the rows are as many bytes.
            unsafe {
                storage.write_now(row.repeat(bytes / pitch).as_ptr(), bytes, &self.copiers())
            }?;
        }
        storage.discarded = (!options.is_zeroed).then(OnceLock::new);
        let owner = Owner(storage.into());
        if (options.is_zeroed || is_poisoned || !is_numbers) && !is_patterned && bytes > 0 {
            self.initialise(&owner.0, bytes, if is_poisoned { POISON } else { 0 })?;
        }
        Ok(owner)
    }

    /// # Safety
    ///
    /// `data` has `len` elements of this size.
    #[inline(never)]
    unsafe fn upload_bytes<const D: usize>(
        &self,
        size: usize,
        (data, len): (*const u8, usize),
        extents: [usize; D],
    ) -> Result<(Owner, Shape<D>)> {
        let options = BufferOptions::default();
        Shape::dense_of(size, len, extents)?;
        let (shape, bytes) = shape(&self.device().core, size, extents, options)?;
        // SAFETY: the shape is dense, and has the length of `data`.
        Ok((
            unsafe { self.upload_storage(Request::new(&shape, bytes, options), data) }?,
            shape,
        ))
    }

    /// # Safety
    ///
    /// `data` has the bytes of the request.
    unsafe fn upload_storage(&self, request: Request<'_>, data: *const u8) -> Result<Owner> {
        let (device, bytes) = (&self.device().core, request.bytes);
        let requester = Requester {
            queue: Some(self.schedule().id),
            tail: None,
        };
        let storage = reserve(device, request, &requester)?;
        let _span = tracing::debug_span!("copy", device = device.id(), bytes).entered();
        if bytes > 0 {
            // SAFETY: the caller's promise, and the memory is new and idle.
            unsafe { storage.write_now(data, bytes, &self.copiers()) }?;
        }
        Ok(Owner(storage.into()))
    }

    fn initialise(&self, storage: &Arc<Storage>, bytes: usize, value: u8) -> Result<()> {
        let runs_on = if storage.is_on_host() {
            RunsOn::Host
        } else {
            RunsOn::Stream
        };
        let work = Work {
            role: Role::Setup,
            ..Work::on(runs_on, vec![Use::whole(storage, Touch::Overwrite)])
        };
        let (storage, copiers) = (storage.clone(), self.copiers());
        // SAFETY: the work may write all of the memory.
        self.submit(work, move |turn| unsafe {
            match storage.base() {
                Base::Host(start) => copiers.fill(start, value, bytes),
                Base::Device(memory) => turn.port().stream.fill(memory, 0, bytes, value)?,
            }
            if storage.options.is_zeroed {
                Ok(())
            } else {
                storage.memory().discard()
            }
        })
    }
}

impl Storage {
    /// The zeroed memory of a device-global variable.
    pub fn global(device: &Arc<DeviceCore>, bytes: usize) -> Result<Self> {
        // Reserved first, so that a size that is too large is an error before the host tries it.
        let options = BufferOptions::default();
        let (shape, _) = shape(device, 1, [bytes], options)?;
        let request = Request::new(&shape, bytes, options);
        let mut storage = reserve(device, request, &Requester::default())?;
        if bytes > 0 {
            // SAFETY: the memory is new and idle, and has so many bytes.
            unsafe {
                storage.write_now(
                    vec![0u8; bytes].as_ptr(),
                    bytes,
                    &Copiers::new(device, None),
                )
            }?;
        }
        if let Origin::Pool(block) = &storage.origin {
            storage.origin = Origin::Global(block.clone());
        }
        Ok(storage)
    }

    /// # Safety
    ///
    /// Both sides have so many bytes, not zero, and no work uses the storage.
    unsafe fn write_now(&self, from: *const u8, bytes: usize, copiers: &Copiers) -> Result<()> {
        let [from, to] =
            [Base::Host(from.cast_mut()), self.base()].map(|base| Side::row(base, 0, bytes));
        // SAFETY: the caller's promise.
        unsafe {
            match self.device.as_ref().filter(|_| !self.is_on_host()) {
                Some(device) => device.copy_now(from, to, [bytes, 1, 1]),
                None => copiers.copy(from, to, [bytes, 1, 1]),
            }
        }
    }
}

/// A buffer to be made. It has no type or rank, so that a program has one copy of the code that takes it.
#[derive(Clone, Copy)]
struct Request<'a> {
    extents: &'a [usize],
    strides: &'a [usize],
    bytes: usize,
    options: BufferOptions,
}

impl<'a> Request<'a> {
    fn new<const D: usize>(shape: &'a Shape<D>, bytes: usize, options: BufferOptions) -> Self {
        Self {
            extents: &shape.extents,
            strides: &shape.strides,
            bytes,
            options,
        }
    }
}

/// The size of `T`, if a buffer can align it.
const fn element_bytes<T>() -> usize {
    const {
        assert!(
            align_of::<T>() <= ALIGNMENT,
            "an element cannot be aligned to more than 128 bytes"
        )
    };
    size_of::<T>()
}

/// The shape and the size of a new buffer.
fn shape<const D: usize>(
    device: &DeviceCore,
    size: usize,
    extents: [usize; D],
    options: BufferOptions,
) -> Result<(Shape<D>, usize)> {
    let pitch = if options.is_pitched { ALIGNMENT } else { 1 };
    match Shape::padded(extents, size, pitch) {
        Some(padded) => Ok(padded),
        None => Err(refusal(
            device,
            &extents,
            size,
            "the size does not fit in an address",
        )),
    }
}

fn refusal(device: &DeviceCore, extents: &[usize], size: usize, reason: &str) -> Error {
    let what = format!("{extents:?} elements of {size} bytes");
    Error::allocation(what, &device.properties().name, reason.to_owned())
}

/// Memory of any contents. Only work on the stream of `requester.tail` may still use it.
fn reserve(
    device: &Arc<DeviceCore>,
    request: Request<'_>,
    requester: &Requester,
) -> Result<Storage> {
    crate::fork::check()?;
    let Request {
        extents,
        strides,
        bytes,
        options,
    } = request;
    let (properties, kind) = (device.properties(), options.kind);
    let refuse = |reason: String| refusal(device, extents, strides[strides.len() - 1], &reason);
    let _span = tracing::debug_span!("allocate", device = device.id(), bytes, ?kind).entered();
    let is_devices =
        matches!(kind, MemoryKind::Device | MemoryKind::Unified) || properties.shares_host_memory;
    if let Some(total) = properties
        .total_memory
        .filter(|&total| is_devices && bytes as u64 > total)
    {
        return Err(refuse(format!("that is {bytes} bytes, and it has {total}")));
    }
    let (block, pending) = device
        .pool
        .take(device, kind, bytes, requester)
        .map_err(refuse)?;
    block.memory.host_address().into_iter().for_each(freeze);
    let mirror = block
        .mirror
        .as_ref()
        .and_then(|memory| Some(Mirror::new(memory.host_address()?, bytes)));
    let mut storage = Storage::new(
        Origin::Pool(block),
        Some(device),
        options,
        extents,
        strides,
        pending,
    );
    storage.mirror = mirror;
    Ok(storage)
}
