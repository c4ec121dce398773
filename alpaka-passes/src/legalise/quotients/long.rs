//! Long division and the root digit by digit, on the bits of floats. They are short, slow, and exact for all operands.

use alpaka_ir::BinaryOp::{Max, Min, Shl, Shr, Xor};
use alpaka_ir::CompareOp::{Eq, Le, Lt, Ne};
use alpaka_ir::Type::{I32, U32};
use alpaka_ir::{Builder, Const, Op, Stmt, Type, UnaryOp, Value};

/// The bits of a float type's infinity, which are also the mask of its exponent.
pub fn infinity(ty: Type) -> Value {
    Value::of(ty.unsigned(), Const::float(ty, f64::INFINITY).bits())
}

/// The constants of a float type, as unsigned integers of its size.
#[derive(Clone, Copy)]
struct Format(Type);

impl Format {
    fn bits(self, bits: u64) -> Value {
        Value::of(self.0.unsigned(), bits)
    }

    fn sign(self) -> Value {
        self.bits(1 << (self.0.bits() - 1))
    }

    fn nan(self) -> Value {
        self.bits(Const::float(self.0, f64::NAN).bits())
    }

    fn fraction_bits(self) -> i32 {
        self.0.fraction_bits() as i32
    }

    fn exponent_bits(self) -> i32 {
        self.0.bits() as i32 - 1 - self.fraction_bits()
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    /// Whether these are the bits of a finite number above zero.
    fn is_positive(self, ir: &mut Builder, bits: Value) -> Value {
        let [bits, end] = [bits, infinity(self.0)].map(|bits| ir.sub(bits, self.bits(1)));
        ir.compare(Lt, bits, end)
    }

    /// The significand of such a number with its leading one, also of a subnormal, and its biased exponent.
    fn unpack(self, ir: &mut Builder, bits: Value) -> (Value, Value) {
        let zeros = ir.unary(UnaryOp::LeadingZeros, bits);
        let zeros = ir.cast(zeros, I32);
        let lacking = ir.sub(zeros, int(self.exponent_bits()));
        let lacking = ir.binary(Max, lacking, int(0));
        let normal = shift_left(ir, bits, lacking);
        let exponent = ir.binary(Shr, normal, amount(self.fraction_bits()));
        let exponent = ir.cast(exponent, I32);
        let one = 1 << self.fraction_bits();
        let fraction = ir.and(normal, self.bits(one - 1));
        (ir.or(fraction, self.bits(one)), ir.sub(exponent, lacking))
    }

    /// The float of `digits`, less their last, and plus `carry` in that one. Their leading one adds to `exponent`.
    fn pack(self, ir: &mut Builder, exponent: Value, digits: Value, carry: Value) -> Value {
        let digits = ir.add(digits, carry);
        let significand = ir.binary(Shr, digits, amount(1));
        let exponent = ir.cast(exponent, digits.ty());
        let exponent = ir.binary(Shl, exponent, amount(self.fraction_bits()));
        ir.add(exponent, significand)
    }
}

fn int(number: i32) -> Value {
    Value::of(I32, number as u64)
}

fn amount(bits: i32) -> Value {
    Value::of(U32, bits as u64)
}

fn shift_left(ir: &mut Builder, bits: Value, by: Value) -> Value {
    let by = ir.cast(by, U32);
    ir.binary(Shl, bits, by)
}

/// Applies `trip` to the values until it says that it is done, and gives those that it said so of.
fn iterate<const N: usize>(
    ir: &mut Builder,
    first: [Value; N],
    trip: impl FnOnce(&mut Builder, [Value; N]) -> (Value, [Value; N]),
) -> [Value; N] {
    let (vars, end) = (
        first.map(|value| ir.function.var(value.ty())),
        ir.function.label(),
    );
    let assign = |values: [Value; N]| (0..N).map(move |k| Stmt::Set(vars[k], values[k]));
    ir.extend(assign(first));
    let body = ir.nested(|ir| {
        let old = vars.map(|var| ir.get(var));
        let (goes_on, new) = trip(ir, old);
        ir.leave_unless(goes_on, end);
        ir.extend(assign(new));
    });
    ir.push(Stmt::Block(end, vec![Stmt::Loop(body)]));
    vars.map(|var| ir.get(var))
}

/// One digit: `digit` or zero, by whether `rest` holds `step`, and twice what is then left of `rest`.
fn take(ir: &mut Builder, rest: Value, step: Value, digit: Value) -> (Value, Value) {
    let (fits, zero) = (ir.compare(Le, step, rest), Value::of(rest.ty(), 0));
    let taken = ir.select(fits, step, zero);
    let rest = ir.sub(rest, taken);
    (ir.select(fits, digit, zero), ir.add(rest, rest))
}

/// The bits of `a / b`.
pub fn quotient(ir: &mut Builder, a: Value, b: Value) -> Value {
    let (format, infinity) = (Format(a.ty()), infinity(a.ty()));
    let [a, b] = [a, b].map(|x| ir.op(infinity.ty(), Op::Bitcast(x)));
    let (signs, magnitude) = (ir.binary(Xor, a, b), ir.not(format.sign()));
    let [a, b] = [a, b].map(|bits| ir.and(bits, magnitude));
    let [a_is_usual, b_is_usual] = [a, b].map(|bits| format.is_positive(ir, bits));
    let are_usual = ir.and(a_is_usual, b_is_usual);

    let larger = ir.binary(Max, a, b);
    let (has_nan, are_equal) = (ir.compare(Lt, infinity, larger), ir.compare(Eq, a, b));
    let (is_nan, is_infinite) = (ir.or(has_nan, are_equal), ir.compare(Lt, b, a));
    let special = ir.select(is_infinite, infinity, format.bits(0));
    let special = ir.select(is_nan, format.nan(), special);

    let magnitude = ir.guarded(are_usual, special, |ir| divide(ir, format, a, b));
    let sign = ir.and(signs, format.sign());
    ir.or(magnitude, sign)
}

fn divide(ir: &mut Builder, format: Format, a: Value, b: Value) -> Value {
    let [(a, a_exponent), (b, b_exponent)] = [a, b].map(|bits| format.unpack(ir, bits));
    let is_less = ir.compare(Lt, a, b);
    let borrow = ir.cast(is_less, I32);
    let a = shift_left(ir, a, borrow);
    let exponent = ir.sub(a_exponent, b_exponent);
    let exponent = ir.sub(exponent, borrow);
    let exponent = ir.add(exponent, int(format.bias() - 1));
    // One more than the result has. A subnormal has fewer, so it too is rounded only once.
    let lost = ir.binary(Min, exponent, int(0));
    let wanted = ir.add(lost, int(format.fraction_bits() + 2));
    let (zero, one) = (format.bits(0), format.bits(1));
    let [_, digits, rest] = iterate(ir, [wanted, zero, a], |ir, [wanted, digits, rest]| {
        let (digit, rest) = take(ir, rest, b, one);
        let digits = ir.add(digits, digits);
        let next = [ir.sub(wanted, int(1)), ir.or(digits, digit), rest];
        (ir.compare(Lt, int(0), wanted), next)
    });
    // Only an exact half of an even number is rounded down.
    let is_inexact = ir.compare(Ne, rest, zero);
    let (sticky, kept) = (
        ir.cast(is_inexact, one.ty()),
        ir.binary(Shr, digits, amount(1)),
    );
    let carry = ir.or(sticky, kept);
    let carry = ir.and(carry, one);
    let exponent = ir.binary(Max, exponent, int(0));
    let exponent = ir.binary(Min, exponent, int(2 * format.bias()));
    let bits = format.pack(ir, exponent, digits, carry);
    ir.binary(Min, bits, infinity(format.0))
}

/// The bits of `x.sqrt()`.
pub fn root(ir: &mut Builder, x: Value) -> Value {
    let format = Format(x.ty());
    let x = ir.op(x.ty().unsigned(), Op::Bitcast(x));
    let (is_usual, is_negative) = (format.is_positive(ir, x), ir.compare(Lt, format.sign(), x));
    let special = ir.select(is_negative, format.nan(), x);
    ir.guarded(is_usual, special, |ir| {
        let (significand, exponent) = format.unpack(ir, x);
        let twice = ir.add(exponent, int(format.bias() - 2));
        let odd = ir.and(twice, int(1));
        let doublings = ir.add(odd, int(1));
        let rest = shift_left(ir, significand, doublings);
        let (zero, first) = (format.bits(0), format.bits(2 << format.fraction_bits()));
        let [_, digits, _] = iterate(ir, [first, zero, rest], |ir, [place, digits, rest]| {
            let step = ir.add(digits, digits);
            let step = ir.add(step, place);
            let (digit, left) = take(ir, rest, step, place);
            let next = [
                ir.binary(Shr, place, amount(1)),
                ir.add(digits, digit),
                left,
            ];
            // The second test also keeps a compiler from unrolling the loop.
            let least = ir.binary(Min, place, rest);
            (ir.compare(Ne, least, zero), next)
        });
        // No root is an exact half.
        let exponent = ir.binary(Shr, twice, amount(1));
        format.pack(ir, exponent, digits, format.bits(1))
    })
}
