//! Scratch memory that a kernel writes in place of its argument.

use super::boxes::Boxes;
use super::{Buffer, Operand};
use crate::backend::ALIGNMENT;
use crate::host::schedule::{Touch, Use};
use crate::host::{BufferOptions, Queue};
use crate::{MemoryKind, Result};

/// It has the original's kind, pitches and alignment, so that a kernel runs the same code at the same speed.
pub struct StandIn {
    original: Operand,
    boxes: Boxes,
    bytes: usize,
    memory: Buffer<u8>,
    offset: usize,
}

impl StandIn {
    /// Zeros, for a view that is not empty.
    ///
    /// # Safety
    ///
    /// These are the view's extents, and its pitches for all dimensions but perhaps the last. Its borrow outlives this.
    pub unsafe fn new(
        queue: &Queue,
        original: &Operand,
        extents: &[usize],
        pitches: &[usize],
    ) -> Result<Self> {
        let (storage, size) = (&original.used.storage, original.element_bytes);
        let dimensions = || {
            (0..extents.len()).map(|d| (extents[d], [pitches.get(d).copied().unwrap_or(size); 2]))
        };
        let steps = dimensions().map(|(extent, [stride, _])| (extent - 1) * stride);
        let bytes = steps.sum::<usize>() + size;
        // NVIDIA's OpenCL copies no box into a buffer that ends before the last pitch does.
        let room = (extents.iter().zip(pitches))
            .fold(bytes, |room, (extent, pitch)| room.max(extent * pitch));
        let start = storage.memory().host_address().map_or(0, <*mut u8>::addr);
        let offset = (start + original.offset) % ALIGNMENT;
        let kind = if storage.is_on_host() {
            MemoryKind::Device
        } else {
            storage.options.kind
        };
        let mut original = original.clone();
        original.used.touch = Touch::Read;
        Ok(Self {
            original,
            boxes: Boxes::new(size, dimensions()),
            bytes,
            memory: queue.allocate(offset + room, BufferOptions::new(kind).zeroed())?,
            offset,
        })
    }

    pub fn operand(&self, touch: Touch) -> Operand {
        Operand {
            used: Use::whole(&self.memory.owner.0, touch),
            offset: self.offset,
            ..self.original
        }
    }

    /// Queues a copy of the original's elements. Its gaps are not read: other work may be writing them.
    pub fn refresh(&self, queue: &Queue) -> Result<()> {
        let operands = [self.original.clone(), self.operand(Touch::Overwrite)];
        queue
            .as_any()
            .submit_copy(self.boxes.clone(), operands, self.bytes)
    }
}
