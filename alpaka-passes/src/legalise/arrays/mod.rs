//! Turns shared and local memory into arrays of integers, since shaders have no addresses there.
//!
//! Regions whose pointers may meet, as in a selection, are laid out in one array. Each pointer becomes a `U32`
//! that counts from the start of its array, and each access subscripts the array:
//!
//! ```text
//! %1: *shared = @0                      %4: u32 = cast %i
//! %2: *shared = %1 + %i * 4u64    =>    %5: *shared = @0
//! %3: f32 = load %2                     %6: *shared = %5 + (%4 as u64) * 4u64
//!                                       %7: u32 = load %6
//!                                       %3: f32 = bitcast %7
//! ```

mod access;
pub(crate) mod layout;

use crate::edit::reopen;
use crate::inspect::accessed;
use crate::optimise::dead::drop_unused_regions;
use access::Place;
use alpaka_ir::{BinaryOp, Builder, Function, Op, Reg, Space, Stmt, Type, Value, Var};
use layout::{Layout, LowZeros};

/// The most bytes that a GPU moves in one access to shared memory.
const WIDEST_ACCESS: usize = 16;

pub fn assign_types(mut function: Function) -> Function {
    let layout = Layout::of(&mut function);
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| {
        ir.function.here = ir.function.site_of(&stmt);
        retype(ir, &layout, stmt);
    });
    ir.function.here = None;
    drop_unused_regions(ir.finish())
}

fn is_array_pointer(ty: Type) -> bool {
    matches!(ty, Type::Ptr(Space::Shared | Space::Local))
}

fn offset_type(ty: Type) -> Type {
    if is_array_pointer(ty) { Type::U32 } else { ty }
}

/// A pointer's register keeps its number when it becomes an offset. Any other stays as it is.
fn as_offset(reg: Reg) -> Reg {
    let ty = offset_type(reg.ty);
    Reg { ty, ..reg }
}

fn offset_value(value: Value) -> Value {
    match value {
        Value::Reg(reg) => as_offset(reg).into(),
        Value::Const(_) => value,
    }
}

fn offset_var(var: Var) -> Var {
    let ty = offset_type(var.ty);
    Var { ty, ..var }
}

/// Defines `reg` as the bits of `value`.
fn define(ir: &mut Builder, reg: Reg, value: Value) {
    ir.push(Stmt::Let(as_offset(reg), Op::Bitcast(value)));
}

fn retype(ir: &mut Builder, layout: &Layout, mut stmt: Stmt) {
    if let Some(Value::Reg(pointer)) = accessed(&stmt)
        && is_array_pointer(pointer.ty)
    {
        let place = Place::new(layout.array_of(pointer), as_offset(pointer).into());
        return retype_access(ir, place, stmt);
    }
    match stmt {
        Stmt::Let(reg, Op::Address(region)) if is_array_pointer(reg.ty) => {
            let start = layout.start_of(region) / layout.array_of(reg).unit;
            let start = Value::of(Type::U32, start as u64);
            return define(ir, reg, start);
        }
        Stmt::Let(
            reg,
            Op::Offset {
                base,
                index,
                stride,
                ..
            },
        ) if is_array_pointer(reg.ty) => {
            let step = step(
                ir,
                [index, stride],
                layout.array_of(reg).unit,
                &layout.zeros,
            );
            let sum = ir.add(offset_value(base), step);
            return define(ir, reg, sum);
        }
        _ => {}
    }
    stmt.operands_mut(|value| *value = offset_value(*value));
    if let Stmt::Set(var, _) | Stmt::Let(_, Op::Get(var)) = &mut stmt {
        *var = offset_var(*var);
    }
    if let Stmt::Let(reg, op) = &mut stmt {
        *reg = as_offset(*reg);
        // So that an index which was widened from 32 bits is used as it was.
        if matches!(op, Op::Cast(from) if from.ty().is_int()) {
            ir.learn(*reg, *op);
        }
    }
    ir.push(stmt);
}

/// `index * stride / unit` as a `U32`. The layout has seen that this leaves no remainder.
fn step(ir: &mut Builder, factors: [Value; 2], unit: usize, zeros: &LowZeros) -> Value {
    let (mut known, mut unknown) = (1u64, Value::of(Type::U32, 1));
    for factor in factors {
        match factor.known() {
            Some(factor) => known = known.wrapping_mul(factor),
            None => {
                let factor = ir.cast(factor, Type::U32);
                unknown = ir.mul(unknown, factor);
            }
        }
    }
    if known.is_multiple_of(unit as u64) {
        return ir.mul(unknown, Value::of(Type::U32, known / unit as u64));
    }
    // Drivers join accesses only where a factor shows that they are aligned. The shift has a sign, since a step may go back.
    let shift = (zeros.of(factors[0]) + zeros.of(factors[1])).min(WIDEST_ACCESS.ilog2());
    let bytes = ir.mul(unknown, Value::of(Type::U32, known));
    let bytes = ir.cast(bytes, Type::I32);
    let parts = ir.binary(BinaryOp::Shr, bytes, Value::of(Type::U32, shift.into()));
    let parts = ir.cast(parts, Type::U32);
    ir.mul(parts, Value::of(Type::U32, (1 << shift) / unit as u64))
}

fn retype_access(ir: &mut Builder, place: Place, stmt: Stmt) {
    match stmt {
        Stmt::Let(
            reg,
            Op::Atomic {
                op, order, scope, ..
            },
        ) => {
            let old = place.atomic(ir, reg.ty, op, order, scope);
            define(ir, reg, old);
        }
        Stmt::Let(reg, _) => {
            let bits = place.load(ir, reg.ty.unsigned());
            let bits = ir.cast(bits, offset_type(reg.ty).unsigned());
            define(ir, reg, bits);
        }
        Stmt::Store(_, value) => {
            let (ty, value) = (value.ty().unsigned(), offset_value(value));
            let bits = ir.op(value.ty().unsigned(), Op::Bitcast(value));
            let bits = ir.cast(bits, ty);
            place.store(ir, bits);
        }
        Stmt::Matrix(mut matrix) => {
            matrix.operands[0] = place.element(ir, 0);
            ir.push(Stmt::Matrix(matrix));
        }
        _ => unreachable!("only buffers have wide accesses"),
    }
}
