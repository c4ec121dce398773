//! Merges an instruction into the only one that uses it, for an instruction set with mask registers and
//! logic on three operands.

use super::{Class, Code, Inst, Kind, Location, Origin, Reg};
use alpaka_ir::BinaryOp::{And, Or, Xor};

/// Bit `4 * a + 2 * b + c` is the result for the bits `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TruthTable(pub u8);

impl TruthTable {
    /// The functions that give one of their operands.
    pub const OPERANDS: [Self; 3] = [Self(0xF0), Self(0xCC), Self(0xAA)];

    fn of(kind: Kind) -> Option<Self> {
        let [Self(a), Self(b), _] = Self::OPERANDS;
        Some(Self(match kind {
            Kind::Binary(And) => a & b,
            Kind::Binary(Or) => a | b,
            Kind::Binary(Xor) => a ^ b,
            Kind::AndNot => !a & b,
            Kind::Logic(Self(table)) => table,
            _ => return None,
        }))
    }

    /// This function of the results of three others.
    pub fn after(self, operands: [Self; 3]) -> Self {
        let result = |row: u8| {
            let own_row =
                (operands.iter()).fold(0, |bits, Self(table)| bits << 1 | table >> row & 1);
            (self.0 >> own_row & 1) << row
        };
        Self((0..8).map(result).sum())
    }
}

struct Fuser<'a> {
    code: &'a mut Code,
    uses: Vec<u32>,
    /// The position of the instruction that gives each register.
    positions: Vec<usize>,
    /// Nothing moves across the start or the end of a loop, or a place that code jumps to.
    straight_from: usize,
}

/// What was merged stays, unused. No variable may have taken the place of its copies yet.
pub fn fuse(code: &mut Code) {
    let mut fuser = Fuser {
        uses: code.uses(),
        positions: vec![0; code.regs.len()],
        straight_from: 1,
        code,
    };
    for position in 0..fuser.code.insts.len() {
        let inst = fuser.code.insts[position];
        match (inst.kind, inst.result) {
            (Kind::Label(_) | Kind::LoopEnd | Kind::Yield(_), _) => {
                fuser.straight_from = position + 1
            }
            (_, Some(result)) if inst.lanes > 0 => {
                fuser.positions[result.index()] = position;
                let fused = fuser.fused(inst, fuser.code.regs[result.index()].class);
                fuser.code.insts[position] = Inst {
                    result: Some(result),
                    ..fused.unwrap_or(inst)
                };
            }
            _ => {}
        }
    }
}

impl Fuser<'_> {
    /// The instruction that gives `reg`, if it can become part of `user`.
    fn feeder(&self, reg: Option<Reg>, user: &Inst) -> Option<Inst> {
        let position = self.positions[reg?.index()];
        let inst = self.code.insts[position];
        let is_alike = inst.lanes == user.lanes && inst.bytes() == user.bytes();
        (self.uses[reg?.index()] == 1 && position >= self.straight_from && is_alike).then_some(inst)
    }

    fn fused(&self, inst: Inst, class: Class) -> Option<Inst> {
        let [a, b, c, _] = inst.args;
        match (inst.kind, class) {
            (Kind::Binary(And), Class::Mask) => {
                [(a, b), (b, a)].into_iter().find_map(|(own, mask)| {
                    let compare = self.feeder(own, &inst)?;
                    (matches!(compare.kind, Kind::Compare(_)) && compare.args[2].is_none())
                        .then(|| compare.masked(mask))
                })
            }
            (Kind::Select, Class::Vector) => {
                let then = self.feeder(b, &inst)?;
                let has_two_operands =
                    matches!(then.kind, Kind::Binary(_) | Kind::Pick(_) | Kind::Permute);
                (has_two_operands && then.args[2].is_none()).then_some(then.masked(a).storing(c?))
            }
            (Kind::MulAdd, _) => {
                let negation = self
                    .feeder(c, &inst)
                    .filter(|negation| self.negates(negation))?;
                Some(Inst {
                    kind: Kind::MulSub,
                    args: [a, b, negation.args[0], None],
                    ..inst
                })
            }
            (_, Class::Vector) => {
                let outer = TruthTable::of(inst.kind)?;
                (0..3).find_map(|nth| self.logic(inst, outer, nth))
            }
            _ => None,
        }
    }

    /// Whether it flips the sign bit of each lane, and no other.
    fn negates(&self, inst: &Inst) -> bool {
        let (Kind::Binary(Xor), [_, Some(bits), None, _]) = (inst.kind, inst.args) else {
            return false;
        };
        let Origin::Fixed(Location::Pool(offset)) = self.code.regs[bits.index()].origin else {
            return false;
        };
        let (size, sign) = (inst.ty.size(), (1u64 << 63).to_le_bytes());
        let lanes = self.code.pool[offset as usize..][..inst.bytes()].chunks(size);
        lanes.into_iter().all(|lane| *lane == sign[8 - size..])
    }

    /// Takes in the logic that gives operand `nth`, if three operands are enough for both.
    fn logic(&self, inst: Inst, outer: TruthTable, nth: usize) -> Option<Inst> {
        let feeder = self
            .feeder(inst.args[nth], &inst)
            .filter(|feeder| feeder.args[3].is_none())?;
        let (inner, mut regs) = (TruthTable::of(feeder.kind)?, Vec::new());
        let mut tables = |args: [Option<Reg>; 4]| {
            let mut tables = [TruthTable(0); 3];
            for (table, reg) in tables.iter_mut().zip(args) {
                if let Some(reg) = reg {
                    regs.extend((!regs.contains(&reg)).then_some(reg));
                    *table =
                        *TruthTable::OPERANDS.get(regs.iter().position(|&other| other == reg)?)?;
                }
            }
            Some(tables)
        };
        let (inner, mut others) = (inner.after(tables(feeder.args)?), inst.args);
        others[nth] = None;
        let mut operands = tables(others)?;
        operands[nth] = inner;
        regs.resize(3, regs[0]);
        Some(Inst::new(
            Kind::Logic(outer.after(operands)),
            inst.ty,
            inst.lanes,
            &regs,
        ))
    }
}
