//! Casts, and the change between lanes of 32 and of 64 bits.

use super::{Held, Simd, Val, plain, promoted};
use crate::machine::{Kind, Reg};
use alpaka_ir::BinaryOp::{Add, And, Max, Min, Mul, Or, Shl, Shr, Sub, Xor};
use alpaka_ir::Type::{self, F32, F64, I32, I64, U32, U64};
use alpaka_ir::isa::Level;
use alpaka_ir::{CompareOp, UnaryOp, eval};

const TWO_TO_31: f64 = (1u64 << 31) as f64;
const TWO_TO_32: f64 = (1u64 << 32) as f64;

impl Simd {
    /// The lanes of a 32-bit value, cut as the pieces of a 64-bit one are.
    pub fn halves(&mut self, a: &Val) -> Vec<Reg> {
        if a.regs.len() == self.pieces(Held::Lanes64) {
            return a.regs.clone();
        }
        let lanes = self.piece_lanes(Held::Lanes64);
        let halves = a.regs.iter().flat_map(|&whole| {
            if self.code.is_splat(whole) {
                return [whole; 2];
            }
            [
                whole,
                self.instruction(Kind::UpperHalf, U32, a.ty, a.held, lanes, &[whole]),
            ]
        });
        halves.collect()
    }

    /// The reverse of [`Self::halves`].
    pub fn joined(&mut self, ty: Type, halves: &[Reg]) -> Val {
        let (held, lanes) = (Held::Lanes32, self.piece_lanes(Held::Lanes32));
        let regs = if halves.len() == self.pieces(held) {
            halves.to_vec()
        } else {
            let join = |pair| self.instruction(Kind::Join, U32, ty, held, lanes, pair);
            halves.chunks(2).map(join).collect()
        };
        Val { ty, held, regs }
    }

    /// The hardware's conversion, between types of 32 or 64 bits.
    pub(super) fn convert(&mut self, a: &Val, to: Type) -> Val {
        let (a, kind, held) = (self.spread(a), Kind::Convert(a.ty), Held::of(to));
        if a.held == held {
            return self.lanewise(kind, to, to, &[&a]);
        }
        let lanes = self.piece_lanes(Held::Lanes64);
        let sources = match a.held {
            Held::Lanes32 => self.halves(&a),
            _ => a.regs,
        };
        let convert = |source| self.instruction(kind, to, to, held, lanes, &[source]);
        let regs = Vec::from_iter(sources.into_iter().map(convert));
        match held {
            Held::Lanes32 => self.joined(to, &regs),
            _ => Val { ty: to, held, regs },
        }
    }

    /// The CPUs' own instructions for this are rare, and those of x86 flush subnormals.
    pub(super) fn round_to_bf16(&mut self, bits: &Val) -> Val {
        let upper = self.with(Shr, bits, 16);
        let (is_odd, below_half) = (self.with(And, &upper, 1), self.with(Add, bits, 0x7FFF));
        let carried = self.binary(Add, &below_half, &is_odd);
        let (rounded, quiet) = (self.with(Shr, &carried, 16), self.with(Or, &upper, 0x40));
        let float = self.bitcast(bits, F32);
        let is_number = self.compare(CompareOp::Eq, &float, &float);
        self.select(&is_number, &rounded, &quiet)
    }

    pub fn bitcast(&mut self, a: &Val, to: Type) -> Val {
        match plain(to) {
            F32 | F64 => self.spread(a).retyped(to),
            _ if to.size() < 4 => self.wrap(a, to),
            to => a.retyped(to),
        }
    }

    /// Rust's `as`.
    pub fn cast(&mut self, a: &Val, to: Type) -> Val {
        match (a.ty.is_float(), to.is_float()) {
            _ if a.ty == plain(to) => a.clone(),
            _ if let Some(known) = self.known(a) => self.constant(to, eval::cast(known, to).bits()),
            _ if a.ty == Type::Bool && a.is_general() => self.cast(&a.retyped(Type::U8), to),
            _ if a.ty == Type::Bool => {
                let [one, zero] = [1, 0].map(|bits| self.constant(to, bits));
                self.select(a, &one, &zero)
            }
            (true, true) => self.convert(a, to),
            (false, true) => self.integer_to_float(&a.retyped(promoted(a.ty)), to),
            (true, false) => self.saturate(a, to),
            (false, false) => self.resize(a, to),
        }
    }

    fn resize(&mut self, a: &Val, to: Type) -> Val {
        let whole = a.retyped(promoted(a.ty));
        let resized = match (whole.ty.size(), promoted(to).size(), a.held) {
            (4, 8, Held::General) => Val::general(to, self.code.extend(whole.ty, a.regs[0])),
            (from, to, held) if from == to || held == Held::General => whole,
            (4, ..) => self.convert(&whole, to),
            _ => self.convert(&whole, U32),
        };
        let ((least, most), (low, high)) = (eval::int_range(a.ty), eval::int_range(to));
        if to.size() >= 4 || low <= least && most <= high {
            resized.retyped(to)
        } else {
            self.wrap(&resized, to)
        }
    }

    fn integer_to_float(&mut self, a: &Val, to: Type) -> Val {
        match (a.ty, to) {
            _ if self.has(Kind::Convert(a.ty), to) => self.convert(a, to),
            (I32 | U32, F64) if self.has(Kind::Convert(I64), to) => {
                let long = self.cast(a, I64);
                self.convert(&long, to)
            }
            (U32, F64) => {
                let centred = self.with(Xor, a, 1 << 31).retyped(I32);
                let (centred, bias) = (self.convert(&centred, to), self.float(to, TWO_TO_31));
                self.binary(Add, &centred, &bias)
            }
            // Both parts convert exactly, so their sum is the only rounding.
            (U32, _) => {
                let parts = [self.with(Shr, a, 16), self.with(And, a, 0xFFFF)];
                self.sum_of_parts(parts.map(|part| part.retyped(I32)), 65536.0, to)
            }
            (_, F64) => {
                let high = self.with(Shr, &a.retyped(U64), 32);
                let high = self.cast(&high, if a.ty.is_signed() { I32 } else { U32 });
                let low = self.cast(a, U32);
                self.sum_of_parts([high, low], TWO_TO_32, to)
            }
            _ => {
                let short = self.within_53_bits(a);
                let exact = self.cast(&short, F64);
                self.convert(&exact, to)
            }
        }
    }

    fn sum_of_parts(&mut self, parts: [Val; 2], scale: f64, to: Type) -> Val {
        let ([high, low], scale) = (
            parts.map(|part| self.cast(&part, to)),
            self.float(to, scale),
        );
        self.mul_add(&high, &scale, &low)
    }

    /// An integer that an `F64` holds exactly, and that rounds to the same `F32` as `a`. A large one's
    /// last 11 bits only tell whether it is past a tie, so one bit above them stands in for them.
    fn within_53_bits(&mut self, a: &Val) -> Val {
        const LAST: u64 = (1 << 11) - 1;
        let last = self.with(And, a, LAST);
        let carry = self.with(Add, &last, LAST);
        let sticky = self.binary(Or, a, &carry);
        let sticky = self.with(And, &sticky, !LAST);
        let bias = u64::from(a.ty.is_signed()) << 53;
        let (size, limit) = (
            self.with(Add, a, bias),
            self.constant(U64, (1 << 53) + bias),
        );
        let is_small = self.compare(CompareOp::Lt, &size.retyped(U64), &limit);
        self.select(&is_small, a, &sticky)
    }

    /// A float as an integer, within that one's range, and zero for a NaN.
    fn saturate(&mut self, a: &Val, to: Type) -> Val {
        let (least, most) = eval::int_range(to);
        // NEON's conversions saturate, but only to integers as wide as the float.
        let does_saturate = self.level == Level::Neon;
        if to.size() < 4 || does_saturate && to.size() < a.ty.size() {
            let wider = self.saturate(a, if to.size() < 4 { I32 } else { I64 });
            let wider = self.with(Max, &wider, least as u64);
            let clamped = self.with(Min, &wider, most as u64);
            return self.cast(&clamped, to);
        }
        if does_saturate {
            let a = self.cast(a, if to.size() == 8 { F64 } else { F32 });
            return self.convert(&a, to);
        }
        let [low, limit] = [least, most + 1].map(|bound| self.float(a.ty, bound as f64));
        let [zero, most] = [0, most as u64].map(|bits| self.constant(to, bits));
        let above_low = self.apply(Kind::Pick(Max), &[a, &low]);
        let (inside, is_over) = (
            self.truncate(&above_low, to),
            self.compare(CompareOp::Le, &limit, a),
        );
        let clamped = self.select(&is_over, &most, &inside);
        if !to.is_signed() {
            return clamped;
        }
        let is_number = self.compare(CompareOp::Eq, a, a);
        self.select(&is_number, &clamped, &zero)
    }

    /// A float as an integer of 32 or 64 bits, whose range it is in.
    pub(super) fn truncate(&mut self, a: &Val, to: Type) -> Val {
        match (a.ty, to) {
            _ if self.has(Kind::Convert(a.ty), to) => self.convert(a, to),
            _ if self.level == Level::Neon => self.saturate(a, to),
            (_, U32) => {
                let (whole, bias) = (self.unary(UnaryOp::Trunc, a), self.float(a.ty, TWO_TO_31));
                let is_low = self.compare(CompareOp::Lt, a, &bias);
                let rest = self.binary(Sub, &whole, &bias);
                let [low, rest] = [a, &rest].map(|part| self.convert(part, I32).retyped(U32));
                let high = self.with(Xor, &rest, 1 << 31);
                self.select(&is_low, &low, &high)
            }
            _ => {
                let exact = self.cast(a, F64);
                let whole = self.unary(UnaryOp::Trunc, &exact);
                let [down, up] =
                    [TWO_TO_32.recip(), -TWO_TO_32].map(|scale| self.float(F64, scale));
                let high = self.binary(Mul, &whole, &down);
                let high = self.unary(UnaryOp::Floor, &high);
                let low = self.mul_add(&high, &up, &whole);
                // Added to this, an integer of 32 bits becomes the last bits of the float.
                let shifter = self.float(F64, (3u64 << 51) as f64);
                let [high, low] =
                    [high, low].map(|half| self.binary(Add, &half, &shifter).retyped(U64));
                let (high, low) = (
                    self.with(Shl, &high, 32),
                    self.with(And, &low, u32::MAX.into()),
                );
                self.binary(Or, &high, &low).retyped(to)
            }
        }
    }
}
