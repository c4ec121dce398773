//! Float arithmetic.

use super::{Held, Simd, Val};
use crate::machine::Kind;
use alpaka_ir::BinaryOp::{self, Add, And, Div, Max, Min, Mul, Or, Scale, Shl, Shr, Sub, Xor};
use alpaka_ir::{CompareOp, UnaryOp, eval};

impl Simd {
    /// `a op bits`, on the bits of a float.
    fn on_bits(&mut self, op: BinaryOp, a: &Val, bits: u64) -> Val {
        (self.with(op, &a.retyped(a.ty.unsigned()), bits)).retyped(a.ty)
    }

    pub(super) fn float_unary(&mut self, op: UnaryOp, a: &Val) -> Val {
        let sign = 1 << (a.ty.bits() - 1);
        match op {
            UnaryOp::Neg => self.on_bits(Xor, a, sign),
            UnaryOp::Abs => self.on_bits(And, a, sign - 1),
            UnaryOp::Sqrt => self.slowly(Kind::Unary(op), &[a]),
            UnaryOp::Approximate(function) => self.approximate(function, a),
            _ => self.apply(Kind::Unary(op), &[a]),
        }
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        match op {
            Min | Max if self.known(a).is_some() => self.extreme(op, b, a),
            Min | Max => self.extreme(op, a, b),
            Scale if !self.has(Kind::Binary(op), a.ty) => self.scale_by_halves(a, b),
            Div => match self.exact_reciprocal(b) {
                Some(reciprocal) => self.binary(Mul, a, &reciprocal),
                None => self.slowly(Kind::Binary(op), &[a, b]),
            },
            _ => self.apply(Kind::Binary(op), &[a, b]),
        }
    }

    pub fn mul_add(&mut self, a: &Val, b: &Val, c: &Val) -> Val {
        self.apply(Kind::MulAdd, &[a, b, c])
    }

    /// Multiplies by two powers of two, each of which is a normal float.
    fn scale_by_halves(&mut self, a: &Val, exponent: &Val) -> Val {
        let (fraction_bits, bias) = if a.ty.size() == 8 {
            (52, 1023)
        } else {
            (23, 127)
        };
        // The sum's lowest bits are those of the two powers' exponent fields, added up.
        let rounder = self.float(a.ty, ((3u64 << (fraction_bits - 1)) + 2 * bias) as f64);
        let both = self
            .binary(Add, exponent, &rounder)
            .retyped(a.ty.unsigned());
        let first = self.with(Shr, &both, 1);
        let second = self.binary(Sub, &both, &first);
        [first, second].iter().fold(a.clone(), |product, field| {
            let power = self.with(Shl, field, fraction_bits).retyped(a.ty);
            self.binary(Mul, &product, &power)
        })
    }

    /// That of a constant power of two, by which a product rounds as the quotient does.
    fn exact_reciprocal(&mut self, a: &Val) -> Option<Val> {
        let value = eval::float(self.known(a)?);
        let is_power = value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs());
        is_power.then(|| self.float(a.ty, value.recip()))
    }

    /// An instruction whose time grows with its lanes. If they are all equal, it runs on the fewest.
    fn slowly(&mut self, kind: Kind, args: &[&Val]) -> Val {
        let (ty, held) = (args[0].ty, args[0].held);
        let fewest = 16 / ty.size();
        if fewest >= self.piece_lanes(held) || !args.iter().all(|arg| self.is_uniform(arg)) {
            return self.apply(kind, args);
        }
        let regs = Vec::from_iter(args.iter().map(|arg| arg.regs[0]));
        let short = self.instruction(kind, ty, ty, held, fewest, &regs);
        let piece = self.piece(Kind::Splat, ty, held, &[short]);
        self.repeated(ty, Held::of(ty), piece)
    }

    /// The IR's `Min` or `Max`: a NaN loses, and `-0.0` is less than `0.0`.
    fn extreme(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        let ty = a.ty;
        let wins_ties = self
            .known(b)
            .map(eval::float)
            .is_some_and(|b| !b.is_nan() && (b != 0.0 || b.is_sign_negative() == (op == Min)));
        if wins_ties && self.has(Kind::Pick(op), ty) {
            return self.apply(Kind::Pick(op), &[a, b]);
        }
        if self.has(Kind::Binary(op), ty) {
            let [a, b] = [a, b].map(|operand| self.quiet(operand));
            return self.apply(Kind::Binary(op), &[&a, &b]);
        }
        // Of equal operands, each order picks the other. Only zeros then differ, in their sign.
        let [first, second] = [[a, b], [b, a]].map(|pair| self.apply(Kind::Pick(op), &pair));
        let bits = [&first, &second].map(|picked| picked.retyped(ty.unsigned()));
        let merged = self.binary(if op == Min { Or } else { And }, &bits[0], &bits[1]);
        let are_equal = self.compare(CompareOp::Eq, a, b);
        let picked = self.select(&are_equal, &merged.retyped(ty), &first);
        let is_number = self.compare(CompareOp::Eq, b, b);
        self.select(&is_number, &picked, a)
    }

    /// `a`, with a quiet NaN for a signalling one. Arithmetic never gives the latter.
    fn quiet(&mut self, a: &Val) -> Val {
        let is_arithmetic = |&reg| {
            self.code.definition(reg).is_some_and(|inst| {
                inst.ty == a.ty
                    && matches!(inst.kind, Kind::Binary(_) | Kind::MulAdd | Kind::Unary(_))
            })
        };
        let is_number = self.known(a).is_some_and(|a| !eval::float(a).is_nan());
        if is_number || a.regs.iter().all(is_arithmetic) {
            return a.clone();
        }
        // An addition, because a multiplication of a subnormal number is very slow on Intel's cores.
        let zero = self.float(a.ty, -0.0);
        self.binary(Add, a, &zero)
    }
}
