//! What sort of buffer to allocate.

use crate::MemoryKind;

/// What kernels, or the host, may do with a buffer. Anything else is an error, on every back end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Access {
    /// Anything.
    #[default]
    ReadWrite,
    /// Read it.
    ReadOnly,
    /// Write it.
    WriteOnly,
    /// Nothing.
    None,
}

impl Access {
    /// The word for what it forbids, if the use does that.
    pub(super) fn forbids(self, reads: bool, writes: bool) -> Option<&'static str> {
        match self {
            Self::WriteOnly | Self::None if reads => Some("read"),
            Self::ReadOnly | Self::None if writes => Some("write"),
            _ => None,
        }
    }
}

/// For [`Queue::allocate`](crate::host::Queue::allocate). The default is device memory without gaps,
/// that anyone may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct BufferOptions {
    pub(super) kind: MemoryKind,
    pub(super) is_pitched: bool,
    pub(super) is_zeroed: bool,
    pub(super) kernel_access: Access,
    pub(super) host_access: Access,
}

impl BufferOptions {
    /// Memory of this kind.
    pub fn new(kind: MemoryKind) -> Self {
        Self {
            kind,
            ..Self::default()
        }
    }

    /// Starts each row at a multiple of 128 bytes, which a GPU reads fastest.
    pub fn pitched(self) -> Self {
        Self {
            is_pitched: true,
            ..self
        }
    }

    /// Starts as zeros.
    pub fn zeroed(self) -> Self {
        Self {
            is_zeroed: true,
            ..self
        }
    }

    /// Limits what kernels may do. Fills, and copies between buffers, are not limited.
    pub fn kernel_access(self, kernel_access: Access) -> Self {
        Self {
            kernel_access,
            ..self
        }
    }

    /// Limits what the host may do: slices, downloads, and copies to and from the host's memory.
    pub fn host_access(self, host_access: Access) -> Self {
        Self {
            host_access,
            ..self
        }
    }
}
