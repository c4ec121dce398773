//! Conversions.

use super::instruction::{Binary, Expr, Id, Unary};
use super::writer::Writer;
use alpaka_ir::{CompareOp, Const, Type, Value, eval};

impl Writer<'_> {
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
            (true, false) => return self.float_to_int(id, from, to),
            (true, true) => Unary::FConvert,
            (false, true) if from.is_signed() => Unary::ConvertSToF,
            (false, true) => Unary::ConvertUToF,
            (false, false) if from.is_signed() => Unary::SConvert,
            (false, false) => Unary::UConvert,
        };
        self.op(to, Expr::Unary(opcode, id))
    }

    /// Saturates by selection. `SaturatedConversion` would be shorter, but Intel's CPU runtime then
    /// turns a NaN into 2^31.
    fn float_to_int(&mut self, x: Id, from: Type, to: Type) -> Id {
        let (min, max) = eval::int_range(to);
        // Zero or powers of two, so exact in either float type.
        let [floor, ceiling] = [min, max + 1].map(|bound| {
            let bound = Const::new(Type::F64, (bound as f64).to_bits());
            self.constant(from, eval::cast(bound, from).bits())
        });
        let bounds = [[floor, x], [x, ceiling]].map(|pair| self.compare(CompareOp::Lt, from, pair));
        let in_range = self.op(Type::Bool, Expr::Binary(Binary::LogicalAnd, bounds));
        let zero = self.constant(from, 0);
        let safe = self.op(from, Expr::Select([in_range, x, zero]));

        let convert = if to.is_signed() {
            Unary::ConvertFToS
        } else {
            Unary::ConvertFToU
        };
        let mut result = self.op(to, Expr::Unary(convert, safe));
        for (pair, limit) in [([x, floor], min), ([ceiling, x], max)] {
            if limit != 0 {
                let beyond = self.compare(CompareOp::Le, from, pair);
                let limit = self.constant(to, limit as u64);
                result = self.op(to, Expr::Select([beyond, limit, result]));
            }
        }
        result
    }

    pub fn bitcast(&mut self, value: Value, to: Type) -> Id {
        let (from, id) = (value.ty(), self.value(value));
        if from.space().is_some() {
            self.op(to, Expr::Unary(Unary::ConvertPtrToU, id))
        } else if self.type_of(from) == self.type_of(to) {
            id
        } else {
            self.op(to, Expr::Unary(Unary::Bitcast, id))
        }
    }
}
