//! Loads, stores and atomics.

use super::scalar::{ADD, width};
use super::{FRAME, Neon, SCRATCH, VECTOR_SCRATCH};
use crate::machine::{Assembler, Chunks, Class, Exchange, Inst, Kind, Location, Mode, Operands};
use alpaka_ir::Type;

/// A load or a store of one register, without its address.
#[derive(Clone, Copy)]
pub struct Transfer {
    opcode: u32,
    bytes: usize,
}

impl Transfer {
    pub fn store(class: Class, bytes: usize) -> Self {
        let (size, is_vector) = (bytes.ilog2(), u32::from(class != Class::General));
        let opcode = 0x3800_0000 | (size & 3) << 30 | is_vector << 26 | (size >> 2) << 23;
        Self { opcode, bytes }
    }

    pub fn load(class: Class, bytes: usize) -> Self {
        Self::store(class, bytes).with(1 << 22)
    }

    fn with(self, bits: u32) -> Self {
        let opcode = self.opcode | bits;
        Self { opcode, ..self }
    }
}

impl Neon {
    pub(super) fn transfer(
        &mut self,
        Transfer { opcode, bytes }: Transfer,
        reg: u8,
        base: u8,
        offset: i64,
    ) {
        let steps = offset / bytes as i64;
        if steps * bytes as i64 == offset && (0..1 << 12).contains(&steps) {
            self.emit(opcode | 1 << 24 | (steps as u32) << 10, reg, base, 0);
        } else if (-256..256).contains(&offset) {
            self.emit(opcode | (offset as u32 & 0x1FF) << 12, reg, base, 0);
        } else {
            self.load_number(SCRATCH[4], offset.cast_unsigned());
            self.emit(opcode | 0x0020_6800, reg, base, SCRATCH[4]);
        }
    }

    pub(super) fn access(&mut self, inst: &Inst, mode: Mode, operands: Operands) {
        const EXTENDS_SIGN: u32 = 1 << 23;
        let (ty, result, offset) = (inst.ty, operands.result, i64::from(mode.displacement));
        let mut base = operands.args[0].map_or(FRAME, |base| self.general(base, 3));
        if let Some(index) = operands.args[1] {
            let index = self.general(index, 2);
            self.emit(
                ADD | width(Type::U64) | mode.scale.ilog2() << 10,
                SCRATCH[3],
                base,
                index,
            );
            base = SCRATCH[3];
        }
        let (size, bytes) = (ty.size(), usize::from(inst.lanes) * ty.size());
        match (inst.kind, inst.lanes) {
            (Kind::Prefetch(_), _) => self.transfer(
                Transfer::store(Class::General, 8).with(EXTENDS_SIGN),
                0,
                base,
                offset,
            ),
            (Kind::LoadSplat(_), _) => {
                self.add(
                    width(Type::U64),
                    SCRATCH[3],
                    base,
                    Location::Number(offset.cast_unsigned()),
                );
                self.emit(0x4D40_C000 | size.ilog2() << 10, result, SCRATCH[3], 0);
            }
            (Kind::Load(_), 0) => {
                let load = match ty.is_signed() && size < 8 {
                    true => Transfer::store(Class::General, size).with(EXTENDS_SIGN),
                    false => Transfer::load(Class::General, size),
                };
                self.transfer(load, result, base, offset);
            }
            (Kind::Load(_), _) => {
                self.transfer(Transfer::load(Class::Vector, bytes), result, base, offset);
                for bits in [8, 16].into_iter().filter(|&bits| bits >= ty.bits()) {
                    self.widen(ty, bits, result, result);
                }
            }
            (_, 0) => {
                let value = self.general(operands.arg(3), 1);
                self.transfer(Transfer::store(Class::General, size), value, base, offset);
            }
            _ => {
                let mut value = self.vector_in(operands.arg(3), 1);
                for half in [2, 1].into_iter().filter(|&half| half >= size) {
                    self.narrow(half, VECTOR_SCRATCH[1], value);
                    value = VECTOR_SCRATCH[1];
                }
                self.transfer(Transfer::store(Class::Vector, bytes), value, base, offset);
            }
        }
    }

    pub(super) fn collect(&mut self, mode: Mode, chunks: Chunks, operands: Operands) {
        const LOAD_SIGNED_WORD: Transfer = Transfer {
            opcode: 0xB880_0000,
            bytes: 4,
        };
        let ([_, start, index, address, _], long) = (SCRATCH, width(Type::U64));
        let base = self.general(operands.arg(0), 1);
        self.add(
            long,
            start,
            base,
            Location::Number(i64::from(mode.displacement).cast_unsigned()),
        );
        for (offset, lane) in chunks.places(16).flatten() {
            if let Location::Frame(lane) = operands.arg(1).plus(lane) {
                self.transfer(LOAD_SIGNED_WORD, index, FRAME, lane.into());
            }
            self.emit(ADD | long | mode.scale.ilog2() << 10, address, start, index);
            // A lane is named by its first byte, in the bits 30, 12, 11 and 10.
            let lane = u32::from(offset >> 3) << 30 | u32::from(offset & 7) << 10;
            let opcode = match chunks.bytes {
                16 => 0x3DC0_0000,
                8 => 0x0D40_8400 | lane,
                bytes => 0x0D40_0000 | bytes.ilog2() << 14 | lane,
            };
            self.emit(opcode, operands.result, address, 0);
        }
    }

    pub(super) fn atomic(&mut self, ty: Type, exchange: Exchange, operands: Operands) {
        let (size, result, address) = (
            ty.size().ilog2() << 30,
            operands.result,
            self.general(operands.arg(0), 3),
        );
        let opcode = match exchange {
            Exchange::Load => return self.emit(0x08DF_FC00 | size, result, address, 0),
            Exchange::Swap => 0x38E0_8000,
            Exchange::Add => 0x38E0_0000,
            // What it finds replaces what it expects.
            Exchange::Compare => {
                let new = self.general(operands.arg(3), 2);
                self.load(Class::General, 8, SCRATCH[1], operands.arg(2));
                self.emit(0x08E0_FC00 | size, new, address, SCRATCH[1]);
                return self.load(Class::General, 8, result, Location::Register(SCRATCH[1]));
            }
        };
        let operand = self.general(operands.arg(2), 1);
        self.emit(opcode | size, result, address, operand);
    }
}
