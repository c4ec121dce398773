//! New buffers.

use super::Buffer;
use super::borrow::Shape;
use crate::backend::{ALIGNMENT, Base, Side, freeze};
use crate::host::device::DeviceCore;
use crate::host::native::Copiers;
use crate::host::schedule::{
    Mirror, Origin, QueueId, Requester, Role, RunsOn, Storage, Touch, Use, Work,
};
use crate::host::{BufferOptions, Queue};
use crate::lang::{Element, Extents};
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
        let (mut poison, mut is_numbers) = (Vec::new(), true);
        if !options.is_zeroed {
            poison.resize(size_of::<T>(), 0);
            is_numbers = T::__layout().mark_numbers(&mut poison);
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
        let (mut storage, shape, bytes) =
            reserve::<T, D>(&self.device().core, extents.to_array(), options, &requester)?;
        if is_patterned && bytes > 0 {
            let pitch = if D > 1 { shape.strides[D - 2] } else { bytes };
            let mut row = poison.repeat(shape.extents[D - 1]);
            row.resize(pitch, 0);
            // SAFETY: the memory is new and idle, and the rows are as many bytes.
            unsafe {
                storage.write_now(row.repeat(bytes / pitch).as_ptr(), bytes, &self.copiers())
            }?;
        }
        storage.discarded = (!options.is_zeroed).then(OnceLock::new);
        let buffer = Buffer::new(storage, shape);
        if (options.is_zeroed || is_poisoned || !is_numbers) && !is_patterned && bytes > 0 {
            self.initialise(&buffer.owner.0, bytes, if is_poisoned { POISON } else { 0 })?;
        }
        Ok(buffer)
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
        let (storage, shape) = upload(
            &self.device().core,
            (self.schedule().id, self.copiers()),
            data,
            extents.to_array(),
        )?;
        Ok(Buffer::new(storage, shape))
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
        let (mut storage, ..) = reserve::<u8, 1>(
            device,
            [bytes],
            BufferOptions::default(),
            &Requester::default(),
        )?;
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

fn upload<T: Element, const D: usize>(
    device: &Arc<DeviceCore>,
    (queue, copiers): (QueueId, Copiers),
    data: &[T],
    extents: [usize; D],
) -> Result<(Storage, Shape<D>)> {
    Shape::dense::<T>(data.len(), extents)?;
    let (storage, shape, bytes) = reserve::<T, D>(
        device,
        extents,
        BufferOptions::default(),
        &Requester {
            queue: Some(queue),
            tail: None,
        },
    )?;
    let _span = tracing::debug_span!("copy", device = device.id(), bytes).entered();
    if bytes > 0 {
        // SAFETY: the memory is new and idle, and as large as `data`.
        unsafe { storage.write_now(data.as_ptr().cast(), bytes, &copiers) }?;
    }
    Ok((storage, shape))
}

/// Memory of any contents, with its shape and size. Only work on the stream of `requester.tail` may
/// still use it.
fn reserve<T, const D: usize>(
    device: &Arc<DeviceCore>,
    extents: [usize; D],
    options: BufferOptions,
    requester: &Requester,
) -> Result<(Storage, Shape<D>, usize)> {
    const {
        assert!(
            align_of::<T>() <= ALIGNMENT,
            "an element cannot be aligned to more than 128 bytes"
        )
    };
    crate::fork::check()?;
    let (properties, kind) = (device.properties(), options.kind);
    let refuse = |reason: String| {
        Error::allocation(
            format!("{extents:?} elements of {} bytes", size_of::<T>()),
            &properties.name,
            reason,
        )
    };
    let shape = Shape::padded(
        extents,
        size_of::<T>(),
        if options.is_pitched { ALIGNMENT } else { 1 },
    );
    let (shape, bytes) =
        shape.ok_or_else(|| refuse("the size does not fit in an address".into()))?;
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
        &shape.extents,
        &shape.strides,
        pending,
    );
    storage.mirror = mirror;
    Ok((storage, shape, bytes))
}
