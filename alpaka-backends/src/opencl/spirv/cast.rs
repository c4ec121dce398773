//! Conversions.

use super::writer::Writer;
use alpaka_ir::{CompareOp, Const, Type, Value, eval};
use spirv::{Op as Opcode, Word};

impl Writer<'_> {
    pub fn cast(&mut self, value: Value, to: Type) -> Word {
        let (from, id) = (value.ty(), self.value(value));
        if self.type_of(from) == self.type_of(to) {
            return id;
        }
        if from == Type::Bool {
            let [one, zero] = [1, 0].map(|bits| self.constant(to, bits));
            return self.op(Opcode::Select, to, &[id, one, zero]);
        }
        let opcode = match (from.is_float(), to.is_float()) {
            (true, false) => return self.float_to_int(id, from, to),
            (true, true) => Opcode::FConvert,
            (false, true) if from.is_signed() => Opcode::ConvertSToF,
            (false, true) => Opcode::ConvertUToF,
            (false, false) if from.is_signed() => Opcode::SConvert,
            (false, false) => Opcode::UConvert,
        };
        self.op(opcode, to, &[id])
    }

    /// Saturates by selection. `SaturatedConversion` would be shorter, but Intel's CPU runtime then
    /// turns a NaN into 2^31.
    fn float_to_int(&mut self, x: Word, from: Type, to: Type) -> Word {
        let (min, max) = eval::int_range(to);
        // Zero or powers of two, so exact in either float type.
        let [floor, ceiling] = [min, max + 1].map(|bound| {
            let bound = Const::new(Type::F64, (bound as f64).to_bits());
            self.constant(from, eval::cast(bound, from).bits())
        });
        let bounds = [[floor, x], [x, ceiling]].map(|pair| self.compare(CompareOp::Lt, from, pair));
        let in_range = self.op(Opcode::LogicalAnd, Type::Bool, &bounds);
        let zero = self.constant(from, 0);
        let safe = self.op(Opcode::Select, from, &[in_range, x, zero]);

        let convert = if to.is_signed() {
            Opcode::ConvertFToS
        } else {
            Opcode::ConvertFToU
        };
        let mut result = self.op(convert, to, &[safe]);
        for (pair, limit) in [([x, floor], min), ([ceiling, x], max)] {
            if limit != 0 {
                let beyond = self.compare(CompareOp::Le, from, pair);
                let limit = self.constant(to, limit as u64);
                result = self.op(Opcode::Select, to, &[beyond, limit, result]);
            }
        }
        result
    }

    pub fn bitcast(&mut self, value: Value, to: Type) -> Word {
        let (from, id) = (value.ty(), self.value(value));
        if from.space().is_some() {
            self.op(Opcode::ConvertPtrToU, to, &[id])
        } else if self.type_of(from) == self.type_of(to) {
            id
        } else {
            self.op(Opcode::Bitcast, to, &[id])
        }
    }
}
