//! The memory orders and scopes that a device has. OpenCL 3.0 makes all but the weakest optional.

use super::discovery::DeviceId;
use super::ffi::{cl_bitfield, cl_device_info};
use super::quirks::{Quirk, Quirks};
use alpaka_ir::{Error, Function, Op, Order, Result, Scope, Stmt};

const CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: cl_device_info = 0x1063;
const CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: cl_device_info = 0x1064;
const ORDER_ACQ_REL: cl_bitfield = 1 << 1;
const ORDER_SEQ_CST: cl_bitfield = 1 << 2;
const SCOPE_DEVICE: cl_bitfield = 1 << 5;

#[derive(Clone, Copy)]
pub struct Orders {
    /// Whether atomics and fences take all that our SPIR-V may name. If not, kernels go through OpenCL
    /// C 1.2, whose atomics are relaxed and work across the device, and whose fences work in a block.
    pub are_complete: bool,
    has_device_fence: bool,
}

impl Orders {
    pub fn of(device: DeviceId) -> Result<Self> {
        // Before OpenCL 3.0 these queries fail.
        let [atomics, fences] = [
            CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES,
            CL_DEVICE_ATOMIC_FENCE_CAPABILITIES,
        ]
        .map(|what| device.value(what).unwrap_or(cl_bitfield::MAX));
        let mut orders = Self::reported(atomics, fences);
        orders.has_device_fence |= Quirks::of(device)?.has(Quirk::HidesDeviceFence);
        Ok(orders)
    }

    fn reported(atomics: cl_bitfield, fences: cl_bitfield) -> Self {
        const ALL: cl_bitfield = ORDER_ACQ_REL | ORDER_SEQ_CST | SCOPE_DEVICE;
        Self {
            are_complete: atomics & fences & ALL == ALL,
            has_device_fence: fences & SCOPE_DEVICE != 0,
        }
    }

    /// Refuses a function that needs an order which `device` does not give.
    pub fn check(self, function: &Function, device: &str) -> Result<()> {
        let orders_blocks = |stmt: &Stmt| {
            matches!(*stmt, Stmt::Fence(order, scope) | Stmt::Let(_, Op::Atomic { order, scope, .. })
                if order != Order::Relaxed && scope != Scope::Block)
        };
        if self.has_device_fence || !function.body.iter().any(|stmt| stmt.any(&orders_blocks)) {
            return Ok(());
        }
        let reason = format!(
            "it orders memory between blocks, and {device} does so only within one \
             (CL_DEVICE_ATOMIC_FENCE_CAPABILITIES); use `Relaxed`, or the scope `Block`"
        );
        Err(Error::unsupported(&function.name, reason))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_device_orders_only_within_a_block() {
        let (least, most) = (Orders::reported(0x11, 0x13), Orders::reported(0x77, 0x7F));
        assert!(!least.are_complete && most.are_complete);
        let fence = |scope| Function {
            body: vec![Stmt::Loop(vec![Stmt::Fence(Order::Release, scope)])],
            ..Function::default()
        };
        assert!(least.check(&fence(Scope::Block), "it").is_ok());
        assert!(most.check(&fence(Scope::Device), "it").is_ok());
        let refusal = least.check(&fence(Scope::Device), "it").unwrap_err();
        assert!(refusal.to_string().contains("only within one"), "{refusal}");
    }
}
