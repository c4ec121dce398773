//! Loads, stores and atomics.

use super::encoding::Map::{X0F, X0F3A, X0F38};
use super::encoding::{Prefix, Rm, Vex};
use super::vector::{on_floats, x66};
use super::{FRAME, MASK_SCRATCH, RAX, RCX, RDX, X86};
use crate::machine::{Assembler, Chunks, Class, Exchange, Inst, Kind, Location, Mode, Operands};
use alpaka_ir::{Order, Type};

const LOCK: u8 = 0xF0;

/// `vmovups`.
pub fn vector_move(stores: bool, bytes: usize) -> Vex {
    Vex::new(Prefix::None, X0F, 0x10 + u8::from(stores))
        .bytes(bytes)
        .whole()
}

impl X86 {
    fn memory(&mut self, base: Option<Location>, index: Option<u8>, mode: Mode) -> Rm {
        Rm::Memory {
            base: base.map_or(FRAME, |base| self.general(base, RCX)),
            index: index.map(|index| (index, mode.scale.ilog2() as u8)),
            displacement: mode.displacement,
        }
    }

    pub(super) fn access(&mut self, inst: &Inst, mode: Mode, operands: Operands) {
        let [base, index, mask, _] = operands.args;
        let index = index.map(|index| self.general(index, RDX));
        let (memory, result) = (self.memory(base, index, mode), operands.result);
        match inst.kind {
            Kind::Prefetch(_) => self.code.legacy(4, &[0x0F, 0x18], 1, memory),
            Kind::AddTo(_) => self.add_to(inst.ty.size(), memory, operands.arg(3)),
            Kind::LoadSplat(_) => self.emit(self.broadcast(inst), result, 0, memory),
            Kind::Load(_) if inst.lanes == 0 => self.extend(inst.ty, result, memory),
            Kind::Load(_) => self.load_lanes(inst, mask, result, memory),
            _ if inst.lanes == 0 => {
                let (size, value) = (inst.ty.size(), self.general(operands.arg(3), RAX));
                (self.code).legacy(size, &[0x88 + u8::from(size > 1)], value, memory);
            }
            _ => {
                let value = self.vector_in(inst, operands.arg(3), 0);
                self.store_lanes(inst, mask, value, memory);
            }
        }
    }

    fn load_lanes(&mut self, inst: &Inst, mask: Option<Location>, result: u8, memory: Rm) {
        let op = match inst.ty {
            Type::I8 => x66(X0F38, 0x21),
            Type::I16 => x66(X0F38, 0x23),
            Type::U8 => x66(X0F38, 0x31),
            Type::U16 => x66(X0F38, 0x33),
            ty => on_floats(ty, 0x10).whole(),
        };
        self.move_lanes(self.on_lanes(op, inst), inst, mask, result, memory);
    }

    fn store_lanes(&mut self, inst: &Inst, mask: Option<Location>, value: u8, memory: Rm) {
        let op = match inst.ty.size() {
            size if inst.lanes == 1 => return self.store_bytes(size, value, memory),
            _ if matches!(inst.kind, Kind::Stream(_)) => on_floats(inst.ty, 0x2B),
            4.. => on_floats(inst.ty, 0x11).whole(),
            _ if !self.is_avx512 => return self.store_packed(inst, value, memory),
            1 => Vex::new(Prefix::XF3, X0F38, 0x31),
            _ => Vex::new(Prefix::XF3, X0F38, 0x33),
        };
        self.move_lanes(self.on_lanes(op, inst), inst, mask, value, memory);
    }

    fn move_lanes(&mut self, op: Vex, inst: &Inst, mask: Option<Location>, reg: u8, memory: Rm) {
        let loads = inst.result.is_some();
        match mask {
            None => self.emit(op, reg, 0, memory),
            Some(mask) if self.is_avx512 => {
                let op = op.masked(self.mask_in(mask), loads);
                self.emit(op, reg, 0, memory);
            }
            Some(mask) => {
                let mask = self.vector_in(inst, mask, 1);
                let op = x66(X0F38, if loads { 0x8C } else { 0x8E }).w(inst.ty.size() == 8);
                self.emit(op.bytes(inst.bytes()), reg, mask, memory);
            }
        }
    }

    /// Stores the first 4, 8 or 16 bytes of a vector.
    fn store_bytes(&mut self, bytes: usize, value: u8, memory: Rm) {
        let op = match bytes {
            16 => vector_move(true, bytes),
            _ => x66(X0F, 0x7E).w(bytes == 8),
        };
        self.emit(op, value, 0, memory);
    }

    /// AVX2 narrows only with saturation, which changes nothing here, as the lanes are in range.
    fn store_packed(&mut self, inst: &Inst, value: u8, memory: Rm) {
        let (packed, mut upper) = (self.vector_scratch(1), value);
        if inst.bytes() == 32 {
            let extract = x66(X0F3A, 0x39).bytes(32).immediate(1);
            self.emit(extract, value, 0, Rm::Register(packed));
            upper = packed;
        }
        let [to_words, to_bytes] = if inst.ty.is_signed() {
            [x66(X0F, 0x6B), x66(X0F, 0x63)]
        } else {
            [x66(X0F38, 0x2B), x66(X0F, 0x67)]
        };
        self.emit(to_words, packed, value, Rm::Register(upper));
        if inst.ty.size() == 1 {
            self.emit(to_bytes, packed, packed, Rm::Register(packed));
        }
        self.store_bytes(usize::from(inst.lanes) * inst.ty.size(), packed, memory);
    }

    /// Plain loads are about as fast as a gather instruction where that is at its best, and several times
    /// faster on AMD's cores and under Intel's microcode against gather data sampling.
    pub(super) fn collect(&mut self, inst: &Inst, mode: Mode, chunks: Chunks, operands: Operands) {
        let (result, base) = (
            operands.result,
            Location::Register(self.general(operands.arg(0), RCX)),
        );
        for (group, places) in chunks.places(inst.bytes()).enumerate() {
            let part = if group == 0 {
                result
            } else {
                self.vector_scratch(1)
            };
            let mut filled = Rm::Register(part);
            for (offset, index) in places {
                let index = self.rm(operands.arg(1).plus(index));
                self.extend(Type::I32, RDX, index);
                let memory = self.memory(Some(base), Some(RDX), mode);
                let insert = match (chunks.bytes, offset) {
                    (16, _) if group > 0 => {
                        filled = memory;
                        continue;
                    }
                    (16, _) => vector_move(false, 16),
                    (4 | 8, 0) => x66(X0F, 0x6E).w(chunks.bytes == 8),
                    (4 | 8, _) => x66(X0F3A, 0x22).w(chunks.bytes == 8),
                    (2, _) => x66(X0F, 0xC4),
                    _ => x66(X0F3A, 0x20),
                };
                if offset == 0 && chunks.bytes >= 4 {
                    self.emit(insert, part, 0, memory);
                    continue;
                }
                if offset == 0 {
                    // Otherwise it would wait for the register's old value.
                    self.emit(x66(X0F, 0xEF), part, part, Rm::Register(part));
                }
                self.emit(insert.immediate(offset / chunks.bytes), part, part, memory);
            }
            if group > 0 {
                let insert = x66(X0F3A, 0x38).bytes(if group == 1 { 32 } else { 64 });
                self.emit(insert.immediate(group as u8), result, result, filled);
            }
        }
    }

    /// It clears its mask, and so gets a copy.
    pub(super) fn scatter(&mut self, inst: &Inst, mode: Mode, index: Type, operands: Operands) {
        let [any, mask] = MASK_SCRATCH;
        let all_ones = Vex::new(Prefix::None, X0F, 0x46).bytes(32);
        match operands.args[2] {
            Some(lanes) => self.load(Class::Mask, 2, mask, lanes),
            None => self.code.vex(all_ones, mask, any, Rm::Register(any)),
        }
        let (index_bytes, scratch) = (
            usize::from(inst.lanes) * index.size(),
            self.vector_scratch(1),
        );
        let indices = self.in_register(Class::Vector, index_bytes, operands.arg(1), scratch);
        let memory = self.memory(operands.args[0], Some(indices), mode);
        let op = x66(X0F38, 0xA0 + u8::from(index.size() == 8)).w(inst.ty.size() == 8);
        let (op, data) = (
            op.bytes(index_bytes.max(inst.bytes())),
            self.vector_in(inst, operands.arg(3), 0),
        );
        self.emit(op.masked(mask, false), data, indices & 16, memory);
    }

    pub(super) fn atomic(&mut self, ty: Type, exchange: Exchange, operands: Operands) {
        let memory = Rm::Memory {
            base: self.general(operands.arg(0), RCX),
            index: None,
            displacement: 0,
        };
        let (opcode, reg): (&[u8], _) = match exchange {
            Exchange::Load => return self.extend(ty, operands.result, memory),
            Exchange::Swap => (&[0x87], RAX),
            Exchange::Add => (&[0x0F, 0xC1], RAX),
            Exchange::Compare => (&[0x0F, 0xB1], self.general(operands.arg(3), RDX)),
        };
        self.load(Class::General, 8, RAX, operands.arg(2));
        self.code.bytes.push(LOCK);
        self.code.legacy(ty.size(), opcode, reg, memory);
        self.load(Class::General, 8, operands.result, Location::Register(RAX));
    }

    /// x86 keeps all orders but that of a store and a later load.
    pub(super) fn fence(&mut self, order: Order) {
        const MEMORY_FENCE: [u8; 3] = [0x0F, 0xAE, 0xF0];
        if order == Order::SeqCst {
            self.code.bytes.extend(MEMORY_FENCE);
        }
    }
}
