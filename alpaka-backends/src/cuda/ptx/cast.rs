//! Conversions.

use super::operand::{Class, Operand, register_type};
use super::writer::{Writer, put};
use alpaka_ir::{Reg, Type, Value, eval};

impl Writer<'_> {
    pub fn cast(&mut self, result: Reg, value: Value) {
        let (from, to) = (self.in_register(value), self.in_register(result.into()));
        let (source, target) = (value.ty(), result.ty);
        let types = format!("{}.{}", register_type(target), register_type(source));
        if source == Type::Bool {
            put!(self, "selp.{} {to}, 1, 0, {from}", Class::of(target));
        } else if Class::of(source) == Class::of(target) {
            put!(self, "mov.{} {to}, {from}", Class::of(target));
            self.wrap(to, target);
        } else if (source, target) == (Type::F32, Type::F64) {
            put!(self, "cvt.{types} {to}, {from}");
        } else if target.is_float() {
            put!(self, "cvt.rn.{types} {to}, {from}");
        } else if source.is_float() {
            put!(self, "cvt.rzi.{types} {to}, {from}");
            self.mend_float_to_int(to, target, from, source);
        } else {
            // Both sides get the source's sign. ptxas 12 and 13 extend by the target's where they
            // merge this with a shift, and so lose the top bit of a `u32` that becomes an `i64`.
            let sign = if source.is_signed() { 's' } else { 'u' };
            put!(
                self,
                "cvt.{sign}{}.{sign}{} {to}, {from}",
                target.bits().max(32),
                source.bits().max(32)
            );
            self.wrap(to, target);
            if let (Value::Reg(narrow), 8) = (value, target.size()) {
                self.widened.insert(result, narrow);
            }
        }
    }

    /// `cvt` saturates at the register's range, and gives 0 for NaN only from 32 bits to 32 bits.
    fn mend_float_to_int(&mut self, to: Operand, target: Type, from: Operand, source: Type) {
        if source.size() == 8 || target.size() == 8 {
            let is_nan = self.temporary(Class::Pred);
            put!(
                self,
                "setp.nan.{} {is_nan}, {from}, {from}",
                Class::of(source)
            );
            put!(self, "selp.{} {to}, 0, {to}, {is_nan}", Class::of(target));
        }
        if target.size() < 4 {
            let (min, max) = eval::int_range(target);
            put!(self, "min.{} {to}, {to}, {max}", register_type(target));
            if target.is_signed() {
                put!(self, "max.s32 {to}, {to}, {min}");
            }
        }
    }

    pub fn bitcast(&mut self, result: Reg, value: Value) {
        let (from, to) = (self.in_register(value), self.in_register(result.into()));
        put!(self, "mov.b{} {to}, {from}", result.ty.bits().max(32));
        self.wrap(to, result.ty);
    }
}
