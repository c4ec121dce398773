//! Atomic accesses, which the lanes make one after another. Floats pass through here as their bits.

use super::Vectoriser;
use crate::CostKind;
use crate::machine::{Class, Exchange, Inst, Kind, Reg};
use crate::simd::{Simd, Val};
use alpaka_ir::{AtomicOp, BinaryOp, CompareOp, Scope, Space, Type, Value};

/// One atomic access, apart from its place and its operands.
#[derive(Clone, Copy)]
struct Atomic {
    op: AtomicOp,
    ty: Type,
    /// Whether only the threads of the block take part. One host thread runs them all, so a plain access will do.
    is_private: bool,
    /// Whether anything uses what it finds.
    is_used: bool,
}

impl Atomic {
    /// What it leaves where it finds `old`.
    fn after(self, simd: &mut Simd, old: Reg, operands: &[Val]) -> Reg {
        let mut number = |bits: Reg| simd.bitcast(&Val::general(self.ty.unsigned(), bits), self.ty);
        let (old, operands) = (
            number(old),
            Vec::from_iter(operands.iter().map(|val| number(val.regs[0]))),
        );
        let new = match self.op {
            AtomicOp::Load => old,
            AtomicOp::Swap(_) => operands[0].clone(),
            AtomicOp::Update(op, _) => simd.binary(op, &old, &operands[0]),
            AtomicOp::CompareExchange(..) => {
                let is_expected = simd.compare(CompareOp::Eq, &old, &operands[0]);
                simd.select(&is_expected, &operands[1], &old)
            }
        };
        simd.first(&new)
    }

    fn instruction(
        self,
        simd: &mut Simd,
        exchange: Exchange,
        pointer: Reg,
        operands: &[Reg],
    ) -> Reg {
        let inst = Inst {
            args: [
                Some(pointer),
                None,
                operands.first().copied(),
                operands.get(1).copied(),
            ],
            ..Inst::new(Kind::Atomic(exchange), self.ty.unsigned(), 0, &[])
        };
        simd.code.ordered(inst, Class::General, 8)
    }

    /// Replaces what is at `pointer` by `next` of it, and gives what was there.
    fn replace(
        self,
        simd: &mut Simd,
        pointer: Reg,
        next: impl FnOnce(&mut Simd, Reg) -> Reg,
    ) -> Reg {
        let (ty, address) = (self.ty.unsigned(), simd.code.address(pointer));
        let old = simd
            .code
            .ordered(Inst::at(Kind::Load, ty, 0, address), Class::General, 8);
        if self.is_private {
            let new = next(simd, old);
            simd.code
                .push(Inst::at(Kind::Store, ty, 0, address).storing(new));
            return old;
        }
        let expected = simd.code.variable(Class::General, 8);
        simd.code.write(expected, old);
        let head = simd.code.open_loop();
        let old = simd.code.read(expected);
        let new = next(simd, old);
        let seen = self.instruction(simd, Exchange::Compare, pointer, &[old, new]);
        simd.code.write(expected, seen);
        let succeeded = simd.code.compare(CompareOp::Eq, ty, seen, old);
        simd.code.branch(succeeded, false, head);
        simd.code.close_loop();
        simd.code.read(expected)
    }

    fn for_one_lane(self, simd: &mut Simd, pointer: Reg, operands: &[Val]) -> Reg {
        let add = Inst::at(Kind::AddTo, self.ty, 0, simd.code.address(pointer));
        let only_adds = matches!(self.op, AtomicOp::Update(BinaryOp::Add, _)) && !self.is_used;
        if self.is_private && only_adds && self.ty.is_int() && simd.has(add.kind, self.ty) {
            simd.code.push(add.storing(operands[0].regs[0]));
            return simd.code.number(self.ty, 0);
        }
        let exchange = match self.op {
            AtomicOp::Load => Some(Exchange::Load),
            _ if self.is_private => None,
            AtomicOp::Swap(_) => Some(Exchange::Swap),
            AtomicOp::Update(BinaryOp::Add, _) if self.ty.is_int() => Some(Exchange::Add),
            AtomicOp::Update(..) => None,
            AtomicOp::CompareExchange(..) => Some(Exchange::Compare),
        };
        let regs = Vec::from_iter(operands.iter().map(|val| val.regs[0]));
        match exchange {
            Some(exchange) => self.instruction(simd, exchange, pointer, &regs),
            None => self.replace(simd, pointer, |simd, old| self.after(simd, old, operands)),
        }
    }
}

impl Vectoriser<'_> {
    pub fn atomic(
        &mut self,
        result: alpaka_ir::Reg,
        op: AtomicOp,
        pointer: Value,
        scope: Scope,
    ) -> Val {
        let (ty, bits) = (result.ty, result.ty.unsigned());
        let atomic = Atomic {
            op,
            ty,
            is_private: scope == Scope::Block || pointer.ty() == Type::Ptr(Space::Shared),
            is_used: self.definitions.is_used(result),
        };
        let operands = match op {
            AtomicOp::Load => vec![],
            AtomicOp::Swap(value) | AtomicOp::Update(_, value) => vec![self.val(value)],
            AtomicOp::CompareExchange(expected, new) => vec![self.val(expected), self.val(new)],
        };
        if self.lanes() == 1 {
            let operands = Vec::from_iter(operands.iter().map(|val| self.simd.gathered(val)));
            let pointer = self.scalar(pointer);
            let old = atomic.for_one_lane(&mut self.simd, pointer, &operands);
            return self.simd.bitcast(&Val::general(bits, old), ty);
        }
        self.cost(CostKind::Atomic);
        let wanted = atomic.is_used.then_some(ty);
        // Only plain accesses are quick enough to gain from unrolling.
        let mask = if atomic.is_private {
            self.mask.clone()
        } else {
            Some(self.active())
        };
        let old = if self.form(pointer).is_uniform() && matches!(op, AtomicOp::Update(..)) {
            let pointer = self.scalar(pointer);
            self.update_together(atomic, pointer, &operands[0], mask.as_ref(), wanted)
        } else {
            let scattered = self.scattered(pointer);
            let offsets = scattered.signed_offsets();
            let operands = Vec::from_iter([&offsets].into_iter().chain(&operands));
            self.simd
                .each_lane(mask.as_ref(), &operands, wanted, &|simd, _, own| {
                    let pointer = scattered.pointer(simd, &own[0]);
                    Some(Val::general(
                        bits,
                        atomic.for_one_lane(simd, pointer, &own[1..]),
                    ))
                })
        };
        old.unwrap_or_else(|| self.simd.constant(ty, 0))
    }

    /// Where all lanes update one number, they do so in turn on a copy, which then replaces it in one step.
    fn update_together(
        &mut self,
        atomic: Atomic,
        pointer: Reg,
        operand: &Val,
        mask: Option<&Val>,
        wanted: Option<Type>,
    ) -> Option<Val> {
        let (simd, bits) = (&mut self.simd, atomic.ty.unsigned());
        let copy = simd.code.variable(Class::General, 8);
        let seen = wanted.map(|ty| simd.variable(ty, crate::simd::Held::of(ty), false));
        atomic.replace(simd, pointer, |simd, old| {
            simd.code.write(copy, old);
            let olds = simd.each_lane(mask, &[operand], wanted, &|simd, _, own| {
                let old = simd.code.read(copy);
                let new = atomic.after(simd, old, own);
                simd.code.write(copy, new);
                Some(Val::general(bits, old))
            });
            if let (Some(seen), Some(olds)) = (&seen, olds) {
                simd.write(seen, &olds);
            }
            simd.code.read(copy)
        });
        seen.map(|seen| simd.read(&seen))
    }
}
