//! Arithmetic and branches on general registers.

use super::encoding::{Map, Prefix, Rm, Vex};
use super::{RAX, RCX, RDX, X86};
use crate::machine::{Assembler, Class, Inst, Kind, Location, Operands};
use alpaka_ir::{BinaryOp, CompareOp, Type, UnaryOp};

/// The condition code for "equal". The lowest bit of a code negates it.
pub const EQUAL: u8 = 4;

/// The number of `cmp` among the eight operations that share their encodings.
const COMPARE: u8 = 7;

impl X86 {
    pub(super) fn general(&mut self, location: Location, scratch: u8) -> u8 {
        self.in_register(Class::General, 8, location, scratch)
    }

    fn copy(&mut self, to: u8, from: Location) {
        self.load(Class::General, 8, to, from);
    }

    /// It leaves the flags alone, since it may stand between a comparison and its use.
    pub(super) fn load_number(&mut self, to: u8, bits: u64) {
        if u32::try_from(bits).is_err() && self.is_immediate(bits) {
            self.code.legacy(8, &[0xC7], 0, Rm::Register(to));
            return self.code.bytes.extend(&bits.to_le_bytes()[..4]);
        }
        let is_long = u32::try_from(bits).is_err();
        let rex = u8::from(is_long) << 3 | to >> 3;
        self.code.bytes.extend((rex != 0).then_some(0x40 | rex));
        self.code.bytes.push(0xB8 | to & 7);
        (self.code.bytes).extend(&bits.to_le_bytes()[..if is_long { 8 } else { 4 }]);
    }

    fn immediate(&self, location: Location, size: usize) -> Option<i32> {
        match location {
            Location::Number(bits) if size == 4 || self.is_immediate(bits) => Some(bits as i32),
            _ => None,
        }
    }

    /// One of `add`, `or`, `and`, `sub`, `xor` and `cmp`, by its number, with an immediate.
    fn with_immediate(&mut self, operation: u8, size: usize, target: Rm, number: i32) {
        let (opcode, len) = i8::try_from(number).map_or((0x81, 4), |_| (0x83, 1));
        self.code.legacy(size, &[opcode], operation, target);
        self.code.bytes.extend(&number.to_le_bytes()[..len]);
    }

    /// The same with any operand.
    fn operate(&mut self, operation: u8, size: usize, target: u8, operand: Location) {
        match self.immediate(operand, size) {
            Some(number) => self.with_immediate(operation, size, Rm::Register(target), number),
            None => {
                let operand = self.rm(operand);
                (self.code).legacy(size, &[operation << 3 | 3], target, operand);
            }
        }
    }

    pub(super) fn add_to(&mut self, size: usize, memory: Rm, term: Location) {
        const ADD: u8 = 0;
        match self.immediate(term, size) {
            Some(number) => self.with_immediate(ADD, size, memory, number),
            None => {
                let term = self.general(term, RAX);
                self.code.legacy(size, &[ADD << 3 | 1], term, memory);
            }
        }
    }

    /// Sets the flags, and gives the condition code under which `a op b`.
    fn compare(&mut self, op: CompareOp, ty: Type, a: Location, b: Location) -> u8 {
        let is_swapped = matches!(a, Location::Number(_));
        let (a, b) = if is_swapped { (b, a) } else { (a, b) };
        match (a, self.immediate(b, ty.size())) {
            (Location::Register(_) | Location::Frame(_), Some(number)) => {
                let a = self.rm(a);
                self.with_immediate(COMPARE, ty.size(), a, number);
            }
            _ => {
                let a = self.general(a, RDX);
                self.operate(COMPARE, ty.size(), a, b);
            }
        }
        let [less, at_most] = if ty.is_signed() { [12, 14] } else { [2, 6] };
        match (op, is_swapped) {
            (CompareOp::Eq, _) => EQUAL,
            (CompareOp::Ne, _) => EQUAL ^ 1,
            (CompareOp::Lt, false) => less,
            (CompareOp::Le, false) => at_most,
            (CompareOp::Lt, true) => at_most ^ 1,
            (CompareOp::Le, true) => less ^ 1,
        }
    }

    pub(super) fn scalar(&mut self, inst: &Inst, operands: Operands) {
        let (ty, result, a, b) = (inst.ty, operands.result, operands.arg(0), operands.arg(1));
        match inst.kind {
            Kind::Binary(op) => self.binary(op, ty, result, a, b),
            Kind::Unary(UnaryOp::CountOnes) => self.count(0xB8, ty, result, a),
            Kind::Unary(UnaryOp::LeadingZeros) => self.count(0xBD, ty, result, a),
            Kind::TrailingZeros => self.count(0xBC, ty, result, a),
            Kind::Convert(from) => {
                let a = self.rm(a);
                self.extend(from, result, a);
            }
            Kind::Compare(op) => {
                let condition = self.compare(op, ty, a, b);
                (self.code).legacy(4, &[0x0F, 0x90 | condition], 0, Rm::Register(RAX));
                self.extend(Type::U8, result, Rm::Register(RAX));
            }
            Kind::Choose(op) => {
                let mut condition = self.compare(op, ty, a, b);
                let (mut chosen, mut other) = (operands.arg(2), operands.arg(3));
                if chosen == Location::Register(result) {
                    (chosen, other, condition) = (other, chosen, condition ^ 1);
                }
                self.copy(result, other);
                let chosen = self.rm(chosen);
                (self.code).legacy(8, &[0x0F, 0x40 | condition], result, chosen);
            }
            Kind::Branch(op, target) => {
                let condition = self.compare(op, ty, a, b);
                self.code.jump(Some(condition), target);
            }
            kind => unreachable!("{kind:?} is no scalar instruction"),
        }
    }

    /// Reads a `from` into a whole register.
    pub(super) fn extend(&mut self, from: Type, to: u8, source: Rm) {
        let (size, opcode): (_, &[u8]) = match from {
            Type::U8 | Type::Bool => (8, &[0x0F, 0xB6]),
            Type::U16 => (4, &[0x0F, 0xB7]),
            Type::I8 => (8, &[0x0F, 0xBE]),
            Type::I16 => (8, &[0x0F, 0xBF]),
            Type::I32 => (8, &[0x63]),
            _ => (from.size(), &[0x8B]),
        };
        self.code.legacy(size, opcode, to, source);
    }

    fn count(&mut self, opcode: u8, ty: Type, result: u8, a: Location) {
        let a = self.rm(a);
        self.code.bytes.push(0xF3);
        self.code.legacy(ty.size(), &[0x0F, opcode], result, a);
    }

    fn binary(&mut self, op: BinaryOp, ty: Type, result: u8, a: Location, mut b: Location) {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor};
        let (size, own) = (ty.size(), Location::Register(result));
        let operation = match op {
            Shl | Shr => return self.shift(op, ty, result, a, b),
            MulHigh | Div => return self.double_width(op, ty, result, a, b),
            Add | Mul | And | Or | Xor if b == own && a != own => {
                return self.binary(op, ty, result, b, a);
            }
            Mul => return self.multiply(size, result, a, b),
            Add if a != own && self.add_by_address(size, result, a, b) => return,
            Add => 0,
            Or => 1,
            And => 4,
            Sub => 5,
            Xor => 6,
            Min | Max | Rem | BinaryOp::Scale => unreachable!("{op:?} is no scalar instruction"),
        };
        if b == own && a != own {
            self.copy(RCX, b);
            b = Location::Register(RCX);
        }
        self.copy(result, a);
        self.operate(operation, size, result, b);
    }

    /// Adds with `lea`, which keeps both operands, if they allow it.
    fn add_by_address(&mut self, size: usize, result: u8, a: Location, b: Location) -> bool {
        let (base, index, displacement) = match (a, b, self.immediate(b, size)) {
            (Location::Register(base), Location::Register(index), _) => (base, Some((index, 0)), 0),
            (Location::Register(base), _, Some(number)) => (base, None, number),
            _ => return false,
        };
        let sum = Rm::Memory {
            base,
            index,
            displacement,
        };
        self.code.legacy(size, &[0x8D], result, sum);
        true
    }

    fn multiply(&mut self, size: usize, result: u8, a: Location, b: Location) {
        if let Some(number) = self.immediate(b, size) {
            let a = self.rm(a);
            self.code.legacy(size, &[0x69], result, a);
            return self.code.bytes.extend(number.to_le_bytes());
        }
        self.copy(result, a);
        let b = self.rm(b);
        self.code.legacy(size, &[0x0F, 0xAF], result, b);
    }

    fn shift(&mut self, op: BinaryOp, ty: Type, result: u8, a: Location, b: Location) {
        let (operation, prefix) = match op {
            BinaryOp::Shl => (4, Prefix::X66),
            _ if ty.is_signed() => (7, Prefix::XF3),
            _ => (5, Prefix::XF2),
        };
        if let Location::Number(amount) = b {
            self.copy(result, a);
            (self.code).legacy(ty.size(), &[0xC1], operation, Rm::Register(result));
            return self.code.bytes.push(amount as u8 % ty.bits() as u8);
        }
        let (amount, a) = (self.general(b, RDX), self.rm(a));
        let shift = Vex::new(prefix, Map::X0F38, 0xF7).w(ty.size() == 8);
        self.code.vex(shift, result, amount, a);
    }

    /// The operations on the pair `rdx:rax`.
    fn double_width(&mut self, op: BinaryOp, ty: Type, result: u8, a: Location, b: Location) {
        self.copy(RAX, a);
        let b = self.rm(b);
        if op == BinaryOp::Div {
            self.load_number(RDX, 0);
        }
        let operation = if op == BinaryOp::MulHigh { 4 } else { 6 };
        (self.code).legacy(ty.size(), &[0xF7], operation + u8::from(ty.is_signed()), b);
        let half = if op == BinaryOp::Div { RAX } else { RDX };
        self.copy(result, Location::Register(half));
    }
}
