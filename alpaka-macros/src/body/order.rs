//! The order of `place op= value`.
//!
//! Rust evaluates the value first if both sides are primitives, and the place first otherwise, also for a
//! type parameter. The macro sees no types. So where the order could show, it writes both, and a `bool`
//! that rustc works out picks one.
//!
//! Both must pass the borrow checker, so the second evaluates only the subscripts first. A place that
//! starts with a call, or whose reference the value reassigns, keeps the value first, and staging refuses
//! the kernel if that would show.

use super::operator::is_assignment;
use super::place::is_indexed;
use super::{Both, Lowering, generated, holds_within, private, ungrouped};
use crate::derive::member_name;
use proc_macro2::Span;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprField, ExprIndex, ExprUnary, Ident, UnOp, parse_quote};

/// Asks rustc for the order of one `op=`.
pub struct OrderProbe {
    /// Holes for the two operands.
    pub types: [Ident; 2],
    /// The link to the answer, if staging must check that the order does not show.
    pub is_reordered: Option<usize>,
}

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

/// The place with a new name for each subscript. `subscripts` gets those, in the order of their evaluation.
fn with_named_subscripts<'a>(place: &'a Expr, subscripts: &mut Vec<(Ident, &'a Expr)>) -> Expr {
    let mut renamed = ungrouped(place).clone();
    if let (
        Some(base),
        Expr::Field(ExprField { base: new, .. })
        | Expr::Index(ExprIndex { expr: new, .. })
        | Expr::Unary(ExprUnary { expr: new, .. }),
    ) = (base(place), &mut renamed)
    {
        **new = with_named_subscripts(base, subscripts);
    }
    if let (Expr::Index(index), Expr::Index(new)) = (ungrouped(place), &mut renamed) {
        let name = private("subscript", subscripts.len());
        *new.index = parse_quote!(#name);
        subscripts.push((name, &index.index));
    }
    renamed
}

fn root(place: &Expr) -> &Expr {
    base(place).map_or(ungrouped(place), root)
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

    /// `place op= value`. `value_first` lowers that for a place.
    pub(super) fn in_order(
        &mut self,
        place: &Expr,
        op: &BinOp,
        value: &Expr,
        value_first: impl Fn(&mut Self, &Expr, Option<&OrderProbe>) -> Both,
    ) -> Both {
        let mut subscripts = Vec::new();
        let named = with_named_subscripts(place, &mut subscripts);
        let computed_root = Some(root(place)).filter(|root| !matches!(root, Expr::Path(_)));
        let is_rebound = base(place).is_some_and(|base| rebinds(value, base));
        let affects = |a: &Expr, b: &Expr| may_act(a) && !self.is_steady(b);
        let mut parts = subscripts.iter().map(|named| named.1).chain(computed_root);
        let order_shows = is_rebound
            || (is_indexed(place) && holds_within(value, is_jump))
            || parts.any(|part| affects(part, value) || affects(value, part));
        if !order_shows {
            return value_first(self, place, None);
        }

        let span = op.span();
        let types = ["left", "right"].map(|side| private(side, self.scopes.new_label()));
        let [left, right] = &types;
        self.preamble.extend(
            generated!(span=> let (#left, #right) = (__alpaka::Hole::OPEN, __alpaka::Hole::OPEN);),
        );
        let answer = self.links.len();
        // Whichever operand rustc evaluates first gives the answer.
        let is_place_first = self.literal(generated! {span=> {
            #[allow(unreachable_code, clippy::all)]
            let __answer = '__order: {
                *{ break '__order true; &mut #left.example() } #op { break '__order false; #right.example() };
                false
            };
            __answer
        }});
        let is_reordered = (is_rebound || computed_root.is_some()).then_some(answer);
        let late = value_first(
            self,
            place,
            Some(&OrderProbe {
                types,
                is_reordered,
            }),
        );
        if is_reordered.is_some() {
            return late;
        }
        let early =
            self.scoped(|lowering| lowering.place_first(span, &subscripts, &named, &value_first));
        let [(first, first_ast), (early, early_ast), (late, late_ast)] =
            [is_place_first, early, late].map(|Both { native, ast }| (native, ast));
        Both {
            native: generated!(span=> (if #first { #early } else { #late })),
            ast: quote!(Expr::If(&[Condition::Holds(#first_ast)], &#early_ast, &#late_ast)),
        }
    }

    /// Evaluates the `subscripts` of `place`, checks them, and then does the rest.
    fn place_first(
        &mut self,
        span: Span,
        subscripts: &[(Ident, &Expr)],
        place: &Expr,
        value_first: &impl Fn(&mut Self, &Expr, Option<&OrderProbe>) -> Both,
    ) -> Both {
        let [(name, subscript), rest @ ..] = subscripts else {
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
        } = self.expr(subscript);
        let pattern_ast = self.pattern(&parse_quote!(#name), None);
        let Both { native, ast } = self.place_first(span, rest, place, value_first);
        Both {
            native: generated!(span=> match #value { #name => #native }),
            ast: quote!(Expr::Block(&[Expr::Bind(#pattern_ast, Some(&#value_ast), None), #ast])),
        }
    }
}
