//! Allocations, as the host model sees them.

use super::heap::Share;
use crate::messages::foreign_object;
use alpaka_ir::Result;
use alpaka_ir::backend::{ALIGNMENT, Memory};
use alpaka_ir::handles::NativeMemory;
use ash::vk::{self, Handle};
use std::any::Any;

/// A byte of a buffer, as copies and as shaders name it.
#[derive(Clone, Copy)]
pub struct Span {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub address: u64,
}

impl Span {
    /// The first byte of a buffer.
    ///
    /// # Safety
    ///
    /// It is the device's, is bound, and was made with `SHADER_DEVICE_ADDRESS`.
    pub unsafe fn of(device: &ash::Device, buffer: vk::Buffer) -> Self {
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
        Self {
            buffer,
            offset: 0,
            // SAFETY: the caller's promise.
            address: unsafe { device.get_buffer_device_address(&info) },
        }
    }

    pub fn after(self, bytes: usize) -> Self {
        Self {
            buffer: self.buffer,
            offset: self.offset + bytes as u64,
            address: self.address + bytes as u64,
        }
    }

    /// The first byte of an allocation.
    pub fn in_memory(memory: &dyn Memory) -> Result<Self> {
        let allocation = (memory as &dyn Any).downcast_ref::<Allocation>();
        allocation.map(Allocation::span).ok_or_else(foreign_object)
    }
}

pub enum Allocation {
    Ours(Share),
    /// A buffer of the user's.
    Adopted(Span),
}

impl Allocation {
    fn span(&self) -> Span {
        match self {
            Self::Ours(share) => share.span,
            Self::Adopted(span) => *span,
        }
    }
}

impl Memory for Allocation {
    fn host_address(&self) -> Option<*mut u8> {
        match self {
            Self::Ours(share) => share.host.map(|host| host.0),
            Self::Adopted(_) => None,
        }
    }

    fn alignment(&self) -> usize {
        1 << (self.span().address | ALIGNMENT as u64).trailing_zeros()
    }

    fn native(&self, offset: usize) -> Option<NativeMemory> {
        let span = self.span().after(offset);
        Some(NativeMemory::Vulkan {
            buffer: span.buffer.as_raw(),
            offset: span.offset as usize,
        })
    }
}
