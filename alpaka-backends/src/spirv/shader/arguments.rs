//! How a shader gets its parameters: as push constants, and those that do not fit through an address among them.

use super::{Vulkan, Writer};
use crate::spirv::environment::Environment;
use crate::spirv::instruction::{Binary, Expr, Id};
use alpaka_ir::{Function, Space, Type, Value, walk};
use spirv::StorageClass;
use std::collections::HashSet;

/// The layout of one block of bytes that has a launch's arguments.
#[derive(Clone, Debug)]
pub struct Arguments {
    /// One for each parameter, but for those that nothing uses.
    pub params: Vec<Option<Slot>>,
    /// The address of [the shader's own memory](super::Shader::data).
    pub data: Option<Slot>,
    /// The address of a copy of the bytes after those that are pushed, if there are any.
    pub overflow: Option<Slot>,
    /// The size of the block.
    pub bytes: usize,
    /// How many of its first bytes are push constants.
    pub pushed: usize,
}

/// The place of one value in the block.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// The bytes before it.
    pub offset: usize,
    /// Its type.
    pub ty: Type,
}

impl Arguments {
    pub(super) fn of(function: &Function, has_data: bool, push_bytes: usize) -> Self {
        let mut used = HashSet::<Value>::new();
        walk(&function.body, &mut |stmt| {
            stmt.operands(|value| _ = used.insert(value))
        });
        let lay_out = |overflows: bool| {
            let (mut bytes, mut params) = (0, vec![None; function.params.len()]);
            let mut place = |ty: Type| {
                bytes += ty.size();
                let offset = bytes - ty.size();
                Slot { offset, ty }
            };
            let [overflow, data] =
                [overflows, has_data].map(|is_there| is_there.then(|| place(Type::U64)));
            // The wide ones come first, so none needs padding.
            for size in [8, 4] {
                for (slot, &param) in params.iter_mut().zip(&function.params) {
                    if param.ty.size() == size && used.contains(&param.into()) {
                        *slot = Some(place(param.ty));
                    }
                }
            }
            let pushed = bytes.min(push_bytes / 8 * 8);
            Self {
                params,
                data,
                overflow,
                bytes,
                pushed,
            }
        };
        let fitting = Some(lay_out(false)).filter(|layout| layout.bytes == layout.pushed);
        fitting.unwrap_or_else(|| lay_out(true))
    }
}

impl Writer<'_> {
    pub(super) fn read_arguments(&mut self, arguments: &Arguments) {
        let slots = [arguments.overflow, arguments.data].into_iter();
        let mut slots = Vec::from_iter(slots.chain(arguments.params.iter().copied()).flatten());
        slots.sort_by_key(|slot| slot.offset);
        let (pushed, rest) =
            slots.split_at(slots.partition_point(|slot| slot.offset < arguments.pushed));
        let mut ids = self.read_push_constants(pushed);
        for slot in rest {
            let distance = self.constant(Type::U64, (slot.offset - arguments.pushed) as u64);
            let address = self.op(Type::U64, Expr::Binary(Binary::IAdd, [ids[0], distance]));
            let pointer = self.cell_at(address, slot.ty, 1, true);
            let access = Vulkan::access(Space::ReadOnly, slot.ty.size());
            ids.push(self.op(slot.ty, Expr::Load { pointer, access }));
        }
        let id_of = |own: Slot| ids[slots.partition_point(|slot| slot.offset < own.offset)];
        self.own.data = arguments.data.map(id_of);
        for (&param, slot) in self.function.params.iter().zip(&arguments.params) {
            self.registers.extend(slot.map(|slot| (param, id_of(slot))));
        }
    }

    fn read_push_constants(&mut self, slots: &[Slot]) -> Vec<Id> {
        if slots.is_empty() {
            return Vec::new();
        }
        let class = StorageClass::PushConstant;
        let members = Vec::from_iter(
            slots
                .iter()
                .map(|slot| (self.type_of(slot.ty), slot.offset)),
        );
        let layout = self.module.layout(&members, false);
        let base = self.module.variable(class, layout, None);
        self.own.globals.push(base);
        let read = |(member, &(ty, _))| {
            let (pointer, index) = (
                self.module.pointer(class, ty),
                self.constant(Type::U32, member),
            );
            let pointer = self.instruction(pointer, Expr::AccessChain { base, index });
            self.get(ty, pointer)
        };
        (0..).zip(&members).map(read).collect()
    }
}
