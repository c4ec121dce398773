//! Places, and assignment. See `alpaka_frontend::native::place` for why an index becomes a chain of calls.

use super::order::rebinds;
use super::{Both, Lowering, argument, generated, optional, private, site, ungrouped};
use crate::derive::member_name;
use crate::options::is_in_core;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprAssign, ExprField, ExprIndex, ExprUnary, Ident, UnOp};

/// What is done with a place.
pub enum Access {
    Read,
    Write,
    /// A method is called on it. Each index needs one of these slots around the call, and a statement that links it.
    Receiver(Vec<(Ident, TokenStream)>),
}

/// Whether the place is an element, or a field of one.
pub fn is_indexed(place: &Expr) -> bool {
    match ungrouped(place) {
        Expr::Field(field) => is_indexed(&field.base),
        other => matches!(other, Expr::Index(_)),
    }
}

/// Whether the place is a range of elements.
fn is_range(place: &Expr) -> bool {
    matches!(ungrouped(place), Expr::Index(index) if matches!(ungrouped(&index.index), Expr::Range(_)))
}

/// Whether it is a place or a literal, so that evaluating it changes nothing.
pub fn is_inert(place: &Expr) -> bool {
    match ungrouped(place) {
        Expr::Field(field) => is_inert(&field.base),
        Expr::Index(index) => is_inert(&index.expr) && is_inert(&index.index),
        Expr::Unary(ExprUnary {
            op: UnOp::Deref(_),
            expr,
            attrs: _,
        }) => is_inert(expr),
        other => matches!(other, Expr::Path(_) | Expr::Lit(_)),
    }
}

/// The calls that reach an indexed place.
pub struct Chain {
    /// Indices that are evaluated first, because they may read what the chain then borrows mutably.
    early: Vec<(Ident, TokenStream)>,
    may_evaluate_early: bool,
    calls: TokenStream,
    ast: TokenStream,
}

impl Chain {
    /// The place in the twin, which must check and evaluate in the same order.
    pub fn twin(&self) -> TokenStream {
        let ast = &self.ast;
        if self.early.is_empty() {
            ast.clone()
        } else {
            quote!(Expr::IndicesFirst(&#ast))
        }
    }

    /// The chain, ending in the call `last`.
    pub fn then(&self, span: Span, last: &TokenStream) -> TokenStream {
        let calls = &self.calls;
        self.early.iter().rfold(
            generated!(span=> #calls.#last),
            |inner, (name, index)| generated!(span=> match #index { #name => #inner }),
        )
    }
}

impl Lowering<'_> {
    /// The value at a place.
    pub(super) fn read(&mut self, place: &Expr) -> Both {
        if is_indexed(place) {
            let (chain, span) = (self.chain(place, false), last_span(place));
            return Both {
                native: chain.then(span, &quote_spanned!(span=> __load())),
                ast: chain.twin(),
            };
        }
        self.place(place, &mut Access::Read)
    }

    /// What a pattern is matched against: the place itself, so that nothing moves, or an element's value.
    pub(super) fn subject(&mut self, subject: &Expr) -> Both {
        match ungrouped(subject) {
            Expr::Unary(ExprUnary {
                op: UnOp::Deref(_), ..
            }) => self.place(subject, &mut Access::Read),
            _ if is_range(subject) => self.place(subject, &mut Access::Read),
            // A guard may change the element, and the native arms go on with the value that was read.
            _ if is_indexed(subject) => {
                let Both { native, ast } = self.expr(subject);
                Both {
                    native,
                    ast: quote!(Expr::Block(&[#ast])),
                }
            }
            _ => self.expr(subject),
        }
    }

    /// A native place expression, which can be an operand as it stands.
    pub(super) fn place(&mut self, place: &Expr, access: &mut Access) -> Both {
        let place = ungrouped(place);
        match (place, &mut *access) {
            // A true subscript, so that `let part = &[a, b][..n]` keeps the array alive.
            (Expr::Index(range), Access::Read | Access::Write)
                if is_range(place)
                    && matches!(ungrouped(&range.expr), Expr::Array(_) | Expr::Repeat(_)) =>
            {
                let span = range.bracket_token.span.open();
                let ([base, index], site) = (
                    [self.place(&range.expr, access), self.expr(&range.index)],
                    site(span),
                );
                let (at, array, base, index) = (index.native, base.native, base.ast, index.ast);
                let at = generated!(span=> __alpaka::At::range(#at));
                Both {
                    native: quote_spanned!(span=> (#array)[#at]),
                    ast: quote!(Expr::Index(&#base, &#index, ::core::option::Option::None, #site)),
                }
            }
            (_, Access::Read | Access::Write) if is_indexed(place) => {
                let (writes, span) = (matches!(access, Access::Write), last_span(place));
                let chain = self.chain(place, writes);
                let borrow = chain.then(
                    span,
                    &if writes {
                        generated!(span=> __borrow_mut())
                    } else {
                        generated!(span=> __borrow())
                    },
                );
                Both {
                    native: generated!(span=> (*#borrow)),
                    ast: chain.twin(),
                }
            }
            (
                Expr::Index(ExprIndex {
                    attrs: _,
                    expr,
                    bracket_token,
                    index,
                }),
                Access::Receiver(slots),
            ) => {
                let (slot, span) = (
                    private("slot", self.scopes.new_label()),
                    bracket_token.span.open(),
                );
                let (statement, link) = (!is_in_core())
                    .then(|| self.link("__subscript", span, &slot))
                    .unzip();
                slots.push((slot.clone(), statement.unwrap_or_default()));
                let link = optional(link);
                let (
                    Both {
                        native: base,
                        ast: base_ast,
                    },
                    Both {
                        native: index,
                        ast: index_ast,
                    },
                ) = (self.place(expr, access), self.index(index, Some(expr)));
                let (at, site) = (generated!(span=> #slot.at(#index)), site(span));
                Both {
                    native: quote_spanned!(span=> (#base)[#at]),
                    ast: quote!(Expr::Index(&#base_ast, &#index_ast, #link, #site)),
                }
            }
            (
                Expr::Field(ExprField {
                    attrs: _,
                    base,
                    dot_token,
                    member,
                }),
                _,
            ) => {
                let (Both { native, ast }, name) = (self.place(base, access), member_name(member));
                Both {
                    native: quote!(#native #dot_token #member),
                    ast: quote!(Expr::Field(&#ast, #name)),
                }
            }
            (
                Expr::Unary(ExprUnary {
                    attrs: _,
                    op: UnOp::Deref(star),
                    expr,
                }),
                _,
            ) => {
                let Both { native, ast } = self.place(expr, access);
                Both {
                    native: generated!(star.span=> (#star #native)),
                    ast: quote!(Expr::Deref(&#ast)),
                }
            }
            (Expr::Path(path), _) if let Some(local) = self.local(path) => local,
            (Expr::Path(path), _)
                if path
                    .path
                    .segments
                    .last()
                    .is_some_and(|last| last.ident != "None") =>
            {
                self.constant_place(path)
            }
            (Expr::Lit(_) | Expr::Unary(_) | Expr::Cast(_) | Expr::Block(_), _) => {
                // A literal is a variable natively, and a borrow must not reach that.
                let Both { native, ast } = self.expr(place);
                Both {
                    native: generated!(place.span()=> ({ #native })),
                    ast,
                }
            }
            _ => {
                let Both { native, ast } = self.expr(place);
                let span = last_span(place);
                let native = argument(span, native);
                Both {
                    native: generated!(span=> (#native)),
                    ast,
                }
            }
        }
    }

    /// `base` is what it indexes, if that is evaluated first.
    fn index(&mut self, index: &Expr, base: Option<&Expr>) -> Both {
        match ungrouped(index) {
            // Rust would go on with the new value for an array, and with the old one for a view.
            _ if base.is_some_and(|base| rebinds(index, base)) => Both::refused(
                index,
                "this index assigns to what it indexes; do that in a statement of its own",
            ),
            Expr::Array(subscripts)
                if (2..=4).contains(&subscripts.elems.len()) && !is_in_core() =>
            {
                let (native, ast) =
                    Both::unzip(subscripts.elems.iter().map(|number| self.listed(number)));
                Both {
                    native: generated!(subscripts.bracket_token.span.join()=> __alpaka::Subscripts((#(#native),*)).__joined()),
                    ast: quote!(Expr::Array(&[#(#ast),*])),
                }
            }
            Expr::Array(subscripts) => self.array(subscripts, false),
            _ => self.expr(index),
        }
    }

    /// A chain that starts anew from a reference to the place, as a range of an element needs.
    fn borrowed(&mut self, place: &Expr, writes: bool) -> Chain {
        let Both { native, ast } = self.place(
            place,
            &mut if writes { Access::Write } else { Access::Read },
        );
        Chain {
            early: Vec::new(),
            may_evaluate_early: false,
            calls: native,
            ast: quote!(Expr::Deref(&Expr::Borrow { place: &#ast, mutable: #writes })),
        }
    }

    /// The chain for a place that [`is_indexed`], or the start of one.
    pub(super) fn chain(&mut self, place: &Expr, writes: bool) -> Chain {
        match ungrouped(place) {
            Expr::Index(ExprIndex {
                attrs: _,
                expr,
                bracket_token,
                index,
            }) => {
                let Chain {
                    mut early,
                    may_evaluate_early,
                    calls,
                    ast,
                } = if is_range(place) && is_indexed(expr) {
                    self.borrowed(expr, writes)
                } else {
                    self.chain(expr, writes)
                };
                let (
                    Both {
                        native: mut index,
                        ast: index_ast,
                    },
                    span,
                ) = (
                    self.index(index, (!may_evaluate_early).then_some(expr)),
                    bracket_token.span.open(),
                );
                if may_evaluate_early {
                    let name = quote::format_ident!(
                        "__index{}",
                        early.len(),
                        span = Span::mixed_site().located_at(span)
                    );
                    early.push((
                        name.clone(),
                        std::mem::replace(&mut index, name.into_token_stream()),
                    ));
                }
                let index = argument(span, index);
                let (method, site) = (
                    Ident::new(if writes { "__at_mut" } else { "__at" }, span),
                    site(span),
                );
                let (linked, link) = (!is_in_core()).then(|| {
                    let (hole, link) = self.hole("__subscript", span);
                    (generated!(span=> .__linked(if false { #[allow(unreachable_code)] { loop {} #hole } } else { __alpaka::Hole::OPEN })), link)
                }).unzip();
                let link = optional(link);
                Chain {
                    early,
                    may_evaluate_early,
                    calls: quote_spanned!(span=> #calls.#method(#index) #linked),
                    ast: quote!(Expr::Index(&#ast, &#index_ast, #link, #site)),
                }
            }
            Expr::Field(ExprField {
                attrs: _,
                base,
                dot_token: _,
                member,
            }) if is_indexed(base) => {
                let (chain, name, span) =
                    (self.chain(base, writes), member_name(member), member.span());
                let (method, kind) = if writes {
                    (quote!(__field_mut), quote!(mut))
                } else {
                    (quote!(__field), quote!(const))
                };
                let (calls, ast, keyword) = (&chain.calls, &chain.ast, quote!(unsafe));
                // The closure only names a field of what it is given, which is all that `FieldOf::new` asks.
                let calls = generated!(span=> #calls.#method(|__whole| #keyword { __alpaka::FieldOf::new(&raw #kind (*__whole).#member) }, |__whole| { let _ = &__whole.#member; }));
                Chain {
                    calls,
                    ast: quote!(Expr::Field(&#ast, #name)),
                    ..chain
                }
            }
            root => {
                let Both { native, ast } =
                    self.place(root, &mut if writes { Access::Write } else { Access::Read });
                Chain {
                    early: Vec::new(),
                    may_evaluate_early: writes && is_inert(root),
                    calls: native,
                    ast,
                }
            }
        }
    }

    pub(super) fn assign(
        &mut self,
        ExprAssign {
            attrs: _,
            left,
            eq_token,
            right,
        }: &ExprAssign,
    ) -> Both {
        let span = eq_token.span;
        if matches!(
            ungrouped(left),
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Infer(_)
        ) {
            let mut assignments = Vec::new();
            let pattern = assignee(left, &mut assignments);
            return self.desugared(generated!(span=> { let #pattern = #right; #(#assignments;)* }));
        }
        let Both {
            native: value,
            ast: value_ast,
        } = match ungrouped(left) {
            // Staging has no place yet to take the type from.
            Expr::Path(path)
                if self
                    .scopes
                    .valueless
                    .iter()
                    .any(|local| path.path.is_ident(local)) =>
            {
                self.coerced(right)
            }
            _ => self.expr(right),
        };
        let Both { native, ast } = if is_indexed(left) {
            let chain = self.chain(left, true);
            let store = chain.then(span, &generated!(span=> __store(__stored)));
            Both {
                native: generated!(span=> match #value { __stored => #store }),
                ast: chain.twin(),
            }
        } else {
            let Both { native, ast } = self.place(left, &mut Access::Write);
            Both {
                native: generated!(span=> #native = #value),
                ast,
            }
        };
        Both {
            native,
            ast: quote!(Expr::Assign(&#ast, &#value_ast)),
        }
    }
}

/// A token of the expression that is cheap to find.
pub fn last_span(expr: &Expr) -> Span {
    match ungrouped(expr) {
        Expr::Index(index) => index.bracket_token.span.join(),
        Expr::Field(field) => field.member.span(),
        Expr::MethodCall(call) => call.method.span(),
        Expr::If(branch) => branch.if_token.span,
        Expr::Match(arms) => arms.match_token.span,
        other => other.span(),
    }
}

/// The pattern for the left of a destructuring assignment. Each place in it gets a name and an assignment.
fn assignee(left: &Expr, assignments: &mut Vec<TokenStream>) -> TokenStream {
    let mut parts = |parts: &mut dyn Iterator<Item = &Expr>| {
        parts
            .map(|part| assignee(part, assignments))
            .collect::<Vec<_>>()
    };
    match ungrouped(left) {
        Expr::Tuple(tuple) => {
            let parts = parts(&mut tuple.elems.iter());
            quote!((#(#parts,)*))
        }
        Expr::Array(array) => {
            let parts = parts(&mut array.elems.iter());
            quote!([#(#parts),*])
        }
        Expr::Call(call) => {
            let (path, parts) = (&call.func, parts(&mut call.args.iter()));
            quote!(#path(#(#parts),*))
        }
        Expr::Struct(structure) => {
            let (path, members, rest) = (
                &structure.path,
                structure.fields.iter().map(|field| &field.member),
                &structure.dot2_token,
            );
            let parts = parts(&mut structure.fields.iter().map(|field| &field.expr));
            quote!(#path { #(#members: #parts,)* #rest })
        }
        skipped @ (Expr::Infer(_) | Expr::Range(_)) => skipped.to_token_stream(),
        place => {
            let name = private("part", assignments.len());
            assignments.push(generated!(place.span()=> #place = #name));
            name.into_token_stream()
        }
    }
}
