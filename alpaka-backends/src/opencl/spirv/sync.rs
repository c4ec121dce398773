//! Atomics, fences and barriers.

use super::writer::Writer;
use alpaka_ir::{AtomicOp, BinaryOp, Order, Result, Scope, Type, Value};
use spirv::{Capability, MemorySemantics, Op as Opcode, Word};

/// Where and how an atomic instruction works, on an integer.
#[derive(Clone, Copy)]
struct Cell {
    ty: Type,
    pointer: Word,
    scope: Word,
}

fn update_opcode(op: BinaryOp, ty: Type) -> Result<Opcode> {
    use BinaryOp::*;
    Ok(match op {
        Add => Opcode::AtomicIAdd,
        Min if ty.is_signed() => Opcode::AtomicSMin,
        Min => Opcode::AtomicUMin,
        Max if ty.is_signed() => Opcode::AtomicSMax,
        Max => Opcode::AtomicUMax,
        And => Opcode::AtomicAnd,
        Or => Opcode::AtomicOr,
        Xor => Opcode::AtomicXor,
        Sub | Mul | MulHigh | Div | Rem | Shl | Shr => return Err(crate::messages::not_atomic(op)),
    })
}

impl Writer<'_> {
    pub fn atomic(
        &mut self,
        ty: Type,
        op: AtomicOp,
        pointer: Value,
        order: Order,
        scope: Scope,
    ) -> Result<Word> {
        if ty.size() == 8 {
            self.module.require(Capability::Int64Atomics);
        }
        let pointee = self.type_of(ty.unsigned());
        let cell = Cell {
            ty: ty.unsigned(),
            pointer: self.typed(pointer, pointee),
            scope: self.scope(scope),
        };
        Ok(match op {
            AtomicOp::Load => self.access(Opcode::AtomicLoad, cell, order, &[]),
            AtomicOp::Swap(new) => {
                let new = self.value(new);
                self.access(Opcode::AtomicExchange, cell, order, &[new])
            }
            AtomicOp::Update(_, addend) if ty.is_float() => self.add_float(cell, order, addend),
            AtomicOp::Update(op, operand) => {
                let operand = self.value(operand);
                self.access(update_opcode(op, ty)?, cell, order, &[operand])
            }
            AtomicOp::CompareExchange(expected, new) => {
                let values = [expected, new].map(|value| self.value(value));
                self.compare_exchange(cell, order, values)
            }
        })
    }

    fn access(&mut self, opcode: Opcode, cell: Cell, order: Order, rest: &[Word]) -> Word {
        let first = [cell.pointer, cell.scope, self.semantics(order)];
        self.op(opcode, cell.ty, &[&first, rest].concat())
    }

    fn compare_exchange(&mut self, cell: Cell, order: Order, [expected, new]: [Word; 2]) -> Word {
        // A failure stores nothing, so it may not release.
        let on_failure = self.semantics(match order {
            Order::Relaxed | Order::Release => Order::Relaxed,
            Order::Acquire | Order::AcqRel => Order::Acquire,
            Order::SeqCst => Order::SeqCst,
        });
        self.access(
            Opcode::AtomicCompareExchange,
            cell,
            order,
            &[on_failure, new, expected],
        )
    }

    /// Compares bits, not floats, or a NaN would never let the loop end.
    fn add_float(&mut self, cell: Cell, order: Order, addend: Value) -> Word {
        let (ty, bits_type) = (addend.ty(), self.type_of(cell.ty));
        let guess = self.local(bits_type);
        let first = self.access(Opcode::AtomicLoad, cell, Order::Relaxed, &[]);
        self.effect(Opcode::Store, &[guess, first]);

        let [retry, done] = [(); 2].map(|()| self.module.id());
        self.continue_at(retry);
        let expected = self.op(Opcode::Load, cell.ty, &[guess]);
        let terms = [
            self.op(Opcode::Bitcast, ty, &[expected]),
            self.value(addend),
        ];
        let sum = self.op(Opcode::FAdd, ty, &terms);
        let new = self.op(Opcode::Bitcast, cell.ty, &[sum]);
        let found = self.compare_exchange(cell, order, [expected, new]);
        self.effect(Opcode::Store, &[guess, found]);
        let is_stored = self.op(Opcode::IEqual, Type::Bool, &[found, expected]);
        self.terminate(Opcode::BranchConditional, &[is_stored, done, retry]);
        self.begin_block(done);
        terms[0]
    }

    pub fn fence(&mut self, order: Order, scope: Scope) {
        let operands = [self.scope(scope), self.semantics(order)];
        self.effect(Opcode::MemoryBarrier, &operands);
    }

    pub fn barrier(&mut self) {
        let block = self.scope(Scope::Block);
        let semantics = self.semantics(Order::SeqCst);
        self.effect(Opcode::ControlBarrier, &[block, block, semantics]);
    }

    fn scope(&mut self, scope: Scope) -> Word {
        let scope = match scope {
            Scope::Block => spirv::Scope::Workgroup,
            // Nothing outside the device sees a buffer during a launch, and a wider scope is optional.
            Scope::Device | Scope::System => spirv::Scope::Device,
        };
        self.constant(Type::U32, scope as u64)
    }

    fn semantics(&mut self, order: Order) -> Word {
        let memory = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        let semantics = match order {
            Order::Relaxed => MemorySemantics::empty(),
            Order::Acquire => MemorySemantics::ACQUIRE | memory,
            Order::Release => MemorySemantics::RELEASE | memory,
            Order::AcqRel => MemorySemantics::ACQUIRE_RELEASE | memory,
            Order::SeqCst => MemorySemantics::SEQUENTIALLY_CONSISTENT | memory,
        };
        self.constant(Type::U32, semantics.bits().into())
    }
}
