//! The last lowering: counted loops become plain ones, and a `Bool` in memory becomes a byte.
//!
//! ```text
//! for %2: u32 in 0u32..%1 by 1u32 {    =>    $3 = 0u32
//!   body                                     '4: {
//! }                                            loop {
//!                                                %2: u32 = $3
//!                                                %5: bool = lt %2, %1
//!                                                if %5 {} else { leave '4 }
//!                                                body
//!                                                %6: u32 = add %2, 1u32
//!                                                $3 = %6
//!                                              }
//!                                            }
//! ```

use crate::edit::reopen;
use alpaka_ir::{CompareOp, For, Function, High, Op, Stmt, Type, Value};

pub fn lower(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| match stmt {
        Stmt::High(High::For(For {
            index,
            start,
            end,
            step,
            unroll: _,
            stays_rolled: _,
            body,
        })) => {
            let (counter, exit) = (ir.function.var(index.ty), ir.function.label());
            ir.push(Stmt::Set(counter, start));
            let body = ir.nested(|ir| {
                ir.push(Stmt::Let(index, Op::Get(counter)));
                let goes_on = ir.compare(CompareOp::Lt, index.into(), end);
                ir.leave_unless(goes_on, exit);
                ir.extend(body);
                let next = ir.add(index.into(), step);
                ir.push(Stmt::Set(counter, next));
            });
            ir.push(Stmt::Block(exit, vec![Stmt::Loop(body)]));
        }
        Stmt::Let(reg, load @ Op::Load(_)) if reg.ty == Type::Bool => {
            let byte = ir.op(Type::U8, load);
            ir.push(Stmt::Let(
                reg,
                Op::Compare(CompareOp::Ne, byte, Value::of(Type::U8, 0)),
            ));
        }
        Stmt::Store(pointer, value) if value.ty() == Type::Bool => {
            let byte = ir.cast(value, Type::U8);
            ir.push(Stmt::Store(pointer, byte));
        }
        other => ir.push(other),
    });
    ir.finish()
}
