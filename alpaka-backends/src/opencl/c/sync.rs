//! Atomics and fences. OpenCL 1.2's atomics are all relaxed, so fences give them their order.

use super::types::name;
use super::writer::{Writer, put, register};
use alpaka_ir::{AtomicOp, BinaryOp, Order, Reg, Result, Scope, Type, Value};

/// The 64-bit functions come from extensions, with another prefix.
fn function(ty: Type, operation: &str) -> String {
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
            AtomicOp::Update(_, addend) if result.ty.is_float() => {
                self.add_float(result, pointer, addend)
            }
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

    /// Compares bits, not floats, or a NaN would never let the loop end.
    fn add_float(&mut self, result: Reg, pointer: Value, addend: Value) {
        let bits = result.ty.unsigned();
        let (float, word, old) = (name(result.ty), name(bits), register(result));
        let (exchange, cell) = (function(bits, "cmpxchg"), self.cell(pointer, bits));
        let (first, addend) = (self.volatile_load(pointer, bits), self.value(addend));
        put!(self, "{float} {old};");
        put!(self, "for ({word} guess = {first};;) {{");
        put!(self, "\t{old} = as_{float}(guess);");
        put!(
            self,
            "\t{word} found = {exchange}({cell}, guess, as_{word}({old} + {addend}));"
        );
        self.line("\tif (found == guess) break;");
        self.line("\tguess = found;");
        self.line("}");
    }

    pub fn fence(&mut self, scope: Scope) {
        self.line(match scope {
            Scope::Block => "BLOCK_FENCE();",
            // Nothing outside the device sees a buffer during a launch.
            Scope::Device | Scope::System => "DEVICE_FENCE();",
        });
    }
}
