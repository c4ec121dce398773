//! x86-64 with AVX2 or AVX-512. The code follows the System V convention on every system.

#![forbid(unsafe_code)]

mod encoding;
mod memory;
mod scalar;
mod vector;

use crate::machine::{Assembler, Class, Inst, Kind, Location, Operands};
use alpaka_ir::{BinaryOp, CompareOp, Type, UnaryOp};
use encoding::{Encoder, Map, Prefix, Rm, Vex};

// The scratch registers. Products, quotients and exchanges need the first and the last.
const RAX: u8 = 0;
const RCX: u8 = 1;
const RDX: u8 = 2;
/// `rbx`.
const FRAME: u8 = 3;
/// `rdi`.
const FIRST_ARGUMENT: u8 = 7;
const CALLEE_SAVED: [u8; 6] = [3, 5, 12, 13, 14, 15];

/// `k0` cannot mask an instruction, so it takes results, and `k7` takes masks from the frame.
const MASK_SCRATCH: [u8; 2] = [0, 7];

/// Whether AVX2, or else AVX-512, has an instruction for vectors of `ty`.
pub fn has(is_avx512: bool, kind: Kind, ty: Type) -> bool {
    use BinaryOp::{Div, Max, Min, Mul, MulHigh, Shr};
    let is_long = ty.is_int() && ty.size() == 8;
    match kind {
        Kind::Binary(MulHigh) | Kind::Unary(UnaryOp::CountOnes) => false,
        Kind::Binary(Div) => ty.is_float(),
        _ if is_avx512 => true,
        Kind::Binary(Min | Max) => ty.is_int() && !is_long,
        Kind::Binary(Mul) => !is_long,
        Kind::ChoosePairs(op) => op == CompareOp::Eq || ty.is_signed(),
        Kind::Binary(BinaryOp::Scale) | Kind::Rotate(_) | Kind::PermuteTwo => false,
        Kind::Binary(Shr) | Kind::ShiftBy(Shr, _) => ty != Type::I64,
        Kind::Compare(CompareOp::Lt) => ty.is_float() || ty.is_signed(),
        Kind::Compare(CompareOp::Le | CompareOp::Ne) => ty.is_float(),
        Kind::Convert(from) if from.is_float() != ty.is_float() => [from, ty].contains(&Type::I32),
        Kind::Unary(UnaryOp::LeadingZeros | UnaryOp::Approximate(_)) | Kind::Scatter(..) => false,
        _ => true,
    }
}

pub struct X86 {
    code: Encoder,
    is_avx512: bool,
}

impl X86 {
    pub fn new(is_avx512: bool) -> Self {
        Self {
            code: Encoder::default(),
            is_avx512,
        }
    }

    /// One of the three scratch vectors. The first may be the result.
    fn vector_scratch(&self, nth: u8) -> u8 {
        self.registers(Class::Vector).len() as u8 + nth
    }

    /// Encodes a vector instruction in this instruction set's format.
    fn emit(&mut self, op: Vex, reg: u8, second: u8, rm: Rm) {
        if self.is_avx512 {
            self.code.evex(op, reg, second, rm);
        } else {
            self.code.vex(op, reg, second, rm);
        }
    }

    /// The register that holds a value, which is `scratch` if it had none.
    fn in_register(&mut self, class: Class, bytes: usize, location: Location, scratch: u8) -> u8 {
        if let Location::Register(number) = location {
            return number;
        }
        self.load(class, bytes as u8, scratch, location);
        scratch
    }

    /// A value as a register or a memory operand. A number goes through `rcx`.
    fn rm(&mut self, location: Location) -> Rm {
        match location {
            Location::Register(number) => Rm::Register(number),
            Location::Frame(offset) => Rm::Memory {
                base: FRAME,
                index: None,
                displacement: offset as i32,
            },
            Location::Pool(offset) => Rm::Pool(offset),
            Location::Number(_) => Rm::Register(self.general(location, RCX)),
        }
    }

    fn push_or_pop(&mut self, opcode: u8, number: u8) {
        self.code.bytes.extend((number >= 8).then_some(0x41));
        self.code.bytes.push(opcode | number & 7);
    }
}

impl Assembler for X86 {
    fn registers(&self, class: Class) -> &'static [u8] {
        const VECTORS: [u8; 29] = [
            0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
            24, 25, 26, 27, 28,
        ];
        match class {
            Class::General => &[5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
            Class::Vector if self.is_avx512 => &VECTORS,
            Class::Vector => &VECTORS[..13],
            Class::Mask => &[1, 2, 3, 4, 5, 6],
        }
    }

    fn result_scratch(&self, class: Class) -> u8 {
        match class {
            Class::General => RAX,
            Class::Vector => self.vector_scratch(0),
            Class::Mask => MASK_SCRATCH[0],
        }
    }

    fn register_bytes(&self, class: Class) -> u8 {
        match class {
            Class::General => 8,
            Class::Vector if self.is_avx512 => 64,
            Class::Vector => 32,
            Class::Mask => 2,
        }
    }

    fn is_immediate(&self, bits: u64) -> bool {
        i32::try_from(bits.cast_signed()).is_ok()
    }

    fn can_fuse(&self) -> bool {
        self.is_avx512
    }

    fn position(&self) -> usize {
        self.code.bytes.len()
    }

    fn enter(&mut self) {
        const END_BRANCH: [u8; 4] = [0xF3, 0x0F, 0x1E, 0xFA];
        self.code.bytes.extend(END_BRANCH);
        for number in CALLEE_SAVED {
            self.push_or_pop(0x50, number);
        }
        self.load(Class::General, 8, FRAME, Location::Register(FIRST_ARGUMENT));
    }

    fn leave(&mut self, exit: u32, has_streams: bool) {
        const STORE_FENCE: [u8; 3] = [0x0F, 0xAE, 0xF8];
        const ZERO_UPPER_AND_RETURN: [u8; 4] = [0xC5, 0xF8, 0x77, 0xC3];
        if has_streams {
            self.code.bytes.extend(STORE_FENCE);
        }
        self.load(Class::General, 8, RAX, Location::Number(exit.into()));
        for number in CALLEE_SAVED.into_iter().rev() {
            self.push_or_pop(0x58, number);
        }
        self.code.bytes.extend(ZERO_UPPER_AND_RETURN);
    }

    fn align_loop(&mut self) {
        self.code.align(16);
    }

    fn load(&mut self, class: Class, bytes: u8, to: u8, from: Location) {
        match (class, from) {
            _ if from == Location::Register(to) => {}
            (_, Location::Number(bits)) => self.load_number(to, bits),
            _ => {
                let from = self.rm(from);
                match class {
                    Class::General => self.code.legacy(8, &[0x8B], to, from),
                    Class::Vector => {
                        self.emit(memory::vector_move(false, bytes.into()), to, 0, from)
                    }
                    Class::Mask => {
                        (self.code).vex(Vex::new(Prefix::None, Map::X0F, 0x90), to, 0, from)
                    }
                }
            }
        }
    }

    fn spill(&mut self, class: Class, bytes: u8, offset: u32, from: u8) {
        let to = self.rm(Location::Frame(offset));
        match class {
            Class::General => self.code.legacy(8, &[0x89], from, to),
            Class::Vector => self.emit(memory::vector_move(true, bytes.into()), from, 0, to),
            Class::Mask => (self.code).vex(Vex::new(Prefix::None, Map::X0F, 0x91), from, 0, to),
        }
    }

    fn encode(&mut self, inst: &Inst, operands: Operands) {
        match inst.kind {
            Kind::Jump(target) => self.code.jump(None, target),
            Kind::Load(mode)
            | Kind::LoadSplat(mode)
            | Kind::Store(mode)
            | Kind::AddTo(mode)
            | Kind::Stream(mode)
            | Kind::Prefetch(mode) => self.access(inst, mode, operands),
            Kind::Collect(mode, chunks) => self.collect(inst, mode, chunks, operands),
            Kind::Scatter(mode, index) => self.scatter(inst, mode, index, operands),
            Kind::Atomic(exchange) => self.atomic(inst.ty, exchange, operands),
            Kind::Fence(order) => self.fence(order),
            _ if inst.lanes == 0 => self.scalar(inst, operands),
            _ if operands.result_class == Class::Mask && !matches!(inst.kind, Kind::Compare(_)) => {
                self.mask(inst, operands);
            }
            _ => self.vector(inst, operands),
        }
    }

    fn finish(self, labels: &[usize], pool_offset: usize) -> Vec<u8> {
        self.code.finish(labels, pool_offset)
    }
}
