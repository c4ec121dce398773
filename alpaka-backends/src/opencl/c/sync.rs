//! Atomics, fences and warp operations. OpenCL 1.2's atomics are all relaxed, so fences give them their order.

use super::types::name;
use super::writer::Writer;
use alpaka_ir::{AtomicOp, BinaryOp, Order, Reg, Result, Scope, Type, Value, WarpOp};

/// The 64-bit functions come from extensions, with another prefix, and those of floats from the dialect.
fn function(ty: Type, operation: &str) -> String {
    if ty.is_float() {
        return format!("{operation}_{}", name(ty));
    }
    let prefix = if ty.size() == 8 { "atom" } else { "atomic" };
    format!("{prefix}_{operation}")
}

fn update_name(op: BinaryOp) -> Result<&'static str> {
    use BinaryOp::*;
    Ok(match op {
        Add => "add",
        Min => "min",
        Max => "max",
        And => "and",
        Or => "or",
        Xor => "xor",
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
        if matches!(order, Order::Release | Order::AcqRel | Order::SeqCst) {
            self.fence(scope);
        }
        match op {
            AtomicOp::Load => {
                let load = self.volatile_load(pointer, result.ty);
                self.bind(result, &load);
            }
            AtomicOp::Swap(new) => self.call(result, "xchg", pointer, &[new]),
            AtomicOp::Update(op, operand) => {
                self.call(result, update_name(op)?, pointer, &[operand])
            }
            AtomicOp::CompareExchange(expected, new) => {
                self.call(result, "cmpxchg", pointer, &[expected, new])
            }
        }
        if matches!(order, Order::Acquire | Order::AcqRel | Order::SeqCst) {
            self.fence(scope);
        }
        Ok(())
    }

    /// OpenCL 1.2 has no atomic load, but a device with 64-bit addresses reads an aligned word at once.
    fn volatile_load(&mut self, pointer: Value, ty: Type) -> String {
        let pointee = format!("volatile {}", self.aliasing(name(ty).into()));
        format!("*{}", self.typed(pointer, &pointee))
    }

    fn cell(&self, pointer: Value, ty: Type) -> String {
        self.typed(pointer, &format!("volatile {}", name(ty)))
    }

    fn call(&mut self, result: Reg, operation: &str, pointer: Value, operands: &[Value]) {
        let mut arguments = vec![self.cell(pointer, result.ty)];
        arguments.extend(operands.iter().map(|&operand| self.value(operand)));
        self.bind(
            result,
            &format!(
                "{}({})",
                function(result.ty, operation),
                arguments.join(", ")
            ),
        );
    }

    pub fn warp(&self, op: WarpOp) -> Result<String> {
        match op {
            WarpOp::Active => self.warp_call("active", &[]),
            WarpOp::Ballot(mask, vote) => self.warp_call("ballot", &[mask, vote]),
            WarpOp::Shuffle(mask, value, lane) => self.warp_call("shuffle", &[mask, value, lane]),
        }
    }

    /// A call of one of the dialect's functions.
    pub fn warp_call(&self, name: &str, operands: &[Value]) -> Result<String> {
        if self.dialect.warp_size() == 1 {
            return Err(crate::messages::no_warps());
        }
        let operands = Vec::from_iter(operands.iter().map(|&operand| self.value(operand)));
        Ok(format!("warp_{name}({})", operands.join(", ")))
    }

    pub fn fence(&mut self, scope: Scope) {
        self.line(match scope {
            Scope::Block => "BLOCK_FENCE();",
            // Nothing outside the device sees a buffer during a launch.
            Scope::Device | Scope::System => "DEVICE_FENCE();",
        });
    }
}
