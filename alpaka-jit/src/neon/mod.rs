//! AArch64 with NEON and the atomics of Armv8.1. Each instruction is one word.

#![forbid(unsafe_code)]

mod memory;
mod scalar;
mod vector;

use crate::frame;
use crate::machine::{Assembler, Class, Inst, Kind, Label, Location, Operands};
use alpaka_ir::{BinaryOp, CompareOp, Type, UnaryOp};

/// The first may be the result, and the last two are for addresses.
const SCRATCH: [u8; 5] = [13, 14, 15, 16, 17];
const VECTOR_SCRATCH: [u8; 4] = [28, 29, 30, 31];
const FRAME: u8 = 27;
const POOL: u8 = 28;
/// In an address it is the stack pointer, and elsewhere zero.
const ZERO: u8 = 31;

/// The first of each pair that a function must preserve: `x19` to `x28`, and the lower halves of `v8` to `v15`.
const CALLEE_SAVED: [(Class, u8); 9] = {
    use Class::{General, Vector};
    [
        (General, 19),
        (General, 21),
        (General, 23),
        (General, 25),
        (General, 27),
        (Vector, 8),
        (Vector, 10),
        (Vector, 12),
        (Vector, 14),
    ]
};

/// The words that a conditional branch reaches in each direction.
const NEAR_WORDS: usize = 1 << 18;

/// Whether there is an instruction that computes this on vectors of `ty`.
pub fn has(kind: Kind, ty: Type) -> bool {
    use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Shl, Shr, Sub, Xor};
    use UnaryOp::{Ceil, Floor, LeadingZeros, RoundEven, Sqrt, Trunc};
    match kind {
        Kind::Binary(Add | Sub | And | Or | Xor | Shl | Shr) | Kind::ShiftBy(..) => true,
        Kind::Binary(Mul | Min | Max) => ty.is_float() || ty.size() == 4,
        Kind::Binary(Div) | Kind::MulAdd => ty.is_float(),
        Kind::Unary(Sqrt | Floor | Ceil | Trunc | RoundEven) => ty.is_float(),
        Kind::Unary(LeadingZeros) => ty.size() == 4,
        Kind::Compare(op) => op != CompareOp::Ne,
        Kind::Convert(from) => from.size() == ty.size() || from.is_float() == ty.is_float(),
        Kind::AndNot | Kind::MulWide | Kind::Select | Kind::Zip(_) => true,
        _ => false,
    }
}

/// A bound on the words of an instruction, with those that move its operands and its result.
fn most_words(inst: &Inst) -> usize {
    match inst.kind {
        // It saves and restores up to 49 registers, each at an offset that takes two words to load.
        Kind::Yield(_) => 320,
        _ => 32,
    }
}

pub struct Neon {
    words: Vec<u32>,
    /// The position of each branch, and the shift and the width of the field for its distance.
    branches: Vec<(usize, [u32; 2], Label)>,
    /// Whether conditional branches reach all of the code. If not, each skips an unconditional one.
    is_near: bool,
}

/// The fields of an instruction's result and of its two operands.
fn fields(result: u8, first: u8, second: u8) -> u32 {
    u32::from(result) | u32::from(first) << 5 | u32::from(second) << 16
}

impl Neon {
    /// For code with these instructions.
    pub fn new(insts: &[Inst]) -> Self {
        Self {
            words: Vec::new(),
            branches: Vec::new(),
            is_near: insts.iter().map(most_words).sum::<usize>() < NEAR_WORDS,
        }
    }

    fn emit(&mut self, opcode: u32, result: u8, first: u8, second: u8) {
        self.words.push(opcode | fields(result, first, second));
    }

    /// The register that holds a value, which is `scratch` if it had none.
    fn in_register(&mut self, class: Class, location: Location, scratch: u8) -> u8 {
        if let Location::Register(number) = location {
            return number;
        }
        self.load(class, self.register_bytes(class), scratch, location);
        scratch
    }

    /// Jumps always, or on a condition code.
    fn jump(&mut self, condition: Option<u32>, target: Label) {
        const BRANCH: u32 = 0x1400_0000;
        const BRANCH_IF: u32 = 0x5400_0000;
        let (word, field) = match condition {
            Some(code) if self.is_near => (BRANCH_IF | code, [5, 19]),
            _ => {
                self.words
                    .extend(condition.map(|code| BRANCH_IF | 2 << 5 | (code ^ 1)));
                (BRANCH, [0, 26])
            }
        };
        self.branches.push((self.words.len(), field, target));
        self.words.push(word);
    }

    /// Pushes a pair of registers, or pops one.
    fn move_pair(&mut self, (class, first): (Class, u8), pops: bool) {
        let opcode = match (class, pops) {
            (Class::General, false) => 0xA9BF_0000,
            (Class::General, true) => 0xA8C1_0000,
            (_, false) => 0x6DBF_0000,
            (_, true) => 0x6CC1_0000,
        };
        self.emit(opcode | u32::from(first + 1) << 10, first, ZERO, 0);
    }
}

impl Assembler for Neon {
    fn registers(&self, class: Class) -> &'static [u8] {
        match class {
            Class::General => &[
                0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 19, 20, 21, 22, 23, 24, 25, 26,
            ],
            Class::Vector => &[
                0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
                23, 24, 25, 26, 27,
            ],
            Class::Mask => &[],
        }
    }

    fn result_scratch(&self, class: Class) -> u8 {
        match class {
            Class::General => SCRATCH[0],
            Class::Vector | Class::Mask => VECTOR_SCRATCH[0],
        }
    }

    fn register_bytes(&self, class: Class) -> u8 {
        if class == Class::General { 8 } else { 16 }
    }

    fn is_immediate(&self, bits: u64) -> bool {
        bits.cast_signed().unsigned_abs() < 1 << 12
    }

    fn position(&self) -> usize {
        size_of_val(&self.words[..])
    }

    fn enter(&mut self) {
        for pair in CALLEE_SAVED {
            self.move_pair(pair, false);
        }
        self.load(Class::General, 8, FRAME, Location::Register(0));
        self.load(Class::General, 8, POOL, Location::Frame(frame::POOL as u32));
    }

    fn leave(&mut self, exit: u32, _has_streams: bool) {
        const RETURN: u32 = 0xD65F_03C0;
        self.load_number(0, exit.into());
        for pair in CALLEE_SAVED.into_iter().rev() {
            self.move_pair(pair, true);
        }
        self.words.push(RETURN);
    }

    fn align_loop(&mut self) {}

    fn load(&mut self, class: Class, bytes: u8, to: u8, from: Location) {
        let (base, offset) = match from {
            Location::Register(from) if from == to => return,
            Location::Register(from) if class == Class::General => {
                return self.emit(0xAA00_0000, to, ZERO, from);
            }
            Location::Register(from) => return self.emit(0x4EA0_1C00, to, from, from),
            Location::Number(bits) => return self.load_number(to, bits),
            Location::Frame(offset) => (FRAME, offset),
            Location::Pool(offset) => (POOL, offset),
        };
        self.transfer(
            memory::Transfer::load(class, bytes.into()),
            to,
            base,
            offset.into(),
        );
    }

    fn spill(&mut self, class: Class, bytes: u8, offset: u32, from: u8) {
        self.transfer(
            memory::Transfer::store(class, bytes.into()),
            from,
            FRAME,
            offset.into(),
        );
    }

    fn encode(&mut self, inst: &Inst, operands: Operands) {
        const MEMORY_BARRIER: u32 = 0xD503_3BBF;
        match inst.kind {
            Kind::Jump(target) => self.jump(None, target),
            Kind::Load(mode) | Kind::LoadSplat(mode) | Kind::Store(mode) | Kind::Prefetch(mode) => {
                self.access(inst, mode, operands);
            }
            Kind::Collect(mode, chunks) => self.collect(mode, chunks, operands),
            Kind::Atomic(exchange) => self.atomic(inst.ty, exchange, operands),
            Kind::Fence(_) => self.words.push(MEMORY_BARRIER),
            _ if inst.lanes == 0 => self.scalar(inst, operands),
            _ => self.vector(inst, operands),
        }
    }

    fn finish(mut self, labels: &[usize], _pool_offset: usize) -> Vec<u8> {
        for (position, [shift, width], label) in self.branches {
            let target = labels[label.0 as usize] / 4;
            assert!(
                target.abs_diff(position) < 1 << (width - 1),
                "a branch is out of range"
            );
            let distance = target.wrapping_sub(position) as u32;
            self.words[position] |= (distance & ((1 << width) - 1)) << shift;
        }
        self.words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}
