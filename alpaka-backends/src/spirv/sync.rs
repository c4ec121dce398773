//! Atomics, fences and barriers.

use super::environment::Environment;
use super::instruction::{Atomic, Effect, Expr, Id, Update};
use super::writer::Writer;
use alpaka_ir::{AtomicOp, BinaryOp, Order, Result, Scope, Type, Value};
use spirv::{Capability, MemorySemantics};

/// Where and how an atomic instruction works.
#[derive(Clone, Copy)]
struct Cell {
    ty: Type,
    pointer: Id,
    scope: Id,
}

fn update_opcode(op: BinaryOp, ty: Type) -> Result<Update> {
    use BinaryOp::*;
    Ok(match op {
        Add if ty.is_float() => Update::AtomicFAddEXT,
        Add => Update::AtomicIAdd,
        Min if ty.is_signed() => Update::AtomicSMin,
        Min => Update::AtomicUMin,
        Max if ty.is_signed() => Update::AtomicSMax,
        Max => Update::AtomicUMax,
        And => Update::AtomicAnd,
        Or => Update::AtomicOr,
        Xor => Update::AtomicXor,
        Sub | Mul | MulHigh | Div | Rem | Shl | Shr | BinaryOp::Scale => {
            return Err(crate::messages::not_atomic(op));
        }
    })
}

impl<E: Environment> Writer<'_, E> {
    pub fn atomic(
        &mut self,
        ty: Type,
        op: AtomicOp,
        pointer: Value,
        order: Order,
        scope: Scope,
    ) -> Result<Id> {
        if ty.is_float() {
            self.module
                .require_extension("SPV_EXT_shader_atomic_float_add");
        }
        match ty {
            Type::F32 => self.module.require(Capability::AtomicFloat32AddEXT),
            Type::F64 => self.module.require(Capability::AtomicFloat64AddEXT),
            Type::I64 | Type::U64 => self.module.require(Capability::Int64Atomics),
            _ => {}
        }
        if order == Order::SeqCst {
            E::order_totally(self);
        }
        let cell = Cell {
            ty,
            pointer: E::typed(self, pointer, ty, 1),
            scope: self.scope(scope),
        };
        Ok(match op {
            AtomicOp::Load => self.atomic_load(cell, order),
            AtomicOp::Swap(new) => {
                let new = self.value(new);
                self.update(Update::AtomicExchange, cell, order, new)
            }
            AtomicOp::Update(op, operand) => {
                let operand = self.value(operand);
                self.update(update_opcode(op, ty)?, cell, order, operand)
            }
            AtomicOp::CompareExchange(expected, new) => {
                let values = [expected, new].map(|value| self.value(value));
                self.compare_exchange(cell, order, values)
            }
        })
    }

    fn access(&mut self, cell: Cell, order: Order) -> Atomic {
        Atomic {
            pointer: cell.pointer,
            scope: cell.scope,
            semantics: self.semantics(order),
        }
    }

    fn atomic_load(&mut self, cell: Cell, order: Order) -> Id {
        let semantics = self.load_semantics(order);
        let access = Atomic {
            semantics,
            ..self.access(cell, order)
        };
        self.op(cell.ty, Expr::AtomicLoad(access))
    }

    fn update(&mut self, opcode: Update, cell: Cell, order: Order, operand: Id) -> Id {
        let access = self.access(cell, order);
        self.op(cell.ty, Expr::AtomicUpdate(opcode, access, operand))
    }

    fn compare_exchange(&mut self, cell: Cell, order: Order, [expected, new]: [Id; 2]) -> Id {
        let on_failure = self.load_semantics(order);
        let access = self.access(cell, order);
        self.op(
            cell.ty,
            Expr::AtomicCompareExchange {
                access,
                on_failure,
                new,
                expected,
            },
        )
    }

    pub fn fence(&mut self, order: Order, scope: Scope) {
        if order == Order::SeqCst {
            E::order_totally(self);
        }
        let (scope, semantics) = (self.scope(scope), self.semantics(order));
        self.effect(Effect::MemoryBarrier { scope, semantics });
    }

    pub fn barrier(&mut self) {
        let block = self.scope(Scope::Block);
        let semantics = self.semantics(Order::SeqCst);
        self.effect(Effect::ControlBarrier {
            execution: block,
            memory: block,
            semantics,
        });
    }

    pub fn scope(&mut self, scope: Scope) -> Id {
        let scope = match scope {
            Scope::Block => spirv::Scope::Workgroup,
            // Nothing outside the device sees a buffer during a launch, and a wider scope is optional.
            Scope::Device | Scope::System => spirv::Scope::Device,
        };
        self.constant(Type::U32, scope as u64)
    }

    pub fn semantics(&mut self, order: Order) -> Id {
        self.constant(Type::U32, E::semantics(order).bits().into())
    }

    /// Those of an access that stores nothing, and so may not release.
    fn load_semantics(&mut self, order: Order) -> Id {
        let is_total = E::semantics(order).contains(MemorySemantics::SEQUENTIALLY_CONSISTENT);
        self.semantics(match order {
            Order::Relaxed | Order::Release => Order::Relaxed,
            Order::SeqCst if is_total => order,
            Order::Acquire | Order::AcqRel | Order::SeqCst => Order::Acquire,
        })
    }
}
