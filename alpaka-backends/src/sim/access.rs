//! Addresses, and the one place where a kernel touches memory.
//!
//! Each region and each buffer of a launch is an object, which starts in the middle of its own
//! window of the address space. So a pointer is a plain number that wraps, survives being stored,
//! and shows its alignment; and one that strays a little still names the object that it left.

use super::check::Kind;
use super::storage::{Allocation, Bytes, POISON};
use alpaka_ir::{Region, Result, Space};
use std::sync::MutexGuard;
use std::{fmt, ptr};

const WINDOW_BITS: u32 = 40;
const HALF_WINDOW: u64 = 1 << (WINDOW_BITS - 1);
/// Scatters the objects over the windows, so that a wild pointer is unlikely to hit another one.
const SCATTER: u64 = 0x9E_3779;
/// The inverse of `SCATTER`, modulo the number of windows.
const GATHER: u64 = 0xB3_82C9;
const WINDOW_MASK: u64 = u64::MAX >> WINDOW_BITS;
const _: () = assert!((SCATTER * GATHER) & WINDOW_MASK == 1);

/// Where an object starts. Regions come first, so a region's number is its object's.
pub fn address_of(object: usize) -> u64 {
    (((object as u64 + 1) * SCATTER) << WINDOW_BITS) + HALF_WINDOW
}

/// The object in whose window an address lies, and the distance from its start.
fn decode(address: u64) -> (usize, i64) {
    let object = (((address >> WINDOW_BITS) * GATHER) & WINDOW_MASK).wrapping_sub(1);
    let offset = (address % (2 * HALF_WINDOW)) as i64 - HALF_WINDOW as i64;
    (object as usize, offset)
}

/// What a thread is about to do to memory.
#[derive(Clone, Copy)]
pub struct Request {
    pub kind: Kind,
    pub address: u64,
    /// That of the pointer.
    pub space: Space,
    /// In bytes. Also the alignment that it needs.
    pub size: usize,
    /// Which copy of local memory is the thread's.
    pub seat: usize,
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Read => "a read",
            Kind::Write => "a write",
            Kind::AtomicRead | Kind::AtomicWrite => "an atomic access",
        };
        write!(f, "{kind} of {} bytes", self.size)
    }
}

/// Where a request that is in order leads.
#[derive(Clone, Copy)]
pub struct Location {
    pub object: usize,
    pub space: Space,
    /// Into the object's contents.
    pub offset: usize,
}

enum Contents<'a> {
    /// Of a `Local` region, one copy for each seat.
    Region(Bytes),
    Buffer(MutexGuard<'a, Bytes>),
}

struct Object<'a> {
    name: String,
    space: Space,
    size: usize,
    align: usize,
    contents: Contents<'a>,
}

impl Object<'_> {
    fn bytes(&mut self) -> &mut Bytes {
        match &mut self.contents {
            Contents::Region(bytes) => bytes,
            Contents::Buffer(bytes) => bytes,
        }
    }

    /// Where the bytes start that the thread in `seat` sees.
    fn start(&self, seat: usize) -> usize {
        if matches!(self.space, Space::Local) {
            seat * self.size
        } else {
            0
        }
    }

    /// What is wrong with an access at `offset`, if anything.
    fn objection(&self, request: Request, offset: i64) -> Option<&'static str> {
        let reads_buffer = matches!(
            (request.space, self.space),
            (Space::ReadOnly, Space::Global)
        );
        if request.kind.writes() && matches!(self.space, Space::ReadOnly | Space::Table) {
            Some("is to read-only memory")
        } else if request.space != self.space && !reads_buffer {
            Some("uses a pointer of another space")
        } else if offset < 0 || offset as u64 + request.size as u64 > self.size as u64 {
            Some("is out of range")
        } else if (offset as usize | self.align) & (request.size - 1) != 0 {
            // A region is only as aligned as it asked to be.
            Some("is misaligned")
        } else {
            None
        }
    }
}

/// A buffer among a launch's arguments.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub param: usize,
    pub space: Space,
    pub allocation: &'a Allocation,
    pub offset: usize,
}

/// All the memory that one launch can reach. It keeps the launch's buffers locked.
pub struct AddressSpace<'a> {
    objects: Vec<Object<'a>>,
    /// The parameters that are pointers, with their values.
    pointers: Vec<(usize, u64)>,
    /// Set by a write that alters any byte.
    pub has_changed: bool,
}

impl<'a> AddressSpace<'a> {
    pub fn new(
        regions: &[Region],
        dynamic_shared: usize,
        mut bindings: Vec<Binding<'a>>,
    ) -> Result<Self> {
        let mut objects = Vec::new();
        for (id, region) in regions.iter().enumerate() {
            let size = if region.is_dynamic {
                dynamic_shared
            } else {
                region.size
            };
            let mut bytes = Bytes::new(size)?;
            if region.space == Space::Shared {
                bytes.discard()?;
            }
            bytes
                .values
                .iter_mut()
                .zip(&region.bytes)
                .for_each(|(to, from)| *to = *from);
            objects.push(Object {
                name: format!("{:?} region {id}", region.space).to_lowercase(),
                space: region.space,
                size,
                align: region.align,
                contents: Contents::Region(bytes),
            });
        }

        // Each buffer is locked once, and in an order that all launches agree on.
        bindings.sort_by_key(|binding| ptr::from_ref(binding.allocation));
        let mut pointers = Vec::new();
        for aliases in bindings.chunk_by(|a, b| ptr::eq(a.allocation, b.allocation)) {
            let address = address_of(objects.len());
            pointers.extend(
                aliases
                    .iter()
                    .map(|binding| (binding.param, address + binding.offset as u64)),
            );
            let writable = aliases.iter().any(|binding| binding.space == Space::Global);
            let bytes = aliases[0].allocation.lock();
            objects.push(Object {
                name: format!("the buffer of parameter {}", aliases[0].param),
                space: if writable {
                    Space::Global
                } else {
                    Space::ReadOnly
                },
                size: bytes.values.len(),
                align: alpaka_ir::backend::ALIGNMENT,
                contents: Contents::Buffer(bytes),
            });
        }
        Ok(Self {
            objects,
            pointers,
            has_changed: false,
        })
    }

    /// The index and the value of each parameter that is a pointer.
    pub fn pointers(&self) -> &[(usize, u64)] {
        &self.pointers
    }

    /// Makes room for the local memory of `seats` threads that are under way at once.
    pub fn set_seats(&mut self, seats: usize) {
        for object in &mut self.objects {
            if let (Space::Local, Contents::Region(copies)) = (object.space, &mut object.contents) {
                copies.values.resize(object.size * seats, POISON);
            }
        }
    }

    /// How many buffers and regions there are.
    pub fn objects(&self) -> usize {
        self.objects.len()
    }

    /// Forgets what the last block or thread left in the regions of `space`.
    pub fn forget(&mut self, space: Space, seat: usize) {
        for object in &mut self.objects {
            if matches!(object.contents, Contents::Buffer(_)) {
                break;
            }
            if object.space == space {
                let (range, bytes) = (
                    object.start(seat)..object.start(seat) + object.size,
                    object.bytes(),
                );
                bytes.values[range].fill(POISON);
                bytes.unwritten.fill(true);
            }
        }
    }

    /// Takes all of each writable buffer for written.
    pub fn count_as_written(&mut self) {
        let writable = self
            .objects
            .iter_mut()
            .filter(|object| object.space == Space::Global);
        writable.for_each(|object| object.bytes().unwritten = Vec::new());
    }

    /// Where a request leads, or what is wrong with it.
    pub fn locate(&self, request: Request) -> Result<Location, String> {
        let (number, offset) = decode(request.address);
        let Some(object) = self.objects.get(number) else {
            return Err(format!(
                "{request} at {:#x} is out of range of every buffer and region",
                request.address
            ));
        };
        if let Some(objection) = object.objection(request, offset) {
            let Object { name, size, .. } = object;
            return Err(format!(
                "{request} at byte {offset} of {name} ({size} bytes) {objection}"
            ));
        }
        Ok(Location {
            object: number,
            space: object.space,
            offset: object.start(request.seat) + offset as usize,
        })
    }

    pub fn is_written(&mut self, Location { object, offset, .. }: Location, size: usize) -> bool {
        let unwritten = self.objects[object].bytes().unwritten.as_slice();
        unwritten.is_empty() || unwritten[offset..offset + size] == [false; 8][..size]
    }

    pub fn read(&mut self, Location { object, offset, .. }: Location, mut size: usize) -> u64 {
        let (values, mut bits) = (self.objects[object].bytes().values.as_slice(), 0);
        while size > 0 {
            size -= 1;
            bits = bits << 8 | values[offset + size] as u64;
        }
        bits
    }

    pub fn write(&mut self, Location { object, offset, .. }: Location, size: usize, mut bits: u64) {
        let Bytes { values, unwritten } = self.objects[object].bytes();
        let (values, unwritten, mut at) = (values.as_mut_slice(), unwritten.as_mut_slice(), offset);
        while at < offset + size {
            self.has_changed |= values[at] != bits as u8;
            values[at] = bits as u8;
            if at < unwritten.len() {
                unwritten[at] = false;
            }
            (at, bits) = (at + 1, bits >> 8);
        }
    }
}
