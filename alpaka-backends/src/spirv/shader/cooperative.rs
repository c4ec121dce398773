//! Cooperative matrices.

use super::Writer;
use crate::spirv::environment::Environment;
use crate::spirv::instruction::{Effect, Expr, Id, MatrixAccess, TypeDef, TypeId};
use alpaka_ir::{CooperativeOp, Factor, Fragment, Lines, Role, Space, Type, Value};
use spirv::{Capability, CooperativeMatrixLayout, CooperativeMatrixUse, Scope};

impl Writer<'_> {
    pub(super) fn cooperative(&mut self, op: CooperativeOp, operands: &[Value]) {
        self.module.require(Capability::CooperativeMatrixKHR);
        self.module.require_extension("SPV_KHR_cooperative_matrix");
        match op {
            CooperativeOp::Load(fragment, lines) => {
                let ((ty, variable), from) =
                    (self.fragment(fragment), self.lines(operands[0], lines));
                let loaded = self.instruction(ty, Expr::MatrixLoad(from));
                self.set(variable, loaded);
            }
            CooperativeOp::Store(fragment, lines) => {
                let ((ty, variable), to) =
                    (self.fragment(fragment), self.lines(operands[0], lines));
                let value = self.get(ty, variable);
                self.effect(Effect::MatrixStore(to, value));
            }
            CooperativeOp::Product(fragments) => {
                let [sum, left, right] = fragments.map(|fragment| {
                    let (ty, variable) = self.fragment(fragment);
                    self.get(ty, variable)
                });
                let (ty, variable) = self.fragment(fragments[0]);
                let is_signed = fragments[0].factor == Factor::I8;
                let result = self.instruction(
                    ty,
                    Expr::MatrixMulAdd {
                        operands: [left, right, sum],
                        is_signed,
                    },
                );
                self.set(variable, result);
            }
        }
    }

    fn lines(&mut self, pointer: Value, lines: Lines) -> MatrixAccess {
        let layout = match lines.are_columns {
            true => CooperativeMatrixLayout::ColumnMajorKHR,
            false => CooperativeMatrixLayout::RowMajorKHR,
        };
        MatrixAccess {
            pointer: self.value(pointer),
            layout: self.constant(Type::U32, layout as u64),
            stride: self.constant(Type::U32, lines.pitch as u64),
            access: super::Vulkan::access(Space::Shared, size_of::<u32>()),
        }
    }

    /// Its type and its variable.
    fn fragment(&mut self, fragment: Fragment) -> (TypeId, Id) {
        if let Some(&known) = self.own.fragments.get(&fragment) {
            return known;
        }
        let element = match (fragment.role, fragment.factor) {
            (Role::Sum, factor) => self.type_of(factor.sum()),
            (_, Factor::F16) => {
                self.module.require(Capability::Float16);
                self.module.ty(TypeDef::Float { bits: 16 })
            }
            (_, Factor::Bf16) => {
                self.module.require(Capability::BFloat16TypeKHR);
                self.module
                    .require(Capability::BFloat16CooperativeMatrixKHR);
                self.module.require_extension("SPV_KHR_bfloat16");
                self.module.ty(TypeDef::BFloat16)
            }
            (_, factor) => self.type_of(factor.ty()),
        };
        let role = match fragment.role {
            Role::Left => CooperativeMatrixUse::MatrixAKHR,
            Role::Right => CooperativeMatrixUse::MatrixBKHR,
            Role::Sum => CooperativeMatrixUse::MatrixAccumulatorKHR,
        };
        let [rows, columns] = fragment.shape.map(|extent| extent as u64);
        let constants = [Scope::Subgroup as u64, rows, columns, role as u64];
        let constants = constants.map(|number| self.constant(Type::U32, number));
        let ty = self
            .module
            .ty(TypeDef::CooperativeMatrix { element, constants });
        let made = (ty, self.local(ty, false));
        self.own.fragments.insert(fragment, made);
        made
    }
}
