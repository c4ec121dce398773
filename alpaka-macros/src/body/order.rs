//! The order of `place op= value`.
//!
//! Rust evaluates the value first if both sides are primitives, and the place first otherwise, also for a
//! type parameter. The macro sees no types. So where the order could show, it writes both, and a `bool`
//! that rustc works out picks one.

use super::lanes::Mentions;
use super::operator::is_assignment;
use super::place::is_indexed;
use super::{Both, Lowering, generated, holds_within, private, site, ungrouped};
use crate::derive::member_name;
use proc_macro2::Span;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprUnary, Ident, Pat, Token, UnOp, parse_quote};

const ENTANGLED: &str = "the right side of this `op=` uses or assigns what its left side has borrowed; compute the right side in a `let` of its own";

fn is_jump(expr: &Expr) -> bool {
    matches!(
        expr,
        Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) | Expr::Try(_)
    )
}

/// Whether evaluating it may change something, or leave.
fn may_act(expr: &Expr) -> bool {
    holds_within(expr, |part| match part {
        Expr::Binary(binary) => is_assignment(&binary.op),
        Expr::Reference(borrow) => borrow.mutability.is_some(),
        Expr::Assign(_) | Expr::Call(_) | Expr::Macro(_) | Expr::MethodCall(_) => true,
        other => is_jump(other),
    })
}

/// The place that this one is a field, an item or the target of.
fn base(place: &Expr) -> Option<&Expr> {
    match ungrouped(place) {
        Expr::Field(field) => Some(&field.base),
        Expr::Index(index) => Some(&index.expr),
        Expr::Unary(ExprUnary {
            op: UnOp::Deref(_),
            expr,
            ..
        }) => Some(expr),
        _ => None,
    }
}

/// What a place starts from, and then its fields, with one name for all items.
fn steps(place: &Expr) -> Vec<String> {
    let mut steps = base(place).map_or(Vec::new(), steps);
    match ungrouped(place) {
        Expr::Field(field) => steps.push(member_name(&field.member)),
        Expr::Index(_) => steps.push("[]".into()),
        Expr::Unary(_) => {}
        root => steps.push(root.to_token_stream().to_string()),
    }
    steps
}

/// Whether `code` may assign `place` or what that is a part of, which may be a reference.
pub fn rebinds(code: &Expr, place: &Expr) -> bool {
    fn covers(target: &Expr, place: &Expr) -> bool {
        match ungrouped(target) {
            Expr::Tuple(tuple) => tuple.elems.iter().any(|part| covers(part, place)),
            Expr::Array(array) => array.elems.iter().any(|part| covers(part, place)),
            Expr::Call(call) => call.args.iter().any(|part| covers(part, place)),
            Expr::Struct(parts) => parts.fields.iter().any(|part| covers(&part.expr, place)),
            target => steps(place).starts_with(&steps(target)),
        }
    }
    holds_within(
        code,
        |part| matches!(part, Expr::Assign(assign) if covers(&assign.left, place)),
    )
}

/// The place with a new name for each part that is computed: its start, unless that is a name, and its
/// subscripts. `parts` gets those, in the order of their evaluation.
fn with_named_parts<'a>(place: &'a Expr, parts: &mut Vec<(Pat, &'a Expr)>) -> Expr {
    let named = |parts: &mut Vec<_>, mutability: Option<Token![mut]>, part| -> Expr {
        let name = private("place", parts.len());
        parts.push((parse_quote!(#mutability #name), part));
        parse_quote!(#name)
    };
    let mut renamed = ungrouped(place).clone();
    match (ungrouped(place), &mut renamed) {
        (Expr::Field(field), Expr::Field(new)) => *new.base = with_named_parts(&field.base, parts),
        (Expr::Index(index), Expr::Index(new)) => {
            *new.expr = with_named_parts(&index.expr, parts);
            *new.index = named(parts, None, &*index.index);
        }
        (
            Expr::Unary(ExprUnary {
                op: UnOp::Deref(_),
                expr,
                ..
            }),
            Expr::Unary(new),
        ) => {
            *new.expr = with_named_parts(expr, parts);
        }
        (Expr::Path(_), _) => {}
        // Unless it is a reference, it is a temporary that is written.
        (root, _) => return named(parts, Some(Default::default()), root),
    }
    renamed
}

fn root(place: &Expr) -> &Expr {
    base(place).map_or(ungrouped(place), root)
}

/// Whether `value` names a variable that the reference which `call` returns may borrow.
fn uses_lent(value: &Expr, call: &Expr) -> bool {
    let mentions = Mentions::of(value);
    let is_used = |lent: &Expr| matches!(root(lent), Expr::Path(path) if path.path.get_ident().is_some_and(|name| mentions.has(name)));
    holds_within(call, |part| match part {
        Expr::MethodCall(call) => is_used(&call.receiver),
        Expr::Call(call) => call.args.first().is_some_and(is_used),
        Expr::Reference(borrow) => borrow.mutability.is_some() && is_used(&borrow.expr),
        _ => false,
    })
}

impl Lowering<'_> {
    /// Whether it gives the same whenever it is evaluated, and does nothing else.
    fn is_steady(&self, expr: &Expr) -> bool {
        match ungrouped(expr) {
            Expr::Lit(_) => true,
            Expr::Path(path) => {
                let is_mutable = |name| path.path.is_ident(name);
                !path.path.is_ident("self") && !self.scopes.mutable.iter().any(is_mutable)
            }
            Expr::Cast(cast) => self.is_steady(&cast.expr),
            Expr::Unary(unary) => {
                !matches!(unary.op, UnOp::Deref(_)) && self.is_steady(&unary.expr)
            }
            Expr::Binary(binary) => {
                !is_assignment(&binary.op)
                    && self.is_steady(&binary.left)
                    && self.is_steady(&binary.right)
            }
            Expr::Array(array) => array.elems.iter().all(|item| self.is_steady(item)),
            _ => false,
        }
    }

    /// `place op= value`. `value_first` lowers that for a place, and fills the holes for its operands.
    pub(super) fn in_order(
        &mut self,
        place: &Expr,
        op: &BinOp,
        value: &Expr,
        value_first: impl Fn(&mut Self, &Expr, Option<&[Ident; 2]>) -> Both,
    ) -> Both {
        let mut parts = Vec::new();
        let named = with_named_parts(place, &mut parts);
        let affects = |a: &Expr, b: &Expr| may_act(a) && !self.is_steady(b);
        let is_rebound = base(place).is_some_and(|base| rebinds(value, base));
        let order_shows = is_rebound
            || (is_indexed(place) && holds_within(value, is_jump))
            || parts
                .iter()
                .any(|&(_, part)| affects(part, value) || affects(value, part));
        if !order_shows {
            return value_first(self, place, None);
        }

        let span = op.span();
        let types = ["left", "right"].map(|side| private(side, self.scopes.new_label()));
        let [left, right] = &types;
        self.preamble.extend(
            generated!(span=> let (#left, #right) = (__alpaka::Hole::OPEN, __alpaka::Hole::OPEN);),
        );
        // Whichever operand rustc evaluates first gives the answer.
        let is_place_first = self.literal(generated! {span=> {
            #[allow(unreachable_code, clippy::all)]
            let __answer = '__order: {
                *{ break '__order true; &mut #left.example() } #op { break '__order false; #right.example() };
                false
            };
            __answer
        }});
        let late = value_first(self, place, Some(&types));
        // For primitives that form must compile too, so it cannot hold a borrow that the value needs.
        let early = if is_rebound || uses_lent(value, root(place)) {
            let site = site(span);
            Both {
                native: generated!(span=> ::core::panic!(#ENTANGLED)),
                ast: quote!(Expr::Refused(#ENTANGLED, #site)),
            }
        } else {
            self.scoped(|lowering| lowering.place_first(span, &parts, &named, &value_first))
        };
        let [(first, first_ast), (early, early_ast), (late, late_ast)] =
            [is_place_first, early, late].map(|Both { native, ast }| (native, ast));
        Both {
            native: generated!(span=> (if #first { #early } else { #late })),
            ast: quote!(Expr::If(&[Condition::Holds(#first_ast)], &#early_ast, &#late_ast)),
        }
    }

    /// Evaluates the `parts` of `place`, checks its subscripts, and then does the rest.
    fn place_first(
        &mut self,
        span: Span,
        parts: &[(Pat, &Expr)],
        place: &Expr,
        value_first: &impl Fn(&mut Self, &Expr, Option<&[Ident; 2]>) -> Both,
    ) -> Both {
        let [(pattern, part), rest @ ..] = parts else {
            let (check, update) = (
                self.desugared(generated!(span=> { let _ = &#place; })),
                value_first(self, place, None),
            );
            let (natives, asts) = Both::unzip([check, update]);
            return Both {
                native: generated!(span=> { #(#natives;)* }),
                ast: quote!(Expr::Block(&[#(#asts),*])),
            };
        };
        let Both {
            native: value,
            ast: value_ast,
        } = self.expr(part);
        let pattern_ast = self.pattern(pattern, None);
        let Both { native, ast } = self.place_first(span, rest, place, value_first);
        Both {
            native: generated!(span=> match #value { #[allow(unused_mut)] #pattern => #native }),
            ast: quote!(Expr::Block(&[Expr::Bind(#pattern_ast, Some(&#value_ast), None), #ast])),
        }
    }
}
