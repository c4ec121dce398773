//! Expressions that are neither places, calls nor control flow.

use super::coercion::{gives_no_reference, joins_references, may_give_reference};
use super::control::leading_attributes;
use super::place::Access;
use super::{Both, Lowering, generated, optional, private, self_name, ungrouped};
use crate::derive::member_name;
use crate::function::inline;
use crate::options::is_in_core;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{
    Attribute, Expr, ExprArray, ExprCast, ExprClosure, ExprLit, ExprPath, ExprRange, ExprReference,
    ExprRepeat, ExprStruct, ExprTuple, ExprUnary, ExprUnsafe, FieldValue, Lit, Pat, RangeLimits,
    UnOp,
};

/// Whether it is a literal, under any signs. rustc gives such a one its type from a cast around it.
fn is_literal(expr: &Expr) -> bool {
    match ungrouped(expr) {
        Expr::Lit(literal) => !matches!(literal.lit, Lit::Str(_) | Lit::ByteStr(_) | Lit::CStr(_)),
        Expr::Unary(ExprUnary {
            op: UnOp::Neg(_) | UnOp::Not(_),
            expr,
            attrs: _,
        }) => is_literal(expr),
        Expr::Block(block) if block.label.is_none() => {
            matches!(&block.block.stmts[..], [syn::Stmt::Expr(last, None)] if is_literal(last))
        }
        _ => false,
    }
}

impl Lowering<'_> {
    /// An expression for its value. The native form may lack the parentheses that an operand needs.
    pub(super) fn expr(&mut self, expr: &Expr) -> Both {
        let lowered = self.untyped(expr);
        if joins_references(expr) {
            self.typed(expr, lowered)
        } else {
            lowered
        }
    }

    fn untyped(&mut self, expr: &Expr) -> Both {
        match expr {
            Expr::Lit(ExprLit { lit, attrs: _ })
                if matches!(lit, Lit::Str(_) | Lit::ByteStr(_)) =>
            {
                self.constant(lit, lit.span())
            }
            Expr::Lit(ExprLit {
                lit: Lit::CStr(lit),
                attrs: _,
            }) => Both::refused(
                lit,
                "kernels have no C strings; write a byte string such as `b\"text\"`",
            ),
            _ if is_literal(expr) => self.literal(expr),
            Expr::Cast(cast) if is_literal(&cast.expr) => self.literal(expr),
            Expr::Group(group) => self.expr(&group.expr),
            Expr::Paren(paren) => self.expr(&paren.expr),
            Expr::Path(path) => self.path(path),
            Expr::Const(block) => self.constant(block, block.const_token.span),
            Expr::Field(_)
            | Expr::Index(_)
            | Expr::Unary(ExprUnary {
                op: UnOp::Deref(_), ..
            }) => self.read(expr),
            Expr::Reference(ExprReference {
                attrs: _,
                and_token,
                mutability,
                expr,
            }) => {
                let mutable = mutability.is_some();
                let Both { native, ast } = match ungrouped(expr) {
                    // rustc hands the expected type on to these, and coerces their results.
                    Expr::Block(_) | Expr::Unsafe(_) | Expr::If(_) | Expr::Match(_)
                        if may_give_reference(expr) =>
                    {
                        self.coerced(expr)
                    }
                    _ if mutable => self.place(expr, &mut Access::Write),
                    _ => self.place(expr, &mut Access::Read),
                };
                Both {
                    native: generated!(and_token.span=> &#mutability #native),
                    ast: quote!(Expr::Borrow { place: &#ast, mutable: #mutable }),
                }
            }
            Expr::Assign(assign) => self.assign(assign),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Cast(ExprCast {
                attrs: _,
                expr,
                as_token,
                ty,
            }) => {
                let Both { native, ast } = self.expr(expr);
                let (native, link) = self.linked(
                    "cast",
                    as_token.span,
                    &generated!(as_token.span=> (#native) as #ty),
                );
                Both {
                    native,
                    ast: quote!(Expr::Cast(&#ast, #link)),
                }
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) => {
                let Both { native, ast } = self.closure(closure);
                Both {
                    native: generated!(closure.inputs_begin.span=> __alpaka::closure(#native)),
                    ast,
                }
            }
            Expr::Tuple(ExprTuple {
                attrs: _,
                paren_token,
                elems,
            }) => {
                let (native, ast) = Both::unzip(elems.iter().map(|part| self.part(part)));
                Both {
                    native: generated!(paren_token.span.join()=> (#(#native,)*)),
                    ast: quote!(Expr::Tuple(&[#(#ast),*])),
                }
            }
            Expr::Array(array) => self.array(array, !array.elems.iter().any(gives_no_reference)),
            Expr::Repeat(ExprRepeat {
                attrs: _,
                bracket_token,
                expr,
                semi_token: _,
                len,
            }) => {
                let (Both { native, ast }, span) = (self.expr(expr), bracket_token.span.join());
                let (native, link) =
                    self.linked("length", span, &generated!(span=> [#native; #len]));
                Both {
                    native,
                    ast: quote!(Expr::Repeat(&#ast, #link)),
                }
            }
            Expr::Struct(structure) => self.structure(expr, structure),
            Expr::Range(range) => self.range(range),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Block(block) => self.labelled_block(block),
            Expr::If(branch) => self.branch(branch),
            Expr::Match(arms) => self.match_arms(arms),
            Expr::Loop(repeat) => self.endless_loop(repeat),
            Expr::While(repeat) => self.while_loop(repeat),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(exit) => self.break_out(exit),
            Expr::Continue(next) => self.continue_on(next),
            Expr::Return(exit) => self.return_from(exit),
            Expr::Try(attempt) => {
                let (operand, span) = (&attempt.expr, attempt.question_token.span);
                self.desugared(generated! {span=>
                    match <_ as __alpaka::Try>::branch(#operand) {
                        ::core::result::Result::Ok(__output) => __output,
                        ::core::result::Result::Err(__residual) => return <_ as __alpaka::FromResidual<_>>::from_residual(__residual),
                    }
                })
            }
            Expr::Unsafe(ExprUnsafe {
                attrs: _,
                unsafe_token,
                block,
            }) => {
                let Both { native, ast } = self.block(block);
                Both {
                    native: quote!(#unsafe_token #native),
                    ast,
                }
            }
            Expr::RawAddr(_) => Both::refused(
                expr,
                "kernels have no raw pointers; use a reference or a view",
            ),
            Expr::Async(_) | Expr::Await(_) => Both::refused(expr, "device code cannot be `async`"),
            _ => Both::refused(expr, "kernels do not have this kind of expression"),
        }
    }

    /// Lowers code that the macro wrote in the user's language.
    pub(super) fn desugared(&mut self, code: TokenStream) -> Both {
        syn::parse2(code).map_or_else(Both::from, |expr| self.expr(&expr))
    }

    /// Refuses a `#[cfg]` that [`crate::conditional`] has left: the macro sees the code that it would remove, and the twin would keep it.
    pub(super) fn check_attributes(&mut self, attrs: &[Attribute]) {
        let names = ["cfg", "cfg_attr", "r#cfg", "r#cfg_attr"];
        let conditional = attrs
            .iter()
            .filter(|attr| names.iter().any(|name| attr.path().is_ident(name)));
        self.errors.extend(conditional.map(|attr| syn::Error::new_spanned(attr, "a kernel cannot have `#[cfg]` here; put it on a statement of a `#[device]` function, or write `if cfg!(..)`")));
    }

    /// A literal is bound before the body, so that both forms share it and its later use types it.
    pub(super) fn literal(&mut self, literal: impl ToTokens) -> Both {
        let (span, link) = (literal.span(), self.links.len());
        let name = format_ident!(
            "{}",
            private("literal", link),
            span = Span::mixed_site().located_at(span)
        );
        self.preamble
            .extend(generated!(span=> let #name = #literal;));
        self.links
            .push(generated!(span=> __alpaka::Link::literal(#name)));
        Both {
            native: name.into_token_stream(),
            ast: quote!(Expr::Constant(#link)),
        }
    }

    /// A constant stays where it is, since it may name an item of the block. A closure carries it out.
    fn constant(&mut self, constant: impl ToTokens, span: Span) -> Both {
        let (closure, link) = self.linked("constant", span, &generated!(span=> || #constant));
        Both {
            native: generated!(span=> (#closure)()),
            ast: quote!(Expr::Constant(#link)),
        }
    }

    /// A constant that is borrowed or indexed stays as it is, so that the borrow can be `'static`.
    pub(super) fn constant_place(&mut self, path: &ExprPath) -> Both {
        let (statement, link) = self.link(
            if is_in_core() {
                "constant"
            } else {
                "__constant"
            },
            path.span(),
            generated!(path.span()=> (|| #path)),
        );
        self.hoisted.extend(statement);
        Both {
            native: path.to_token_stream(),
            ast: quote!(Expr::Constant(#link)),
        }
    }

    /// The parts of a tuple, an array or a call, where `#[cfg]` could remove one.
    pub(super) fn listed(&mut self, part: &Expr) -> Both {
        self.check_attributes(&leading_attributes(part));
        self.expr(part)
    }

    /// A [`listed`](Self::listed) part that rustc may coerce.
    pub(super) fn part(&mut self, part: &Expr) -> Both {
        self.check_attributes(&leading_attributes(part));
        self.coerced(part)
    }

    pub(super) fn array(
        &mut self,
        ExprArray {
            attrs: _,
            bracket_token,
            elems,
        }: &ExprArray,
        may_hold_references: bool,
    ) -> Both {
        // A later item may have fewer references than rustc expects of it, so only the first is typed.
        let (native, ast) = Both::unzip(elems.iter().enumerate().map(|(position, item)| {
            if position == 0 && may_hold_references {
                self.part(item)
            } else {
                self.listed(item)
            }
        }));
        Both {
            native: generated!(bracket_token.span.join()=> [#(#native),*]),
            ast: quote!(Expr::Array(&[#(#ast),*])),
        }
    }

    /// The local that a path names, if it does.
    pub(super) fn local(&mut self, path: &ExprPath) -> Option<Both> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        if name == "self" && self.scopes.captures.is_none() {
            self.scopes.lookup(&self_name(name.span()))
        } else {
            self.scopes.lookup(name)
        }
    }

    /// `None`, whose payload need not be data.
    fn none(&mut self, path: &ExprPath) -> Both {
        if is_in_core() {
            return Both {
                native: path.to_token_stream(),
                ast: quote!(Expr::None),
            };
        }
        let span = path.span();
        let (closure, link) = self.linked("__none", span, &generated!(span=> || #path));
        Both {
            native: generated!(span=> (#closure)()),
            ast: quote!(Expr::Constant(#link)),
        }
    }

    fn path(&mut self, path: &ExprPath) -> Both {
        if super::ends_in(&path.path, "None") {
            return self.none(path);
        }
        self.local(path).unwrap_or_else(|| {
            self.constant(
                path,
                path.path
                    .segments
                    .last()
                    .map_or_else(Span::call_site, |last| last.ident.span()),
            )
        })
    }

    pub(super) fn structure(
        &mut self,
        source: &Expr,
        ExprStruct {
            attrs: _,
            qself,
            path,
            brace_token,
            fields,
            dot2_token,
            rest,
        }: &ExprStruct,
    ) -> Both {
        let (mut natives, mut asts) = (Vec::new(), Vec::new());
        for FieldValue {
            attrs,
            member,
            colon_token: _,
            expr,
        } in fields
        {
            self.check_attributes(attrs);
            let (Both { native, ast }, name) = (self.coerced(expr), member_name(member));
            natives.push(generated!(member.span()=> #member: #native));
            asts.push(quote!((#name, #ast)));
        }
        let (rest_native, rest_ast) = rest
            .as_ref()
            .map(|rest| self.expr(rest))
            .map(|Both { native, ast }| (native, quote!(&#ast)))
            .unzip();
        let (path, rest_ast) = (
            ExprPath {
                attrs: Vec::new(),
                qself: qself.clone(),
                path: path.clone(),
            },
            optional(rest_ast),
        );
        let name = (path.path.segments.last())
            .map(|last| super::pattern::variant_name(&path.path, &last.ident));
        let literal = generated!(brace_token.span.join()=> (#path { #(#natives,)* #dot2_token #rest_native }));
        let (native, link) = self.expected("structure", (source, path.span()), &literal);
        Both {
            native,
            ast: quote!(Expr::Struct { ty: #link, name: #name, fields: &[#(#asts),*], rest: #rest_ast }),
        }
    }

    fn range(
        &mut self,
        ExprRange {
            attrs: _,
            start,
            limits,
            end,
        }: &ExprRange,
    ) -> Both {
        let [(start, start_ast), (end, end_ast)] = [start, end].map(|bound| {
            let (native, ast) = bound
                .as_ref()
                .map(|bound| self.expr(bound))
                .map(|Both { native, ast }| (generated!(limits.span()=> (#native)), quote!(&#ast)))
                .unzip();
            (native, optional(ast))
        });
        let inclusive = matches!(limits, RangeLimits::Closed(_));
        Both {
            native: generated!(limits.span()=> (#start #limits #end)),
            ast: quote!(Expr::Range { start: #start_ast, end: #end_ast, inclusive: #inclusive }),
        }
    }

    /// The twin's pattern for a parameter, with the link to its type. That needs a name for the whole of it.
    fn closure_param(
        &mut self,
        position: usize,
        input: &mut Pat,
        prologue: &mut TokenStream,
    ) -> TokenStream {
        let pattern = match input {
            Pat::Type(typed) => &mut *typed.pat,
            untyped => untyped,
        };
        let (ast, span) = (self.pattern(pattern, None), pattern.span());
        let (name, binding) = match pattern {
            Pat::Ident(whole) if whole.subpat.is_none() => (whole.ident.clone(), None),
            _ => {
                let name = private("param", position);
                let parts = std::mem::replace(pattern, syn::parse_quote!(#name));
                (name.clone(), Some(generated!(span=> let #parts = #name;)))
            }
        };
        let (statement, link) = self.link("ty", span, name);
        prologue.extend(quote!(#statement #binding));
        quote!((#ast, #link))
    }

    /// A closure, with an attribute that only an argument may have.
    pub(super) fn closure(&mut self, closure: &ExprClosure) -> Both {
        let ExprClosure {
            attrs: _,
            lifetimes,
            modifiers: _,
            constness,
            asyncness,
            capture,
            inputs_begin,
            inputs,
            inputs_end,
            output,
            body,
        } = closure;
        if asyncness.is_some() || constness.is_some() {
            return Both::refused(closure, "kernels have only plain closures");
        }
        let (outer_names, outer_locals, outer_uses) = (
            self.scopes.names.len(),
            self.scopes.locals(),
            self.scopes.used.len(),
        );
        let (mut inputs, mut prologue) = (inputs.clone(), TokenStream::new());
        let params: Vec<_> = (inputs.iter_mut().enumerate())
            .map(|(position, input)| self.closure_param(position, input, &mut prologue))
            .collect();
        let Both { native, mut ast } = self.returning(None, |lowering| lowering.expr(body));
        if !gives_no_reference(body) {
            let (span, (hole, link)) = (inputs_end.span, self.hole("ty", inputs_end.span));
            prologue.extend(generated!(span=> #[allow(unreachable_code)] if false { loop {} return #hole.example(); }));
            ast = quote!(Expr::Typed(&#ast, #link));
        }
        self.scopes.names.truncate(outer_names);
        let mut captures: Vec<_> = self.scopes.used[outer_uses..]
            .iter()
            .filter(|&&local| local < outer_locals || self.scopes.is_capture(local))
            .collect();
        captures.sort_unstable();
        captures.dedup();
        let (inline, is_move) = (inline(), capture.is_some());
        // Natively it would borrow its literals, and so could not be returned.
        let capture =
            (is_move || captures.is_empty()).then(|| generated!(inputs_begin.span=> move));
        Both {
            native: generated!(inputs_begin.span=> #inline #lifetimes #capture #inputs_begin #inputs #inputs_end #output { #prologue #native }),
            ast: quote!(Expr::Closure(&Closure { params: &[#(#params),*], body: #ast, captures: &[#(#captures),*], is_move: #is_move })),
        }
    }
}
