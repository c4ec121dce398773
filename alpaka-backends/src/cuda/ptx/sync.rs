//! Atomics, fences and exchanges within a warp.

use super::float_sum;
use super::memory::state_space;
use super::operand::{Operand, register_type};
use super::writer::{Writer, put};
use alpaka_ir::{AtomicOp, BinaryOp, Order, Reg, Result, Scope, Space, Type, Value, WarpOp};

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Block => "cta",
        Scope::Device => "gpu",
        Scope::System => "sys",
    }
}

/// The operation and the type of an `atom` instruction.
fn update_suffix(op: BinaryOp, ty: Type) -> Result<String> {
    use BinaryOp::*;
    let (typed, bits) = (register_type(ty), ty.bits());
    Ok(match op {
        Add if ty.is_float() => format!("add.{typed}"),
        Add => format!("add.u{bits}"),
        Min => format!("min.{typed}"),
        Max => format!("max.{typed}"),
        And => format!("and.b{bits}"),
        Or => format!("or.b{bits}"),
        Xor => format!("xor.b{bits}"),
        Sub | Mul | MulHigh | Div | Rem | Shl | Shr | BinaryOp::Scale => {
            return Err(crate::messages::not_atomic(op));
        }
    })
}

impl Writer<'_> {
    pub fn atomic(
        &mut self,
        result: Reg,
        op: AtomicOp,
        pointer: Value,
        order: Order,
        scope: Scope,
    ) -> Result<()> {
        if order == Order::SeqCst {
            // Only a fence takes part in the total order.
            self.fence(order, scope);
        }
        let semantics = match order {
            Order::Relaxed => "relaxed",
            Order::Acquire => "acquire",
            Order::Release => "release",
            Order::SeqCst if op == AtomicOp::Load => "acquire",
            Order::AcqRel | Order::SeqCst => "acq_rel",
        };
        let space = pointer.ty().space().expect("validated to be a pointer");
        let how = format!("{semantics}.{}.{}", scope_name(scope), state_space(space));
        let (to, bits) = (self.in_register(result.into()), result.ty.bits());
        let at = self.operand(pointer);
        match op {
            AtomicOp::Load => put!(self, "ld.{how}.b{bits} {to}, [{at}]"),
            AtomicOp::Swap(new) => {
                put!(
                    self,
                    "atom.{how}.exch.b{bits} {to}, [{at}], {}",
                    self.operand(new)
                );
            }
            AtomicOp::Update(_, addend)
                if (result.ty, space) == (Type::F32, Space::Global)
                    && !float_sum::is_exact(addend) =>
            {
                self.add_f32(to, &how, at, addend)
            }
            AtomicOp::Update(op, operand) => {
                let (update, operand) = (update_suffix(op, result.ty)?, self.operand(operand));
                put!(self, "atom.{how}.{update} {to}, [{at}], {operand}");
            }
            AtomicOp::CompareExchange(expected, new) => {
                let [expected, new] = [expected, new].map(|value| self.operand(value));
                put!(
                    self,
                    "atom.{how}.cas.b{bits} {to}, [{at}], {expected}, {new}"
                );
            }
        }
        Ok(())
    }

    /// PTX 7.0 has no fence that only acquires or only releases.
    pub fn fence(&mut self, order: Order, scope: Scope) {
        let strength = if order == Order::SeqCst {
            "sc"
        } else {
            "acq_rel"
        };
        put!(self, "fence.{strength}.{}", scope_name(scope));
    }

    pub fn warp(&mut self, to: Operand, op: WarpOp) {
        match op {
            WarpOp::Active => put!(self, "activemask.b32 {to}"),
            WarpOp::Ballot(mask, vote) => {
                let [mask, vote] = [mask, vote].map(|value| self.operand(value));
                put!(self, "vote.sync.ballot.b32 {to}, {vote}, {mask}");
            }
            WarpOp::Shuffle(mask, value, lane) => {
                let value = self.in_register(value);
                let [mask, lane] = [mask, lane].map(|value| self.operand(value));
                // 31 is the last lane: the warp is not split into segments.
                put!(self, "shfl.sync.idx.b32 {to}, {value}, {lane}, 31, {mask}");
            }
        }
    }
}
