//! Copies and fills.

use super::borrow::Home;
use super::boxes::{Boxes, Dimension, pieces};
use super::shape::Shape;
use super::{Buffer, BufferMut, BufferRef, Operand};
use crate::backend::{Base, HostSpan, Side};
use crate::host::native::Copiers;
use crate::host::schedule::{RunsOn, Storage, Touch, Turn, Work};
use crate::host::{BufferOptions, FrameSpec, Queue, volume};
use crate::lang::{Acc, Element, ViewMut};
use crate::{ApiKind, Error, MemoryKind, Result};
use alpaka_macros::kernel;
use std::collections::TryReserveError;
use std::mem::MaybeUninit;

/// The most that passes through the host at once, on its way between two devices.
const STAGING_BYTES: usize = 16 << 20;

#[kernel]
fn fill<T: Element, const D: usize>(acc: &impl Acc<D>, mut to: ViewMut<T, D>, value: T) {
    for i in acc.elements(to.extents()) {
        to[i] = value;
    }
}

impl<A> Queue<A> {
    /// Queues a copy. Each side may be on the host or on any device, and may have gaps, steps or any order.
    ///
    /// The extents must be equal. Where the numbers of dimensions differ, it is enough that the lengths
    /// are equal and one side has no gaps: a column goes into a plain slice.
    pub fn copy<'a, 'b, T: Element, const D: usize, const E: usize>(
        &self,
        from: impl Into<BufferRef<'a, T, D>>,
        to: impl Into<BufferMut<'b, T, E>>,
    ) -> Result<()> {
        let (from, to) = (from.into(), to.into());
        self.as_any()
            .copy_shapes((from.home, &from.shape), (to.0.home, &to.0.shape))
    }

    /// A new buffer of this device, without gaps and with the last index fastest. It queues a copy into that.
    pub fn duplicate<'a, T: Element, const D: usize>(
        &self,
        from: impl Into<BufferRef<'a, T, D>>,
    ) -> Result<Buffer<T, D, A>> {
        let from = from.into();
        let mut buffer = self.allocate(from.extents(), BufferOptions::default())?;
        self.copy(from, &mut buffer).map(|()| buffer)
    }

    /// Waits for the work so far, and gives a buffer's elements, the last index fastest.
    pub fn download<'a, T: Element, const D: usize>(
        &self,
        buffer: impl Into<BufferRef<'a, T, D>>,
    ) -> Result<Vec<T>> {
        let buffer = buffer.into();
        let (len, mut data) = (buffer.len(), Vec::<T>::new());
        if let Err(error) = data.try_reserve_exact(len) {
            return Err(no_room(len, &error));
        }
        // SAFETY: `data` has the room. A copy to borrowed memory ends within the call, and a buffer only ever holds valid elements.
        unsafe {
            self.as_any()
                .download_to((buffer.home, &buffer.shape), data.as_mut_ptr().cast())?;
            data.set_len(len);
        }
        Ok(data)
    }

    /// Queues the setting of every element of a buffer of this device or of the host.
    pub fn fill<'a, T: Element, const D: usize>(
        &self,
        to: impl Into<BufferMut<'a, T, D>>,
        value: T,
    ) -> Result<()> {
        let (mut to, device) = (to.into(), &self.device().core);
        to.0.shape = to.0.shape.in_memory_order();
        let (shape, operand) = (to.0.shape, to.0.operand(Touch::Overwrite));
        let storage = operand.used.storage.clone();
        if storage.is_on_host() && device.properties().api != ApiKind::Cpu {
            let boxes = Boxes::new(
                size_of::<T>(),
                (0..D).map(|d| (shape.extents[d], [shape.strides[d]; 2])),
            );
            let len = if to.is_empty() {
                0
            } else {
                boxes.extent[0].checked_div(size_of::<T>()).unwrap_or(0)
            };
            return self.submit(Work::on(RunsOn::Host, vec![operand.used]), move |_| {
                let start = storage.memory().host_address().expect("it is on the host");
                let rows = boxes
                    .sides([(Base::Host(start), operand.offset); 2])
                    .flat_map(|[side, _]| side.rows(boxes.extent));
                for element in
                    rows.flat_map(|row| (0..len).map(move |at| row + at * size_of::<T>()))
                {
                    // SAFETY: it is an element of the view, which the work may write.
                    unsafe { start.add(element).cast::<T>().write(value) };
                }
                Ok(())
            });
        }
        if !storage.is_on_host() && !storage.is_on(device) {
            return Err(Error::Invalid(format!(
                "cannot fill on {}: the buffer is on another device; use a queue of that one",
                device.id()
            )));
        }
        self.launch_own(FrameSpec::over(shape.extents), fill::<T, D>(to, value))
    }

    /// Queues the removal of the mark that failed work left on a buffer. Its elements are then
    /// unspecified, but valid, and work may read them.
    ///
    /// Marks cover boxes of a buffer, so a view with steps, or a part with gaps of a reshaped buffer, is an error.
    pub fn clear_error<'a, T, const D: usize>(
        &self,
        buffer: impl Into<BufferMut<'a, T, D>>,
    ) -> Result<()>
    where
        T: Element,
    {
        let used = buffer.into().operand(Touch::Overwrite).used;
        if !used.footprint.is_exact {
            return Err(Error::Invalid("cannot clear the error of a view that is no box of its buffer; clear the buffer, or a part of that".into()));
        }
        self.submit(Work::on(RunsOn::Stream, vec![used]), |_| Ok(()))
    }
}

impl Queue {
    /// It has no element type, so that a program has few copies of it.
    #[inline(never)]
    fn copy_shapes<const D: usize, const E: usize>(
        &self,
        (source, from): (Home<'_>, &Shape<D>),
        (target, to): (Home<'_>, &Shape<E>),
    ) -> Result<()> {
        let places = [(source, from.offset), (target, to.offset)];
        let copy = |extents: &[usize], strides: [&[usize]; 2]| {
            self.copy_strided(places, from.size, extents, strides)
        };
        if from.extents[..] == to.extents[..] {
            return copy(&from.extents, [&from.strides, &to.strides]);
        }
        let may_reshape = D != E && volume(&from.extents) == volume(&to.extents);
        if may_reshape && to.is_dense() {
            copy(
                &from.extents,
                [&from.strides, &to.reshaped(from.extents)?.strides],
            )
        } else if may_reshape && from.is_dense() {
            copy(
                &to.extents,
                [&from.reshaped(to.extents)?.strides, &to.strides],
            )
        } else {
            Err(Error::Invalid(format!(
                "cannot copy extents {:?} to extents {:?}; they must be equal, or else of different ranks and one length, with no gaps on one side",
                from.extents, to.extents
            )))
        }
    }

    /// # Safety
    ///
    /// `to` has room for all the elements.
    #[inline(never)]
    unsafe fn download_to<const D: usize>(
        &self,
        (home, shape): (Home<'_>, &Shape<D>),
        to: *mut u8,
    ) -> Result<()> {
        let len = volume(&shape.extents).unwrap_or(usize::MAX);
        let dense = Shape::dense_of(shape.size, len, shape.extents)?;
        self.copy_shapes((home, shape), (Home::Slice(HostSpan(to)), &dense))
    }

    /// Checks a copy of elements of `size` bytes, and picks the way for it.
    fn copy_strided(
        &self,
        places: [(Home<'_>, usize); 2],
        size: usize,
        extents: &[usize],
        strides: [&[usize]; 2],
    ) -> Result<()> {
        let operands = operands(places, size, extents, strides);
        let [from, to] = operands.each_ref().map(|operand| &*operand.used.storage);
        for (operand, other) in operands.iter().zip([to, from]) {
            let own = &operand.used.storage;
            let is_hosts = other.is_on_host()
                && (!own.is_on_host()
                    || other.is_borrowed()
                    || other.options.kind == MemoryKind::Pinned);
            if is_hosts {
                operand.used.check_host_access()?;
            }
        }
        let bytes = volume(extents).unwrap_or(0) * size;
        let mut dimensions = dimensions(extents, strides);
        dimensions.retain(|&(extent, _)| extent > 1 && bytes > 0);
        dimensions.sort_by_key(|&(_, [_, stride])| stride);
        let has_one_order = dimensions.is_sorted_by_key(|&(_, [stride, _])| stride)
            && dimensions.iter().all(|&(_, [stride, _])| stride > 0);
        let has_rows = dimensions
            .first()
            .is_none_or(|&(_, strides)| strides == [size; 2]);
        if from.is_on_host() && to.is_on_host() && !(has_one_order && has_rows) {
            return self.reorder_on_host(operands, size, &dimensions);
        }
        // A kernel would make Sim report the padding and the unwritten elements that a copy may move.
        let device = &self.device().core;
        let is_own = [from, to].map(|storage| {
            storage.is_on(device)
                && !storage.is_on_host()
                && device.properties().api != ApiKind::Sim
        });
        let has_steps = |side: usize| is_own[side] && !operands[side].used.footprint.is_exact;
        match is_own {
            _ if has_one_order && !has_steps(0) && !has_steps(1) => {}
            [true, true] => return self.reorder_on_device(places, size, &dimensions),
            [true, false] => return self.copy_through_scratch(places, 1, size, dimensions),
            [false, true] => return self.copy_through_scratch(places, 0, size, dimensions),
            [false, false] => {}
        }
        self.submit_copy(Boxes::new(size, dimensions.into_iter()), operands, bytes)
    }

    /// A copy whose side `far` is not this device's. It crosses in that side's order, and a kernel reorders it here.
    fn copy_through_scratch(
        &self,
        places: [(Home<'_>, usize); 2],
        far: usize,
        size: usize,
        mut dimensions: Vec<Dimension>,
    ) -> Result<()> {
        dimensions.sort_by_key(|(_, strides)| strides[far]);
        let (mut bytes, mut extents, mut strides) = (size, Vec::new(), [Vec::new(), Vec::new()]);
        // What a broadcast repeats crosses only once.
        for (extent, own) in dimensions
            .iter_mut()
            .filter(|(_, strides)| strides[far] > 0)
        {
            extents.push(*extent);
            strides[far].push(own[far]);
            strides[1 - far].push(bytes);
            own[far] = bytes;
            bytes *= *extent;
        }
        let scratch = self.allocate::<u8, 1>(bytes, BufferOptions::default())?;
        let [crossing, near] = [1 - far, far].map(|side| {
            let mut places = places;
            places[side] = (BufferRef::from(&scratch).home, 0);
            places
        });
        let strides = strides.each_ref().map(Vec::as_slice);
        let cross = || {
            let boxes = Boxes::new(size, self::dimensions(&extents, strides).into_iter());
            self.submit_copy(boxes, operands(crossing, size, &extents, strides), bytes)
        };
        let reorder = || self.reorder_on_device(near, size, &dimensions);
        if far == 0 {
            cross().and_then(|()| reorder())
        } else {
            reorder().and_then(|()| cross())
        }
    }

    /// Queues a copy of boxes that lie within both operands, whatever their access modes.
    pub(super) fn submit_copy(
        &self,
        boxes: Boxes,
        operands: [Operand; 2],
        bytes: usize,
    ) -> Result<()> {
        let [from, to] = operands.each_ref().map(|operand| &*operand.used.storage);
        let device = &self.device().core;
        let _span = tracing::debug_span!("copy", device = device.id(), bytes).entered();
        let is_reached = |storage: &Storage| {
            storage.is_on_host() || storage.is_on(device) || device.driver.reaches(storage.memory())
        };
        let is_pageable =
            |storage: &Storage| storage.is_on_host() && storage.options.kind != MemoryKind::Pinned;
        let runs_on =
            if from.is_on_host() && to.is_on_host() || !is_reached(from) || !is_reached(to) {
                RunsOn::Host
            } else if is_pageable(from) || is_pageable(to) {
                RunsOn::StreamBlocking
            } else {
                RunsOn::Stream
            };
        let uses = operands
            .iter()
            .map(|operand| operand.used.clone())
            .collect();
        let copiers = self.copiers();
        self.submit(Work::on(runs_on, uses), move |turn| {
            let storages = operands.each_ref().map(|operand| &*operand.used.storage);
            let starts = [0, 1].map(|side| (storages[side].base(), operands[side].offset));
            // SAFETY: the boxes are those of the views, which the borrows keep apart and the work may use.
            boxes
                .sides(starts)
                .filter(|_| bytes > 0)
                .try_for_each(|sides| unsafe {
                    copy_box(turn, runs_on, &copiers, storages, sides, boxes.extent)
                })
        })
    }
}

/// The source and the target of a copy.
fn operands(
    places: [(Home<'_>, usize); 2],
    size: usize,
    extents: &[usize],
    strides: [&[usize]; 2],
) -> [Operand; 2] {
    [0, 1].map(|side| {
        let (home, offset) = places[side];
        home.operand(
            offset,
            extents,
            strides[side],
            size,
            [Touch::Read, Touch::Overwrite][side],
        )
    })
}

fn dimensions(extents: &[usize], [from, to]: [&[usize]; 2]) -> Vec<Dimension> {
    Vec::from_iter((0..extents.len()).map(|d| (extents[d], [from[d], to[d]])))
}

fn no_room(len: usize, error: &TryReserveError) -> Error {
    Error::allocation(format!("{len} elements"), "the host", error.to_string())
}

impl Storage {
    pub(super) fn base(&self) -> Base<'_> {
        let on_host = self.memory().host_address().filter(|_| self.is_on_host());
        on_host.map_or(Base::Device(self.memory()), Base::Host)
    }
}

/// # Safety
///
/// As for [`Stream::copy`](crate::backend::Stream::copy), with each side in its storage.
unsafe fn copy_box(
    turn: &Turn<'_>,
    runs_on: RunsOn,
    copiers: &Copiers,
    storages: [&Storage; 2],
    [from, to]: [Side<'_>; 2],
    extent: [usize; 3],
) -> Result<()> {
    let devices =
        storages.map(|storage| storage.device.as_deref().filter(|_| !storage.is_on_host()));
    // SAFETY: the caller's promise. Each stream is given memory that it reaches.
    unsafe {
        match devices {
            _ if runs_on != RunsOn::Host => turn.port().stream.copy(from, to, extent),
            [None, None] => copiers.copy(from, to, extent),
            [Some(device), None] | [None, Some(device)] => device.copy_now(from, to, extent),
            [Some(source), Some(_)] if storages[1].is_on(source) => {
                source.copy_now(from, to, extent)
            }
            [Some(source), Some(target)] => {
                let mut staging: Box<[MaybeUninit<u8>]> =
                    Box::new_uninit_slice(STAGING_BYTES.min(extent.iter().product()));
                pieces(
                    [from, to],
                    extent,
                    STAGING_BYTES,
                    &mut |[from, to], extent| {
                        let staged = Side::dense(Base::Host(staging.as_mut_ptr().cast()), extent);
                        source.copy_now(from, staged, extent)?;
                        target.copy_now(staged, to, extent)
                    },
                )
            }
        }
    }
}
