//! Streams, their copies and their fences.

use super::Memory;
use crate::handles::NativeQueue;
use crate::{Error, Result};
use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Runs work in the order given. Calls on one stream never overlap.
///
/// # Safety
///
/// For each unsafe method: the bytes that it names, never zero, lie in host memory or in memory that
/// the stream's device has or [reaches](super::Driver::reaches). They outlive the work, and are not in conflicting use elsewhere.
/// Host bytes may be uninitialised padding, which is why they come as raw pointers.
#[allow(clippy::missing_safety_doc, reason = "stated once, above")]
pub trait Stream: Any + Send {
    /// Whether each call's work is done when it returns.
    fn is_immediate(&self) -> bool;

    /// Queues the setting of `bytes` bytes from `offset` on.
    unsafe fn fill(
        &mut self,
        memory: &dyn Memory,
        offset: usize,
        bytes: usize,
        value: u8,
    ) -> Result<()>;

    /// Queues the copy of a box: so many bytes in a row, rows in a plane, and planes. The sides share
    /// no byte, and at least one is on the device.
    unsafe fn copy(&mut self, from: Side<'_>, to: Side<'_>, extent: [usize; 3]) -> Result<()>;

    /// Marks the end of the work so far. Even if this fails, that work must not outlast it.
    fn fence(&mut self) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(Moment(Instant::now())))
    }

    /// Makes later work wait for a fence of another stream of its device.
    fn wait_for(&mut self, fence: &dyn Fence) -> Result<()> {
        fence.wait()
    }

    /// Its handle. From now on, its fences also cover what others queue there.
    fn native(&mut self) -> Option<NativeQueue> {
        None
    }

    /// Waits for all the work so far, and returns the first error that the driver met in it.
    fn finish(&mut self) -> Result<()> {
        self.fence()?.wait()
    }
}

/// A point in a stream.
pub trait Fence: Any + Send + Sync {
    /// Whether the work before it has ended, well or not.
    fn is_reached(&self) -> bool;

    /// Waits for that, and returns the driver's first error since the fence before. It may be repeated.
    fn wait(&self) -> Result<()>;

    /// The time since another fence of its device, or zero if that one is later. Both have been reached.
    fn since(&self, earlier: &dyn Fence) -> Result<Duration>;
}

/// The fence of an immediate stream.
pub struct Moment(Instant);

impl Fence for Moment {
    fn is_reached(&self) -> bool {
        true
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn since(&self, earlier: &dyn Fence) -> Result<Duration> {
        let earlier = (earlier as &dyn Any).downcast_ref::<Self>();
        let earlier = earlier.ok_or_else(|| Error::Internal("fences of two back ends".into()))?;
        Ok(self.0.saturating_duration_since(earlier.0))
    }
}

/// The memory on one side of a copy.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    /// Host memory, pinned or not.
    Host(*mut u8),
    /// Device memory.
    Device(&'a dyn Memory),
}

/// One side of a copy.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// Its memory.
    pub base: Base<'a>,
    /// The bytes before its first.
    pub offset: usize,
    /// The bytes from row to row, and from plane to plane. Each spans what it steps over, and the
    /// second is a multiple of the first. With several rows or planes, the first is below 2^31. With
    /// several planes, the second is less than 2^32 times the first.
    pub pitches: [usize; 2],
}

impl<'a> Side<'a> {
    /// The side of a copy of one row.
    pub fn row(base: Base<'a>, offset: usize, bytes: usize) -> Self {
        Self {
            base,
            offset,
            pitches: [bytes; 2],
        }
    }

    /// The side of a box that starts at `base` and has no gaps.
    pub fn dense(base: Base<'a>, [bytes, rows, _]: [usize; 3]) -> Self {
        Self {
            base,
            offset: 0,
            pitches: [bytes, bytes * rows],
        }
    }

    /// The offset of each row of a box.
    pub fn rows(&self, [_, rows, planes]: [usize; 3]) -> impl Iterator<Item = usize> + use<> {
        let Self {
            offset,
            pitches: [row_pitch, plane_pitch],
            ..
        } = *self;
        (0..planes).flat_map(move |plane| {
            (0..rows).map(move |row| offset + plane * plane_pitch + row * row_pitch)
        })
    }
}

/// Does a [`Stream::copy`] now, between sides that have host addresses.
///
/// # Safety
///
/// As for [`Stream`].
pub unsafe fn copy_on_host(from: Side<'_>, to: Side<'_>, extent: [usize; 3]) -> Result<()> {
    let address = |side: Side<'_>| match side.base {
        Base::Host(start) => Ok(start),
        Base::Device(memory) => memory
            .host_address()
            .ok_or_else(|| Error::Internal("the host was given a device's memory".into())),
    };
    let (source, target) = (address(from)?, address(to)?);
    for (from, to) in from.rows(extent).zip(to.rows(extent)) {
        // SAFETY: the caller's promise.
        unsafe {
            target
                .add(to)
                .copy_from_nonoverlapping(source.add(from), extent[0])
        };
    }
    Ok(())
}
