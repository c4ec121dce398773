//! Regions and addresses.

use super::Writer;
use crate::spirv::instruction::{Annotation, Binary, Expr, Id, TypeDef, TypeId, Unary};
use crate::spirv::memory::space_of;
use alpaka_ir::{Error, Op, Order, Region, RegionId, Result, Space, Stmt, Type, Value};
use spirv::{Capability, StorageClass};

/// Where a region is.
#[derive(Clone, Copy)]
pub enum Home {
    /// In this variable, whose elements have such pointers.
    Array(Id, TypeId),
    /// So many bytes into the shader's own memory.
    Data(usize),
}

/// The shared array whose length is the specialisation constant 0.
#[derive(Clone, Copy, Debug)]
pub struct DynamicArray {
    /// The size of an element.
    pub element_bytes: usize,
    /// The bytes before those that a launch asks for.
    pub prefix: usize,
    /// The bytes of the other shared arrays.
    pub others: usize,
}

fn is_sequentially_consistent(stmt: &Stmt) -> bool {
    matches!(
        stmt,
        Stmt::Fence(Order::SeqCst, _)
            | Stmt::Let(
                _,
                Op::Atomic {
                    order: Order::SeqCst,
                    ..
                }
            )
    )
}

impl Writer<'_> {
    /// Returns the shader's own memory. Its first word is for `SeqCst`.
    pub(super) fn declare_regions(&mut self) -> Result<(Vec<u8>, Option<DynamicArray>)> {
        let (function, mut data, mut dynamic) = (self.function, Vec::new(), None);
        if (function.body.iter()).any(|stmt| stmt.any(&is_sequentially_consistent)) {
            data.resize(size_of::<u32>(), 0);
        }
        // The widest elements come first, so that a driver needs no padding between the arrays.
        let mut regions = Vec::from_iter(function.regions.iter().enumerate());
        regions.sort_by_key(|(_, region)| std::cmp::Reverse(region.align));
        self.own.regions = vec![Home::Data(0); regions.len()];
        for (position, region) in regions {
            self.own.regions[position] = match region.space {
                Space::Table => {
                    let start = data.len().next_multiple_of(region.align);
                    data.resize(start, 0);
                    data.extend(&region.bytes);
                    Home::Data(start)
                }
                Space::Shared | Space::Local => self.array(region),
                Space::Global | Space::ReadOnly => {
                    return Err(Error::Internal("a region in a buffer's space".into()));
                }
            };
            if region.is_dynamic {
                let shared = function
                    .regions
                    .iter()
                    .filter(|other| other.space == Space::Shared);
                dynamic = Some(DynamicArray {
                    element_bytes: region.align,
                    prefix: region.prefix,
                    others: shared.map(|other| other.size).sum::<usize>() - region.size,
                });
            }
        }
        Ok((data, dynamic))
    }

    fn array(&mut self, region: &Region) -> Home {
        let element = self.type_of(Type::unsigned_of(region.align));
        let len = (region.size / region.align) as u32;
        let len = if region.is_dynamic {
            let word = self.type_of(Type::U32);
            let len = self.module.declare(word, Expr::SpecConstant(len));
            self.module.decorate(len, Annotation::SpecId(0));
            len
        } else {
            self.constant(Type::U32, len.into())
        };
        let array = self.module.ty(TypeDef::Array { element, len });
        let (variable, class) = if region.space == Space::Shared {
            let variable = self.module.variable(StorageClass::Workgroup, array, None);
            self.own.globals.push(variable);
            (variable, StorageClass::Workgroup)
        } else {
            (
                self.local(array, region.is_read_unwritten),
                StorageClass::Function,
            )
        };
        Home::Array(variable, self.module.pointer(class, element))
    }

    pub(super) fn region_address(&mut self, region: RegionId) -> Id {
        match self.own.regions[region.0] {
            Home::Array(variable, _) => variable,
            Home::Data(start) => {
                let data = self.own.data.expect("a shader with tables has memory");
                let start = self.constant(Type::U64, start as u64);
                self.op(Type::U64, Expr::Binary(Binary::IAdd, [data, start]))
            }
        }
    }

    /// An address further on, or a pointer to an array's element.
    pub(super) fn step(&mut self, base: Value, index: Value, stride: Value) -> Id {
        if let Some(Op::Address(region)) = self.own.definitions.get(base)
            && let Home::Array(base, pointer) = self.own.regions[region.0]
        {
            let index = match (index.known(), self.own.definitions.get(index)) {
                (Some(known), _) => self.constant(Type::U32, known),
                (None, Some(Op::Cast(narrow))) => self.cast(narrow, Type::U32),
                (None, _) => self.cast(index, Type::U32),
            };
            return self.instruction(pointer, Expr::AccessChain { base, index });
        }
        let [base, index, stride] = [base, index, stride].map(|value| self.value(value));
        let bytes = self.op(Type::U64, Expr::Binary(Binary::IMul, [index, stride]));
        self.op(Type::U64, Expr::Binary(Binary::IAdd, [base, bytes]))
    }

    /// A pointer to `count` values of `ty`.
    pub(super) fn cell(&mut self, pointer: Value, ty: Type, count: usize) -> Id {
        let id = self.value(pointer);
        let is_read_only = match space_of(pointer) {
            Space::Shared | Space::Local => return id,
            Space::Global => false,
            Space::ReadOnly | Space::Table => true,
        };
        self.cell_at(id, ty, count, is_read_only)
    }

    /// The same, at an address. Only a struct's member can be said to be read-only, so each cell is one.
    pub(super) fn cell_at(
        &mut self,
        address: Id,
        ty: Type,
        count: usize,
        is_read_only: bool,
    ) -> Id {
        match ty.size() {
            1 => self.module.require(Capability::StorageBuffer8BitAccess),
            2 => self.module.require(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let (class, contents) = (
            StorageClass::PhysicalStorageBuffer,
            self.pack_type(ty, count),
        );
        let module = &mut self.module;
        let cell = *self
            .own
            .cells
            .entry((contents, is_read_only))
            .or_insert_with(|| {
                let layout = module.layout(&[(contents, 0)], is_read_only);
                module.pointer(class, layout)
            });
        let base = self.instruction(cell, Expr::Unary(Unary::ConvertUToPtr, address));
        let (pointer, index) = (
            self.module.pointer(class, contents),
            self.constant(Type::U32, 0),
        );
        self.instruction(pointer, Expr::AccessChain { base, index })
    }
}
