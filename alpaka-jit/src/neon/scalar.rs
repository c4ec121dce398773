//! Arithmetic and branches on general registers.

use super::{Neon, SCRATCH, VECTOR_SCRATCH, ZERO};
use crate::machine::{Assembler, Class, Inst, Kind, Location, Operands};
use alpaka_ir::{BinaryOp, CompareOp, Type, UnaryOp};

/// The condition code for "equal". The lowest bit of a code negates it.
pub const EQUAL: u32 = 0;

pub const ADD: u32 = 0x0B00_0000;
/// Makes an addition a subtraction.
const SUBTRACTS: u32 = 1 << 30;
const SETS_FLAGS: u32 = 1 << 29;

/// The bit that makes an instruction work on 64 bits.
pub fn width(ty: Type) -> u32 {
    u32::from(ty.size() == 8) << 31
}

impl Neon {
    pub(super) fn general(&mut self, location: Location, scratch: usize) -> u8 {
        self.in_register(Class::General, location, SCRATCH[scratch])
    }

    /// Starts from zeros or from ones, and inserts each 16 bits that differ.
    pub(super) fn load_number(&mut self, to: u8, bits: u64) {
        let is_negative = bits.cast_signed() < 0;
        let part = |nth: u32| (bits >> (16 * nth)) as u16;
        let (first, rest) = if is_negative {
            (0x9280_0000 | u32::from(!part(0)) << 5, u16::MAX)
        } else {
            (0xD280_0000 | u32::from(part(0)) << 5, 0)
        };
        self.emit(first, to, 0, 0);
        for nth in (1..4).filter(|&nth| part(nth) != rest) {
            self.emit(
                0xF280_0000 | nth << 21 | u32::from(part(nth)) << 5,
                to,
                0,
                0,
            );
        }
    }

    /// An addition or a subtraction, with `b` as an immediate where it fits.
    pub(super) fn add(&mut self, flags: u32, result: u8, a: u8, b: Location) {
        const ADD_IMMEDIATE: u32 = 0x1100_0000;
        match b {
            Location::Number(bits) if self.is_immediate(bits) => {
                let (size, is_negative) = (
                    bits.cast_signed().unsigned_abs() as u32,
                    bits.cast_signed() < 0,
                );
                let flags = flags ^ if is_negative { SUBTRACTS } else { 0 };
                self.emit(ADD_IMMEDIATE | flags | size << 10, result, a, 0);
            }
            _ => {
                let b = self.general(b, 4);
                self.emit(ADD | flags, result, a, b);
            }
        }
    }

    /// Sets the flags, and gives the condition code under which `a op b`.
    pub(super) fn compare(&mut self, op: CompareOp, ty: Type, a: Location, b: Location) -> u32 {
        let a = self.general(a, 1);
        self.add(width(ty) | SUBTRACTS | SETS_FLAGS, ZERO, a, b);
        match (op, ty.is_signed()) {
            (CompareOp::Eq, _) => EQUAL,
            (CompareOp::Ne, _) => EQUAL ^ 1,
            (CompareOp::Lt, false) => 3,
            (CompareOp::Le, false) => 9,
            (CompareOp::Lt, true) => 11,
            (CompareOp::Le, true) => 13,
        }
    }

    /// Rotates `a` right by `right`, having kept its bits up to `last` and extended them as `ty` says.
    pub(super) fn bit_field(&mut self, ty: Type, result: u8, a: u8, right: u32, last: u32) {
        let opcode = if ty.is_signed() {
            0x1300_0000
        } else {
            0x5300_0000
        };
        self.emit(
            opcode | width(ty) | width(ty) >> 9 | last << 10,
            result,
            a,
            right as u8,
        );
    }

    pub(super) fn scalar(&mut self, inst: &Inst, operands: Operands) {
        const COUNT_LEADING_ZEROS: u32 = 0x5AC0_1000;
        let (ty, result, a, b) = (inst.ty, operands.result, operands.arg(0), operands.arg(1));
        match inst.kind {
            Kind::Compare(op) => {
                let condition = self.compare(op, ty, a, b);
                self.emit(0x1A80_0400 | (condition ^ 1) << 12, result, ZERO, ZERO);
            }
            Kind::Choose(op) => {
                let condition = self.compare(op, ty, a, b);
                let [chosen, other] = [1, 2].map(|nth| self.general(operands.arg(nth + 1), nth));
                self.emit(0x9A80_0000 | condition << 12, result, chosen, other);
            }
            Kind::Branch(op, target) => {
                let condition = self.compare(op, ty, a, b);
                self.jump(Some(condition), target);
            }
            kind => {
                let a = self.general(a, 1);
                match kind {
                    Kind::Binary(op) => self.binary(op, ty, result, a, b),
                    Kind::Convert(from) => {
                        let ty = if from.is_signed() {
                            Type::I64
                        } else {
                            Type::U64
                        };
                        self.bit_field(ty, result, a, 0, from.bits() - 1);
                    }
                    Kind::Unary(UnaryOp::LeadingZeros) => {
                        self.emit(COUNT_LEADING_ZEROS | width(ty), result, a, 0)
                    }
                    Kind::TrailingZeros => {
                        self.emit(0x5AC0_0000 | width(ty), result, a, 0);
                        self.emit(COUNT_LEADING_ZEROS | width(ty), result, result, 0);
                    }
                    // Only vectors count bits: in each byte, and then across them.
                    Kind::Unary(UnaryOp::CountOnes) => {
                        let bytes = VECTOR_SCRATCH[0];
                        self.emit(0x1E27_0000 | width(ty) | width(ty) >> 9, bytes, a, 0);
                        self.emit(0x0E20_5800, bytes, bytes, 0);
                        self.emit(0x0E31_B800, bytes, bytes, 0);
                        self.first_lane(Type::U32, result, bytes);
                    }
                    _ => unreachable!("{kind:?} is no scalar instruction"),
                }
            }
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, ty: Type, result: u8, a: u8, b: Location) {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor};
        let (last, unsigned) = (ty.bits() - 1, u32::from(!ty.is_signed()) << 23);
        let opcode = match (op, b) {
            (Add, _) => return self.add(width(ty), result, a, b),
            (Sub, _) => return self.add(width(ty) | SUBTRACTS, result, a, b),
            (Shl, Location::Number(bits)) => {
                let amount = bits as u32 & last;
                return self.bit_field(
                    ty.unsigned(),
                    result,
                    a,
                    amount.wrapping_neg() & last,
                    last - amount,
                );
            }
            (Shr, Location::Number(bits)) => {
                return self.bit_field(ty, result, a, bits as u32 & last, last);
            }
            (And, _) => 0x0A00_0000,
            (Or, _) => 0x2A00_0000,
            (Xor, _) => 0x4A00_0000,
            (Mul, _) => 0x1B00_7C00,
            (Div, _) => 0x1AC0_0800,
            (Shl, _) => 0x1AC0_2000,
            (Shr, _) if ty.is_signed() => 0x1AC0_2800,
            (Shr, _) => 0x1AC0_2400,
            (MulHigh, _) if ty.size() == 8 => 0x9B40_7C00 | unsigned,
            (MulHigh, _) => 0x9B20_7C00 | unsigned,
            (Min | Max | Rem | BinaryOp::Scale, _) => {
                unreachable!("{op:?} is no scalar instruction")
            }
        };
        let b = self.general(b, 2);
        self.emit(opcode | width(ty), result, a, b);
        if op == MulHigh && ty.size() == 4 {
            self.bit_field(Type::U64, result, result, 32, 63);
        }
    }
}
