//! Types and constants. Integers have no sign here.

use super::environment::Environment;
use super::instruction::{Expr, Id, TypeDef, TypeId};
use super::writer::Writer;
use alpaka_ir::{Const, Type};
use spirv::Capability;

impl<E: Environment> Writer<'_, E> {
    /// Also declares the capability that the type needs.
    pub fn type_of(&mut self, ty: Type) -> TypeId {
        if let Some(&id) = self.types.get(&ty) {
            return id;
        }
        let id = match ty {
            Type::Bool => self.module.ty(TypeDef::Bool),
            Type::I8 | Type::U8 => self.int_type(8, Capability::Int8),
            Type::I16 | Type::U16 => self.int_type(16, Capability::Int16),
            Type::I32 | Type::U32 => self.module.ty(TypeDef::Int { bits: 32 }),
            Type::I64 | Type::U64 => self.int_type(64, Capability::Int64),
            Type::F32 => self.module.ty(TypeDef::Float { bits: 32 }),
            Type::F64 => {
                self.module.require(Capability::Float64);
                self.module.ty(TypeDef::Float { bits: 64 })
            }
            Type::Ptr(space) => E::pointer_type(self, space),
        };
        self.types.insert(ty, id);
        id
    }

    fn int_type(&mut self, bits: u32, capability: Capability) -> TypeId {
        self.module.require(capability);
        self.module.ty(TypeDef::Int { bits })
    }

    /// The type of `count` values in one access.
    pub fn pack_type(&mut self, ty: Type, count: usize) -> TypeId {
        let lane = self.type_of(ty);
        if count == 1 {
            lane
        } else {
            self.module.ty(TypeDef::Vector {
                element: lane,
                len: count as u32,
            })
        }
    }

    /// The constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let value = Const::new(if ty.is_int() { ty.unsigned() } else { ty }, bits);
        if let Some(&id) = self.constants.get(&value) {
            return id;
        }
        let type_id = self.type_of(ty);
        let constant = match ty {
            Type::Bool => Expr::Bool(value.bits() != 0),
            _ if ty.size() == 8 => Expr::Constant64(value.bits()),
            _ => Expr::Constant32(value.bits() as u32),
        };
        let id = self.module.declare(type_id, constant);
        self.constants.insert(value, id);
        id
    }
}
