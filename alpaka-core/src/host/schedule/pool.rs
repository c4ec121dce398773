//! Each device's pool of memory.

use super::{QueueId, Task, TaskSet, cgroup};
use crate::backend::Memory;
use crate::fork;
use crate::host::device::DeviceCore;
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
        let blocks = lock(&self.0.core.pool.blocks);
        PoolUsage {
            held: self.0.core.pool.held.load(Ordering::Relaxed),
            idle: blocks.idle_bytes,
            limit: blocks.limit,
            idle_limit: blocks.idle_limit,
        }
    }

    /// Makes an allocation an error if the pool would then hold more. At first there is no limit.
    pub fn set_limit(&self, bytes: Option<u64>) {
        if fork::is_child() {
            return;
        }
        lock(&self.0.core.pool.blocks).limit = bytes;
    }

    /// Gives idle memory back to the driver past so much. At first it is 1/16 of the device's memory,
    /// and of the host's memory at most 1/16 of what the process's control group allows.
    pub fn set_idle_limit(&self, bytes: u64) {
        if fork::is_child() {
            return;
        }
        let mut blocks = lock(&self.0.core.pool.blocks);
        (blocks.idle_limit, blocks.pinned_idle_limit) = (bytes, None);
        drop(blocks);
        self.0.core.pool.evict(bytes);
    }

    /// Gives all idle memory back to the driver. It waits for the work on that memory, unless a user
    /// event holds it up. On CUDA it also frees what the driver has kept for the arrays of kernels.
    /// Another library must then make anew the CUDA graphs that it has made since such a kernel ran.
    pub fn trim(&self) {
        if fork::is_child() {
            return;
        }
        self.0.core.pool.trim(&self.0.core, &|_| true);
        // Only on request, as it affects the other libraries that use the device.
        self.0.core.driver.trim();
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
    held: HeldBytes,
}

/// Adds to the pool's count of held bytes for as long as it lives.
struct HeldBytes {
    held: Arc<AtomicU64>,
    bytes: u64,
}

impl Drop for HeldBytes {
    fn drop(&mut self) {
        self.held.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// The queue that wants memory.
#[derive(Default)]
pub struct Requester {
    pub queue: Option<QueueId>,
    /// The queue's newest task. A block that is still in use on that task's stream will do, since new
    /// work comes after it.
    pub tail: Option<Arc<Task>>,
}

/// A block, with the work of its last buffer that has not retired.
pub type Lease = (Arc<Block>, Vec<Arc<Task>>);

pub struct PoolState {
    blocks: Mutex<IdleBlocks>,
    held: Arc<AtomicU64>,
}

#[derive(Default)]
struct IdleBlocks {
    /// The oldest first.
    idle: VecDeque<Lease>,
    idle_bytes: u64,
    /// The unretired tasks that use evicted blocks. Such a block is freed when its tasks retire.
    evicted_work: TaskSet,
    limit: Option<u64>,
    idle_limit: u64,
    /// For the host's memory in the pool of a device that has memory of its own.
    pinned_idle_limit: Option<u64>,
}

impl IdleBlocks {
    /// The position of an idle block to evict, if any of the limits is passed.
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
                block.held.bytes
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
            blocks: Mutex::new(IdleBlocks {
                idle_limit: hosts.filter(|_| is_hosts).unwrap_or(own),
                pinned_idle_limit: hosts.filter(|_| !is_hosts),
                ..IdleBlocks::default()
            }),
            held: Arc::default(),
        }
    }

    pub fn held(&self) -> u64 {
        self.held.load(Ordering::Relaxed)
    }

    /// A block, or why there is none.
    pub fn take(
        &self,
        device: &DeviceCore,
        kind: MemoryKind,
        bytes: usize,
        requester: &Requester,
    ) -> Result<Lease, String> {
        let bytes = size_class(bytes, device.driver.largest_allocation());
        let fits = |(block, _): &Lease| block.kind == kind && block.held.bytes == bytes as u64;
        let is_free = |task: &Arc<Task>| {
            task.is_retired()
                || requester
                    .tail
                    .as_ref()
                    .is_some_and(|tail| tail.shares_stream(task))
        };
        let reuse = || {
            let mut blocks = lock(&self.blocks);
            let place = blocks
                .idle
                .iter()
                .rposition(|lease| fits(lease) && lease.1.iter().all(is_free))?;
            blocks.idle_bytes -= bytes as u64;
            blocks.idle.remove(place)
        };
        let reuse_ended = || {
            let oldest = lock(&self.blocks)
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
        // Evicted blocks are waited for before more is allocated. Otherwise a host that runs ahead of
        // the device would pile up memory that only queued work holds. Another queue's unsubmitted task
        // is not waited for, since it may be waiting for this very thread.
        let may_wait = |task: &Task| {
            task.is_submitted() || requester.queue.is_some_and(|queue| task.is_of(queue))
        };
        self.wait_for_evicted(&may_wait);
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
        let blocks = lock(&self.blocks);
        let held = self.held();
        if let Some(limit) = blocks.limit.filter(|&limit| held + bytes as u64 > limit) {
            return Err(format!(
                "its pool holds {held} bytes, and {bytes} more would pass its limit of {limit}"
            ));
        }
        self.held.fetch_add(bytes as u64, Ordering::Relaxed);
        drop(blocks);
        let held = HeldBytes {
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
            held,
        })
    }

    pub(super) fn give_back(&self, lease: Lease) {
        let mut blocks = lock(&self.blocks);
        let (bytes, limit) = (lease.0.held.bytes, blocks.idle_limit);
        blocks.idle_bytes += bytes;
        // One that is too large to stay goes first, and does not push the others out.
        if bytes > limit {
            blocks.idle.push_front(lease)
        } else {
            blocks.idle.push_back(lease)
        }
        drop(blocks);
        self.evict(limit);
    }

    fn evict(&self, keep: u64) {
        // Freed without the lock, since a driver may wait for the device to do so.
        let mut evicted = Vec::new();
        let mut blocks = lock(&self.blocks);
        while let Some(place) = blocks.surplus(keep) {
            let (block, pending) = blocks.idle.remove(place).expect("there are idle bytes");
            blocks.idle_bytes -= block.held.bytes;
            blocks
                .evicted_work
                .extend(pending.into_iter().filter(|task| !task.is_retired()));
            evicted.push(block);
        }
        drop(blocks);
    }

    fn wait_for_evicted(&self, may_wait: &dyn Fn(&Task) -> bool) {
        let mut evicted_work = std::mem::take(&mut lock(&self.blocks).evicted_work);
        evicted_work
            .remove_while(|task| may_wait(task) && task.finish_unless_held() || task.is_retired());
        lock(&self.blocks).evicted_work.merge(evicted_work);
    }

    fn trim(&self, device: &DeviceCore, may_wait: &dyn Fn(&Task) -> bool) {
        self.evict(0);
        self.wait_for_evicted(may_wait);
        device.finish_submitted();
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
                held: HeldBytes {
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
