//! Parameters, regions and addresses. Every pointer points to bytes.

use super::Writer;
use crate::spirv::instruction::{Annotation, Binary, Expr, Id, TypeDef, TypeId, Unary};
use crate::spirv::memory::space_of;
use alpaka_ir::{Error, Function, Reg, Region, Result, Space, Type, Value};
use spirv::{Capability, FunctionParameterAttribute, StorageClass};

pub fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Global | Space::ReadOnly => StorageClass::CrossWorkgroup,
        Space::Shared => StorageClass::Workgroup,
        Space::Local => StorageClass::Function,
        Space::Table => StorageClass::UniformConstant,
    }
}

/// A table's values are the operands of one instruction, which has at most 65,535 words. They are
/// 64-bit integers so that as many bytes as possible fit.
const MAX_TABLE_BYTES: usize = (u16::MAX as usize - 3) * 8;

impl Writer<'_> {
    pub(super) fn declare_params(&mut self, params: &[Reg]) {
        for &param in params {
            let ty = self.type_of(param.ty);
            let id = self.param(ty);
            let mut value = id;
            if param.ty.space().is_some() {
                let size = self.type_of(Type::U64);
                let offset = self.param(size);
                value = self.op(
                    param.ty,
                    Expr::PtrAccessChain {
                        base: id,
                        element: offset,
                    },
                );
            }
            self.registers.insert(param, value);
            if param.ty == Type::Ptr(Space::ReadOnly) {
                // Nothing writes what is read through it, so no store need wait for those loads.
                use FunctionParameterAttribute::{NoAlias, NoWrite};
                for attribute in [NoAlias, NoWrite] {
                    self.module.decorate(id, Annotation::Parameter(attribute));
                }
            }
        }
    }

    pub(super) fn declare_regions(&mut self, function: &Function) -> Result<()> {
        for region in &function.regions {
            let variable = match region.space {
                Space::Shared if region.is_dynamic => self.dynamic_region(region),
                Space::Table if region.size > MAX_TABLE_BYTES => {
                    let reason = format!(
                        "it has a constant of {} bytes, and SPIR-V allows {MAX_TABLE_BYTES}; \
                         pass it in a buffer",
                        region.size
                    );
                    return Err(Error::unsupported(&function.name, reason));
                }
                Space::Table => self.table(region),
                Space::Local => {
                    let array = self.array_type(Type::U8, region.size);
                    self.local(array, region.is_read_unwritten)
                }
                Space::Shared => {
                    let array = self.array_type(Type::U8, region.size);
                    self.module
                        .variable(storage_class(Space::Shared), array, None)
                }
                Space::Global | Space::ReadOnly => {
                    return Err(Error::Internal("a region in a buffer's space".into()));
                }
            };
            self.module
                .decorate(variable, Annotation::Alignment(region.align as u32));
            self.own.regions.push(variable);
        }
        Ok(())
    }

    /// A last parameter, to which each launch gives a size. Runtimes align it as its pointee.
    fn dynamic_region(&mut self, region: &Region) -> Id {
        let words = region.align.div_ceil(8);
        if words > 4 {
            self.module.require(Capability::Vector16);
        }
        let pointee = self.pack_type(Type::U64, words);
        let ty = self.module.pointer(storage_class(Space::Shared), pointee);
        self.param(ty)
    }

    fn param(&mut self, ty: TypeId) -> Id {
        let id = self.module.id();
        self.own.params.push((ty, id));
        id
    }

    fn array_type(&mut self, element: Type, len: usize) -> TypeId {
        let (element, len) = (self.type_of(element), self.constant(Type::U64, len as u64));
        self.module.ty(TypeDef::Array { element, len })
    }

    fn table(&mut self, region: &Region) -> Id {
        let little_endian = |bytes: &[u8]| {
            bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte))
        };
        let words = region.bytes.chunks(8).map(little_endian);
        let words: Vec<_> = words.map(|word| self.constant(Type::U64, word)).collect();
        let array = self.array_type(Type::U64, words.len());
        let contents = self.module.declare(array, Expr::ConstantComposite(&words));
        let variable = self
            .module
            .variable(storage_class(Space::Table), array, Some(contents));
        self.module.decorate(variable, Annotation::Constant);
        variable
    }

    /// Not the in-bounds form: the IR's pointers may stray as long as they are not used.
    pub(super) fn byte_offset(&mut self, base: Value, index: Value, stride: Value) -> Id {
        let factors = [index, stride].map(|factor| self.value(factor));
        let (ty, base) = (base.ty(), self.value(base));
        let element = self.op(Type::U64, Expr::Binary(Binary::IMul, factors));
        self.op(ty, Expr::PtrAccessChain { base, element })
    }

    /// The byte pointer as a pointer to `pointee`.
    pub(super) fn cast_pointer(&mut self, pointer: Value, pointee: TypeId) -> Id {
        let ty = self
            .module
            .pointer(storage_class(space_of(pointer)), pointee);
        let id = self.value(pointer);
        if ty == self.type_of(pointer.ty()) {
            id
        } else {
            self.instruction(ty, Expr::Unary(Unary::Bitcast, id))
        }
    }
}
