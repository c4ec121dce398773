//! Instructions on general registers: folded where their operands are known, and fused into branches
//! and addresses. A truth value is a `U32` that is 0 or 1.

use super::{Address, Builder, Class, Inst, Kind, Label, Mode, Reg};
use alpaka_ir::{BinaryOp, CompareOp, Const, Type, eval};

/// The largest displacement that an address starts with.
const MOST_DISPLACEMENT: u64 = 1 << 30;

/// The comparison of integers that holds exactly where `a op b` does not.
fn opposite(op: CompareOp, [a, b]: [Reg; 2]) -> (CompareOp, [Reg; 2]) {
    match op {
        CompareOp::Eq => (CompareOp::Ne, [a, b]),
        CompareOp::Ne => (CompareOp::Eq, [a, b]),
        CompareOp::Lt => (CompareOp::Le, [b, a]),
        CompareOp::Le => (CompareOp::Lt, [b, a]),
    }
}

impl Builder {
    pub fn scalar(&mut self, kind: Kind, ty: Type, args: &[Reg]) -> Reg {
        self.pure(Inst::new(kind, ty, 0, args), Class::General, 8)
    }

    pub fn truth(&mut self, truth: bool) -> Reg {
        self.number(Type::U32, truth.into())
    }

    fn constant_of(&self, ty: Type, reg: Reg) -> Option<Const> {
        self.known(reg).map(|bits| Const::new(ty, bits))
    }

    /// The operands of `reg`, if it was computed by `kind` in as many bits as `ty` has.
    fn operands_of(&self, reg: Reg, kind: Kind, ty: Type) -> Option<[Reg; 2]> {
        let inst = self.definition(reg)?;
        let matches = inst.kind == kind && inst.ty.size() == ty.size();
        matches.then_some([inst.args[0]?, inst.args[1]?])
    }

    /// `reg` as another register and a constant that was added to it.
    fn terms(&self, ty: Type, reg: Reg) -> (Reg, u64) {
        let sum = self.operands_of(reg, Kind::Binary(BinaryOp::Add), ty);
        sum.and_then(|[rest, more]| Some((rest, self.known(more)?)))
            .unwrap_or((reg, 0))
    }

    /// `a op b`, on a type of 32 or 64 bits. Not for `Min` and `Max`.
    pub fn binary(&mut self, op: BinaryOp, ty: Type, a: Reg, b: Reg) -> Reg {
        use BinaryOp::{Add, And, Mul, Or, Shl, Shr, Sub, Xor};
        let ones = Const::new(ty, u64::MAX).bits();
        match (
            op,
            self.constant_of(ty, a),
            self.constant_of(ty, b).map(Const::bits),
        ) {
            (_, Some(a), Some(b)) => {
                let result = eval::binary(op, a, Const::new(ty, b));
                self.number(ty, result.bits())
            }
            (Add | Mul | And | Or | Xor, Some(_), _) => self.binary(op, ty, b, a),
            (Add | Sub | Or | Xor | Shl | Shr, _, Some(0)) | (Mul, _, Some(1)) => a,
            (Mul | And, _, Some(0)) => b,
            (And, _, Some(bits)) if bits == ones => a,
            (And | Or, ..) if a == b => a,
            (Sub, _, Some(bits)) => self.with(Add, ty, a, bits.wrapping_neg()),
            (Mul, _, Some(bits)) if bits.is_power_of_two() => {
                self.with(Shl, ty, a, bits.ilog2().into())
            }
            (Add, _, Some(bits)) if let (rest, first @ 1..) = self.terms(ty, a) => {
                self.with(Add, ty, rest, first.wrapping_add(bits))
            }
            (Shl, _, Some(bits))
                if let Some([rest, first]) = self.operands_of(a, Kind::Binary(Shl), ty)
                    && let Some(both) =
                        self.known(first).and_then(|first| first.checked_add(bits))
                    && both < ty.bits().into() =>
            {
                self.with(Shl, ty, rest, both)
            }
            _ => self.scalar(Kind::Binary(op), ty, &[a, b]),
        }
    }

    /// `a op bits`.
    pub fn with(&mut self, op: BinaryOp, ty: Type, a: Reg, bits: u64) -> Reg {
        let b = self.number(ty, bits);
        self.binary(op, ty, a, b)
    }

    /// Extends the integer of type `from` in the low bits of `a` to the whole register.
    pub fn extend(&mut self, from: Type, a: Reg) -> Reg {
        match self.constant_of(from, a) {
            Some(a) => self.number(Type::U64, a.int() as u64),
            None => self.scalar(Kind::Convert(from), Type::U64, &[a]),
        }
    }

    pub fn compare(&mut self, op: CompareOp, ty: Type, a: Reg, b: Reg) -> Reg {
        match (self.constant_of(ty, a), self.constant_of(ty, b)) {
            (Some(a), Some(b)) => self.number(Type::U32, eval::compare(op, a, b).bits()),
            _ => self.scalar(Kind::Compare(op), ty, &[a, b]),
        }
    }

    pub fn not(&mut self, truth: Reg) -> Reg {
        match self.definition(truth) {
            Some(Inst {
                kind: Kind::Compare(op),
                ty,
                args: [Some(a), Some(b), ..],
                ..
            }) => {
                let (op, [a, b]) = opposite(op, [a, b]);
                self.compare(op, ty, a, b)
            }
            _ => self.with(BinaryOp::Xor, Type::U32, truth, 1),
        }
    }

    pub fn both(&mut self, a: Reg, b: Reg) -> Reg {
        match (self.known(a), self.known(b)) {
            (Some(1), _) => b,
            (_, Some(1)) => a,
            _ => self.binary(BinaryOp::And, Type::U32, a, b),
        }
    }

    pub fn either(&mut self, a: Reg, b: Reg) -> Reg {
        match (self.known(a), self.known(b)) {
            (Some(1), _) => a,
            (_, Some(1)) => b,
            _ => self.binary(BinaryOp::Or, Type::U32, a, b),
        }
    }

    /// A comparison that holds where `truth` is 1.
    fn test(&mut self, truth: Reg) -> (CompareOp, Type, [Reg; 2]) {
        match self.definition(truth) {
            Some(Inst {
                kind: Kind::Compare(op),
                ty,
                args: [Some(a), Some(b), ..],
                ..
            }) if !self.is_invariant(truth) => (op, ty, [a, b]),
            _ => (CompareOp::Ne, Type::U32, [truth, self.truth(false)]),
        }
    }

    /// `if truth { a } else { b }`.
    pub fn choose(&mut self, truth: Reg, a: Reg, b: Reg) -> Reg {
        match self.known(truth) {
            Some(0) => b,
            Some(_) => a,
            None if a == b => a,
            None => {
                let (op, ty, [x, y]) = self.test(truth);
                self.scalar(Kind::Choose(op), ty, &[x, y, a, b])
            }
        }
    }

    /// Jumps if `truth` is `wanted`.
    pub fn branch(&mut self, truth: Reg, wanted: bool, target: Label) {
        // The terms of a long chain may be shared, so taking all of them apart could take exponential time.
        const DEEPEST: usize = 4;
        self.branch_on_terms(truth, wanted, target, DEEPEST);
    }

    fn branch_on_terms(&mut self, truth: Reg, wanted: bool, target: Label, depth: usize) {
        let decided_by_one = Kind::Binary(if wanted { BinaryOp::Or } else { BinaryOp::And });
        let terms = self
            .operands_of(truth, decided_by_one, Type::U32)
            // `bits & 1` is a truth value too, but its terms are not.
            .filter(|&[_, b]| self.known(b).is_none());
        match (self.known(truth), terms) {
            (Some(bits), _) if (bits != 0) == wanted => self.mark(Kind::Jump(target)),
            (Some(_), _) => {}
            (None, Some(terms)) if depth > 0 && !self.is_invariant(truth) => {
                for term in terms {
                    self.branch_on_terms(term, wanted, target, depth - 1);
                }
            }
            (None, _) => {
                let (op, ty, args) = self.test(truth);
                let (op, args) = if wanted {
                    (op, args)
                } else {
                    opposite(op, args)
                };
                self.push(Inst::new(Kind::Branch(op, target), ty, 0, &args));
            }
        }
    }

    /// The pointer `base + index * stride`, with any constant term last, where an address can take it.
    pub fn offset(&mut self, base: Reg, index: Reg, stride: Reg) -> Reg {
        let ty = Type::U64;
        let (base, before) = self.terms(ty, base);
        let (index, bytes) = match self.known(stride) {
            Some(stride) => {
                let (rest, steps) = self.terms(ty, index);
                (rest, steps.wrapping_mul(stride))
            }
            None => (index, 0),
        };
        let distance = self.binary(BinaryOp::Mul, ty, index, stride);
        let sum = self.binary(BinaryOp::Add, ty, base, distance);
        self.with(BinaryOp::Add, ty, sum, before.wrapping_add(bytes))
    }

    /// A guess at how much `reg` changes when the innermost loop's counter rises by one.
    pub fn pace(&self, reg: Reg) -> u64 {
        const DEEPEST: usize = 8;
        self.pace_within(reg, DEEPEST)
    }

    fn pace_within(&self, reg: Reg, depth: usize) -> u64 {
        if self.is_invariant(reg) {
            return 0;
        }
        let Some((inst, depth)) = self.definition(reg).zip(depth.checked_sub(1)) else {
            return 1;
        };
        let paces = inst
            .operands()
            .take(2)
            .map(|arg| self.pace_within(arg, depth));
        let factor = match (inst.kind, inst.args[1].and_then(|arg| self.known(arg))) {
            (Kind::Binary(BinaryOp::Mul), factor) => factor.unwrap_or(u64::MAX),
            (Kind::Binary(BinaryOp::Shl), Some(amount)) => 1 << (amount % 64),
            _ => 1,
        };
        paces.fold(0, u64::max).saturating_mul(factor)
    }

    /// `pointer` as a base and a displacement.
    pub fn displaced(&self, pointer: Reg) -> Address {
        let (base, displacement) = match self.terms(Type::U64, pointer) {
            (rest, bytes) if bytes.cast_signed().unsigned_abs() <= MOST_DISPLACEMENT => {
                (rest, bytes as i32)
            }
            _ => (pointer, 0),
        };
        Address {
            base: Some(base),
            index: None,
            mode: Mode {
                scale: 1,
                displacement,
            },
        }
    }

    /// `pointer`, with as much of its arithmetic as an address can hold.
    pub fn address(&self, pointer: Reg) -> Address {
        let mut address = self.displaced(pointer);
        let sum = address.base.filter(|&sum| !self.is_invariant(sum));
        let add = Kind::Binary(BinaryOp::Add);
        let Some([base, index]) = sum.and_then(|sum| self.operands_of(sum, add, Type::U64)) else {
            return address;
        };
        let shifted = self.operands_of(index, Kind::Binary(BinaryOp::Shl), Type::U64);
        let scaled = shifted.and_then(|[index, shift]| match self.known(shift)? {
            shift @ 1..=3 => Some((index, 1 << shift)),
            _ => None,
        });
        let (index, scale) = scaled.unwrap_or((index, 1));
        (address.base, address.index, address.mode.scale) = (Some(base), Some(index), scale);
        address
    }
}
