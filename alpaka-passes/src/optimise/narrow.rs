//! Computes in 32 bits the `U64` values that are known to fit, because a GPU's registers have 32 bits.
//!
//! Each such value is computed as a `U32` and then extended:
//!
//! ```text
//! %3: u64 = add %1, %2    =>    %4: u32 = cast %1
//!                               %5: u32 = cast %2
//!                               %6: u32 = add %4, %5
//!                               %3: u64 = cast %6
//! ```
//!
//! Where one such value feeds another, `simplify` then cancels the extension against the truncation.

use crate::analysis::ranges::{Fact, Facts};
use crate::edit::reopen;
use alpaka_ir::{BinaryOp, Builder, Function, High, Op, Stmt, Type, Value, Var, walk};
use std::collections::HashSet;

pub fn indices(function: Function, facts: &Facts) -> Function {
    let mut narrower = Narrower {
        facts,
        loaded: HashSet::new(),
    };
    walk(&function.body, &mut |stmt| {
        if let Stmt::Let(reg, Op::Get(var)) = *stmt
            && narrower.var(var).is_some()
        {
            narrower.loaded.insert(reg.id);
        }
    });
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| narrower.stmt(ir, stmt));
    ir.finish()
}

struct Narrower<'a> {
    facts: &'a Facts,
    /// The registers that are read from narrowed variables.
    loaded: HashSet<u32>,
}

fn low(ir: &mut Builder, value: Value) -> Value {
    ir.cast(value, Type::U32)
}

impl Narrower<'_> {
    fn fits(&self, value: Value) -> bool {
        value.ty() == Type::U64
            && match value {
                Value::Const(constant) => u32::try_from(constant.bits()).is_ok(),
                Value::Reg(reg) => {
                    self.facts.has(reg.id, Fact::Narrow) || self.loaded.contains(&reg.id)
                }
            }
    }

    fn var(&self, var: Var) -> Option<Var> {
        let fits = var.ty == Type::U64 && self.facts.has(var.id, Fact::Narrow);
        fits.then_some(Var {
            ty: Type::U32,
            ..var
        })
    }

    fn stmt(&self, ir: &mut Builder, stmt: Stmt) {
        ir.function.here = ir.function.site_of(&stmt);
        let stmt = match stmt {
            Stmt::Let(reg, op) if self.fits(reg.into()) => {
                Stmt::Let(reg, Op::Cast(self.low_half(ir, op)))
            }
            Stmt::Let(reg, op) => Stmt::Let(reg, self.with_narrow_operands(ir, op)),
            Stmt::Set(var, value) if let Some(var) = self.var(var) => {
                Stmt::Set(var, low(ir, value))
            }
            Stmt::High(High::For(mut counted)) if self.fits(counted.index.into()) => {
                let narrow = ir.function.reg(Type::U32);
                let wide = std::mem::replace(&mut counted.index, narrow);
                let extend = Stmt::Let(wide, Op::Cast(narrow.into()));
                counted.body.insert(0, extend);
                let mut stmt = Stmt::High(High::For(counted));
                stmt.operands_mut(|value| *value = low(ir, *value));
                stmt
            }
            other => other,
        };
        ir.push(stmt);
    }

    /// Emits `op`, whose result is known to fit 32 bits, and returns that result as a `U32`.
    fn low_half(&self, ir: &mut Builder, op: Op) -> Value {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        let is_short = |shift: Value| shift.known().is_some_and(|bits| bits < 32);
        let mut narrow = match op {
            Op::Get(var) if let Some(var) = self.var(var) => Op::Get(var),
            // The low half of these needs only the low halves of the operands.
            Op::Binary(Add | Sub | Mul | And | Or | Xor, ..) | Op::Select(..) => op,
            Op::Binary(Shl, _, shift) if is_short(shift) => op,
            Op::Binary(Shr, a, shift) if self.fits(a) && is_short(shift) => op,
            Op::Binary(Div | Rem | Min | Max, a, b) if self.fits(a) && self.fits(b) => op,
            _ => {
                let wide = ir.verbatim(Type::U64, op);
                return low(ir, wide);
            }
        };
        narrow.operands_mut(|value| {
            if value.ty() == Type::U64 {
                *value = low(ir, *value);
            }
        });
        ir.verbatim(Type::U32, narrow)
    }

    fn with_narrow_operands(&self, ir: &mut Builder, mut op: Op) -> Op {
        match op {
            Op::Compare(relation, a, b) if self.fits(a) && self.fits(b) => {
                Op::Compare(relation, low(ir, a), low(ir, b))
            }
            Op::Cast(a) if self.fits(a) => Op::Cast(low(ir, a)),
            // An emitter can use a 32 x 32 -> 64 bit multiply if it sees that both factors are extended from
            // `U32`. A parameter that fits is not in that form yet, so truncate and extend it.
            Op::Offset { .. } => {
                op.operands_mut(|value| {
                    if self.fits(*value) {
                        let narrow = low(ir, *value);
                        *value = ir.verbatim(Type::U64, Op::Cast(narrow));
                    }
                });
                op
            }
            _ => op,
        }
    }
}
