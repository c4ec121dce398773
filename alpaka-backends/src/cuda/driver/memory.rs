//! Memory. Addresses are unified, so host memory has the same one on the device.

use super::api::{self, Status};
use super::context::Context;
use super::types::{self, CUdeviceptr};
use crate::messages::{foreign_object, not_loaded};
use alpaka_ir::backend::{ALIGNMENT, Base, Memory};
use alpaka_ir::handles::NativeMemory;
use alpaka_ir::{Error, MemoryKind, Result};
use std::any::Any;
use std::ptr;
use std::sync::Arc;

pub struct Allocation {
    address: CUdeviceptr,
    /// Memory that someone else owns has none.
    kind: Option<MemoryKind>,
    context: Arc<Context>,
}

impl Memory for Allocation {
    fn host_address(&self) -> Option<*mut u8> {
        let is_shared = self.kind.is_some_and(|kind| kind != MemoryKind::Device);
        is_shared.then(|| ptr::with_exposed_provenance_mut(self.address as usize))
    }

    fn alignment(&self) -> usize {
        1 << self.address.trailing_zeros().min(ALIGNMENT.ilog2())
    }

    fn native(&self, offset: usize) -> Option<NativeMemory> {
        let pointer = self.address + offset as u64;
        Some(match self.kind {
            Some(MemoryKind::Pinned) => NativeMemory::Host {
                pointer: ptr::with_exposed_provenance_mut(pointer as usize),
            },
            _ => NativeMemory::Cuda { pointer },
        })
    }
}

impl Allocation {
    /// The driver aligns to 256 bytes. Running out of memory does the context no harm.
    pub fn new(context: Arc<Context>, kind: MemoryKind, bytes: usize) -> Result<Self> {
        context.enter()?;
        let mut address = 0;
        // SAFETY: `address` is writable, and as large as a pointer.
        unsafe {
            match kind {
                MemoryKind::Pinned | MemoryKind::Mapped => {
                    let flags = types::CU_MEMHOSTALLOC_PORTABLE | types::CU_MEMHOSTALLOC_DEVICEMAP;
                    api::cuMemHostAlloc(&mut address, bytes, flags).check("cuMemHostAlloc")
                }
                MemoryKind::Unified => {
                    let flags = types::CU_MEM_ATTACH_GLOBAL;
                    let allocate =
                        api::cuMemAllocManaged().ok_or_else(|| not_loaded("cuMemAllocManaged"))?;
                    allocate(&mut address, bytes, flags).check("cuMemAllocManaged")
                }
                _ => api::cuMemAlloc_v2(&mut address, bytes).check("cuMemAlloc"),
            }
        }?;
        Ok(Self {
            address,
            kind: Some(kind),
            context,
        })
    }

    pub fn adopt(context: Arc<Context>, address: CUdeviceptr) -> Self {
        Self {
            address,
            kind: None,
            context,
        }
    }

    pub fn address_of(memory: &dyn Memory, offset: usize) -> Result<CUdeviceptr> {
        let allocation = (memory as &dyn Any).downcast_ref::<Self>();
        Ok(allocation.ok_or_else(foreign_object)?.address + offset as u64)
    }

    pub fn address_in(base: Base<'_>, offset: usize) -> Result<CUdeviceptr> {
        match base {
            Base::Host(start) => Ok((start.expose_provenance() + offset) as u64),
            Base::Device(memory) => Self::address_of(memory, offset),
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(kind) = self.kind.filter(|_| self.context.enter().is_ok()) {
            // SAFETY: the allocation is ours, and outlives the work that uses it.
            unsafe {
                match kind {
                    MemoryKind::Pinned | MemoryKind::Mapped => api::cuMemFreeHost(self.address),
                    _ => api::cuMemFree_v2(self.address),
                }
            }
            .ignore();
        }
    }
}

/// Keeps the user's memory pinned.
pub struct Pin {
    start: *mut u8,
    context: Arc<Context>,
}

impl Pin {
    /// Memory that the driver has allocated or pinned already needs nothing. Safe code can only
    /// borrow that from its owner, which so outlives the result.
    ///
    /// # Safety
    ///
    /// There are `bytes` bytes at `start`, not zero, that outlive the result.
    pub unsafe fn new(context: Arc<Context>, start: *mut u8, bytes: usize) -> Result<Option<Self>> {
        context.enter()?;
        if is_known(start) && is_known(start.wrapping_add(bytes - 1)) {
            return Ok(None);
        }
        // SAFETY: the caller's promise.
        match unsafe { api::cuMemHostRegister_v2(start, bytes, types::CU_MEMHOSTREGISTER_PORTABLE) }
        {
            Status::ALREADY_REGISTERED => Err(Error::Invalid(
                "cannot pin a slice of which other code has pinned a part; lend that part and the \
                 rest separately"
                    .into(),
            )),
            status => status.check("cuMemHostRegister"),
        }?;
        Ok(Some(Self { start, context }))
    }
}

/// Whether the driver has allocated or pinned this byte. A context must be current.
fn is_known(byte: *mut u8) -> bool {
    let (what, mut kind) = (types::CUpointer_attribute::MemoryType, 0_u32);
    // SAFETY: any address may be asked about, and the answer has 32 bits.
    let status =
        unsafe { api::cuPointerGetAttribute((&raw mut kind).cast(), what, byte.addr() as u64) };
    status == Status::SUCCESS
}

impl Drop for Pin {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: we registered it, and its work has ended.
            unsafe { api::cuMemHostUnregister(self.start) }.ignore();
        }
    }
}
