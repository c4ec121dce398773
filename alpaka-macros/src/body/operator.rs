//! Operators. Each is a call to the hidden form of its trait's method.

use super::order::OrderProbe;
use super::place::{Access, is_indexed, is_inert};
use super::{Both, Lowering, argument, generated, optional, site};
use crate::function::inline;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprUnary, UnOp};

/// The std trait and the method of an operator.
fn operator(op: &BinOp) -> Option<(&'static str, &'static str)> {
    Some(match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => ("Add", "add"),
        BinOp::Sub(_) | BinOp::SubAssign(_) => ("Sub", "sub"),
        BinOp::Mul(_) | BinOp::MulAssign(_) => ("Mul", "mul"),
        BinOp::Div(_) | BinOp::DivAssign(_) => ("Div", "div"),
        BinOp::Rem(_) | BinOp::RemAssign(_) => ("Rem", "rem"),
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => ("BitAnd", "bitand"),
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) => ("BitOr", "bitor"),
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => ("BitXor", "bitxor"),
        BinOp::Shl(_) | BinOp::ShlAssign(_) => ("Shl", "shl"),
        BinOp::Shr(_) | BinOp::ShrAssign(_) => ("Shr", "shr"),
        BinOp::Eq(_) => ("PartialEq", "eq"),
        BinOp::Ne(_) => ("PartialEq", "ne"),
        BinOp::Lt(_) => ("PartialOrd", "lt"),
        BinOp::Le(_) => ("PartialOrd", "le"),
        BinOp::Gt(_) => ("PartialOrd", "gt"),
        BinOp::Ge(_) => ("PartialOrd", "ge"),
        _ => return None,
    })
}

pub(super) fn is_assignment(op: &BinOp) -> bool {
    use BinOp::*;
    matches!(
        op,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | BitXorAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

impl Lowering<'_> {
    /// The call of an operator's hidden form. The user's operator stands beside it and never runs:
    /// it makes the operands' types infer as they do in Rust.
    fn operate(
        &mut self,
        span: Span,
        (owner, method): (&str, &str),
        operands: &[TokenStream],
        witness: &TokenStream,
    ) -> (TokenStream, usize) {
        let method = if owner == "Not" || owner.starts_with("Partial") {
            format_ident!("__device_{method}", span = span).into_token_stream()
        } else {
            let method = format_ident!("__{method}", span = span);
            quote_spanned!(span=> #method::<__Profile>)
        };
        let owner = format_ident!("Device{owner}", span = span);
        let operands = operands
            .iter()
            .map(|operand| argument(span, operand.clone()));
        let (call, link) = self.invoke(
            span,
            &quote_spanned!(span=> __alpaka::#owner::#method(#(#operands),*)),
        );
        (
            generated!(span=> if false { #witness } else { #call }),
            link,
        )
    }

    pub(super) fn unary(&mut self, ExprUnary { attrs: _, op, expr }: &ExprUnary) -> Both {
        let (Both { native, ast }, span) = (self.expr(expr), op.span());
        let names = if matches!(op, UnOp::Neg(_)) {
            ("Neg", "neg")
        } else {
            ("Not", "not")
        };
        let ((result, link), site) = (
            self.operate(
                span,
                names,
                &[generated!(span=> __operand)],
                &generated!(span=> #op __operand),
            ),
            site(span),
        );
        Both {
            native: generated!(span=> match #native { __operand => #result }),
            ast: quote!(Expr::Call { callee: #link, is_by_name: false, args: &[#ast], site: #site }),
        }
    }

    pub(super) fn binary(
        &mut self,
        ExprBinary {
            attrs: _,
            left,
            op,
            right,
        }: &ExprBinary,
    ) -> Both {
        let span = op.span();
        let Some(names) = operator(op) else {
            let (
                Both {
                    native: a,
                    ast: a_ast,
                },
                Both {
                    native: b,
                    ast: b_ast,
                },
            ) = (self.expr(left), self.expr(right));
            let branches = if matches!(op, BinOp::And(_)) {
                quote!(&#b_ast, &Expr::Bool(false))
            } else {
                quote!(&Expr::Bool(true), &#b_ast)
            };
            return Both {
                native: generated!(span=> ((#a) #op (#b))),
                ast: quote!(Expr::If(&[Condition::Holds(#a_ast)], #branches)),
            };
        };
        if is_assignment(op) {
            return self.in_order(left, op, right, |lowering, place, probe| {
                lowering.update(place, op, names, right, probe)
            });
        }
        let (operands, witness) = if names.0.starts_with("Partial") {
            // Rust compares numbers by value, so what the right side does must not meet a borrow of the left.
            let left = if is_inert(right) {
                self.place(left, &mut Access::Read)
            } else {
                self.copied(left)
            };
            let borrowed = |Both { native, ast }| Both {
                native: generated!(span=> &#native),
                ast: quote!(Expr::Borrow { place: &#ast, mutable: false }),
            };
            (
                [
                    borrowed(left),
                    borrowed(self.place(right, &mut Access::Read)),
                ],
                generated!(span=> *__left #op *__right),
            )
        } else {
            (
                [self.expr(left), self.expr(right)],
                generated!(span=> __left #op __right),
            )
        };
        let ((natives, asts), site) = (Both::unzip(operands), site(span));
        let (result, link) = self.operate(
            span,
            names,
            &[generated!(span=> __left), generated!(span=> __right)],
            &witness,
        );
        Both {
            native: generated!(span=> match (#(#natives),*) { (__left, __right) => #result }),
            ast: quote!(Expr::Call { callee: #link, is_by_name: false, args: &[#(#asts),*], site: #site }),
        }
    }

    fn copied(&mut self, expr: &Expr) -> Both {
        let Both { native, ast } = self.expr(expr);
        Both {
            native: generated!(Span::call_site()=> { #native }),
            ast: quote!(Expr::Block(&[#ast])),
        }
    }

    /// `place op= value`, with the value first.
    fn update(
        &mut self,
        place: &Expr,
        op: &BinOp,
        (owner, method): (&str, &str),
        value: &Expr,
        probe: Option<&OrderProbe>,
    ) -> Both {
        let (
            Both {
                native: value,
                ast: value_ast,
            },
            span,
        ) = (self.expr(value), op.span());
        let names = (&*format!("{owner}Assign"), &*format!("{method}_assign"));
        let ((result, link), site) = (
            self.operate(
                span,
                names,
                &[generated!(span=> __left), generated!(span=> __right)],
                &generated!(span=> *__left #op __right),
            ),
            site(span),
        );
        let result = match probe.map(|probe| &probe.types) {
            Some([left, right]) => generated!(span=> {
                #[allow(unreachable_code)] if false { loop {} #left.is(&*__left); #right.is(&__right); }
                #result
            }),
            None => result,
        };
        let is_reordered = optional(probe.and_then(|probe| probe.is_reordered));
        let Both { native, ast } = if is_indexed(place) {
            let (chain, inline) = (self.chain(place, true), inline());
            Both {
                native: chain.then(span, &generated!(span=> __update(#inline |__left| #result))),
                ast: chain.twin(),
            }
        } else {
            let Both { native, ast } = self.place(place, &mut Access::Write);
            Both {
                native: generated!(span=> match &mut #native { __left => #result }),
                ast,
            }
        };
        Both {
            native: generated!(span=> match #value { __right => #native }),
            ast: quote!(Expr::Update { callee: #link, place: &#ast, value: &#value_ast, is_reordered: #is_reordered, site: #site }),
        }
    }
}
