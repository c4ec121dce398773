//! The device's memory by its addresses.

use super::context::Context;
use super::devices::current;
use super::ranges::Span;
use super::table::{Place, Purpose};
use super::{Arrival, Async, refuse};
use crate::{Element, Result, plain};
use std::fmt;

/// An address in a device's memory. Each use checks it.
///
/// On CUDA it is the `CUdeviceptr`, and on the host a true address. On OpenCL, Vulkan and Sim only these routines understand it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DevicePtr(usize);

impl DevicePtr {
    /// The pointer with this address, such as one that C has passed.
    pub fn from_address(address: usize) -> Self {
        Self(address)
    }

    /// Its address.
    pub fn address(self) -> usize {
        self.0
    }

    /// The pointer so many bytes further on.
    pub fn byte_add(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    pub(super) fn place(self, context: &Context, len: usize) -> Result<Place> {
        let span = Span::new(self.0, len)?;
        match context.table().place(span)? {
            Some(place) => Ok(place),
            None => refuse(format!(
                "{span} are not in memory that these routines have allocated on {}",
                context.device.id()
            )),
        }
    }
}

impl fmt::Debug for DevicePtr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DevicePtr({:#x})", self.0)
    }
}

/// Device memory of unspecified values. For no bytes, it is the address zero.
pub fn malloc(bytes: usize) -> Result<DevicePtr> {
    if bytes == 0 {
        return Ok(DevicePtr(0));
    }
    let context = current()?;
    let (start, buffer) = context.allocate(bytes)?;
    context.table().add_memory(start, buffer, Purpose::Malloc);
    Ok(DevicePtr(start))
}

/// Frees what [`malloc`] gave, once its queued work has ended. It is an error if some of it is mapped.
pub fn free(memory: DevicePtr) -> Result<()> {
    match memory.0 {
        0 => Ok(()),
        start => current()?.table().free(start),
    }
}

/// Makes `host` present at memory from [`malloc`], with no copy, until [`unmap_data`]. On the host the addresses must be equal.
pub fn map_data<T: Element>(host: &[T], device: DevicePtr) -> Result<()> {
    let context = current()?;
    map(&context, Span::of(plain::bytes(host)?), device, |span| {
        refuse(format!(
            "{span} are not in memory that `malloc` gave on {}",
            context.device.id()
        ))
    })
}

/// `adopt` is asked for device memory that the table does not know.
pub fn map(
    context: &Context,
    host: Span,
    device: DevicePtr,
    adopt: impl FnOnce(Span) -> Result<crate::Buffer<u8>>,
) -> Result<()> {
    if context.is_host() {
        return if host.start == device.0 {
            Ok(())
        } else {
            refuse("cannot map data to another address on a device that shares the host's memory")
        };
    }
    if host.start == 0 || device.0 == 0 || host.len == 0 {
        return refuse(format!(
            "cannot map {host} to {:#x}: that takes two addresses, and at least one byte",
            device.0
        ));
    }
    let (span, mut table) = (Span::new(device.0, host.len)?, context.table());
    table.check_unmapped(host, device.0)?;
    if table.place(span)?.is_none() {
        table.add_memory(device.0, adopt(span)?.into(), Purpose::Foreign);
    }
    table.map(host, device.0, true);
    Ok(())
}

/// Undoes [`map_data`], with no copy. `host` must start where that did.
pub fn unmap_data<T>(host: &[T]) -> Result<()> {
    super::raw::unmap_data(host.as_ptr().cast())
}

/// Where the device has `host`, or `None` if that is absent. It is an error if it is partly present.
pub fn deviceptr<T>(host: &[T]) -> Result<Option<DevicePtr>> {
    Ok(super::raw::deviceptr(host.as_ptr().cast(), size_of_val(host))?.map(DevicePtr))
}

/// The host's address of a mapped byte of the device.
pub fn hostptr(device: DevicePtr) -> Result<Option<*const u8>> {
    let context = current()?;
    let address = if context.is_host() {
        Some(device.0)
    } else {
        context.table().host_address(device.0)
    };
    Ok(address.map(std::ptr::with_exposed_provenance))
}

/// Copies to memory from [`malloc`], or to the copy of present data. On the host that has none, so use [`update_device`](super::update_device).
pub fn memcpy_to_device<T: Element>(to: DevicePtr, from: &[T]) -> Result<()> {
    memcpy_to_device_async(to, from, Async::Sync)
}

/// As [`memcpy_to_device`], in a queue's order. It takes the values that `from` has now.
pub fn memcpy_to_device_async<T: Element>(
    to: DevicePtr,
    from: &[T],
    queue: impl Into<Async>,
) -> Result<()> {
    let (from, context) = (plain::bytes(from)?, current()?);
    if from.is_empty() {
        return Ok(());
    }
    context.write(from, &to.place(&context, from.len())?, queue.into())
}

/// The reverse of [`memcpy_to_device`].
pub fn memcpy_from_device<T: Element>(to: &mut [T], from: DevicePtr) -> Result<()> {
    let (to, context) = (plain::bytes_mut(to)?, current()?);
    if to.is_empty() {
        return Ok(());
    }
    context.read(&from.place(&context, to.len())?, to)
}

/// As [`memcpy_from_device`], in a queue's order.
pub fn memcpy_from_device_async<T: Element>(
    to: &mut [T],
    from: DevicePtr,
    queue: impl Into<Async>,
) -> Result<Arrival<'_>> {
    let (host, context) = (plain::bytes_mut(to)?, current()?);
    let stage = || context.stage(&from.place(&context, host.len())?, queue.into());
    Ok(Arrival {
        staged: (!host.is_empty()).then(stage).transpose()?,
        host,
    })
}
