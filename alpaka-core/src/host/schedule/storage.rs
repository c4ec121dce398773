//! The memory behind a buffer, as work holds it.

use super::pool::Block;
use super::region::{Footprint, Region};
use super::tracker::{Claim, Touch, Tracker};
use super::{Cause, RunsOn, Task};
use crate::backend::{Base, HostSpan, Memory, Side, freeze};
use crate::host::device::DeviceCore;
use crate::host::{BufferOptions, lock};
use crate::{ApiKind, Error, MemoryKind, Result};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// Whose memory it is.
pub enum Origin {
    /// The pool's.
    Pool(Arc<Block>),
    /// As `Pool`, for a device-global variable, which no borrow guards.
    Global(Arc<Block>),
    /// The user's, until its buffer is dropped.
    Lent(Box<dyn Memory>),
    /// The user's, for one call.
    Borrowed(HostSpan),
}

pub struct Storage {
    pub origin: Origin,
    /// Borrowed memory has none.
    pub device: Option<Arc<DeviceCore>>,
    pub options: BufferOptions,
    /// The bytes before the buffer's first.
    pub start: usize,
    pub whole: Region,
    /// The buffer's strides, without the last.
    pub strides: Box<[usize]>,
    pub mirror: Option<Mirror>,
    /// For memory that starts unwritten. The device is told so at the first use, and no earlier, because
    /// only then has the work of the memory's last buffer ended.
    pub discarded: Option<OnceLock<Result<()>>>,
    tracker: Mutex<Tracker>,
    handovers: AtomicU64,
    is_aliased: AtomicBool,
}

/// The host's copy of mapped or unified memory, for a device that cannot share its own.
pub struct Mirror {
    /// In the same block.
    start: HostSpan,
    bytes: usize,
    newest: Mutex<Newest>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Newest {
    Device,
    Host,
    Both,
}

impl Mirror {
    pub fn new(start: *mut u8, bytes: usize) -> Self {
        Self {
            start: HostSpan(start),
            bytes,
            newest: Mutex::new(Newest::Device),
        }
    }
}

impl Storage {
    pub fn new(
        origin: Origin,
        device: Option<&Arc<DeviceCore>>,
        options: BufferOptions,
        extents: &[usize],
        strides: &[usize],
        pending: Vec<Arc<Task>>,
    ) -> Self {
        let whole = Region::of(0, extents, strides);
        Self {
            origin,
            device: device.cloned(),
            options,
            start: 0,
            whole,
            strides: strides[..strides.len() - 1].into(),
            mirror: None,
            discarded: None,
            tracker: Tracker::new(strides, whole, pending).into(),
            handovers: AtomicU64::new(0),
            is_aliased: AtomicBool::new(false),
        }
    }

    pub fn memory(&self) -> &dyn Memory {
        match &self.origin {
            Origin::Pool(block) | Origin::Global(block) => &*block.memory,
            Origin::Lent(memory) => &**memory,
            Origin::Borrowed(span) => span,
        }
    }

    pub fn is_borrowed(&self) -> bool {
        matches!(self.origin, Origin::Borrowed(_))
    }

    pub fn is_lent(&self) -> bool {
        matches!(self.origin, Origin::Lent(_))
    }

    pub fn is_global(&self) -> bool {
        matches!(self.origin, Origin::Global(_))
    }

    /// Says that several threads may write it through shared borrows. Each does so before it queues its work.
    pub fn note_aliases(&self) {
        self.is_aliased.store(true, Ordering::Relaxed);
    }

    /// Whether Rust's borrows keep two threads from admitting conflicting work on it at once.
    pub(super) fn is_guarded(&self) -> bool {
        !self.is_global() && !self.is_aliased.load(Ordering::Relaxed)
    }

    /// Whether it is the host's memory, and no kernels use it but the CPU's.
    pub fn is_on_host(&self) -> bool {
        self.options.kind == MemoryKind::Pinned
            || self
                .device
                .as_ref()
                .is_none_or(|device| device.properties().api == ApiKind::Cpu)
    }

    pub fn is_on(&self, device: &DeviceCore) -> bool {
        self.device
            .as_deref()
            .is_some_and(|own| std::ptr::eq(own, device))
    }

    /// Whether a borrow guards it, and it is ready for the device as it is.
    pub(super) fn is_plain(&self) -> bool {
        let is_ready =
            (self.discarded.as_ref()).is_none_or(|told| matches!(told.get(), Some(Ok(()))));
        is_ready && !self.is_borrowed() && self.is_guarded() && self.mirror.is_none()
    }

    /// How often it has gone from one task to another, or to a replay's claim. A thread that borrows the
    /// buffer sees each change that matters to it, since the other borrow has ended.
    pub(super) fn handovers(&self) -> u64 {
        self.handovers.load(Ordering::Relaxed)
    }

    /// Called with the tracker locked.
    fn hand_over(&self) {
        self.handovers
            .store(self.handovers() + 1, Ordering::Relaxed);
    }

    pub(super) fn has_spoiled(&self) -> bool {
        self.tracker().has_spoiled()
    }

    fn tracker(&self) -> MutexGuard<'_, Tracker> {
        lock(&self.tracker)
    }

    /// Gives the memory back to the pool or to its owner, now that the user has dropped its buffer.
    pub fn abandon(&self) {
        if self.is_lent() {
            return self.revoke();
        }
        let pending = self.tracker().abandon();
        self.recycle(pending);
    }

    fn recycle(&self, pending: Option<Vec<Arc<Task>>>) {
        if let (Origin::Pool(block), Some(device), Some(pending)) =
            (&self.origin, &self.device, pending)
        {
            device.pool.give_back((block.clone(), pending));
        }
    }

    /// Waits for the work that uses it, and refuses any more.
    fn revoke(&self) {
        let mut tracker = self.tracker();
        tracker.revoke();
        let pending = tracker.pending();
        drop(tracker);
        pending.iter().for_each(|task| task.finish());
    }

    /// Where the host finds its first byte, if it can.
    pub fn host_address(&self) -> Option<*mut u8> {
        let memory = self
            .mirror
            .as_ref()
            .map_or_else(|| self.memory(), |mirror| &mirror.start);
        Some(memory.host_address()?.wrapping_add(self.start))
    }

    /// Brings one side up to date, for a use that has no conflicts left.
    fn refresh(&self, side: Newest, writes: bool) -> Result<()> {
        let (Some(mirror), Some(device), Some(host)) =
            (&self.mirror, &self.device, self.host_address())
        else {
            return Ok(());
        };
        let mut newest = lock(&mirror.newest);
        if ![side, Newest::Both].contains(&newest) {
            let [on_device, on_host] = [Base::Device(self.memory()), Base::Host(host)]
                .map(|base| Side::row(base, 0, mirror.bytes));
            let (from, to) = if side == Newest::Host {
                (on_device, on_host)
            } else {
                (on_host, on_device)
            };
            // SAFETY: both sides have that size. The host only ever uses all of the buffer, so no use of
            // the stale side is under way, and none writes the other.
            unsafe { device.copy_now(from, to, [mirror.bytes, 1, 1]) }?;
            *newest = Newest::Both;
        }
        if writes {
            *newest = side;
        }
        Ok(())
    }
}

/// A region, and what work does to it.
#[derive(Clone)]
pub struct Use {
    pub storage: Arc<Storage>,
    pub footprint: Footprint,
    pub touch: Touch,
}

impl Use {
    pub fn whole(storage: &Arc<Storage>, touch: Touch) -> Self {
        Self {
            storage: storage.clone(),
            footprint: storage.whole.into(),
            touch,
        }
    }

    #[inline]
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
            && (self.footprint, self.touch) == (other.footprint, other.touch)
    }

    pub fn conflicts(&self, own: Option<Claim>, after: &mut Vec<Arc<Task>>) -> Result<()> {
        self.storage
            .tracker()
            .conflicts(self.footprint, self.touch.writes(), own, after)
    }

    pub fn note(&self, task: &Arc<Task>) -> Result<bool> {
        let mut tracker = self.storage.tracker();
        if tracker.last_user.replace(task.identity()) != Some(task.identity()) {
            self.storage.hand_over();
        }
        tracker.note(self.footprint, self.touch.writes(), task)
    }

    /// Says whether it adds to what the claim has. See [`Tracker::claim`].
    pub fn claim(&self, claim: Claim) -> Result<bool> {
        let mut tracker = self.storage.tracker();
        self.storage.hand_over();
        // A write with steps must not cover a later read of the bytes between them.
        let touch = match self.touch {
            Touch::Write if !self.footprint.is_exact => Touch::Overwrite,
            touch => touch,
        };
        tracker.claim(self.footprint, touch, claim)
    }

    pub fn release(&self, claim: Claim) {
        let pending = self.storage.tracker().release(claim);
        self.storage.recycle(pending);
    }

    pub fn make_ready(&self, runs_on: RunsOn) -> Result<()> {
        if self.footprint.bounds.is_empty() {
            return Ok(());
        }
        if let Some(discarded) = &self.storage.discarded {
            let memory = self.storage.memory();
            let discard = || {
                // The last buffer's work may have copied padding into it.
                memory.host_address().into_iter().for_each(freeze);
                memory.discard()
            };
            discarded.get_or_init(discard).clone()?;
        }
        let side = if runs_on == RunsOn::OtherThread {
            Newest::Host
        } else {
            Newest::Device
        };
        self.storage.refresh(side, self.touch.writes())
    }

    /// The failure of work whose output it reads.
    pub fn spoiled(&self) -> Option<Cause> {
        self.touch
            .reads()
            .then(|| self.storage.tracker().spoiled(self.footprint))?
    }

    pub fn settle(&self, cause: Option<&Cause>) {
        if self.touch.writes() {
            // The bytes between a view's steps keep their old values.
            let touch = if self.footprint.is_exact {
                self.touch
            } else {
                Touch::Update
            };
            self.storage.tracker().settle(self.footprint, touch, cause);
        }
    }

    /// Refuses what the buffer's access mode for the host forbids.
    pub fn check_host_access(&self) -> Result<()> {
        let access = self.storage.options.host_access;
        match access.forbids(self.touch == Touch::Read, self.touch.writes()) {
            Some(verb) => Err(Error::Invalid(format!(
                "the host cannot {verb} a buffer whose host access is {access:?}"
            ))),
            None => Ok(()),
        }
    }
}
