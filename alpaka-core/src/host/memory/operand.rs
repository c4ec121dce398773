//! A buffer as a kernel's argument.

use crate::handles::NativeMemory;
use crate::host::device::DeviceCore;
use crate::host::schedule::Use;
use crate::{ApiKind, MemoryKind};
use std::sync::Arc;

#[derive(Clone)]
pub struct Operand {
    pub used: Use,
    /// Of its first element in [`Storage::memory`].
    pub offset: usize,
    pub element_bytes: usize,
}

impl Operand {
    /// Whether both are the same part of one buffer, whatever is done to it.
    #[inline]
    pub fn is_same_memory(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.used.storage, &other.used.storage)
            && (self.used.footprint, self.offset) == (other.used.footprint, other.offset)
    }

    pub fn native(&self) -> Option<NativeMemory> {
        self.used.storage.memory().native(self.offset)
    }

    /// Says why a kernel of `device` cannot take this argument. A read-only view always counts as read,
    /// and a writable one only if the kernel `is_seen_to_read` it.
    pub fn check(&self, device: &DeviceCore, is_seen_to_read: bool) -> Result<(), String> {
        let storage = &self.used.storage;
        let is_reached = if storage.is_on_host() {
            device.properties().api == ApiKind::Cpu
        } else {
            storage.is_on(device)
        };
        if !is_reached {
            let place = match &storage.device {
                Some(other) if storage.options.kind != MemoryKind::Pinned => other.id(),
                _ => "the host".into(),
            };
            return Err(format!(
                "a buffer is on {place}; copy it to a buffer of this device"
            ));
        }
        let access = storage.options.kernel_access;
        let writes = self.used.touch.writes();
        match access.forbids(is_seen_to_read || !writes, writes) {
            Some(verb) => Err(format!(
                "it may {verb} a buffer whose kernel access is {access:?}"
            )),
            None => Ok(()),
        }
    }
}
