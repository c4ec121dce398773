//! Arithmetic on vectors. Instructions always work on all 128 bits, whatever lanes are in use.

use super::scalar::width;
use super::{Neon, SCRATCH, VECTOR_SCRATCH};
use crate::machine::{Assembler, Class, Inst, Kind, Location, Operands};
use alpaka_ir::{BinaryOp, CompareOp, HalfConversion, Type, UnaryOp};

/// The bit that picks the unsigned form, or another relative, of an instruction.
const UNSIGNED: u32 = 1 << 29;

/// The same among the instructions on floats.
const OTHER: u32 = 1 << 23;

const OR: u32 = 0x4EA0_1C00;

fn unsigned(ty: Type) -> u32 {
    if ty.is_signed() { 0 } else { UNSIGNED }
}

/// The field for the size of the lanes.
fn lanes(ty: Type) -> u32 {
    let size = ty.size().max(4).ilog2();
    (if ty.is_float() { size - 2 } else { size }) << 22
}

/// An instruction on two vectors.
fn of_two(ty: Type, opcode: u32) -> u32 {
    0x4E20_0400 | lanes(ty) | opcode << 11
}

/// An instruction on one.
fn of_one(ty: Type, opcode: u32) -> u32 {
    0x4E20_0800 | lanes(ty) | opcode << 12
}

impl Neon {
    pub(super) fn vector_in(&mut self, location: Location, scratch: usize) -> u8 {
        self.in_register(Class::Vector, location, VECTOR_SCRATCH[scratch])
    }

    pub(super) fn first_lane(&mut self, ty: Type, result: u8, a: u8) {
        self.emit(0x1E26_0000 | width(ty) | width(ty) >> 9, result, a, 0);
    }

    /// Doubles the width of the lower lanes, which hold `from`.
    pub(super) fn widen(&mut self, from: Type, bits: u32, result: u8, a: u8) {
        self.emit(0x0F00_A400 | unsigned(from) | bits << 16, result, a, 0);
    }

    /// Halves the width of all lanes, to `bytes`.
    pub(super) fn narrow(&mut self, bytes: usize, result: u8, a: u8) {
        self.emit(0x0E21_2800 | bytes.ilog2() << 22, result, a, 0);
    }

    pub(super) fn vector(&mut self, inst: &Inst, operands: Operands) {
        let (ty, result) = (inst.ty, operands.result);
        if let (Kind::Splat, Class::General) = (inst.kind, operands.first_class) {
            let a = self.general(operands.arg(0), 1);
            return self.emit(0x4E00_0C00, result, a, ty.size() as u8);
        }
        let [a, b, c] =
            [0, 1, 2].map(|nth| operands.args[nth].map_or(0, |arg| self.vector_in(arg, nth + 1)));
        match inst.kind {
            Kind::Binary(BinaryOp::Shr) => {
                let left = VECTOR_SCRATCH[2];
                self.emit(of_one(ty, 0b01011) | UNSIGNED, left, b, 0);
                self.emit(of_two(ty, 0b01000) | unsigned(ty), result, a, left);
            }
            Kind::Binary(op) => self.emit(binary(op, ty), result, a, b),
            Kind::AndNot => self.emit(0x4E60_1C00, result, b, a),
            Kind::ShiftBy(BinaryOp::Shl, amount) => self.emit(
                0x4F00_5400 | (ty.bits() + u32::from(amount)) << 16,
                result,
                a,
                0,
            ),
            Kind::ShiftBy(_, amount) => {
                let field = 2 * ty.bits() - u32::from(amount);
                self.emit(0x4F00_0400 | unsigned(ty) | field << 16, result, a, 0);
            }
            Kind::MulWide => {
                let [_, first, second, _] = VECTOR_SCRATCH;
                self.narrow(4, first, a);
                self.narrow(4, second, b);
                self.emit(0x2EA0_C000, result, first, second);
            }
            Kind::MulAdd => self.overwriting(of_two(ty, 0b11001), result, c, a, b),
            Kind::Select if result == c => self.emit(0x6EA0_1C00, result, b, a),
            Kind::Select => self.overwriting(0x6E60_1C00, result, a, b, c),
            Kind::Unary(UnaryOp::Half(HalfConversion::FromF16)) => {
                self.narrow(2, result, a);
                self.emit(0x0E21_7800, result, result, 0);
            }
            Kind::Unary(UnaryOp::Half(HalfConversion::ToF16)) => {
                self.emit(0x0E21_6800, result, a, 0);
                self.widen(Type::U16, 16, result, result);
            }
            Kind::Unary(op) => self.emit(unary(op, ty), result, a, 0),
            // There are only "greater" and "not less".
            Kind::Compare(op) => self.emit(greater(op, ty), result, b, a),
            Kind::Convert(from) => self.convert(from, ty, result, a),
            Kind::UpperHalf => self.emit(0x4E18_0400, result, a, 0),
            Kind::Join => self.emit(0x4EC0_3800, result, a, b),
            Kind::Zip(is_upper) => self.emit(
                0x4E00_3800 | lanes(ty) | u32::from(is_upper) << 14,
                result,
                a,
                b,
            ),
            Kind::Splat => self.emit(0x4E00_0400, result, a, ty.size() as u8),
            Kind::First => self.first_lane(ty, result, a),
            Kind::MaskBits => self.mask_bits(ty, result, a),
            Kind::BranchIfAny(wanted, target) => {
                const GREATEST_LANE: u32 = 0x6EB0_A800;
                let either = VECTOR_SCRATCH[0];
                self.emit(OR, either, a, b);
                self.emit(GREATEST_LANE, either, either, 0);
                self.first_lane(Type::U32, SCRATCH[0], either);
                let any = self.compare(
                    CompareOp::Ne,
                    Type::U32,
                    Location::Register(SCRATCH[0]),
                    Location::Number(0),
                );
                self.jump(Some(any ^ u32::from(!wanted)), target);
            }
            kind => unreachable!("{kind:?} is no vector instruction"),
        }
    }

    /// An instruction whose result replaces the operand `replaced`.
    fn overwriting(&mut self, opcode: u32, result: u8, replaced: u8, a: u8, b: u8) {
        let is_needed = result != replaced && [a, b].contains(&result);
        let target = if is_needed { VECTOR_SCRATCH[0] } else { result };
        self.load(Class::Vector, 16, target, Location::Register(replaced));
        self.emit(opcode, target, a, b);
        self.load(Class::Vector, 16, result, Location::Register(target));
    }

    fn convert(&mut self, from: Type, to: Type, result: u8, a: u8) {
        let opcode = match (from, to) {
            (Type::F32, Type::F64) => 0x0E61_7800,
            (Type::F64, Type::F32) => 0x0E61_6800,
            _ if to.is_float() => of_one(to, 0b11101) | unsigned(from),
            _ if from.is_float() => of_one(from, 0b11011) | OTHER | unsigned(to),
            _ if from.size() == 4 => return self.widen(from, 32, result, a),
            _ => return self.narrow(4, result, a),
        };
        self.emit(opcode, result, a, 0);
    }

    /// Keeps each lane's own bit, and adds the lanes up with a multiplication.
    fn mask_bits(&mut self, ty: Type, result: u8, mask: u8) {
        let (own_bits, ones) = match ty.size() {
            4 => (0x0008_0004_0002_0001, 0x0001_0001_0001_0001),
            _ => (0x0000_0002_0000_0001, 0x0000_0001_0000_0001),
        };
        self.narrow(ty.size() / 2, VECTOR_SCRATCH[0], mask);
        self.first_lane(Type::U64, result, VECTOR_SCRATCH[0]);
        let top_lane = u64::from(64 - ty.bits() / 2);
        for (op, bits) in [
            (BinaryOp::And, own_bits),
            (BinaryOp::Mul, ones),
            (BinaryOp::Shr, top_lane),
        ] {
            self.binary(op, Type::U64, result, result, Location::Number(bits));
        }
    }
}

fn binary(op: BinaryOp, ty: Type) -> u32 {
    use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Shl, Sub, Xor};
    match (op, ty.is_float()) {
        (Add, true) => of_two(ty, 0b11010),
        (Sub, true) => of_two(ty, 0b11010) | OTHER,
        (Mul, true) => of_two(ty, 0b11011) | UNSIGNED,
        (Div, true) => of_two(ty, 0b11111) | UNSIGNED,
        (Max, true) => of_two(ty, 0b11000),
        (Min, true) => of_two(ty, 0b11000) | OTHER,
        (Add, _) => of_two(ty, 0b10000),
        (Sub, _) => of_two(ty, 0b10000) | UNSIGNED,
        (Mul, _) => of_two(ty, 0b10011),
        (Max, _) => of_two(ty, 0b01100) | unsigned(ty),
        (Min, _) => of_two(ty, 0b01101) | unsigned(ty),
        (Shl, _) => of_two(ty, 0b01000) | UNSIGNED,
        (And, _) => 0x4E20_1C00,
        (Or, _) => OR,
        (Xor, _) => 0x6E20_1C00,
        _ => unreachable!("NEON has no {op:?} on vectors of {ty}"),
    }
}

fn unary(op: UnaryOp, ty: Type) -> u32 {
    match op {
        UnaryOp::Sqrt => of_one(ty, 0b11111) | UNSIGNED | OTHER,
        UnaryOp::RoundEven => of_one(ty, 0b11000),
        UnaryOp::Ceil => of_one(ty, 0b11000) | OTHER,
        UnaryOp::Floor => of_one(ty, 0b11001),
        UnaryOp::Trunc => of_one(ty, 0b11001) | OTHER,
        UnaryOp::LeadingZeros => of_one(ty, 0b00100) | UNSIGNED,
        _ => unreachable!("NEON has no {op:?}"),
    }
}

/// The comparison that holds of `b` and `a` where `a op b` does.
fn greater(op: CompareOp, ty: Type) -> u32 {
    match (op, ty.is_float()) {
        (CompareOp::Lt, true) => of_two(ty, 0b11100) | UNSIGNED | OTHER,
        (CompareOp::Le, true) => of_two(ty, 0b11100) | UNSIGNED,
        (CompareOp::Eq, true) => of_two(ty, 0b11100),
        (CompareOp::Lt, _) => of_two(ty, 0b00110) | unsigned(ty),
        (CompareOp::Le, _) => of_two(ty, 0b00111) | unsigned(ty),
        (CompareOp::Eq, _) => of_two(ty, 0b10001) | UNSIGNED,
        (CompareOp::Ne, _) => unreachable!("NEON has no comparison for inequality"),
    }
}
