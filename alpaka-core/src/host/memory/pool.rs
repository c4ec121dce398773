//! Each device's pool of memory.

use super::cgroup;
use crate::backend::Memory;
use crate::fork;
use crate::host::device::DeviceCore;
use crate::host::schedule::{QueueId, Task, TaskSet};
use crate::host::{Device, lock};
use crate::{ApiKind, MemoryKind, Properties};
use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

/// Keeps the search for a block short.
const MOST_IDLE_BLOCKS: usize = 1024;

/// At first, idle memory may be all memory divided by this.
const IDLE_DIVISOR: u64 = 16;

/// The memory of a device's buffers, of every kind.
///
/// A buffer that is dropped comes back here at once, and does not wait for its work. The queue that
/// has that work can have device memory again straight away, and others once the work has ended.
#[derive(Clone)]
pub struct Pool(pub(in crate::host) Device);

/// What a [`Pool`] holds and may hold, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolUsage {
    /// All that it has from the driver: for buffers, for their unfinished work, and idle.
    pub held: u64,
    /// What it keeps for later buffers.
    pub idle: u64,
    /// See [`Pool::set_limit`].
    pub limit: Option<u64>,
    /// See [`Pool::set_idle_limit`].
    pub idle_limit: u64,
}

impl Pool {
    /// What it holds now.
    pub fn usage(&self) -> PoolUsage {
        if fork::is_child() {
            return PoolUsage {
                held: 0,
                idle: 0,
                limit: Some(0),
                idle_limit: 0,
            };
        }
        let shelf = lock(&self.0.core.pool.shelf);
        PoolUsage {
            held: self.0.core.pool.held.load(Ordering::Relaxed),
            idle: shelf.idle_bytes,
            limit: shelf.limit,
            idle_limit: shelf.idle_limit,
        }
    }

    /// Makes an allocation an error if the pool would then hold more. At first there is no limit.
    pub fn set_limit(&self, bytes: Option<u64>) {
        if fork::is_child() {
            return;
        }
        lock(&self.0.core.pool.shelf).limit = bytes;
    }

    /// Gives idle memory back to the driver past so much. At first it is 1/16 of the device's memory,
    /// and of the host's memory at most 1/16 of what the process's control group allows.
    pub fn set_idle_limit(&self, bytes: u64) {
        if fork::is_child() {
            return;
        }
        let mut shelf = lock(&self.0.core.pool.shelf);
        (shelf.idle_limit, shelf.pinned_idle_limit) = (bytes, None);
        drop(shelf);
        self.0.core.pool.shed(bytes);
    }

    /// Gives all idle memory back to the driver. It waits for the work on that memory, unless a user
    /// event holds it up. On CUDA it also frees what the driver has kept for the arrays of kernels.
    pub fn trim(&self) {
        if fork::is_child() {
            return;
        }
        self.0.core.pool.trim(&self.0.core, &|_| true);
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.usage().fmt(f)
    }
}

/// One allocation of the driver's.
pub struct Block {
    pub memory: Box<dyn Memory>,
    /// For the host, if it cannot reach mapped or unified `memory`.
    pub mirror: Option<Box<dyn Memory>>,
    kind: MemoryKind,
    share: ParallelFor,
}

/// Bytes that count as held.
struct ParallelFor {
    held: Arc<AtomicU64>,
    bytes: u64,
}

impl Drop for ParallelFor {
    fn drop(&mut self) {
        self.held.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// The queue that wants memory.
#[derive(Default)]
pub struct Asker {
    pub queue: Option<QueueId>,
    /// The memory may still be in use on this task's lane.
    pub tail: Option<Arc<Task>>,
}

/// A block, with the work of its last buffer that has not retired.
pub type Lease = (Arc<Block>, Vec<Arc<Task>>);

pub struct PoolState {
    shelf: Mutex<Shelf>,
    held: Arc<AtomicU64>,
}

#[derive(Default)]
struct Shelf {
    /// The oldest first.
    idle: VecDeque<Lease>,
    idle_bytes: u64,
    /// The work that is all that keeps shed blocks alive.
    dying: TaskSet,
    limit: Option<u64>,
    idle_limit: u64,
    /// For the host's memory in the pool of a device that has memory of its own.
    pinned_idle_limit: Option<u64>,
}

impl Shelf {
    /// The place of a block that must go, if any.
    fn surplus(&self, keep: u64) -> Option<usize> {
        if self.idle_bytes > keep || self.idle.len() > MOST_IDLE_BLOCKS {
            return Some(0);
        }
        let limit = self
            .pinned_idle_limit
            .filter(|&limit| self.idle_bytes > limit)?;
        let mut pinned = 0;
        self.idle.iter().rposition(|(block, _)| {
            pinned += if block.kind == MemoryKind::Device {
                0
            } else {
                block.share.bytes
            };
            pinned > limit
        })
    }
}

/// Rounds up by at most an eighth, or 2 MiB, so that sizes that are nearly equal share blocks. It
/// does not round past the `largest` allocation.
fn size_class(bytes: usize, largest: usize) -> usize {
    let step = (bytes.next_power_of_two() / 16).clamp(256, 2 << 20);
    bytes.max(1).next_multiple_of(step).min(largest.max(bytes))
}

impl PoolState {
    pub fn new(properties: &Properties) -> Self {
        Self::within(properties, cgroup::memory_limit("/".as_ref()))
    }

    /// For a process that may have so many bytes of the host's memory.
    fn within(properties: &Properties, allowed: Option<u64>) -> Self {
        let own = (properties.total_memory).map_or(256 << 20, |total| total / IDLE_DIVISOR);
        let hosts = allowed
            .map(|allowed| allowed / IDLE_DIVISOR)
            .filter(|&hosts| hosts < own);
        let is_hosts = properties.shares_host_memory || properties.api == ApiKind::Sim;
        Self {
            shelf: Mutex::new(Shelf {
                idle_limit: hosts.filter(|_| is_hosts).unwrap_or(own),
                pinned_idle_limit: hosts.filter(|_| !is_hosts),
                ..Shelf::default()
            }),
            held: Arc::default(),
        }
    }

    pub fn held(&self) -> u64 {
        self.held.load(Ordering::Relaxed)
    }

    /// A block, or why there is none.
    pub(super) fn take(
        &self,
        device: &DeviceCore,
        kind: MemoryKind,
        bytes: usize,
        asker: &Asker,
    ) -> Result<Lease, String> {
        let bytes = size_class(bytes, device.driver.largest_allocation());
        let fits = |(block, _): &Lease| block.kind == kind && block.share.bytes == bytes as u64;
        let is_free = |task: &Arc<Task>| {
            task.is_retired()
                || asker
                    .tail
                    .as_ref()
                    .is_some_and(|tail| tail.shares_lane(task))
        };
        let reuse = || {
            let mut shelf = lock(&self.shelf);
            let place = shelf
                .idle
                .iter()
                .rposition(|lease| fits(lease) && lease.1.iter().all(is_free))?;
            shelf.idle_bytes -= bytes as u64;
            shelf.idle.remove(place)
        };
        let reuse_ended = || {
            let oldest = lock(&self.shelf)
                .idle
                .iter()
                .find(|lease| fits(lease))?
                .1
                .clone();
            oldest.iter().all(|task| task.poll()).then(reuse)?
        };
        if let Some(lease) = reuse().or_else(reuse_ended) {
            return Ok(lease);
        }
        // Or a host that runs ahead of the device would pile up memory that only its queue still holds.
        // What another queue has not yet submitted may be waiting for this very thread.
        let may_wait =
            |task: &Task| task.is_submitted() || asker.queue.is_some_and(|queue| task.is_of(queue));
        self.bury(&may_wait);
        let block = self.allocate(device, kind, bytes).or_else(|_| {
            self.trim(device, &may_wait);
            self.allocate(device, kind, bytes)
        });
        Ok((block?.into(), Vec::new()))
    }

    fn allocate(
        &self,
        device: &DeviceCore,
        kind: MemoryKind,
        bytes: usize,
    ) -> Result<Block, String> {
        let shelf = lock(&self.shelf);
        let held = self.held();
        if let Some(limit) = shelf.limit.filter(|&limit| held + bytes as u64 > limit) {
            return Err(format!(
                "its pool holds {held} bytes, and {bytes} more would pass its limit of {limit}"
            ));
        }
        self.held.fetch_add(bytes as u64, Ordering::Relaxed);
        drop(shelf);
        let share = ParallelFor {
            held: self.held.clone(),
            bytes: bytes as u64,
        };
        let allocate = |kind: MemoryKind| {
            device
                .driver
                .allocate(kind, bytes)
                .map_err(|error| error.to_string())
        };
        let memory = allocate(kind)?;
        let needs_mirror = kind != MemoryKind::Device && memory.host_address().is_none();
        let mirror = needs_mirror
            .then(|| allocate(MemoryKind::Pinned))
            .transpose()?;
        Ok(Block {
            memory,
            mirror,
            kind,
            share,
        })
    }

    pub(super) fn give_back(&self, lease: Lease) {
        let mut shelf = lock(&self.shelf);
        let (bytes, limit) = (lease.0.share.bytes, shelf.idle_limit);
        shelf.idle_bytes += bytes;
        // One that is too large to stay goes first, and does not push the others out.
        if bytes > limit {
            shelf.idle.push_front(lease)
        } else {
            shelf.idle.push_back(lease)
        }
        drop(shelf);
        self.shed(limit);
    }

    fn shed(&self, keep: u64) {
        // Freed without the lock, since a driver may wait for the device to do so.
        let mut shed = Vec::new();
        let mut shelf = lock(&self.shelf);
        while let Some(place) = shelf.surplus(keep) {
            let (block, pending) = shelf.idle.remove(place).expect("there are idle bytes");
            shelf.idle_bytes -= block.share.bytes;
            shelf
                .dying
                .extend(pending.into_iter().filter(|task| !task.is_retired()));
            shed.push(block);
        }
        drop(shelf);
    }

    fn bury(&self, may_wait: &dyn Fn(&Task) -> bool) {
        let mut dying = std::mem::take(&mut lock(&self.shelf).dying);
        dying.remove_while(|task| may_wait(task) && task.finish_unless_held() || task.is_retired());
        lock(&self.shelf).dying.merge(dying);
    }

    fn trim(&self, device: &DeviceCore, may_wait: &dyn Fn(&Task) -> bool) {
        self.shed(0);
        self.bury(may_wait);
        device.finish_submitted();
        device.driver.trim();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DeviceKind;
    use crate::backend::HostSpan;

    /// What stays idle of four blocks of 100 bytes, on a device of 16,000 in a process that may have 4,000.
    fn kept(shares_host_memory: bool, kind: MemoryKind) -> u64 {
        let mut properties = Properties::new(String::new(), ApiKind::OpenCl, DeviceKind::Gpu);
        (properties.total_memory, properties.shares_host_memory) =
            (Some(16_000), shares_host_memory);
        let pool = PoolState::within(&properties, Some(4000));
        for _ in 0..4 {
            pool.held.fetch_add(100, Ordering::Relaxed);
            let block = Block {
                memory: Box::new(HostSpan(std::ptr::null_mut())),
                mirror: None,
                kind,
                share: ParallelFor {
                    held: pool.held.clone(),
                    bytes: 100,
                },
            };
            pool.give_back((block.into(), Vec::new()));
        }
        pool.held()
    }

    #[test]
    fn a_control_group_limits_idle_memory_of_the_host_alone() {
        assert_eq!(kept(true, MemoryKind::Device), 200);
        assert_eq!(kept(false, MemoryKind::Pinned), 200);
        assert_eq!(kept(false, MemoryKind::Device), 400);
    }

    #[test]
    fn no_size_is_rounded_past_the_largest_allocation() {
        let sizes = [900, 1025, 1030, 1031].map(|bytes| size_class(bytes, 1030));
        assert_eq!(sizes, [1024, 1030, 1030, 1031]);
    }
}
