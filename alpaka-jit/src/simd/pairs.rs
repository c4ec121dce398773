//! 16-bit integers, two to a lane, so that one instruction does the work of two and nothing needs wrapping.

use super::{Held, Simd, Val, Variable, promoted};
use crate::machine::Kind;
use alpaka_ir::BinaryOp::{self, And, Mul, Or, Shl, Shr, Xor};
use alpaka_ir::{CompareOp, Type};

/// The first half of a value's pieces is in the low bits, and the second half in the high ones.
///
/// The list of pieces stands twice, so that it has the length of any other. The builder computes each once.
#[derive(Clone)]
pub struct Pairs(pub Val);

impl Pairs {
    /// From a value whose first half of pieces has them.
    pub fn of(mut a: Val) -> Self {
        a.regs = a.regs[..a.regs.len() / 2].repeat(2);
        Self(a)
    }
}

impl Simd {
    /// Whether a value of this type can be held as [`Pairs`].
    pub fn can_pair(&self, ty: Type) -> bool {
        ty.size() == 2 && self.pieces(Held::Lanes32) > 1 && self.has(Kind::OnPairs(Mul), ty)
    }

    /// The place of a lane's number among those of [`Pairs`] in memory.
    pub fn place_in_pairs(&self, lane: usize) -> usize {
        lane % (self.lanes / 2) * 2 + lane / (self.lanes / 2)
    }

    pub fn variable_of_pairs(&mut self) -> Variable {
        let Variable(mut whole) = self.variable(Type::U32, Held::Lanes32, false);
        whole.regs.truncate(whole.regs.len() / 2);
        Variable(whole)
    }

    /// Each half of the pieces, twice.
    fn sides(a: &Val) -> [Val; 2] {
        let (low, high) = a.regs.split_at(a.regs.len() / 2);
        [low, high].map(|side| Val {
            regs: side.repeat(2),
            ..*a
        })
    }

    pub fn pair(&mut self, a: &Val) -> Pairs {
        let a = a.retyped(Type::U32);
        let [low, high] = if a.is_general() {
            [a.clone(), a]
        } else {
            Self::sides(&a)
        };
        let (low, high) = (self.wrap(&low, Type::U16), self.with(Shl, &high, 16));
        let both = self.binary(Or, &high, &low.retyped(Type::U32));
        Pairs(self.spread(&both))
    }

    pub fn unpair(&mut self, Pairs(a): &Pairs, ty: Type) -> Val {
        let (mut low, high) = (
            self.wrap(a, ty),
            self.with(Shr, &a.retyped(promoted(ty)), 16),
        );
        let half = low.regs.len() / 2;
        low.regs[half..].copy_from_slice(&high.regs[half..]);
        low
    }

    /// For logic, and what [`Kind::OnPairs`] takes.
    pub fn on_pairs(
        &mut self,
        op: BinaryOp,
        ty: Type,
        Pairs(a): &Pairs,
        Pairs(b): &Pairs,
    ) -> Pairs {
        Pairs(match op {
            And | Or | Xor => self.binary(op, a, b),
            _ => self.lanewise(Kind::OnPairs(op), ty, Type::U32, &[a, b]),
        })
    }

    /// `if a op b { c } else { d }`, for operands that are compared as `ty`.
    pub fn choose_pairs(&mut self, op: CompareOp, ty: Type, operands: [Pairs; 4]) -> Pairs {
        let (held, first) = (Held::Lanes32, &operands[0].0);
        let regs = (0..first.regs.len()).map(|piece| {
            let args = operands
                .each_ref()
                .map(|Pairs(operand)| operand.regs[piece]);
            self.piece(Kind::ChoosePairs(op), ty, held, &args)
        });
        Pairs(Val {
            regs: regs.collect(),
            ..*first
        })
    }

    pub fn select_pairs(&mut self, condition: &Val, Pairs(a): &Pairs, Pairs(b): &Pairs) -> Pairs {
        let sides = Self::sides(&self.mask(condition, Held::Lanes32));
        let differences = self.binary(Xor, a, b);
        let chosen =
            sides
                .iter()
                .zip([0xFFFF, 0xFFFF_0000])
                .fold(b.clone(), |chosen, (side, bits)| {
                    let flips = self.with(And, &differences, bits);
                    let flipped = self.binary(Xor, &chosen, &flips);
                    self.select(side, &flipped, &chosen)
                });
        Pairs(chosen)
    }
}
