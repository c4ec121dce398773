//! Buffers, and the borrows of them that work takes.

use super::device::DeviceCore;
use super::lane::Lane;
use super::{Any, lock, volume};
use crate::backend::{ALIGNMENT, Memory};
use crate::lang::Element;
use crate::{Error, Result};
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

/// An array of `D` dimensions in a device's memory, with the last index fastest.
///
/// A [`Queue`](super::Queue) makes it, and any queue of the same device may use it: work that
/// conflicts waits for the work before it. Dropping it waits for the work that still uses it.
pub struct Buffer<T, const D: usize = 1, A = Any> {
    allocation: Allocation,
    extents: [usize; D],
    marker: PhantomData<fn() -> (T, A)>,
}

/// A buffer that is borrowed to be read. `&buffer` converts to it.
#[derive(Clone, Copy)]
pub struct BufferRef<'a, T, const D: usize = 1> {
    pub(super) allocation: &'a Allocation,
    extents: [usize; D],
    marker: PhantomData<&'a T>,
}

/// A buffer that is borrowed to be written. `&mut buffer` converts to it.
pub struct BufferMut<'a, T, const D: usize = 1>(pub(super) BufferRef<'a, T, D>);

/// Device memory that knows which queued work uses it.
pub struct Allocation {
    pub memory: Box<dyn Memory>,
    pub device: Arc<DeviceCore>,
    /// The last write, and the reads since: at most one for each queue.
    uses: Mutex<Vec<Use>>,
}

#[derive(Clone)]
struct Use {
    lane: Arc<Lane>,
    ticket: u64,
    /// The ticket of the last write, if it was on this queue.
    write: Option<u64>,
}

impl Allocation {
    /// Waits for the work on other queues that a use on `lane` would race with.
    pub fn await_conflicts(&self, lane: &Arc<Lane>, writes: bool) {
        let others = lock(&self.uses)
            .iter()
            .filter(|other| !Arc::ptr_eq(&other.lane, lane))
            .cloned()
            .collect::<Vec<_>>();
        for other in others {
            if let Some(ticket) = if writes {
                Some(other.ticket)
            } else {
                other.write
            } {
                other.lane.finish_through(ticket);
            }
        }
    }

    /// Notes work that was queued after [`Self::await_conflicts`].
    pub fn note_use(&self, lane: &Arc<Lane>, ticket: u64, writes: bool) {
        let mut uses = lock(&self.uses);
        uses.retain(|earlier| {
            Arc::ptr_eq(&earlier.lane, lane) || !earlier.lane.has_finished(earlier.ticket)
        });
        let write = writes.then_some(ticket);
        match uses
            .iter_mut()
            .find(|earlier| Arc::ptr_eq(&earlier.lane, lane))
        {
            Some(earlier) => {
                (earlier.ticket, earlier.write) =
                    (earlier.ticket.max(ticket), write.or(earlier.write))
            }
            None => uses.push(Use {
                lane: lane.clone(),
                ticket,
                write,
            }),
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        lock(&self.uses)
            .iter()
            .for_each(|last| last.lane.finish_through(last.ticket));
    }
}

impl<T: Element, const D: usize, A> Buffer<T, D, A> {
    /// A buffer whose contents the caller must write before anyone reads them.
    pub(super) fn allocate(device: &Arc<DeviceCore>, extents: [usize; D]) -> Result<Self> {
        const { assert!(D > 0, "a buffer has at least one dimension") };
        const {
            assert!(
                align_of::<T>() <= ALIGNMENT,
                "an element cannot be aligned to more than 128 bytes"
            )
        };
        let properties = device.driver.properties();
        let refuse = |reason: String| Error::Allocation {
            what: format!("{extents:?} elements of {} bytes", size_of::<T>()),
            device: properties.name.clone(),
            reason,
        };
        let bytes = volume(&extents)
            .and_then(|len| len.checked_mul(size_of::<T>()))
            .filter(|&bytes| isize::try_from(bytes).is_ok());
        let bytes = bytes.ok_or_else(|| refuse("the size does not fit in an address".into()))?;
        if let Some(total) = properties
            .total_memory
            .filter(|&total| bytes as u64 > total)
        {
            return Err(refuse(format!("that is {bytes} bytes, and it has {total}")));
        }
        let memory = device
            .driver
            .allocate(bytes.max(1))
            .map_err(|error| refuse(error.to_string()))?;
        Ok(Self {
            allocation: Allocation {
                memory,
                device: device.clone(),
                uses: Mutex::default(),
            },
            extents,
            marker: PhantomData,
        })
    }
}

impl<T, const D: usize, A> Buffer<T, D, A> {
    pub(super) fn into_allocation(self) -> Allocation {
        self.allocation
    }

    /// The same buffer, with its back end no longer in the type.
    pub fn into_any(self) -> Buffer<T, D> {
        Buffer {
            allocation: self.allocation,
            extents: self.extents,
            marker: PhantomData,
        }
    }
}

impl<T, const D: usize> BufferMut<'_, T, D> {
    /// A shorter borrow, so that this one can be used again.
    pub fn reborrow(&mut self) -> BufferMut<'_, T, D> {
        BufferMut(BufferRef { ..self.0 })
    }
}

macro_rules! shape {
    ($([$($generics:tt)*] $ty:ty, $($extents:tt).*;)*) => {$(
        impl<T, const D: usize, $($generics)*> $ty {
            /// Its extent in each dimension.
            pub fn extents(&self) -> [usize; D] {
                self.$($extents).*
            }

            /// The number of its elements.
            pub fn len(&self) -> usize {
                volume(&self.extents()).unwrap_or_default()
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }

        impl<T, const D: usize, $($generics)*> fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:?} of {}", self.extents(), std::any::type_name::<T>())
            }
        }
    )*};
}

shape! {
    [A] Buffer<T, D, A>, extents;
    [] BufferRef<'_, T, D>, extents;
    [] BufferMut<'_, T, D>, 0 . extents;
}

impl<'a, T, const D: usize, A> From<&'a Buffer<T, D, A>> for BufferRef<'a, T, D> {
    fn from(buffer: &'a Buffer<T, D, A>) -> Self {
        Self {
            allocation: &buffer.allocation,
            extents: buffer.extents,
            marker: PhantomData,
        }
    }
}

impl<'a, T, const D: usize, A> From<&'a mut Buffer<T, D, A>> for BufferMut<'a, T, D> {
    fn from(buffer: &'a mut Buffer<T, D, A>) -> Self {
        Self((&*buffer).into())
    }
}

impl<'a, T, const D: usize> From<&'a BufferMut<'_, T, D>> for BufferRef<'a, T, D> {
    fn from(buffer: &'a BufferMut<'_, T, D>) -> Self {
        Self { ..buffer.0 }
    }
}
