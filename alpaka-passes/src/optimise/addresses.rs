//! Reorders the terms of each address, so that accesses share as much of the sum as they can.
//!
//! ```text
//! %2: u64 = add %1, 3u64           =>    %2: *global = %0 + %1 * 4u64
//! %3: *global = %0 + %2 * 4u64           %3: *global = %2 + 12u64 * 1u64
//! ```
//!
//! The terms come in the order in which their indices were computed, so those of outer loops first. Constant
//! multiples of a stride follow, and last a constant that fits the instruction's immediate offset. Drivers'
//! compilers do not find this in 64-bit arithmetic.

use crate::edit::reopen;
use crate::inspect::{Definitions, contains};
use alpaka_ir::{BinaryOp, Builder, Function, High, Op, Stmt, Type, Value, walk};
use std::collections::HashSet;

/// How many definitions deep a sum is taken apart, so that the work stays linear in the size of the kernel.
const DEEPEST: usize = 8;

pub fn reorder(function: Function) -> Function {
    let mut sums = Sums {
        definitions: Definitions::of(&function.body),
        counters: HashSet::new(),
    };
    walk(&function.body, &mut |stmt| match stmt {
        Stmt::High(High::For(counted))
            if counted.step.known().is_some() && !contains(&counted.body, Stmt::is_loop) =>
        {
            sums.counters.insert(counted.index.into());
        }
        _ => {}
    });
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| match stmt {
        Stmt::Let(reg, Op::Offset { .. }) => {
            let sum = sums.reordered(ir, reg.into());
            ir.push(Stmt::Let(reg, Op::Cast(sum)));
        }
        other => ir.push(other),
    });
    ir.finish()
}

struct Sums {
    definitions: Definitions,
    /// The indices of the innermost loops. As a term of its own, one gives constants once its loop is unrolled.
    counters: HashSet<Value>,
}

/// A `U64` as `rest + counter.0 * counter.1 + constant`.
#[derive(Clone, Copy)]
struct Linear {
    rest: Value,
    counter: Option<(Value, u64)>,
    constant: u64,
}

impl Linear {
    fn of(rest: Value) -> Self {
        Self {
            rest,
            counter: None,
            constant: 0,
        }
    }

    fn is_whole(self) -> bool {
        self.counter.is_none() && self.constant == 0
    }
}

impl Sums {
    /// Address arithmetic wraps, so reassociating it is exact.
    fn reordered(&self, ir: &mut Builder, mut pointer: Value) -> Value {
        let number = |bits| Value::of(Type::U64, bits);
        let (mut terms, mut bytes) = (Vec::new(), 0u64);
        for _ in 0..DEEPEST {
            let Some(Op::Offset {
                base,
                index,
                stride,
                ..
            }) = self.definitions.get(pointer)
            else {
                break;
            };
            let Linear {
                rest,
                counter,
                constant,
            } = self.linear(ir, index, DEEPEST);
            match (stride.known(), counter) {
                (Some(known), _) => {
                    terms.push((rest, stride));
                    terms
                        .extend(counter.map(|(index, by)| (index, number(by.wrapping_mul(known)))));
                    bytes = bytes.wrapping_add(constant.wrapping_mul(known));
                }
                // A GPU has a quick product for factors of 32 bits. These two are, and their sum may not be.
                (None, None)
                    if i32::try_from(constant).is_ok()
                        && matches!(self.definitions.get(rest), Some(Op::Cast(_))) =>
                {
                    terms.extend([(rest, stride), (number(constant), stride)]);
                }
                (None, _) => terms.push((index, stride)),
            }
            pointer = base;
        }
        terms.sort_by_key(|(index, _)| match index {
            Value::Reg(reg) => (self.counters.contains(index), reg.id),
            Value::Const(_) => (true, u32::MAX),
        });
        terms.push((number(bytes), Value::index(1)));
        (terms.into_iter()).fold(pointer, |sum, (index, stride)| {
            ir.offset(sum, index, stride)
        })
    }

    fn linear(&self, ir: &mut Builder, whole: Value, depth: usize) -> Linear {
        let zero = Linear::of(Value::index(0));
        match (whole.known(), self.definitions.get(whole), depth) {
            (Some(constant), ..) => Linear { constant, ..zero },
            _ if self.counters.contains(&whole) => Linear {
                counter: Some((whole, 1)),
                ..zero
            },
            (_, Some(Op::Binary(BinaryOp::Add, a, b)), 1..) => {
                let [a, b] = [a, b].map(|term| self.linear(ir, term, depth - 1));
                if (a.is_whole() && b.is_whole()) || a.counter.and(b.counter).is_some() {
                    return Linear::of(whole);
                }
                Linear {
                    rest: ir.add(a.rest, b.rest),
                    counter: a.counter.or(b.counter),
                    constant: a.constant.wrapping_add(b.constant),
                }
            }
            (_, Some(Op::Binary(BinaryOp::Sub, a, Value::Const(less))), 1..) => {
                let a = self.linear(ir, a, depth - 1);
                let constant = a.constant.wrapping_sub(less.bits());
                Linear { constant, ..a }
            }
            (_, Some(Op::Binary(BinaryOp::Mul, a, Value::Const(factor))), 1..)
                if let a = self.linear(ir, a, depth - 1)
                    && !a.is_whole() =>
            {
                Linear {
                    rest: ir.mul(a.rest, factor.into()),
                    counter: (a.counter).map(|(index, by)| (index, by.wrapping_mul(factor.bits()))),
                    constant: a.constant.wrapping_mul(factor.bits()),
                }
            }
            _ => Linear::of(whole),
        }
    }
}
