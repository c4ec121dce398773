//! Integer division by a constant, as a multiplication by its scaled reciprocal (the method of
//! Granlund and Montgomery).
//!
//! nvcc does this before it writes PTX. The driver does not: for it, `div.u64` by 7 is a call.

use super::operand::{Class, Operand, register_type};
use super::writer::{Writer, put};
use alpaka_ir::{Const, Type, Value};

/// The type of the whole register, in which narrow integers divide just as well.
fn full_width(ty: Type) -> Type {
    match (ty.size(), ty.is_signed()) {
        (8, _) => ty,
        (_, true) => Type::I32,
        (_, false) => Type::U32,
    }
}

fn immediate(ty: Type, bits: u128) -> Operand {
    Operand::Immediate(Const::new(ty, bits as u64))
}

impl Writer<'_> {
    /// The divisor is not zero.
    pub fn quotient(&mut self, to: Operand, dividend: Value, divisor: Const) {
        let (ty, x) = (full_width(divisor.ty()), self.in_register(dividend));
        let magnitude = divisor.int().unsigned_abs();
        if magnitude == 1 {
            put!(self, "mov.{} {to}, {x}", Class::of(ty));
        } else if ty.is_signed() {
            self.signed_quotient(to, x, ty, magnitude);
        } else {
            self.unsigned_quotient(to, x, ty, magnitude);
        }
        if divisor.int() < 0 {
            put!(self, "neg.{} {to}, {to}", register_type(ty));
        }
        // Only `MIN / -1` leaves the range.
        if divisor.int() == -1 {
            self.wrap(to, divisor.ty());
        }
    }

    /// The divisor is not zero.
    pub fn remainder(&mut self, to: Operand, dividend: Value, divisor: Const) {
        let (ty, x) = (full_width(divisor.ty()), self.in_register(dividend));
        let (class, suffix) = (Class::of(ty), register_type(ty));
        let magnitude = divisor.int().unsigned_abs();
        if magnitude == 1 || (magnitude.is_power_of_two() && !ty.is_signed()) {
            put!(
                self,
                "and.{class} {to}, {x}, {}",
                immediate(ty, magnitude - 1)
            );
        } else {
            let quotient = self.temporary(class);
            self.quotient(quotient, dividend, divisor);
            let negated = immediate(ty, (-divisor.int()).cast_unsigned());
            put!(self, "mad.lo.{suffix} {to}, {quotient}, {negated}, {x}");
        }
    }

    fn unsigned_quotient(&mut self, to: Operand, x: Operand, ty: Type, divisor: u128) {
        let (suffix, shift) = (register_type(ty), divisor.ilog2());
        if divisor.is_power_of_two() {
            return put!(self, "shr.{suffix} {to}, {x}, {shift}");
        }
        let scale = 1_u128 << (ty.bits() + shift);
        let reciprocal = scale.div_ceil(divisor);
        if reciprocal * divisor - scale <= 1 << shift {
            put!(
                self,
                "mul.hi.{suffix} {to}, {x}, {}",
                immediate(ty, reciprocal)
            );
        } else {
            // The reciprocal needs one bit more than a register has. That bit stands for `x`
            // itself, which is added in halves so that the sum cannot overflow.
            let low_bits = ((2 << shift) - divisor) * (1 << ty.bits()) / divisor + 1;
            let high = self.temporary(Class::of(ty));
            put!(
                self,
                "mul.hi.{suffix} {high}, {x}, {}",
                immediate(ty, low_bits)
            );
            put!(self, "sub.{suffix} {to}, {x}, {high}");
            put!(self, "shr.{suffix} {to}, {to}, 1");
            put!(self, "add.{suffix} {to}, {to}, {high}");
        }
        put!(self, "shr.{suffix} {to}, {to}, {shift}");
    }

    fn signed_quotient(&mut self, to: Operand, x: Operand, ty: Type, divisor: u128) {
        let (suffix, shift) = (register_type(ty), (divisor - 1).ilog2());
        // Its top bit is set, so it multiplies as a negative number; adding `x` makes up for that.
        let reciprocal = immediate(ty, (1 << (ty.bits() + shift)) / divisor + 1);
        put!(self, "mad.hi.{suffix} {to}, {x}, {reciprocal}, {x}");
        put!(self, "shr.{suffix} {to}, {to}, {shift}");
        // That rounded down, so a negative quotient is one too small.
        let sign = self.temporary(Class::of(ty));
        put!(self, "shr.{suffix} {sign}, {x}, {}", ty.bits() - 1);
        put!(self, "sub.{suffix} {to}, {to}, {sign}");
    }
}
