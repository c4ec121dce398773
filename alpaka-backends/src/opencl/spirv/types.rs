//! Types and constants. Integers have no sign here, and every pointer points to bytes.

use super::writer::Writer;
use alpaka_ir::{Const, Space, Type};
use spirv::{Capability, Op as Opcode, StorageClass, Word};

pub fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Global | Space::ReadOnly => StorageClass::CrossWorkgroup,
        Space::Shared => StorageClass::Workgroup,
        Space::Local => StorageClass::Function,
        Space::Table => StorageClass::UniformConstant,
    }
}

impl Writer<'_> {
    /// Also declares the capability that the type needs.
    pub fn type_of(&mut self, ty: Type) -> Word {
        if let Some(&id) = self.types.get(&ty) {
            return id;
        }
        let id = match ty {
            Type::Bool => self.module.ty(Opcode::TypeBool, &[]),
            Type::I8 | Type::U8 => self.int_type(8, Capability::Int8),
            Type::I16 | Type::U16 => self.int_type(16, Capability::Int16),
            Type::I32 | Type::U32 => self.module.ty(Opcode::TypeInt, &[32, 0]),
            Type::I64 | Type::U64 => self.int_type(64, Capability::Int64),
            Type::F32 => self.module.ty(Opcode::TypeFloat, &[32]),
            Type::F64 => {
                self.module.require(Capability::Float64);
                self.module.ty(Opcode::TypeFloat, &[64])
            }
            Type::Ptr(space) => {
                let byte = self.type_of(Type::U8);
                self.module.pointer(storage_class(space), byte)
            }
        };
        self.types.insert(ty, id);
        id
    }

    fn int_type(&mut self, bits: u32, capability: Capability) -> Word {
        self.module.require(capability);
        self.module.ty(Opcode::TypeInt, &[bits, 0])
    }

    /// The type of `count` values in one access.
    pub fn pack_type(&mut self, ty: Type, count: usize) -> Word {
        let lane = self.type_of(ty);
        if count == 1 {
            lane
        } else {
            self.module.ty(Opcode::TypeVector, &[lane, count as Word])
        }
    }

    /// The constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let value = Const::new(if ty.is_int() { ty.unsigned() } else { ty }, bits);
        if let Some(&id) = self.constants.get(&value) {
            return id;
        }
        let type_id = self.type_of(ty);
        let words = [value.bits() as Word, (value.bits() >> 32) as Word];
        let id = match (ty, value.bits()) {
            (Type::Bool, 0) => self.module.declare(Opcode::ConstantFalse, type_id, &[]),
            (Type::Bool, _) => self.module.declare(Opcode::ConstantTrue, type_id, &[]),
            _ => self
                .module
                .declare(Opcode::Constant, type_id, &words[..ty.size().div_ceil(4)]),
        };
        self.constants.insert(value, id);
        id
    }
}
