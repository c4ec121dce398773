//! Conversions of an `f16`. Without an extension, OpenCL makes those only on the way from or to memory.

use super::Writer;
use crate::spirv::instruction::{Expr, Id, TypeDef, Unary};
use alpaka_ir::Type;
use spirv::{Capability, OpenclStd100Op as Std, StorageClass};

impl Writer<'_> {
    /// The bits of the `F32` for those of an `f16`.
    pub(super) fn widen_f16(&mut self, bits: Id) -> Id {
        let ([as_bits, as_half], offset) = (self.half_in_memory(), self.constant(Type::U64, 0));
        let short = self.op(Type::U16, Expr::Unary(Unary::UConvert, bits));
        self.set(as_bits, short);
        let value = self.call(Std::vload_half, Type::F32, &[offset, as_half]);
        self.op(Type::U32, Expr::Unary(Unary::Bitcast, value))
    }

    /// The reverse. OpenCL rounds to nearest even unless it is told otherwise.
    pub(super) fn round_to_f16(&mut self, bits: Id) -> Id {
        let ([as_bits, as_half], offset) = (self.half_in_memory(), self.constant(Type::U64, 0));
        let value = self.op(Type::F32, Expr::Unary(Unary::Bitcast, bits));
        let (void, short) = (self.module.ty(TypeDef::Void), self.type_of(Type::U16));
        let store = Expr::OpenclStd {
            set: self.own.functions,
            function: Std::vstore_half,
            arguments: &[value, offset, as_half],
        };
        self.instruction(void, store);
        let stored = self.get(short, as_bits);
        self.op(Type::U32, Expr::Unary(Unary::UConvert, stored))
    }

    /// A new variable of 16 bits, as a pointer to an integer and as one to a float.
    fn half_in_memory(&mut self) -> [Id; 2] {
        self.module.require(Capability::Float16Buffer);
        let (short, half) = (
            self.type_of(Type::U16),
            self.module.ty(TypeDef::Float { bits: 16 }),
        );
        let (variable, pointer) = (
            self.local(short, false),
            self.module.pointer(StorageClass::Function, half),
        );
        [
            variable,
            self.instruction(pointer, Expr::Unary(Unary::Bitcast, variable)),
        ]
    }
}
