//! Finds out whether a driver's multiply-add rounds only once. Vulkan leaves that open, and has no property for it.

use super::context::Context;
use super::module::Kernel;
use super::stream::Queue;
use crate::spirv::shader;
use alpaka_ir::backend::Stream;
use alpaka_ir::{Builder, Const, Error, Function, Op, Program, Result, Space, Stmt, Type, Value};
use std::sync::Arc;

/// The bytes that each result has.
const SLOT: usize = size_of::<u64>();

/// The floats whose multiply-add rounds twice, from a trial on the device.
pub fn unfused_types(context: Arc<Context>) -> Result<Vec<Type>> {
    let device = context.device.clone();
    let types: &[Type] = match device.offer.properties.has_f64 {
        true => &[Type::F32, Type::F64],
        false => &[Type::F32],
    };
    let shader = shader::emit(&program(types)?, device.offer.features)?;
    let kernel = Kernel::new(&device, shader, None)?;
    let results = context.stage(&[0; 2 * SLOT])?;
    // `(1 + ε)(1 - ε) - 1` is `-ε²`, but zero if the product is rounded first. As arguments, the driver cannot fold them.
    let operands = types.iter().flat_map(|&ty| {
        let epsilon = 0.5f64.powi(ty.fraction_bits() as i32);
        [1.0 + epsilon, 1.0 - epsilon, -1.0].map(|number| Const::float(ty, number).bits())
    });
    let words = [results.span.address].into_iter().chain(operands);
    let mut queue = Queue::new(context, device.next_queue(), false)?;
    // SAFETY: the kernel writes only the results, and the queue is dropped first, which waits for it.
    unsafe { queue.dispatch(kernel.dispatch([1; 3], 0, words.map(Ok))?, None) }?;
    queue.finish()?;
    // SAFETY: the share is that long and aligned, and the kernel has ended.
    let found = unsafe { results.mapped()?.cast::<[u64; 2]>().read() };
    let unfused = types.iter().zip(found).filter(|&(_, bits)| bits == 0);
    Ok(unfused.map(|(&ty, _)| ty).collect())
}

/// Its parameters are the address of the results, and three operands of each type.
fn program(types: &[Type]) -> Result<Program> {
    let mut ir = Builder::new(Function {
        name: "try_mul_add".into(),
        ..Function::default()
    });
    let results = ir.param(Type::Ptr(Space::Global));
    for (slot, &ty) in types.iter().enumerate() {
        let [a, b, c] = [ty; 3].map(|ty| ir.param(ty));
        let result = ir.op(ty, Op::MulAdd(a, b, c));
        let place = ir.offset(results, Value::index(slot), Value::index(SLOT));
        ir.push(Stmt::Store(place, result));
    }
    Program::new(ir.finish(), vec![1]).map_err(|invalid| Error::Internal(invalid.to_string()))
}

/// Why a device cannot run a function, if that still has a multiply-add of one of its `unfused` types.
pub fn objection(function: &Function, unfused: &[Type]) -> Option<String> {
    let is_used = |ty: &&Type| {
        let is_such =
            |stmt: &Stmt| matches!(stmt, Stmt::Let(reg, Op::MulAdd(..)) if reg.ty == **ty);
        function.body.iter().any(|stmt| stmt.any(&is_such))
    };
    unfused.iter().find(is_used).map(|ty| {
        format!(
            "this Vulkan driver rounds a multiply-add of {ty} twice, so `mul_add`, divisions, roots and math would be wrong; use another back end"
        )
    })
}
