//! Comparisons, the masks that they give, and selections.

use super::{Held, Simd, Val, promoted};
use crate::machine::{Class, Inst, Kind, Label, Reg};
use alpaka_ir::{BinaryOp, CompareOp, Type};

impl Simd {
    fn has_mask_registers(&self) -> bool {
        self.piece_register(Type::Bool, Held::Lanes32).0 == Class::Mask
    }

    /// One piece of a mask.
    pub fn constant_mask(&mut self, held: Held, is_on: impl Fn(usize) -> bool) -> Reg {
        if !self.has_mask_registers() {
            return self.constant_piece(held, |lane| u64::from(is_on(lane)).wrapping_neg());
        }
        let lanes = (0..self.piece_lanes(held)).filter(|&lane| is_on(lane));
        let bits: u16 = lanes.map(|lane| 1 << lane).sum();
        self.code
            .constant(Class::Mask, 0, bits.to_le_bytes().into())
    }

    /// A `Bool` as a mask for lanes of this width.
    pub fn mask(&mut self, a: &Val, held: Held) -> Val {
        let regs = match (a.held, held) {
            _ if a.held == held => return a.clone(),
            (Held::General, _) => {
                let piece = self.splat_truth(a.regs[0], held);
                return self.repeated(Type::Bool, held, piece);
            }
            (_, Held::Lanes64) if self.has_mask_registers() => self.halves(a),
            _ if self.has_mask_registers() => self.joined(Type::Bool, &a.regs).regs,
            (_, Held::Lanes64) => self.convert(&a.retyped(Type::I32), Type::I64).regs,
            _ => self.convert(&a.retyped(Type::U64), Type::U32).regs,
        };
        Val {
            ty: Type::Bool,
            held,
            regs,
        }
    }

    fn splat_truth(&mut self, truth: Reg, held: Held) -> Reg {
        if let Some(bits) = self.code.known(truth) {
            return self.constant_mask(held, |_| bits != 0);
        }
        let (lanes, zero) = (self.piece_lanes(held), self.code.truth(false));
        let ones = self.code.binary(BinaryOp::Sub, Type::U32, zero, truth);
        let (ty, bits) = match held {
            _ if self.has_mask_registers() => {
                let bits = self
                    .code
                    .with(BinaryOp::And, Type::U32, ones, (1 << lanes) - 1);
                (Type::Bool, bits)
            }
            Held::Lanes64 => (Type::U64, self.code.extend(Type::I32, ones)),
            _ => (Type::U32, ones),
        };
        self.instruction(Kind::Splat, ty, Type::Bool, held, lanes, &[bits])
    }

    /// One instruction on two masks, of which at least one is in lanes.
    fn on_masks(&mut self, kind: Kind, a: &Val, b: &Val) -> Val {
        // Converting a mask that all lanes share costs the least.
        let held = if b.is_general() || !self.is_uniform(a) {
            a.held
        } else {
            b.held
        };
        self.lanewise(kind, held.lane(), Type::Bool, &[a, b])
    }

    pub(super) fn logic(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        let [x, y] = [a, b].map(|operand| operand.regs[0]);
        match (op, self.code.known(x), self.code.known(y)) {
            (BinaryOp::And, _, Some(1)) | (BinaryOp::Or | BinaryOp::Xor, _, Some(0)) => a.clone(),
            (BinaryOp::And | BinaryOp::Or, _, Some(_)) => b.clone(),
            (_, Some(_), None) => self.logic(op, b, a),
            _ if a.is_general() && b.is_general() => {
                Val::general(Type::Bool, self.code.binary(op, Type::U32, x, y))
            }
            _ => self.on_masks(Kind::Binary(op), a, b),
        }
    }

    pub fn and(&mut self, a: &Val, b: &Val) -> Val {
        self.binary(BinaryOp::And, a, b)
    }

    pub fn not(&mut self, a: &Val) -> Val {
        if a.is_general() {
            return Val::general(Type::Bool, self.code.not(a.regs[0]));
        }
        self.with(BinaryOp::Xor, a, 1)
    }

    /// `a & !b`, on `Bool`s.
    pub fn without(&mut self, a: &Val, b: &Val) -> Val {
        if b.is_general() {
            let rest = self.not(b);
            return self.and(a, &rest);
        }
        match self.first_operand(b) {
            Some(c) if self.is_given_by(b, Kind::AndNot, b.held.lane(), &[&c, a]) => {
                self.and(a, &c)
            }
            _ => self.on_masks(Kind::AndNot, b, a),
        }
    }

    pub fn compare(&mut self, op: CompareOp, a: &Val, b: &Val) -> Val {
        let ty = promoted(a.ty);
        if a.is_general() && b.is_general() {
            return Val::general(Type::Bool, self.code.compare(op, ty, a.regs[0], b.regs[0]));
        }
        let opposite = match op {
            CompareOp::Ne if a.ty == Type::Bool => return self.logic(BinaryOp::Xor, a, b),
            CompareOp::Lt if a.ty == Type::Bool => return self.without(b, a),
            CompareOp::Eq if a.ty == Type::Bool => self.compare(CompareOp::Ne, a, b),
            _ if a.ty != Type::Bool && self.has(Kind::Compare(op), ty) => {
                return self.lanewise(Kind::Compare(op), ty, Type::Bool, &[a, b]);
            }
            CompareOp::Le if a.ty != Type::Bool && self.has(Kind::Binary(BinaryOp::Min), ty) => {
                let least = self.binary(BinaryOp::Min, a, b);
                return self.compare(CompareOp::Eq, &least, a);
            }
            CompareOp::Le => self.compare(CompareOp::Lt, b, a),
            CompareOp::Lt => {
                let [a, b] = [a, b].map(|operand| self.biased(operand));
                return self.compare(op, &a, &b);
            }
            CompareOp::Ne | CompareOp::Eq => self.compare(CompareOp::Eq, a, b),
        };
        self.not(&opposite)
    }

    /// An unsigned integer as a signed one that sorts the same way.
    fn biased(&mut self, a: &Val) -> Val {
        match a.ty {
            Type::U64 => self.with(BinaryOp::Xor, a, 1 << 63).retyped(Type::I64),
            Type::U32 => self.with(BinaryOp::Xor, a, 1 << 31).retyped(Type::I32),
            _ => a.retyped(Type::I32),
        }
    }

    pub fn select(&mut self, condition: &Val, a: &Val, b: &Val) -> Val {
        match self.known(condition) {
            Some(truth) if truth.bits() == 0 => b.clone(),
            Some(_) => a.clone(),
            None if a == b => a.clone(),
            None if a.is_general() && b.is_general() && self.is_uniform(condition) => {
                let truth = self.first(condition);
                Val::general(a.ty, self.code.choose(truth, a.regs[0], b.regs[0]))
            }
            None if a.ty == Type::Bool => {
                let (then, otherwise) = (self.and(a, condition), self.without(b, condition));
                self.logic(BinaryOp::Or, &then, &otherwise)
            }
            None => match self.as_pick(condition, a, b) {
                Some(pick) => self.apply(pick, &[a, b]),
                None => self.apply(Kind::Select, &[condition, a, b]),
            },
        }
    }

    /// The one instruction for a selection of the lesser or the greater of two floats.
    fn as_pick(&self, condition: &Val, a: &Val, b: &Val) -> Option<Kind> {
        let is_less = |low: &Val, high: &Val| {
            self.is_given_by(condition, Kind::Compare(CompareOp::Lt), a.ty, &[low, high])
        };
        let pick = match a.ty {
            Type::F32 | Type::F64 if is_less(a, b) => Kind::Pick(BinaryOp::Min),
            Type::F32 | Type::F64 if is_less(b, a) => Kind::Pick(BinaryOp::Max),
            _ => return None,
        };
        self.has(pick, a.ty).then_some(pick)
    }

    /// Jumps if it is `wanted` that the `Bool` holds in some lane.
    pub fn branch_if_any(&mut self, a: &Val, wanted: bool, target: Label) {
        if a.is_general() {
            return self.code.branch(a.regs[0], wanted, target);
        }
        let (ty, lanes, mut regs) = (a.held.lane(), self.piece_lanes(a.held), a.regs.clone());
        while regs.len() > 2 {
            let either = Kind::Binary(BinaryOp::Or);
            let merge = |pair| self.instruction(either, ty, Type::Bool, a.held, lanes, pair);
            regs = regs.chunks(2).map(merge).collect();
        }
        let (kind, pair) = (
            Kind::BranchIfAny(wanted, target),
            [regs[0], regs[regs.len() - 1]],
        );
        self.code.push(Inst::new(kind, ty, lanes as u8, &pair));
    }

    /// A `U64` with a bit for each lane of a `Bool`.
    pub fn bits(&mut self, a: &Val) -> Reg {
        let zero = self.code.truth(false);
        if a.is_general() {
            let all = self.code.number(Type::U64, u64::MAX >> (64 - self.lanes));
            return self.code.choose(a.regs[0], all, zero);
        }
        let lanes = self.piece_lanes(a.held);
        (a.regs.iter().enumerate()).fold(zero, |all, (piece, &reg)| {
            let inst = Inst::new(Kind::MaskBits, a.held.lane(), lanes as u8, &[reg]);
            let bits = self.code.pure(inst, Class::General, 8);
            let bits = (self.code).with(BinaryOp::Shl, Type::U64, bits, (piece * lanes) as u64);
            self.code.binary(BinaryOp::Or, Type::U64, all, bits)
        })
    }

    /// A scalar truth value: whether the `Bool` holds in all lanes.
    pub fn all(&mut self, a: &Val) -> Reg {
        let (bits, all) = (self.bits(a), u64::MAX >> (64 - self.lanes));
        let all = self.code.number(Type::U64, all);
        self.code.compare(CompareOp::Eq, Type::U64, bits, all)
    }
}
