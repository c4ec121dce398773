//! Keeps 16-bit variables and local arrays as [`Pairs`], and what is computed from them. So are copies of rows
//! with 8 or 16 bits.
//!
//! Such a register has its usual lanes too. The builder drops whichever form nothing uses.

use super::Vectoriser;
use super::memory::Access;
use crate::analysis::Form;
use crate::machine::{Address, Inst, Kind, Mode};
use crate::simd::{Held, Pairs, Val};
use alpaka_ir::BinaryOp::{Add, And, Max, Min, Mul, Or, Sub, Xor};
use alpaka_ir::{CompareOp, Op, Reg, Space, Type, Value, Var};

impl Vectoriser<'_> {
    pub fn is_paired(&self, var: Var) -> bool {
        let is_varying = self.divergence.of_variable(var) == Form::Varying;
        self.simd.can_pair(var.ty) && is_varying && self.definitions.start_of(var.id).is_none()
    }

    fn pairs(&mut self, value: Value) -> Pairs {
        let kept = self.slot(value).and_then(|slot| slot.pairs.clone());
        kept.unwrap_or_else(|| {
            let val = self.val(value);
            self.simd.pair(&val)
        })
    }

    /// Defines `reg` and tells so, if its operation is best done on pairs.
    pub fn define_pairs(&mut self, reg: Reg, op: Op) -> bool {
        let is_byte = reg.ty.is_int() && reg.ty.size() == 1 && matches!(op, Op::Load(_));
        let held_as = if is_byte { Type::U16 } else { reg.ty };
        let is_candidate = self.simd.can_pair(held_as) && self.form(reg.into()) == Form::Varying;
        let Some(pairs) = is_candidate
            .then(|| self.compute_pairs(reg.ty, op))
            .flatten()
        else {
            return false;
        };
        let val = self.simd.unpair(&pairs, reg.ty);
        self.bind(reg, val);
        self.slots[reg.id as usize].pairs = Some(pairs);
        true
    }

    fn compute_pairs(&mut self, ty: Type, op: Op) -> Option<Pairs> {
        if let Op::Load(pointer) = op {
            if let Some(address) = self.pairs_at(ty, pointer) {
                return Some(self.load_pairs(address));
            }
            let access = Some(Access::plain(ty, pointer)).filter(|_| self.mask.is_none())?;
            let row = self.row(access)?;
            return self.load_from_row(row, access, true).map(Pairs::of);
        }
        let has_pairs = |value: Value| self.slot(value).is_some_and(|slot| slot.pairs.is_some());
        let is_free = |value: Value| has_pairs(value) || self.form(value).is_uniform();
        Some(match op {
            Op::Get(var) if self.is_paired(var) => {
                let variable = self.variable(var);
                Pairs(self.simd.read(&variable))
            }
            Op::Select(condition, a, b)
                if let Some(Op::Compare(op @ (CompareOp::Eq | CompareOp::Lt), x, y)) =
                    self.definitions.get(condition)
                    && (has_pairs(x) || has_pairs(y))
                    && let compared = if x.ty().size() == 1 {
                        Type::I16
                    } else {
                        x.ty()
                    }
                    && self.simd.has(Kind::ChoosePairs(op), compared) =>
            {
                let operands = [x, y, a, b].map(|value| self.pairs(value));
                self.simd.choose_pairs(op, compared, operands)
            }
            Op::Cast(a) | Op::Bitcast(a) if has_pairs(a) => self.pairs(a),
            Op::Binary(op @ (Add | Sub | Mul | Min | Max | And | Or | Xor), a, b)
                if has_pairs(a) || has_pairs(b) =>
            {
                let [a, b] = [a, b].map(|value| self.pairs(value));
                self.simd.on_pairs(op, ty, &a, &b)
            }
            Op::Select(condition, a, b) if is_free(a) && is_free(b) => {
                let (condition, [a, b]) =
                    (self.val(condition), [a, b].map(|value| self.pairs(value)));
                self.simd.select_pairs(&condition, &a, &b)
            }
            _ => return None,
        })
    }

    pub fn assign_pairs(&mut self, var: Var, value: Value) {
        let (variable, mut new) = (self.variable(var), self.pairs(value));
        if let Some(mask) = self.mask.clone().filter(|_| self.is_protected(var)) {
            let old = Pairs(self.simd.read(&variable));
            new = self.simd.select_pairs(&mask, &new, &old);
        }
        self.simd.write(&variable, &new.0);
    }

    /// The address of the pairs that `pointer` leads to, if all lanes have the same offset in local memory.
    pub fn pairs_at(&mut self, ty: Type, pointer: Value) -> Option<Address> {
        let is_local = pointer.ty() == Type::Ptr(Space::Local) && self.form(pointer).is_uniform();
        (is_local && self.simd.can_pair(ty)).then(|| self.local_address(pointer))
    }

    fn on_pairs_at(&self, kind: fn(Mode) -> Kind, address: Address) -> Vec<Inst> {
        let mut insts = self.simd.consecutive(kind, Type::U32, address);
        insts.truncate(insts.len() / 2);
        insts
    }

    pub fn load_pairs(&mut self, address: Address) -> Pairs {
        let (ty, held) = (Type::U32, Held::Lanes32);
        let (class, bytes) = self.simd.piece_register(ty, held);
        let loads = self.on_pairs_at(Kind::Load, address).into_iter();
        let regs = Vec::from_iter(loads.map(|load| self.simd.code.ordered(load, class, bytes)));
        Pairs(Val {
            ty,
            held,
            regs: regs.repeat(2),
        })
    }

    pub fn store_pairs(&mut self, address: Address, value: Value) {
        let mut new = self.pairs(value);
        if let Some(mask) = self.mask.clone() {
            let old = self.load_pairs(address);
            new = self.simd.select_pairs(&mask, &new, &old);
        }
        self.store_whole_pairs(address, &new.0);
    }

    pub fn store_whole_pairs(&mut self, address: Address, pairs: &Val) {
        for (store, &piece) in self
            .on_pairs_at(Kind::Store, address)
            .into_iter()
            .zip(&pairs.regs)
        {
            self.simd.code.push(store.storing(piece));
        }
    }
}
