//! Arithmetic on vectors and masks.

use super::encoding::Map::{X0F, X0F3A, X0F38};
use super::encoding::{Map, Prefix, Rm, Vex};
use super::scalar::EQUAL;
use super::{MASK_SCRATCH, RCX, X86};
use crate::machine::{Assembler, Class, Inst, Kind, Label, Location, Operands, TruthTable};
use alpaka_ir::{Approximation, BinaryOp, CompareOp, HalfConversion, Type, UnaryOp};

/// `vpblendmd`.
const BLEND: u8 = 0x64;

/// Most integer instructions have this prefix.
pub fn x66(map: Map, opcode: u8) -> Vex {
    Vex::new(Prefix::X66, map, opcode)
}

impl X86 {
    /// `op` on the lanes of `inst`. Only EVEX tells 64-bit lanes by the bit W, unless `op` has it set.
    pub(super) fn on_lanes(&self, op: Vex, inst: &Inst) -> Vex {
        let is_long = inst.ty.size() == 8;
        op.w(op.w || self.is_avx512 && is_long).bytes(inst.bytes())
    }

    pub(super) fn vector_in(&mut self, inst: &Inst, location: Location, scratch: u8) -> u8 {
        let scratch = self.vector_scratch(scratch);
        self.in_register(Class::Vector, inst.bytes().max(16), location, scratch)
    }

    /// A mask that can mask an instruction.
    pub(super) fn mask_in(&mut self, location: Location) -> u8 {
        self.in_register(Class::Mask, 2, location, MASK_SCRATCH[1])
    }

    fn one_operand(&mut self, op: Vex, result: u8, a: Location) {
        let a = self.rm(a);
        self.emit(op, result, 0, a);
    }

    fn two_operands(&mut self, op: Vex, inst: &Inst, result: u8, a: Location, b: Location) {
        let (a, b) = (self.vector_in(inst, a, 1), self.rm(b));
        self.emit(self.on_lanes(op, inst).whole(), result, a, b);
    }

    /// The same, for an instruction that may have a mask.
    fn under_mask(&mut self, op: Vex, inst: &Inst, operands: Operands, [a, b]: [Location; 2]) {
        let (result, [.., mask, otherwise]) = (operands.result, operands.args);
        let (own, mask) = (
            Location::Register(result),
            mask.map_or(0, |mask| self.mask_in(mask)),
        );
        match otherwise.filter(|&otherwise| otherwise != own) {
            Some(otherwise) if a == own || b == own => {
                self.two_operands(op, inst, result, a, b);
                return self.two_operands(
                    x66(X0F38, BLEND).masked(mask, false),
                    inst,
                    result,
                    otherwise,
                    own,
                );
            }
            Some(otherwise) => {
                self.load(Class::Vector, inst.bytes().max(16) as u8, result, otherwise)
            }
            None => {}
        }
        self.two_operands(op.masked(mask, false), inst, result, a, b);
    }

    /// It overwrites its first operand, and only its last can be in memory.
    fn logic(&mut self, table: TruthTable, inst: &Inst, operands: Operands) {
        let (result, mut order) = (operands.result, [0, 1, 2]);
        order.sort_by_key(|&nth| match operands.arg(nth) {
            Location::Register(number) => u8::from(number != result),
            _ => 2,
        });
        let mut moved = TruthTable::OPERANDS;
        for (nth, operand) in order.into_iter().zip(TruthTable::OPERANDS) {
            moved[nth] = operand;
        }
        let ([a, b, c], TruthTable(table)) =
            (order.map(|nth| operands.arg(nth)), table.after(moved));
        self.load(Class::Vector, inst.bytes().max(16) as u8, result, a);
        self.two_operands(x66(X0F3A, 0x25).immediate(table), inst, result, b, c);
    }

    fn choose_pairs(&mut self, op: CompareOp, inst: &Inst, operands: Operands) {
        let ([a, b, then, otherwise], is_less) = (
            [0, 1, 2, 3].map(|nth| operands.arg(nth)),
            op == CompareOp::Lt,
        );
        let blend = if self.is_avx512 {
            let compare = x66(X0F3A, 0x3E + u8::from(inst.ty.is_signed())).w(true);
            self.two_operands(
                compare.immediate(is_less.into()),
                inst,
                MASK_SCRATCH[1],
                a,
                b,
            );
            x66(X0F38, 0x66).w(true).masked(MASK_SCRATCH[1], false)
        } else {
            // AVX2 has only "equal" and "greater".
            let mask = self.vector_scratch(2);
            self.two_operands(
                x66(X0F, if is_less { 0x65 } else { 0x75 }),
                inst,
                mask,
                b,
                a,
            );
            x66(X0F3A, 0x4C).immediate(mask << 4)
        };
        self.two_operands(blend, inst, operands.result, otherwise, then);
    }

    /// One form overwrites the first vector, and the other the indices.
    fn permute_two(&mut self, inst: &Inst, operands: Operands) {
        const INTO_VECTOR: u8 = 0x7E;
        const INTO_INDICES: u8 = 0x76;
        let ([a, mut b, indices], result) =
            ([0, 1, 2].map(|nth| operands.arg(nth)), operands.result);
        let (own, bytes) = (Location::Register(result), inst.bytes() as u8);
        if a == own {
            return self.two_operands(x66(X0F38, INTO_VECTOR), inst, result, indices, b);
        }
        if b == own {
            b = Location::Register(self.vector_scratch(2));
            self.load(Class::Vector, bytes, self.vector_scratch(2), own);
        }
        self.load(Class::Vector, bytes, result, indices);
        self.two_operands(x66(X0F38, INTO_INDICES), inst, result, a, b);
    }

    pub(super) fn vector(&mut self, inst: &Inst, operands: Operands) {
        let (result, a, b) = (operands.result, operands.arg(0), operands.arg(1));
        let (is_long, bytes) = (inst.ty.size() == 8, inst.bytes());
        match inst.kind {
            Kind::Binary(op) => {
                use BinaryOp::{Add, And, Mul, Or, Xor};
                let may_swap = matches!(op, Add | Mul | And | Or | Xor);
                let (a, b) = match a {
                    Location::Frame(_) | Location::Pool(_) if may_swap => (b, a),
                    _ => (a, b),
                };
                self.under_mask(binary(op, inst.ty), inst, operands, [a, b]);
            }
            Kind::OnPairs(op) => self.two_operands(on_pairs(op, inst.ty), inst, result, a, b),
            Kind::ChoosePairs(op) => self.choose_pairs(op, inst, operands),
            Kind::AndNot => self.two_operands(x66(X0F, 0xDF), inst, result, a, b),
            Kind::MulWide => self.two_operands(x66(X0F, 0xF4), inst, result, a, b),
            Kind::Permute => self.under_mask(x66(X0F38, 0x36), inst, operands, [b, a]),
            Kind::PermuteTwo => self.permute_two(inst, operands),
            Kind::Logic(table) => self.logic(table, inst, operands),
            Kind::Rotate(amount) => {
                const LEFT: u8 = 1;
                let (rotate, a) = (
                    self.on_lanes(x66(X0F, 0x72).immediate(amount), inst),
                    self.rm(a),
                );
                self.emit(rotate, LEFT, result, a);
            }
            Kind::Zip(is_upper) => {
                self.two_operands(
                    on_floats(inst.ty, 0x14 + u8::from(is_upper)),
                    inst,
                    result,
                    a,
                    b,
                );
            }
            Kind::Pick(op) => {
                let opcode = if op == BinaryOp::Min { 0x5D } else { 0x5F };
                self.under_mask(on_floats(inst.ty, opcode), inst, operands, [a, b]);
            }
            Kind::ShiftBy(op, amount) => {
                let (opcode, operation) = match op {
                    BinaryOp::Shl => (0x72 + u8::from(is_long), 6),
                    _ if inst.ty.is_signed() => (0x72, 4),
                    _ => (0x72 + u8::from(is_long), 2),
                };
                let a = Rm::Register(self.vector_in(inst, a, 1));
                let shift = self.on_lanes(x66(X0F, opcode).immediate(amount), inst);
                self.emit(shift, operation, result, a);
            }
            Kind::MulAdd | Kind::MulSub => self.mul_add(inst, operands),
            Kind::Unary(UnaryOp::Half(HalfConversion::FromF16)) => self.widen_f16(bytes, result, a),
            Kind::Unary(UnaryOp::Half(HalfConversion::ToF16)) => {
                const TO_NEAREST: u8 = 0;
                let a = self.vector_in(inst, a, 1);
                let round = x66(X0F3A, 0x1D).bytes(bytes).immediate(TO_NEAREST);
                self.emit(round, a, 0, Rm::Register(result));
                self.emit(
                    x66(X0F38, 0x33).bytes(bytes),
                    result,
                    0,
                    Rm::Register(result),
                );
            }
            Kind::Unary(op) => {
                self.one_operand(self.on_lanes(self.unary(op, inst.ty), inst), result, a);
            }
            Kind::Compare(op) => self.compare_lanes(op, inst, operands),
            Kind::Select if self.is_avx512 => {
                let blend = x66(X0F38, BLEND).masked(self.mask_in(a), false);
                self.two_operands(blend, inst, result, operands.arg(2), b);
            }
            Kind::Select => {
                let mask = self.vector_in(inst, a, 2);
                let blend = x66(X0F3A, 0x4A + u8::from(is_long)).immediate(mask << 4);
                self.two_operands(blend, inst, result, operands.arg(2), b);
            }
            Kind::Convert(from) => self.convert(from, inst, result, a),
            Kind::UpperHalf => {
                let scratch = self.vector_scratch(1);
                let whole = self.in_register(Class::Vector, 2 * bytes, a, scratch);
                let extract = self.on_halves(0x39, 2 * bytes);
                self.emit(extract, whole, 0, Rm::Register(result));
            }
            Kind::Join => {
                let scratch = self.vector_scratch(1);
                let lower = self.in_register(Class::Vector, bytes / 2, a, scratch);
                let upper = self.rm(b);
                self.emit(self.on_halves(0x38, bytes), result, lower, upper);
            }
            Kind::Splat => self.splat(inst, operands),
            Kind::First => {
                let a = self.vector_in(inst, a, 1);
                self.emit(x66(X0F, 0x7E).w(is_long), a, 0, Rm::Register(result));
            }
            Kind::MaskBits if self.is_avx512 => {
                let a = Rm::Register(self.mask_in(a));
                self.code.vex(on_mask(inst, 0x93), result, 0, a);
            }
            Kind::MaskBits => {
                let a = Rm::Register(self.vector_in(inst, a, 1));
                self.emit(on_floats(inst.ty, 0x50).bytes(bytes), result, 0, a);
            }
            Kind::BranchIfAny(wanted, target) => self.branch_if_any(inst, a, b, wanted, target),
            kind => unreachable!("{kind:?} is no vector instruction"),
        }
    }

    /// The insertion or the extraction of an upper half, by its opcode for 256 bits.
    fn on_halves(&self, opcode: u8, whole: usize) -> Vex {
        let is_longest = whole == 64;
        let op = x66(X0F3A, opcode + 2 * u8::from(is_longest));
        op.w(is_longest).bytes(whole).immediate(1)
    }

    fn unary(&self, op: UnaryOp, ty: Type) -> Vex {
        const QUIETLY: u8 = 8;
        let round = |mode: u8| x66(X0F3A, 8 + u8::from(ty.size() == 8)).immediate(QUIETLY | mode);
        match op {
            UnaryOp::Sqrt => on_floats(ty, 0x51),
            UnaryOp::RoundEven => round(0),
            UnaryOp::Floor => round(1),
            UnaryOp::Ceil => round(2),
            UnaryOp::Trunc => round(3),
            UnaryOp::LeadingZeros => x66(X0F38, 0x44),
            UnaryOp::Approximate(Approximation::Recip) => x66(X0F38, 0x4C),
            UnaryOp::Approximate(Approximation::Rsqrt) => x66(X0F38, 0x4E),
            _ => unreachable!("x86 has no {op:?}"),
        }
    }

    /// Each form overwrites one operand: the addend, or a factor.
    fn mul_add(&mut self, inst: &Inst, operands: Operands) {
        const FACTOR_TIMES_SECOND: u8 = 0xA8;
        const INTO_ADDEND: u8 = 0xB8;
        let ([a, b, c], result) = ([0, 1, 2].map(|nth| operands.arg(nth)), operands.result);
        let own = Location::Register(result);
        let (opcode, second, last) = if a == own {
            (FACTOR_TIMES_SECOND, b, c)
        } else if b == own {
            (FACTOR_TIMES_SECOND, a, c)
        } else {
            self.load(Class::Vector, inst.bytes().max(16) as u8, result, c);
            match a {
                Location::Register(_) => (INTO_ADDEND, a, b),
                _ => (INTO_ADDEND, b, a),
            }
        };
        let opcode = opcode + 2 * u8::from(inst.kind == Kind::MulSub);
        let op = x66(X0F38, opcode).w(inst.ty.size() == 8);
        self.two_operands(op, inst, result, second, last);
    }

    fn compare_lanes(&mut self, op: CompareOp, inst: &Inst, operands: Operands) {
        let (a, b) = (operands.arg(0), operands.arg(1));
        let predicate = match op {
            CompareOp::Eq => 0,
            CompareOp::Lt => 1,
            CompareOp::Le => 2,
            CompareOp::Ne => 4,
        };
        let (ty, is_equal) = (inst.ty, op == CompareOp::Eq);
        let (compare, a, b) = match ty.size() {
            _ if ty.is_float() => (on_floats(ty, 0xC2).immediate(predicate), a, b),
            _ if self.is_avx512 => {
                let opcode = 0x1E + u8::from(ty.is_signed());
                (x66(X0F3A, opcode).immediate(predicate), a, b)
            }
            // AVX2 has only "equal" and "greater".
            4 => (x66(X0F, if is_equal { 0x76 } else { 0x66 }), b, a),
            _ => (x66(X0F38, if is_equal { 0x29 } else { 0x37 }), b, a),
        };
        self.under_mask(compare, inst, operands, [a, b]);
    }

    fn convert(&mut self, from: Type, inst: &Inst, result: u8, a: Location) {
        use Type::{F32, F64, I32, I64, U32, U64};
        let bytes = usize::from(inst.lanes) * from.size().max(inst.ty.size());
        let (prefix, map, opcode) = match (from, inst.ty) {
            (I64 | U64, I32 | U32) => return self.truncate(bytes, result, a),
            (I32, I64 | U64) => (Prefix::X66, X0F38, 0x25),
            (U32, I64 | U64) => (Prefix::X66, X0F38, 0x35),
            (F32, F64) => (Prefix::None, X0F, 0x5A),
            (F64, F32) => (Prefix::X66, X0F, 0x5A),
            (I32 | I64, F32) => (Prefix::None, X0F, 0x5B),
            (I32 | I64, F64) => (Prefix::XF3, X0F, 0xE6),
            (U32 | U64, F32) => (Prefix::XF2, X0F, 0x7A),
            (U32 | U64, F64) => (Prefix::XF3, X0F, 0x7A),
            (F32, I32) => (Prefix::XF3, X0F, 0x5B),
            (F64, I32) => (Prefix::X66, X0F, 0xE6),
            (F32 | F64, U32) => (Prefix::None, X0F, 0x78),
            (F32 | F64, I64) => (Prefix::X66, X0F, 0x7A),
            (F32 | F64, U64) => (Prefix::X66, X0F, 0x78),
            (from, to) => unreachable!("x86 does not convert {from} to {to}"),
        };
        let op = Vex::new(prefix, map, opcode).w(self.is_avx512 && from.size() == 8);
        self.one_operand(op.bytes(bytes), result, a);
    }

    /// Packs the lower halves of 32-bit lanes, and converts those.
    fn widen_f16(&mut self, bytes: usize, result: u8, a: Location) {
        const EVEN_PARTS: u8 = 0b1000;
        let scratch = self.vector_scratch(1);
        let a = self.in_register(Class::Vector, bytes.max(16), a, scratch);
        if self.is_avx512 {
            self.emit(
                Vex::new(Prefix::XF3, X0F38, 0x33).bytes(bytes),
                a,
                0,
                Rm::Register(result),
            );
        } else {
            self.emit(x66(X0F38, 0x2B).bytes(bytes), result, a, Rm::Register(a));
            if bytes == 32 {
                let across = x66(X0F3A, 0).w(true).bytes(bytes).immediate(EVEN_PARTS);
                self.emit(across, result, 0, Rm::Register(result));
            }
        }
        self.emit(
            x66(X0F38, 0x13).bytes(bytes),
            result,
            0,
            Rm::Register(result),
        );
    }

    /// Keeps the lower half of each 64-bit lane.
    fn truncate(&mut self, bytes: usize, result: u8, a: Location) {
        const EVEN_PARTS: u8 = 0b1000;
        if self.is_avx512 {
            let scratch = self.vector_scratch(1);
            let a = self.in_register(Class::Vector, bytes, a, scratch);
            let op = Vex::new(Prefix::XF3, X0F38, 0x35).bytes(bytes);
            return self.emit(op, a, 0, Rm::Register(result));
        }
        let within_halves = x66(X0F, 0x70).bytes(bytes).immediate(EVEN_PARTS);
        self.one_operand(within_halves, result, a);
        if bytes == 32 {
            let across = x66(X0F3A, 0).w(true).bytes(bytes).immediate(EVEN_PARTS);
            self.emit(across, result, 0, Rm::Register(result));
        }
    }

    pub(super) fn broadcast(&self, inst: &Inst) -> Vex {
        self.on_lanes(x66(X0F38, 0x58 + u8::from(inst.ty.size() == 8)), inst)
    }

    fn splat(&mut self, inst: &Inst, operands: Operands) {
        let (result, mut source) = (operands.result, self.rm(operands.arg(0)));
        if let (Class::General, Rm::Register(_)) = (operands.first_class, source) {
            if self.is_avx512 {
                return self.emit(self.on_lanes(x66(X0F38, 0x7C), inst), result, 0, source);
            }
            self.emit(x66(X0F, 0x6E).w(inst.ty.size() == 8), result, 0, source);
            source = Rm::Register(result);
        }
        self.emit(self.broadcast(inst), result, 0, source);
    }

    fn branch_if_any(&mut self, inst: &Inst, a: Location, b: Location, wanted: bool, to: Label) {
        if self.is_avx512 {
            let (a, b) = self.two_masks(a, b);
            self.code.vex(on_mask(inst, 0x98), a, 0, b);
        } else {
            let either = if a == b {
                self.vector_in(inst, a, 0)
            } else {
                let either = self.vector_scratch(0);
                self.two_operands(binary(BinaryOp::Or, inst.ty), inst, either, a, b);
                either
            };
            let test = x66(X0F38, 0x17).bytes(inst.bytes());
            self.emit(test, either, 0, Rm::Register(either));
        }
        self.code.jump(Some(EQUAL ^ u8::from(wanted)), to);
    }

    fn two_masks(&mut self, a: Location, b: Location) -> (u8, Rm) {
        let a = self.in_register(Class::Mask, 2, a, MASK_SCRATCH[0]);
        (a, Rm::Register(self.mask_in(b)))
    }

    /// An instruction whose result is in a mask register.
    pub(super) fn mask(&mut self, inst: &Inst, operands: Operands) {
        let (result, a, b) = (operands.result, operands.arg(0), operands.arg(1));
        let (prefix, opcode, a, b) = match inst.kind {
            Kind::Splat => {
                let bits = Rm::Register(self.general(a, RCX));
                return (self.code).vex(Vex::new(Prefix::None, X0F, 0x92), result, 0, bits);
            }
            Kind::UpperHalf => {
                let (shift, whole) = (x66(X0F3A, 0x30).w(true), Rm::Register(self.mask_in(a)));
                return self.code.vex(shift.immediate(inst.lanes), result, 0, whole);
            }
            Kind::Binary(BinaryOp::And) => (Prefix::None, 0x41, a, b),
            Kind::AndNot => (Prefix::None, 0x42, a, b),
            Kind::Binary(BinaryOp::Or) => (Prefix::None, 0x45, a, b),
            Kind::Binary(BinaryOp::Xor) => (Prefix::None, 0x47, a, b),
            Kind::Join => (Prefix::X66, 0x4B, b, a),
            kind => unreachable!("{kind:?} gives no mask"),
        };
        let (a, b) = self.two_masks(a, b);
        (self.code).vex(Vex::new(prefix, X0F, opcode).bytes(32), result, a, b);
    }
}

/// An instruction that has a form for each size of float.
pub fn on_floats(ty: Type, opcode: u8) -> Vex {
    let prefix = if ty.size() == 8 {
        Prefix::X66
    } else {
        Prefix::None
    };
    Vex::new(prefix, X0F, opcode)
}

/// An instruction on 16 bits of a mask register, or on 8, since the lower half of a mask is the same register.
fn on_mask(inst: &Inst, opcode: u8) -> Vex {
    let prefix = if inst.lanes <= 8 {
        Prefix::X66
    } else {
        Prefix::None
    };
    Vex::new(prefix, X0F, opcode)
}

fn on_pairs(op: BinaryOp, ty: Type) -> Vex {
    match (op, ty.is_signed()) {
        (BinaryOp::Add, _) => x66(X0F, 0xFD),
        (BinaryOp::Sub, _) => x66(X0F, 0xF9),
        (BinaryOp::Mul, _) => x66(X0F, 0xD5),
        (BinaryOp::Min, true) => x66(X0F, 0xEA),
        (BinaryOp::Max, true) => x66(X0F, 0xEE),
        (BinaryOp::Min, false) => x66(X0F38, 0x3A),
        (BinaryOp::Max, false) => x66(X0F38, 0x3E),
        _ => unreachable!("x86 has no {op:?} on pairs"),
    }
}

fn binary(op: BinaryOp, ty: Type) -> Vex {
    use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Shl, Shr, Sub, Xor};
    /// For `vrangeps`: the result keeps its own sign, and so `-0.0` is less than `0.0`.
    const OWN_SIGN: u8 = 4;
    let (is_long, unsigned) = (ty.size() == 8, 2 * u8::from(!ty.is_signed()));
    match (op, ty.is_float()) {
        (Add, true) => on_floats(ty, 0x58),
        (Mul, true) => on_floats(ty, 0x59),
        (Sub, true) => on_floats(ty, 0x5C),
        (Div, true) => on_floats(ty, 0x5E),
        (Min | Max, true) => x66(X0F3A, 0x50).immediate(OWN_SIGN | u8::from(op == Max)),
        (BinaryOp::Scale, _) => x66(X0F38, 0x2C),
        (Add, _) => x66(X0F, if is_long { 0xD4 } else { 0xFE }),
        (Sub, _) => x66(X0F, if is_long { 0xFB } else { 0xFA }),
        (Mul, _) => x66(X0F38, 0x40),
        (Min, _) => x66(X0F38, 0x39 + unsigned),
        (Max, _) => x66(X0F38, 0x3D + unsigned),
        (And, _) => x66(X0F, 0xDB),
        (Or, _) => x66(X0F, 0xEB),
        (Xor, _) => x66(X0F, 0xEF),
        (Shl, _) => x66(X0F38, 0x47).w(is_long),
        (Shr, _) => x66(X0F38, 0x45 + u8::from(ty.is_signed())).w(is_long),
        _ => unreachable!("x86 has no {op:?} on vectors of {ty}"),
    }
}
