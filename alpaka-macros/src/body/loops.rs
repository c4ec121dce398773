//! Loops, and `break`, `continue` and `return`.

use super::control::Conditions;
use super::scope::{Target, resolve};
use super::{Both, Lowering, generated, site};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Expr, ExprBreak, ExprContinue, ExprForLoop, ExprLoop, ExprReturn, ExprWhile, Label, Lifetime,
};

impl Lowering<'_> {
    /// Lowers a loop. `lower` is given the twin's label for `continue` and that for `break`.
    fn repeating(
        &mut self,
        label: Option<&Label>,
        lower: impl FnOnce(&mut Self, usize, usize) -> Both,
    ) -> Both {
        let (next, exit) = (self.scopes.new_label(), self.scopes.new_label());
        let Both { native, ast } = self.scoped(|lowering| {
            lowering.scopes.targets.push(Target::Loop {
                label: label.map(|label| label.name.clone()),
                exit,
                next,
            });
            lower(lowering, next, exit)
        });
        Both {
            native: generated!(Span::call_site()=> (#native)),
            ast: quote!(Expr::Labelled(#exit, &#ast)),
        }
    }

    pub(super) fn endless_loop(
        &mut self,
        ExprLoop {
            attrs: _,
            label,
            loop_token,
            body,
        }: &ExprLoop,
    ) -> Both {
        let site = site(loop_token.span);
        self.repeating(label.as_ref(), |lowering, next, _| {
            let Both { native, ast } = lowering.block(body);
            Both {
                native: generated!(loop_token.span=> #label loop #native),
                ast: quote!(Expr::Loop(&Expr::Labelled(#next, &#ast), #site)),
            }
        })
    }

    pub(super) fn while_loop(
        &mut self,
        ExprWhile {
            attrs: _,
            label,
            while_token,
            cond,
            body,
        }: &ExprWhile,
    ) -> Both {
        let site = site(while_token.span);
        self.repeating(label.as_ref(), |lowering, next, exit| {
            let (Conditions { native: condition, asts, probes }, Both { native, ast }) = (lowering.conditions(cond), lowering.block(body));
            Both {
                native: generated!(while_token.span=> #label while #condition { #probes #native }),
                ast: quote!(Expr::Loop(&Expr::Labelled(#next, &Expr::If(&[#(#asts),*], &#ast, &Expr::Leave(#exit, &Expr::Tuple(&[])))), #site)),
            }
        })
    }

    pub(super) fn for_loop(&mut self, repeat: &ExprForLoop) -> Both {
        let ExprForLoop {
            attrs,
            label,
            for_token,
            pat,
            in_token: _,
            expr,
            body,
        } = repeat;
        let Both {
            native: over,
            ast: over_ast,
        } = self.expr(expr);
        let unroll = attrs.iter().any(|attr| attr.path().is_ident("unroll"));
        let site = site(for_token.span);
        let span = super::place::last_span(expr);
        let (over, protocol) = self.linked("iterate", span, &over);
        let (over, iterate) = (
            super::argument(for_token.span, over),
            generated!(for_token.span=> __alpaka),
        );
        let over = quote::quote_spanned!(for_token.span=> (#iterate::iterate)(#over));
        self.repeating(label.as_ref(), |lowering, next, _| {
            let (pattern, Both { native, ast }) = (lowering.pattern(pat, None), lowering.block(body));
            Both {
                native: generated!(for_token.span=> #label for #pat in #over #native),
                ast: quote!(Expr::For { pattern: &#pattern, over: &#over_ast, protocol: #protocol, body: &Expr::Labelled(#next, &#ast), unroll: #unroll, site: #site }),
            }
        })
    }

    /// The twin's label that a `break` or a `continue` means.
    fn target(&self, wanted: Option<&Lifetime>, continues: bool) -> Option<TokenStream> {
        let open = self
            .scopes
            .targets
            .rsplit(|target| matches!(target, Target::Return { .. }))
            .next()?;
        let candidates: Vec<_> = open
            .iter()
            .filter_map(|target| match target {
                Target::Loop { label, exit, next }
                    if wanted.is_none() || wanted == label.as_ref() =>
                {
                    Some((label.as_ref(), if continues { next } else { exit }))
                }
                Target::Block { label, exit } if wanted == Some(label) => Some((Some(label), exit)),
                _ => None,
            })
            .collect();
        let &(_, innermost) = candidates.last()?;
        let named = candidates
            .iter()
            .filter_map(|&(label, id)| Some((&label?.ident, id.to_token_stream())));
        Some(wanted.map_or(innermost.to_token_stream(), |wanted| {
            resolve(&wanted.ident, named)
        }))
    }

    fn exit_value(&mut self, value: Option<&Expr>) -> (Option<TokenStream>, TokenStream) {
        match value.map(|value| self.expr(value)) {
            Some(Both { native, ast }) => (Some(native), ast),
            None => (None, Both::unit().ast),
        }
    }

    pub(super) fn break_out(&mut self, exit: &ExprBreak) -> Both {
        let ExprBreak {
            attrs: _,
            break_token,
            label,
            expr,
        } = exit;
        let (value, ast) = self.exit_value(expr.as_deref());
        // Without a target, rustc has the better message.
        let Some(id) = self.target(label.as_ref(), false) else {
            return Both {
                native: quote!(#break_token #label),
                ..Both::unit()
            };
        };
        Both {
            native: quote!(#break_token #label #value),
            ast: quote!(Expr::Leave(#id, &#ast)),
        }
    }

    pub(super) fn continue_on(
        &mut self,
        ExprContinue {
            attrs: _,
            continue_token,
            label,
        }: &ExprContinue,
    ) -> Both {
        let Some(id) = self.target(label.as_ref(), true) else {
            return Both {
                native: quote!(#continue_token #label),
                ..Both::unit()
            };
        };
        Both {
            native: quote!(#continue_token #label),
            ast: quote!(Expr::Leave(#id, &Expr::Tuple(&[]))),
        }
    }

    pub(super) fn return_from(
        &mut self,
        ExprReturn {
            attrs: _,
            return_token,
            expr,
        }: &ExprReturn,
    ) -> Both {
        let (value, ast) = self.exit_value(expr.as_deref());
        let (keyword, exit) = self
            .scopes
            .targets
            .iter()
            .rev()
            .find_map(|target| match target {
                Target::Return {
                    label: Some(label),
                    exit,
                } => Some((generated!(return_token.span=> break #label), *exit)),
                Target::Return { label: None, exit } => {
                    Some((generated!(return_token.span=> return), *exit))
                }
                Target::Block { .. } | Target::Loop { .. } => None,
            })
            .unwrap_or_default();
        Both {
            native: quote!(#keyword #value),
            ast: quote!(Expr::Leave(#exit, &#ast)),
        }
    }
}
