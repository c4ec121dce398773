//! Addresses, and the one place where a kernel touches memory.
//!
//! Each region and each buffer of a launch is an object, which starts in the middle of its own
//! window of the address space. So a pointer is a plain number that wraps, survives being stored,
//! and shows its alignment; and one that strays a little still names the object that it left.

use super::storage::{Allocation, POISON, filled};
use alpaka_core::Result;
use alpaka_core::ir::{Const, Region, Space, Type};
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
fn locate(address: u64) -> (usize, i64) {
    let object = (((address >> WINDOW_BITS) * GATHER) & WINDOW_MASK).wrapping_sub(1);
    let offset = (address % (2 * HALF_WINDOW)) as i64 - HALF_WINDOW as i64;
    (object as usize, offset)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    Atomic,
}

/// What a thread is about to do to memory.
#[derive(Clone, Copy)]
pub struct Access {
    pub kind: Kind,
    pub pointer: Const,
    /// In bytes. Also the alignment that it needs.
    pub size: usize,
    /// Which copy of local memory is the thread's.
    pub seat: usize,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Read => "a read",
            Kind::Write => "a write",
            Kind::Atomic => "an atomic access",
        };
        write!(f, "{kind} of {} bytes", self.size)
    }
}

enum Contents<'a> {
    /// Of a `Local` region, one copy for each seat.
    Region(Vec<u8>),
    Buffer(MutexGuard<'a, Vec<u8>>),
}

struct Object<'a> {
    name: String,
    space: Space,
    size: usize,
    align: usize,
    contents: Contents<'a>,
}

impl Object<'_> {
    /// The bytes that the thread in `seat` sees.
    fn bytes(&mut self, seat: usize) -> &mut [u8] {
        match &mut self.contents {
            Contents::Region(copies) => {
                let copy = if self.space == Space::Local { seat } else { 0 };
                &mut copies[copy * self.size..][..self.size]
            }
            Contents::Buffer(bytes) => bytes,
        }
    }

    /// What is wrong with an access at `offset`, if anything.
    fn objection(&self, access: Access, offset: i64) -> Option<&'static str> {
        let reads_buffer =
            (access.pointer.ty(), self.space) == (Type::Ptr(Space::ReadOnly), Space::Global);
        if access.kind != Kind::Read && matches!(self.space, Space::ReadOnly | Space::Table) {
            Some("is to read-only memory")
        } else if access.pointer.ty() != Type::Ptr(self.space) && !reads_buffer {
            Some("uses a pointer of another space")
        } else if offset < 0 || offset as u64 + access.size as u64 > self.size as u64 {
            Some("is out of range")
        } else if (offset as usize | self.align) & (access.size - 1) != 0 {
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
            let mut bytes = filled(POISON, size)?;
            bytes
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
                size: bytes.len(),
                align: alpaka_core::backend::ALIGNMENT,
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
                copies.resize(object.size * seats, POISON);
            }
        }
    }

    /// Forgets what the last block or thread left in the regions of `space`.
    pub fn poison(&mut self, space: Space, seat: usize) {
        for object in &mut self.objects {
            if object.space == space {
                object.bytes(seat).fill(POISON);
            }
        }
    }

    /// The bytes that an access touches, or what is wrong with it.
    pub fn touch(&mut self, access: Access) -> Result<&mut [u8], String> {
        let address = access.pointer.bits();
        let (object, offset) = locate(address);
        let Some(object) = self.objects.get_mut(object) else {
            return Err(format!(
                "{access} at {address:#x} is out of range of every buffer and region"
            ));
        };
        if let Some(objection) = object.objection(access, offset) {
            let Object { name, size, .. } = object;
            return Err(format!(
                "{access} at byte {offset} of {name} ({size} bytes) {objection}"
            ));
        }
        Ok(&mut object.bytes(access.seat)[offset as usize..][..access.size])
    }
}
