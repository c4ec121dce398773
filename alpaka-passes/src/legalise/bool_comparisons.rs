//! Turns comparisons of `Bool`s into logic. Neither PTX nor SPIR-V has an order on them.

use super::expansion::expand;
use alpaka_ir::{BinaryOp, CompareOp, Function, Op, Type, UnaryOp};

pub fn to_logic(function: Function) -> Function {
    expand(function, |ir, _, op| match op {
        Op::Compare(relation, a, b) if a.ty() == Type::Bool => {
            let with_not_a = match relation {
                CompareOp::Ne => return Some(Op::Binary(BinaryOp::Xor, a, b)),
                CompareOp::Eq => BinaryOp::Xor,
                CompareOp::Lt => BinaryOp::And,
                CompareOp::Le => BinaryOp::Or,
            };
            let not_a = ir.op(Type::Bool, Op::Unary(UnaryOp::Not, a));
            Some(Op::Binary(with_not_a, not_a, b))
        }
        _ => None,
    })
}
