//! A program as a list of instructions, so that a thread can stop at a barrier and go on.

use super::variation::Variation;
use alpaka_ir::{BinaryOp, CompareOp, Order, Position, Region, Scope, Site, Space, Type, UnaryOp};
use std::ops::Range;

/// An index into a thread's frame, which holds the bits of its registers, variables and constants alike.
pub type Slot = usize;

/// A slot, with the type of its bits.
pub type Typed = (Slot, Type);

/// One step. A result goes to the first slot.
///
/// Index arithmetic is most of any kernel, and tests run in debug builds, so it has instructions that
/// need no call.
pub enum Instruction {
    Copy(Slot, Slot),
    /// With the mask of the type's bits.
    Add(Slot, Slot, Slot, u64),
    Sub(Slot, Slot, Slot, u64),
    Mul(Slot, Slot, Slot, u64),
    And(Slot, Slot, Slot),
    /// Compares the bits, so not for floats or for the order of signed integers.
    CompareBits(Slot, CompareOp, Slot, Slot),
    Position(Slot, Position),
    Unary(Slot, UnaryOp, Typed),
    Binary(Slot, BinaryOp, Typed, Typed),
    Compare(Slot, CompareOp, Typed, Typed),
    Select(Slot, Slot, Slot, Slot),
    MulAdd(Slot, [Typed; 3]),
    Cast(Typed, Typed),
    /// From a base, an index and a stride.
    Offset(Slot, Slot, Slot, Slot),
    /// One access, for a single value or a pack.
    Load(Box<[Slot]>, Access),
    Store(Box<[Slot]>, Access),
    Atomic(Slot, Atomic, Access),
    Fence(Order, Scope),
    Active(Slot),
    /// From a mask and a vote.
    Ballot(Slot, [Slot; 2], Option<Site>),
    /// From a mask, a value and a lane.
    Shuffle(Slot, [Slot; 3], Option<Site>),
    /// With a mask.
    WarpBarrier(Slot, Option<Site>),
    Jump(usize),
    JumpUnless(Slot, usize),
    /// The jump back at the end of a loop.
    Repeat(usize),
    /// With its number in source order.
    Barrier(usize, Option<Site>),
    /// The thread has failed a check.
    Failure,
    End,
}

/// What a load, a store and an atomic access have in common.
pub struct Access {
    pub pointer: Slot,
    pub space: Space,
    /// Of each value.
    pub ty: Type,
    /// Only the user's own accesses have one.
    pub source: Option<Source>,
}

pub struct Source {
    /// An index into [`Kernel::places`].
    pub place: u16,
    /// The subscripts of the first element.
    pub index: Box<[Typed]>,
}

/// Where an access is in the source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub site: Site,
    /// Whether it is atomic for its block alone.
    pub is_narrow: bool,
}

#[derive(Clone, Copy)]
pub struct Atomic {
    pub change: Change,
    pub order: Order,
}

/// An [`AtomicOp`](alpaka_ir::AtomicOp) on slots.
#[derive(Clone, Copy)]
pub enum Change {
    Nothing,
    /// A swap whose result nothing uses.
    Store(Slot),
    Swap(Slot),
    Update(BinaryOp, Slot),
    CompareExchange(Slot, Slot),
}

/// A program that is ready to run.
pub struct Kernel {
    pub name: String,
    /// The extent of a block.
    pub block: Vec<usize>,
    pub variation: Variation,
    pub regions: Vec<Region>,
    pub instructions: Vec<Instruction>,
    /// The frame that a thread starts with: constants, and poison in every other slot.
    pub frame: Vec<u64>,
    pub params: Vec<Typed>,
    /// The only slots that a thread can read before it writes them.
    pub variables: Vec<Slot>,
    pub places: Vec<Place>,
    /// The instructions of each `loop` and `while`, inner ones first.
    pub loops: Vec<(Range<usize>, Site)>,
}

impl Kernel {
    pub fn threads(&self) -> usize {
        self.block.iter().product()
    }

    /// The innermost of the user's loops that could keep a thread at an instruction for ever.
    pub fn loop_around(&self, instruction: usize) -> Option<Site> {
        let found = self
            .loops
            .iter()
            .find(|(range, _)| range.contains(&instruction));
        found.map(|&(_, site)| site)
    }
}
