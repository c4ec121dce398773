//! The three formats of x86-64's instructions: legacy with REX, VEX and EVEX.

use crate::machine::Label;

/// The operand that the ModRM byte's last field names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rm {
    Register(u8),
    Memory {
        base: u8,
        /// A register, and the logarithm of its scale.
        index: Option<(u8, u8)>,
        displacement: i32,
    },
    /// So many bytes into the constant pool, which is reached from the instruction pointer.
    Pool(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefix {
    None,
    X66,
    XF3,
    XF2,
}

/// The escape bytes before an opcode.
#[derive(Clone, Copy)]
pub enum Map {
    X0F = 1,
    X0F38,
    X0F3A,
}

/// A VEX or EVEX instruction.
#[derive(Clone, Copy)]
pub struct Vex {
    pub prefix: Prefix,
    pub map: Map,
    pub opcode: u8,
    pub w: bool,
    /// The bytes of its widest operand.
    pub bytes: usize,
    /// An EVEX instruction's mask register, or zero for none.
    pub mask: u8,
    /// Whether the lanes outside that mask become zero, and do not keep their value.
    pub zeroes: bool,
    pub immediate: Option<u8>,
    /// Whether its operand in memory is a whole vector.
    pub is_whole: bool,
}

impl Vex {
    pub fn new(prefix: Prefix, map: Map, opcode: u8) -> Self {
        Self {
            prefix,
            map,
            opcode,
            w: false,
            bytes: 16,
            mask: 0,
            zeroes: false,
            immediate: None,
            is_whole: false,
        }
    }

    pub fn w(self, w: bool) -> Self {
        Self { w, ..self }
    }

    pub fn bytes(self, bytes: usize) -> Self {
        Self { bytes, ..self }
    }

    pub fn whole(self) -> Self {
        Self {
            is_whole: true,
            ..self
        }
    }

    pub fn masked(self, mask: u8, zeroes: bool) -> Self {
        Self {
            mask,
            zeroes: zeroes && mask != 0,
            ..self
        }
    }

    pub fn immediate(self, byte: u8) -> Self {
        Self {
            immediate: Some(byte),
            ..self
        }
    }
}

#[derive(Default)]
pub struct Encoder {
    pub bytes: Vec<u8>,
    /// The offsets of the jumps' 32-bit distances.
    jumps: Vec<(usize, Label)>,
    /// The same for references to the pool, with the distance from the pool's start to add.
    pooled: Vec<(usize, i32)>,
}

/// Bit `bit` of a register's number.
fn bit(number: u8, bit: u8) -> u8 {
    number >> bit & 1
}

impl Rm {
    /// The registers whose upper bits go into the prefix: the index, and the base or the only one.
    fn registers(self) -> (u8, u8) {
        match self {
            Self::Register(number) => (0, number),
            Self::Memory { base, index, .. } => (index.map_or(0, |index| index.0), base),
            Self::Pool(_) => (0, 0),
        }
    }
}

impl Encoder {
    /// A legacy instruction. `size` is that of its operands. Any immediate follows.
    pub fn legacy(&mut self, size: usize, opcode: &[u8], reg: u8, rm: Rm) {
        self.bytes.extend((size == 2).then_some(0x66));
        let (index, base) = rm.registers();
        let rex = u8::from(size == 8) << 3 | bit(reg, 3) << 2 | bit(index, 3) << 1 | bit(base, 3);
        // Without a REX prefix, the byte registers 4 to 7 would be `ah` to `bh`.
        self.bytes
            .extend((rex != 0 || size == 1).then_some(0x40 | rex));
        self.bytes.extend(opcode);
        self.mod_rm(reg, rm, 0, Some(1));
    }

    /// `second` is the operand in the prefix, or zero if there is none.
    pub fn vex(&mut self, op: Vex, reg: u8, second: u8, rm: Rm) {
        let (index, base) = rm.registers();
        let extensions = bit(reg, 3) << 2 | bit(index, 3) << 1 | bit(base, 3);
        let tail = (!second & 15) << 3 | u8::from(op.bytes == 32) << 2 | op.prefix as u8;
        if extensions & 3 == 0 && !op.w && matches!(op.map, Map::X0F) {
            self.bytes.extend([0xC5, !extensions << 5 & 0x80 | tail]);
        } else {
            let head = !extensions << 5 | op.map as u8;
            self.bytes.extend([0xC4, head, u8::from(op.w) << 7 | tail]);
        }
        self.rest(op, reg, rm, Some(1));
    }

    /// As `vex`. A scatter's vector of indices has its fifth bit where `second` has, so it passes that there.
    pub fn evex(&mut self, op: Vex, reg: u8, second: u8, rm: Rm) {
        let (index, base) = rm.registers();
        let x = match rm {
            Rm::Register(number) => bit(number, 4),
            _ => bit(index, 3),
        };
        let extensions = bit(reg, 3) << 3 | x << 2 | bit(base, 3) << 1 | bit(reg, 4);
        let length = op.bytes.max(16).ilog2() as u8 - 4;
        self.bytes.extend([
            0x62,
            !extensions << 4 | op.map as u8,
            u8::from(op.w) << 7 | (!second & 15) << 3 | 4 | op.prefix as u8,
            u8::from(op.zeroes) << 7 | length << 5 | bit(!second, 4) << 3 | op.mask,
        ]);
        // EVEX scales a displacement of one byte by a size that differs from instruction to instruction.
        self.rest(op, reg, rm, op.is_whole.then_some(16 << length));
    }

    fn rest(&mut self, op: Vex, reg: u8, rm: Rm, unit: Option<i32>) {
        self.bytes.push(op.opcode);
        self.mod_rm(reg, rm, op.immediate.is_some().into(), unit);
        self.bytes.extend(op.immediate);
    }

    /// `unit` is what a displacement of one byte counts, if that is known.
    fn mod_rm(&mut self, reg: u8, rm: Rm, bytes_after: i32, unit: Option<i32>) {
        const HAS_SIB: u8 = 4;
        const RELATIVE: u8 = 5;
        let reg = (reg & 7) << 3;
        let (base, index, displacement) = match rm {
            Rm::Register(number) => return self.bytes.push(0xC0 | reg | number & 7),
            Rm::Pool(offset) => {
                self.bytes.push(reg | RELATIVE);
                (self.pooled).push((self.bytes.len(), offset as i32 - bytes_after));
                return self.bytes.extend([0; 4]);
            }
            Rm::Memory {
                base,
                index,
                displacement,
            } => (base & 7, index, displacement),
        };
        let unit = unit.unwrap_or(i32::MAX);
        let (mode, len, displacement) = match i8::try_from(displacement / unit) {
            _ if displacement == 0 && base != RELATIVE => (0, 0, 0),
            Ok(units) if displacement % unit == 0 => (0x40, 1, units.into()),
            _ => (0x80, 4, displacement),
        };
        if index.is_some() || base == HAS_SIB {
            let (index, shift) = index.unwrap_or((HAS_SIB, 0));
            (self.bytes).extend([mode | reg | HAS_SIB, shift << 6 | (index & 7) << 3 | base]);
        } else {
            self.bytes.push(mode | reg | base);
        }
        self.bytes.extend(&displacement.to_le_bytes()[..len]);
    }

    /// Jumps always, or on a condition code.
    pub fn jump(&mut self, condition: Option<u8>, target: Label) {
        match condition {
            Some(code) => self.bytes.extend([0x0F, 0x80 | code]),
            None => self.bytes.push(0xE9),
        }
        self.jumps.push((self.bytes.len(), target));
        self.bytes.extend([0; 4]);
    }

    /// Pads with the fewest instructions that do nothing.
    pub fn align(&mut self, alignment: usize) {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0F, 0x1F, 0],
            &[0x0F, 0x1F, 0x40, 0],
            &[0x0F, 0x1F, 0x44, 0, 0],
            &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
            &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
            &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
        ];
        while let missing @ 1.. = self.bytes.len().wrapping_neg() % alignment {
            self.bytes.extend(NOPS[missing.min(NOPS.len()) - 1]);
        }
    }

    pub fn finish(mut self, labels: &[usize], pool_offset: usize) -> Vec<u8> {
        let jumps = (self.jumps.iter()).map(|&(at, label)| (at, labels[label.0 as usize] as i32));
        let pooled = (self.pooled.iter()).map(|&(at, offset)| (at, pool_offset as i32 + offset));
        for (at, target) in jumps.chain(pooled) {
            let distance = target - (at as i32 + 4);
            self.bytes[at..at + 4].copy_from_slice(&distance.to_le_bytes());
        }
        self.bytes
    }
}
