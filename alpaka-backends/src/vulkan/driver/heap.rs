//! Sub-allocation. A driver's allocation is slow, and there may be only 4,096 of them, so small buffers share one.

use super::gaps::Gaps;
use super::lock;
use super::logical::{Logical, Owned, Permit};
use super::memory::Span;
use super::status::Checked;
use alpaka_ir::backend::{ALIGNMENT, HostSpan};
use alpaka_ir::{ApiKind, Error, Result};
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Flags};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

/// The most that a device may ask of a descriptor's offset.
pub const GRANULE: usize = 256;

const BLOCK_BYTES: usize = 16 << 20;

/// Anything larger gets a block of its own.
pub const LARGEST_SHARE: usize = BLOCK_BYTES / 4;

/// The memory of the device, or that of the host which the device reaches.
pub struct Heap {
    device: Arc<Logical>,
    is_hosts: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By their device address.
    blocks: HashMap<u64, Block>,
    /// The device addresses of the mapped ones, by their host address.
    mapped: BTreeMap<usize, u64>,
    gaps: Gaps,
}

/// One allocation, and a buffer that covers it.
struct Block {
    span: Span,
    host: Option<HostSpan>,
    bytes: usize,
    _objects: (Owned<vk::Buffer>, Owned<vk::DeviceMemory>, Permit),
}

/// Bytes of a heap, which go back to it on drop.
pub struct Share {
    heap: Arc<Heap>,
    pub span: Span,
    pub host: Option<HostSpan>,
    /// Its distance from the start of its block.
    start: usize,
    bytes: usize,
}

impl Share {
    /// Where the host finds a share of the host's heap.
    pub fn mapped(&self) -> Result<*mut u8> {
        let host = self.host.map(|host| host.0);
        host.ok_or_else(|| Error::Internal("the host's heap is not mapped".into()))
    }
}

impl Heap {
    pub fn new(device: &Arc<Logical>, is_hosts: bool) -> Arc<Self> {
        Arc::new(Self {
            device: device.clone(),
            is_hosts,
            state: Mutex::default(),
        })
    }

    /// `bytes` is within the device's largest buffer.
    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Share> {
        let bytes = bytes.max(1).next_multiple_of(GRANULE);
        let is_small = bytes <= LARGEST_SHARE;
        let mut state = lock(&self.state);
        let (block, start) = match is_small.then(|| state.gaps.take(bytes)).flatten() {
            Some(place) => place,
            None => {
                drop(state);
                let block = self.new_block(if is_small { BLOCK_BYTES } else { bytes })?;
                let (address, rest) = (block.span.address, block.bytes - bytes);
                state = lock(&self.state);
                state
                    .mapped
                    .extend(block.host.map(|host| (host.0.addr(), address)));
                state.blocks.insert(address, block);
                if rest > 0 {
                    state.gaps.give((address, bytes), rest);
                }
                (address, 0)
            }
        };
        let block = &state.blocks[&block];
        Ok(Share {
            heap: self.clone(),
            span: block.span.after(start),
            host: block.host.map(|host| HostSpan(host.0.wrapping_add(start))),
            start,
            bytes,
        })
    }

    /// Where the device finds this byte of the host's, if it is the heap's.
    pub fn find(&self, host: *mut u8) -> Option<Span> {
        let state = lock(&self.state);
        let (start, block) = state.mapped.range(..=host.addr()).next_back()?;
        let (block, offset) = (&state.blocks[block], host.addr() - start);
        (offset < block.bytes).then(|| block.span.after(offset))
    }

    /// Frees the empty block that it keeps.
    pub fn trim(&self) {
        let mut state = lock(&self.state);
        let empty = state.gaps.find(BLOCK_BYTES);
        let freed = empty.and_then(|(block, _)| state.remove(block));
        drop((state, freed));
    }

    fn new_block(&self, bytes: usize) -> Result<Block> {
        let permit = self.device.permit_allocation()?;
        // A renderer may draw from any buffer.
        let usage = Usage::SHADER_DEVICE_ADDRESS
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::INDEX_BUFFER
            | Usage::INDIRECT_BUFFER;
        // Nothing says how a buffer's address is aligned.
        let info = vk::BufferCreateInfo::default()
            .size((bytes + GRANULE) as u64)
            .usage(usage);
        let (device, raw) = (&self.device, &self.device.raw);
        // SAFETY: the size is within the limit, the memory is of a type and a size that the buffer takes, and it is
        // mapped only if the host sees it.
        let (buffer, memory, address, host) = unsafe {
            let buffer = device.own(raw.create_buffer(&info, None).of("vkCreateBuffer")?);
            let needs = raw.get_buffer_memory_requirements(buffer.raw);
            let memory = self.new_memory(needs)?;
            raw.bind_buffer_memory(buffer.raw, memory.raw, 0)
                .of("vkBindBufferMemory")?;
            let map = || raw.map_memory(memory.raw, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
            let host = self.is_hosts.then(map).transpose().of("vkMapMemory")?;
            let address = Span::of(raw, buffer.raw);
            (buffer, memory, address, host)
        };
        let padding = (address.address.next_multiple_of(GRANULE as u64) - address.address) as usize;
        let host = host.map(|start| HostSpan(start.cast::<u8>().wrapping_add(padding)));
        if host.is_some_and(|host| !host.0.addr().is_multiple_of(ALIGNMENT)) {
            let reason = format!(
                "the host's address is not aligned to {ALIGNMENT} bytes where the device's is"
            );
            return Err(Error::driver(ApiKind::Vulkan, "vkMapMemory", reason));
        }
        Ok(Block {
            span: address.after(padding),
            host,
            bytes,
            _objects: (buffer, memory, permit),
        })
    }

    /// From the first of the driver's heaps that has room.
    fn new_memory(&self, needs: vk::MemoryRequirements) -> Result<Owned<vk::DeviceMemory>> {
        let mut outcome = Err(Error::driver(
            ApiKind::Vulkan,
            "vkAllocateMemory",
            "no heap is that large",
        ));
        for index in self.memory_types(needs) {
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(index)
                .push_next(&mut flags);
            // SAFETY: the type's heap is that large, and the memory is new.
            let made = unsafe {
                (self.device.raw.allocate_memory(&info, None)).map(|raw| self.device.own(raw))
            };
            outcome = made.of("vkAllocateMemory");
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    /// The best type of each heap that will do. A driver lists the fastest types first, and the plain ones before those with more flags.
    fn memory_types(&self, needs: vk::MemoryRequirements) -> impl Iterator<Item = u32> {
        let (offer, coherent) = (
            &self.device.offer,
            Flags::HOST_VISIBLE | Flags::HOST_COHERENT,
        );
        let wishes = match self.is_hosts {
            true => [Some(coherent | Flags::HOST_CACHED), Some(coherent)],
            // An integrated GPU may have only a small part of the memory set aside, and is as fast in the rest.
            false => [
                Some(Flags::DEVICE_LOCAL),
                offer
                    .properties
                    .shares_host_memory
                    .then_some(Flags::empty()),
            ],
        };
        // The host also sees a part of a card's own memory, but reads that slowly.
        let unwanted = match self.is_hosts && !offer.properties.shares_host_memory {
            true => Flags::DEVICE_LOCAL,
            false => Flags::empty(),
        };
        let mut heaps = HashSet::new();
        wishes.into_iter().flatten().filter_map(move |wish| {
            let mut types = (0..).zip(offer.memory.memory_types_as_slice());
            let (index, _) = types.find(|(index, ty)| {
                needs.memory_type_bits >> index & 1 == 1
                    && ty.property_flags.contains(wish)
                    && !ty.property_flags.intersects(unwanted)
                    && offer.memory.memory_heaps[ty.heap_index as usize].size >= needs.size
                    && heaps.insert(ty.heap_index)
            })?;
            Some(index)
        })
    }
}

impl State {
    fn remove(&mut self, address: u64) -> Option<Block> {
        self.gaps.remove((address, 0));
        let block = self.blocks.remove(&address)?;
        block
            .host
            .inspect(|host| _ = self.mapped.remove(&host.0.addr()));
        Some(block)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let block = self.span.address - self.start as u64;
        let mut state = lock(&self.heap.state);
        // One empty block stays, or a loop that takes one small share would allocate at each trip.
        let has_spare = state.gaps.find(BLOCK_BYTES).is_some();
        let is_useless = self.bytes > LARGEST_SHARE
            || state.gaps.give((block, self.start), self.bytes).1 == BLOCK_BYTES && has_spare;
        let freed = is_useless.then(|| state.remove(block));
        drop((state, freed));
    }
}
