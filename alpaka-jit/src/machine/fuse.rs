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

/// How many instructions deep logic is searched for the operands that it comes from.
const DEEPEST: usize = 3;

fn is_logic(inst: Inst) -> bool {
    TruthTable::of(inst.kind).is_some() && inst.args[3].is_none()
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
    /// The instruction that gives `reg`, if `user` can repeat it.
    fn source(&self, reg: Reg, user: &Inst) -> Option<Inst> {
        let position = self.positions[reg.index()];
        let inst = self.code.insts[position];
        let is_alike = inst.lanes == user.lanes && inst.bytes() == user.bytes();
        (position >= self.straight_from && is_alike).then_some(inst)
    }

    /// The same, if nothing else needs it.
    fn feeder(&self, reg: Option<Reg>, user: &Inst) -> Option<Inst> {
        self.source(reg.filter(|reg| self.uses[reg.index()] == 1)?, user)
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
                let gains = |nth: &usize| self.feeder(inst.args[*nth], &inst).is_some_and(is_logic);
                let feeders = Vec::from_iter((0..3).filter(gains));
                // All that leads to it, or else only one of its operands.
                let mut depths = feeders.iter().flat_map(|&nth| {
                    [
                        [DEEPEST; 3],
                        std::array::from_fn(|other| usize::from(other == nth)),
                    ]
                });
                depths.find_map(|depths| self.logic(inst, outer, depths))
            }
            _ => None,
        }
    }

    /// Whether it flips the sign bit of each lane, and no other.
    fn negates(&self, inst: &Inst) -> bool {
        let (Kind::Binary(Xor), [_, Some(bits), None, _]) = (inst.kind, inst.args) else {
            return false;
        };
        let (size, sign) = (inst.ty.size(), (1u64 << 63).to_le_bytes());
        (self.constant(bits, inst))
            .is_some_and(|bytes| bytes.chunks(size).all(|lane| *lane == sign[8 - size..]))
    }

    /// Takes in the logic behind each operand, so many instructions deep, if three operands are enough for all.
    fn logic(&self, inst: Inst, outer: TruthTable, depths: [usize; 3]) -> Option<Inst> {
        let mut regs = Vec::new();
        let table = outer.after(self.tables(&inst, depths, &mut regs)?);
        regs.resize(3, *regs.first()?);
        Some(Inst::new(Kind::Logic(table), inst.ty, inst.lanes, &regs))
    }

    /// The operands of `inst`, as functions of `regs`. It adds to those what it needs.
    fn tables(
        &self,
        inst: &Inst,
        depths: [usize; 3],
        regs: &mut Vec<Reg>,
    ) -> Option<[TruthTable; 3]> {
        let mut tables = [TruthTable(0); 3];
        for ((table, reg), depth) in tables.iter_mut().zip(inst.operands()).zip(depths) {
            *table = match self
                .source(reg, inst)
                .filter(|&source| depth > 0 && is_logic(source))
            {
                Some(source) => TruthTable::of(source.kind)?.after(self.tables(
                    &source,
                    [depth - 1; 3],
                    regs,
                )?),
                None if self
                    .constant(reg, inst)
                    .is_some_and(|bytes| bytes.iter().all(|&byte| byte == u8::MAX)) =>
                {
                    TruthTable(u8::MAX)
                }
                None => {
                    regs.extend((!regs.contains(&reg)).then_some(reg));
                    *TruthTable::OPERANDS.get(regs.iter().position(|&other| other == reg)?)?
                }
            };
        }
        Some(tables)
    }

    /// The bytes of a constant operand of `inst`.
    fn constant(&self, reg: Reg, inst: &Inst) -> Option<&[u8]> {
        match self.code.regs[reg.index()].origin {
            Origin::Fixed(Location::Pool(offset)) => {
                Some(&self.code.pool[offset as usize..][..inst.bytes()])
            }
            _ => None,
        }
    }
}
