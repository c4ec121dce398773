//! The machine IR: a list of instructions on virtual registers, none wider than a hardware vector.
//!
//! It is the same for all instruction sets. Each of them takes only some pairs of a [`Kind`] and a type,
//! and `simd/` builds the rest from those.
//!
//! An integer of up to 32 bits is held in 32, extended by its sign or by zeros. The upper half of a
//! general register that holds such an integer is unspecified.

#![forbid(unsafe_code)]

mod allocate;
mod assemble;
mod builder;
mod copies;
mod fuse;
mod intervals;
mod scalar;
mod schedule;
mod validate;

pub use assemble::{Assembled, Assembler, Location, Operands, assemble};
pub use builder::Builder;
pub use fuse::TruthTable;

use alpaka_ir::{BinaryOp, CompareOp, Order, Space, Type, UnaryOp};

/// A virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);

impl Reg {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// A file of hardware registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    General,
    Vector,
    /// A bit for each lane. Without such registers, a mask is a vector whose lanes are all ones or zero.
    Mask,
}

/// Where a register gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// From one instruction.
    Computed,
    /// From any number of moves.
    Variable,
    /// It is always this number, or these bytes of the constant pool or of the frame. So it needs no
    /// hardware register, and no slot to be spilled to.
    Fixed(Location),
}

#[derive(Clone, Copy, Debug)]
pub struct RegInfo {
    pub class: Class,
    pub bytes: u8,
    pub origin: Origin,
}

/// A place that code can jump to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// The rest of the address `args[0] + args[1] * scale + displacement`. Without `args[0]`, it is relative
/// to the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    /// 1, 2, 4 or 8.
    pub scale: u8,
    pub displacement: i32,
}

/// A whole address.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub mode: Mode,
}

impl Address {
    pub fn in_frame(offset: usize) -> Self {
        Self {
            base: None,
            index: None,
            mode: Mode {
                scale: 1,
                displacement: offset as i32,
            },
        }
    }

    /// Addresses leave room in their displacement for the few vectors that this adds.
    pub fn plus(mut self, bytes: i64) -> Self {
        self.mode.displacement += bytes as i32;
        self
    }
}

/// What an instruction does. "Scalar" means on general registers, which `lanes == 0` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Move,
    /// A move to a register that must live in the frame.
    Park,
    /// As in the IR, but without `Rem`. An integer `Div` is unsigned, and traps on zero. A vector shift takes
    /// an amount below its width. A float's `Min` or `Max` may give a NaN for a signalling one.
    Binary(BinaryOp),
    /// `Add`, `Sub`, `Mul`, `Min` or `Max` on both 16-bit halves of each lane.
    OnPairs(BinaryOp),
    /// `if a op b { c } else { d }` in each such half, for `Eq` or `Lt`.
    ChoosePairs(CompareOp),
    /// `!a & b`, on vectors and masks.
    AndNot,
    /// Shifts a vector by a constant.
    ShiftBy(BinaryOp, u8),
    /// Rotates a vector's lanes to the left by a constant.
    Rotate(u8),
    /// Any function of three vectors, bit by bit.
    Logic(TruthTable),
    /// The `Min` or `Max` of floats, and `b` if they are equal or unordered.
    Pick(BinaryOp),
    /// The 64-bit products of the unsigned low halves of 64-bit lanes.
    MulWide,
    MulAdd,
    /// `a * b - c`.
    MulSub,
    /// As in the IR, but an `Approximate` one is only the hardware's first estimate.
    Unary(UnaryOp),
    /// Scalar, of a value that is not zero.
    TrailingZeros,
    /// Gives 0 or 1 if it is scalar, and else a mask.
    Compare(CompareOp),
    /// Scalar: `if a op b { c } else { d }`. The type is that of the comparison.
    Choose(CompareOp),
    /// `if mask { b } else { c }`, lane by lane.
    Select,
    /// From this type. A float that is out of an integer's range gives an unspecified value.
    Convert(Type),
    /// The upper half of a vector or a mask. The lower half needs no instruction.
    UpperHalf,
    /// One vector or mask from its lower and its upper half.
    Join,
    /// A general register, or a vector's first lane, in all lanes. For a mask register, the bits as they are.
    Splat,
    /// A vector's first lane, in a general register.
    First,
    /// The 32-bit lanes of `a` that the lanes of `b` name, modulo their number.
    Permute,
    /// The same among the lanes of `a` and then `b`, for the lanes of `c`.
    PermuteTwo,
    /// Within each 128 bits, interleaves the lower halves of two vectors, or if `true` the upper ones.
    Zip(bool),
    /// A bit for each lane of a mask, in a general register.
    MaskBits,

    /// The type is that in memory, and a scalar is extended to its whole register. With the mask `args[2]`,
    /// the other lanes are zero and touch nothing.
    Load(Mode),
    /// Loads one number into all lanes.
    LoadSplat(Mode),
    /// Stores `args[3]`, as `Load` reads. With one lane, that is a vector's first.
    Store(Mode),
    /// Scalar: adds `args[3]` to the integer in memory.
    AddTo(Mode),
    /// Stores a whole, aligned vector past the caches.
    Stream(Mode),
    /// Fills a vector with pieces of memory, whose `I32` indices are lanes of the parked vector `args[1]`.
    Collect(Mode, Chunks),
    /// As `Store`, with a vector of signed indices of this type.
    Scatter(Mode, Type),
    Prefetch(Mode),
    /// Sequentially consistent, at the address `args[0]`, with the operands `args[2]` and `args[3]`.
    Atomic(Exchange),
    Fence(Order),

    Label(Label),
    Jump(Label),
    /// Scalar: jumps if `a op b`.
    Branch(CompareOp, Label),
    /// Jumps if it is `true` that some lane of the masks `a` and `b` is on.
    BranchIfAny(bool, Label),
    /// Returns this number to the host for good.
    Exit(u32),
    /// Returns this number to the host, which may resume the code here.
    Yield(u32),

    /// Says that a variable's value is carried round the loop that follows.
    Keep,
    LoopStart,
    LoopEnd,
    /// Starts code that rarely runs, and is moved out of the way. Nothing falls into it, or out of it.
    RareStart,
    RareEnd,
}

/// What a [`Kind::Collect`] loads. Where a chunk is narrower than a lane, the lane's upper bits are unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chunks {
    /// The size of each: a power of two, up to 16.
    pub bytes: u8,
    /// The lane with the first one's index, and the distance to that with the next.
    pub first: u8,
    pub step: u8,
}

impl Chunks {
    /// For each 128 bits of a vector of `bytes`: the offset of each chunk in those, and that of its index.
    pub fn places(self, bytes: usize) -> impl Iterator<Item = impl Iterator<Item = (u8, u32)>> {
        let room = self.bytes.max(4);
        let each = 16 / room;
        (0..bytes as u8 / 16).map(move |group| {
            let lane = move |nth: u8| self.first + (group * each + nth) * self.step;
            (0..each).map(move |nth| (nth * room, 4 * u32::from(lane(nth))))
        })
    }
}

/// An atomic access that hardware has an instruction for. Each gives what was there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exchange {
    Load,
    Swap,
    Add,
    /// Stores `args[3]` if it finds `args[2]`.
    Compare,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub kind: Kind,
    pub ty: Type,
    /// Zero for a scalar instruction.
    pub lanes: u8,
    pub result: Option<Reg>,
    /// With two operands and the mask `args[2]`, the other lanes get `args[3]`, or are off in a mask.
    pub args: [Option<Reg>; 4],
    /// The only space that it accesses, if that is known.
    pub space: Option<Space>,
}

impl Inst {
    pub fn new(kind: Kind, ty: Type, lanes: u8, args: &[Reg]) -> Self {
        Self {
            kind,
            ty,
            lanes,
            result: None,
            space: None,
            args: std::array::from_fn(|position| args.get(position).copied()),
        }
    }

    /// An access to memory.
    pub fn at(kind: fn(Mode) -> Kind, ty: Type, lanes: u8, address: Address) -> Self {
        Self {
            args: [address.base, address.index, None, None],
            ..Self::new(kind(address.mode), ty, lanes, &[])
        }
    }

    pub fn masked(mut self, mask: Option<Reg>) -> Self {
        self.args[2] = mask;
        self
    }

    pub fn within(self, space: Option<Space>) -> Self {
        Self { space, ..self }
    }

    pub fn storing(mut self, value: Reg) -> Self {
        self.args[3] = Some(value);
        self
    }

    /// The bytes of its lanes in a register.
    pub fn bytes(&self) -> usize {
        usize::from(self.lanes) * self.ty.size().max(4)
    }

    fn operands(&self) -> impl Iterator<Item = Reg> + use<> {
        self.args.into_iter().flatten()
    }

    /// Whether it only computes, loads or stores, and the next instruction always follows.
    fn is_straight(&self) -> bool {
        match self.kind {
            Kind::Atomic(_) => false,
            Kind::Store(_) | Kind::AddTo(_) | Kind::Prefetch(_) | Kind::Scatter(..) => true,
            _ => self.result.is_some(),
        }
    }

    /// Whether it must run even if nothing uses its result.
    fn has_effect(&self) -> bool {
        match self.kind {
            Kind::Atomic(_) => true,
            Kind::Keep => false,
            _ => self.result.is_none(),
        }
    }
}

/// A whole kernel.
pub struct Code {
    pub insts: Vec<Inst>,
    pub regs: Vec<RegInfo>,
    pub labels: u32,
    /// The constants that are not in instructions.
    pub pool: Vec<u8>,
}

impl Code {
    /// How often each register is an operand.
    fn uses(&self) -> Vec<u32> {
        let mut uses = vec![0; self.regs.len()];
        for reg in self.insts.iter().flat_map(Inst::operands) {
            uses[reg.index()] += 1;
        }
        uses
    }
}
