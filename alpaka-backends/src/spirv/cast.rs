//! Conversions.

use super::environment::Environment;
use super::instruction::{Expr, Id, Unary};
use super::writer::Writer;
use alpaka_ir::{Type, Value};

impl<E: Environment> Writer<'_, E> {
    pub fn cast(&mut self, value: Value, to: Type) -> Id {
        let (from, id) = (value.ty(), self.value(value));
        if self.type_of(from) == self.type_of(to) {
            return id;
        }
        if from == Type::Bool {
            let [one, zero] = [1, 0].map(|bits| self.constant(to, bits));
            return self.op(to, Expr::Select([id, one, zero]));
        }
        let opcode = match (from.is_float(), to.is_float()) {
            (true, false) if to.is_signed() => Unary::ConvertFToS,
            (true, false) => Unary::ConvertFToU,
            (true, true) => Unary::FConvert,
            (false, true) if from.is_signed() => Unary::ConvertSToF,
            (false, true) => Unary::ConvertUToF,
            (false, false) if from.is_signed() => Unary::SConvert,
            (false, false) => Unary::UConvert,
        };
        let result = self.op(to, Expr::Unary(opcode, id));
        // Mesa would else drop a rounding that the next conversion undoes.
        if from.is_float() || to.is_float() {
            self.exact(result)
        } else {
            result
        }
    }

    pub fn bitcast(&mut self, value: Value, to: Type) -> Id {
        let (from, id) = (value.ty(), self.value(value));
        if self.type_of(from) == self.type_of(to) {
            id
        } else if from.space().is_some() {
            self.op(to, Expr::Unary(Unary::ConvertPtrToU, id))
        } else {
            self.op(to, Expr::Unary(Unary::Bitcast, id))
        }
    }
}
