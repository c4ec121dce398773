//! A whole kernel.

use super::{Label, Reg, Space, Stmt, Type, Value, Var};
use std::collections::HashMap;

/// A place in the user's source.
pub type Site = &'static std::panic::Location<'static>;

/// An index into [`Function::regions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegionId(pub usize);

/// Memory that the kernel itself declares. `Shared` and `Local` memory starts unspecified.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    /// `Shared`, `Local` or `Table`.
    pub space: Space,
    /// In bytes; at least one.
    pub size: usize,
    /// Whether this is the one `Shared` region that each launch gives a size, of at least `size`.
    pub is_dynamic: bool,
    /// The bytes of a dynamic region that come before those of the launch. Only a legalisation makes any.
    pub prefix: usize,
    /// Whether a load may come before any store, as one of an enum's absent variant does. It gives some value, and is no fault.
    pub is_read_unwritten: bool,
    /// A power of two.
    pub align: usize,
    /// The `size` little-endian bytes of a `Table`. Empty in the other spaces.
    pub bytes: Vec<u8>,
}

/// What each thread of a launch runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// The user's name for the kernel: any Rust identifier.
    pub name: String,
    /// The threads that the user wants on a GPU's compute unit at once. It changes only the speed.
    pub resident_threads: Option<u32>,
    /// Defined on entry. In a [`Program`](super::Program), each is a number of 32 or 64 bits, or a
    /// `Global` or `ReadOnly` pointer into an allocation.
    pub params: Vec<Reg>,
    /// The memory that it declares.
    pub regions: Vec<Region>,
    /// The thread ends after the last statement.
    pub body: Vec<Stmt>,
    /// Registers, variables and labels draw their numbers from `0..ids`.
    pub ids: u32,
    /// Where registers were computed in the user's source. It is empty without line information, and
    /// stands beside the statements so that it cannot change how they are optimised.
    pub sites: HashMap<Reg, Site>,
    /// The site that new registers get.
    pub here: Option<Site>,
}

impl Function {
    /// A new register.
    pub fn reg(&mut self, ty: Type) -> Reg {
        let reg = Reg { id: self.id(), ty };
        self.sites.extend(self.here.map(|site| (reg, site)));
        reg
    }

    /// Where a statement is in the user's source, if that is known.
    pub fn site_of(&self, stmt: &Stmt) -> Option<Site> {
        let reg = match stmt {
            Stmt::Store(Value::Reg(pointer), _) | Stmt::StorePack(Value::Reg(pointer), _) => {
                pointer
            }
            other => other.defines().first()?,
        };
        self.sites.get(reg).copied()
    }

    /// A new variable.
    pub fn var(&mut self, ty: Type) -> Var {
        Var { id: self.id(), ty }
    }

    /// A new label.
    pub fn label(&mut self) -> Label {
        Label(self.id())
    }

    /// A name for new registers of a matrix unit. No pass renumbers those, so one pass must make them all.
    pub fn matrix_id(&mut self) -> u32 {
        self.id()
    }

    /// A new `Shared` or `Local` region.
    pub fn region(&mut self, space: Space, size: usize, align: usize) -> RegionId {
        self.regions.push(Region {
            is_read_unwritten: false,
            space,
            size: size.max(1),
            is_dynamic: false,
            prefix: 0,
            align,
            bytes: Vec::new(),
        });
        RegionId(self.regions.len() - 1)
    }

    /// The bytes that the regions of one space need, with their padding.
    pub fn bytes_in(&self, space: Space) -> usize {
        let regions = self.regions.iter().filter(|region| region.space == space);
        regions.fold(0usize, |used, region| {
            used.checked_next_multiple_of(region.align)
                .map_or(usize::MAX, |start| start.saturating_add(region.size))
        })
    }

    fn id(&mut self) -> u32 {
        self.ids += 1;
        self.ids - 1
    }
}
