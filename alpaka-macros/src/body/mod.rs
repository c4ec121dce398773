//! Writes a body twice: as Rust, and as the syntax tree of its twin.
//!
//! The Rust is the user's, with three changes: calls and operators go to the hidden forms, indexed
//! places become chains of calls, and holes pick up the types that the twin needs. rustc checks it
//! once, so each mistake is reported once. Syntax is matched without `..`, so that nothing is lost.

mod call;
mod coercion;
mod control;
mod expr;
mod loops;
mod macros;
mod missing;
mod operator;
mod operator_methods;
mod order;
mod pattern;
mod place;
mod scope;
mod std_methods;
mod values;

use crate::function::inline;
use crate::options::is_in_core;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use scope::Scopes;
use std::collections::BTreeMap;
use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprClosure, Ident, Lifetime, Pat, Path, ReturnType, Type};

/// Quotes tokens that errors show at `span`, but that are the macro's to hygiene and to lints.
macro_rules! generated {
    ($span:expr => $($tokens:tt)*) => {
        quote::quote_spanned!(proc_macro2::Span::mixed_site().located_at($span)=> $($tokens)*)
    };
}
use generated;

/// The methods of `Acc` that declare memory.
const DECLARATIONS: [&str; 3] = ["shared", "shared_view", "per_element"];

fn ends_in(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

/// A name that the user's code cannot see.
fn private(name: &str, number: usize) -> Ident {
    format_ident!("__{name}{number}", span = Span::mixed_site())
}

/// What `self` is called in a body, which is a closure.
pub fn self_name(span: Span) -> Ident {
    Ident::new("__self", span)
}

/// A type without the invisible group that `macro_rules!` puts around it.
pub fn ungrouped_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped_type(&group.elem),
        Type::Paren(paren) => ungrouped_type(&paren.elem),
        other => other,
    }
}

/// An expression without the parentheses around it.
fn ungrouped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungrouped(&group.expr),
        Expr::Paren(paren) => ungrouped(&paren.expr),
        other => other,
    }
}

/// Whether `test` holds for `expr` or for an expression inside it.
fn holds_within(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    struct Find<F>(F, bool);
    impl<F: Fn(&Expr) -> bool> Visit<'_> for Find<F> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.1 |= self.0(expr);
            visit::visit_expr(self, expr);
        }
    }
    let mut found = Find(test, false);
    found.visit_expr(expr);
    found.1
}

/// The place in the source of the token with this span.
///
/// A native call that tracks its caller must give the same, so its name and its parentheses take the
/// user's span as it is. With a `generated!` one, rustc would blame the attribute.
pub fn site(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::panic::Location::caller())
}

/// An argument of a call that has the user's `span`. Unless it seems to be the user's too, rustc
/// blames the attribute for a bound that it fails.
fn argument(span: Span, native: TokenStream) -> TokenStream {
    let mut tokens = Vec::from_iter(native);
    let is_local = |token: &TokenTree| matches!(token, TokenTree::Ident(name) if name != "match" && name != "if");
    if let [only] = &tokens[..]
        && only.to_string().starts_with("__")
        && only.to_string() != "__self"
    {
        return quote_spanned!(only.span().resolved_at(span)=> { #only });
    }
    // An expression has the span of its two ends. A name keeps its own, which its meaning hangs on.
    for end in [0, tokens.len().saturating_sub(1)] {
        if let Some(token) = tokens.get_mut(end).filter(|token| !is_local(token)) {
            token.set_span(token.span().resolved_at(span));
        }
    }
    tokens.into_iter().collect()
}

/// The lints that take the macro's tokens for the user's, because of [`argument`]. The first is for a field behind `Deref`.
pub fn allowed_lints() -> TokenStream {
    quote!(#[allow(dangerous_implicit_autorefs, unused_parens, unused_braces, clippy::double_parens, clippy::match_single_binding, clippy::redundant_field_names)])
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}

/// How a function would call itself, where the syntax shows that.
pub enum Recursion {
    Free(Ident),
    Method(Ident),
    Unseen,
}

/// See `alpaka_frontend::twin::ast::ReceiverUse`.
#[derive(Clone, Copy, Debug)]
pub enum ReceiverUse {
    Plain,
    Spent,
    Copied,
}

/// The two forms of a piece of code.
struct Both {
    native: TokenStream,
    ast: TokenStream,
}

impl Both {
    fn unit() -> Self {
        Self {
            native: quote!(()),
            ast: quote!(Expr::Tuple(&[])),
        }
    }

    /// An error in place of an expression. Its type fits anywhere, so no second error follows from it.
    fn refused(tokens: impl ToTokens, message: impl std::fmt::Display) -> Self {
        Self::from(syn::Error::new_spanned(tokens, message))
    }

    fn unzip(parts: impl IntoIterator<Item = Self>) -> (Vec<TokenStream>, Vec<TokenStream>) {
        parts
            .into_iter()
            .map(|part| (part.native, part.ast))
            .unzip()
    }
}

impl From<syn::Error> for Both {
    fn from(error: syn::Error) -> Self {
        let error = error.into_compile_error();
        Self {
            native: quote!({ #error }),
            ..Self::unit()
        }
    }
}

/// What is known of a body before it is read.
pub struct Body<'a> {
    pub runtime: &'a TokenStream,
    pub name: String,
    pub track_caller: bool,
    pub recursion: Recursion,
    pub is_operator: bool,
    pub is_kernel: bool,
    /// Whether `Self` is one of std's numbers.
    pub is_of_number: bool,
    pub receiver: ReceiverUse,
}

/// A body that is being written.
struct Lowering<'a> {
    body: Body<'a>,
    /// The literals and holes, which both forms can see.
    preamble: TokenStream,
    /// Statements for the start of the innermost block, where its items are in scope.
    hoisted: TokenStream,
    links: Vec<TokenStream>,
    scopes: Scopes,
    /// The names of the methods that it calls, each with its number of arguments after `self`.
    called: BTreeMap<String, usize>,
    /// The expressions whose temporaries the open `let`s keep alive, by their addresses.
    extending: Vec<*const Expr>,
    /// Whether a block so far has a `use`, which may bring an enum's variants.
    has_import: bool,
    /// The mistakes in patterns and attributes, where no expression can stand for them.
    errors: Vec<syn::Error>,
}

impl Body<'_> {
    /// The expression that runs a function's body on the named arguments.
    pub fn function(
        self,
        patterns: &[Pat],
        args: &[TokenStream],
        result: &Type,
        block: &Block,
    ) -> TokenStream {
        let mut lowering = Lowering::new(self);
        let params: Vec<_> = patterns
            .iter()
            .map(|pattern| lowering.param(pattern))
            .collect();
        let body = lowering.returning(Some(return_label()), |lowering| lowering.block(block));
        lowering.finish(&params, args, result.to_token_stream(), body)
    }

    /// The expression that makes a closure for a kernel's `impl Fn` parameter.
    pub fn host_closure(self, closure: &ExprClosure) -> TokenStream {
        let runtime = self.runtime;
        let mut lowering = Lowering::new(self);
        lowering.scopes.captures = Some(Vec::new());
        let (patterns, types): (Vec<_>, Vec<_>) = closure
            .inputs
            .iter()
            .map(|input| {
                if let Pat::Type(typed) = input {
                    (&*typed.pat, typed.ty.to_token_stream())
                } else {
                    (input, quote!(_))
                }
            })
            .unzip();
        let inputs = lowering.param(&Pat::Tuple(syn::PatTuple {
            attrs: Vec::new(),
            paren_token: syn::token::Paren::default(),
            elems: patterns
                .into_iter()
                .cloned()
                .map(|pattern| syn::punctuated::Pair::Punctuated(pattern, Default::default()))
                .collect(),
        }));
        let body = lowering.returning(Some(return_label()), |lowering| {
            lowering.expr(&closure.body)
        });

        let captures = lowering.scopes.captures.take().unwrap_or_default();
        let values = captures
            .iter()
            .rfold(quote!(()), |rest, (name, _)| quote!((#name, #rest)));
        let empty = Both {
            native: quote!(()),
            ast: quote!(Pat::Wild),
        };
        let captured = captures.iter().rfold(empty, |Both { native, ast }, &(_, local)| {
            let name = private("captured", local);
            Both { native: quote!((#name, #native)), ast: quote!(Pat::Parts(&[Pat::Bind { local: #local, mutable: false, inner: &Pat::Wild }, #ast], &[])) }
        });
        let result = if let ReturnType::Type(_, ty) = &closure.output {
            ty.to_token_stream()
        } else {
            quote!(_)
        };
        let args = [
            private("input", 0).into_token_stream(),
            private("input", 1).into_token_stream(),
        ];
        let (inline, run) = (
            inline(),
            lowering.finish(&[captured, inputs], &args, result, body),
        );
        let ([first, second], allowed) = (args, allowed_lints());
        quote!(#runtime::host_closure(#values, #allowed #inline |#first, #second: (#(#types,)*)| #run))
    }
}

fn return_label() -> Lifetime {
    Lifetime::new("'__return", Span::mixed_site())
}

impl<'a> Lowering<'a> {
    fn new(body: Body<'a>) -> Self {
        Self {
            body,
            preamble: TokenStream::new(),
            hoisted: TokenStream::new(),
            links: Vec::new(),
            scopes: Scopes::default(),
            called: BTreeMap::new(),
            extending: Vec::new(),
            has_import: false,
            errors: Vec::new(),
        }
    }

    fn param(&mut self, pattern: &Pat) -> Both {
        Both {
            native: pattern.to_token_stream(),
            ast: self.pattern(pattern, None),
        }
    }

    /// A new hole, and the index of the link that its method `link` makes.
    fn hole(&mut self, link: &str, span: Span) -> (Ident, usize) {
        let (hole, link) = (
            format_ident!(
                "__hole{}",
                self.links.len(),
                span = Span::mixed_site().located_at(span)
            ),
            Ident::new(link, Span::mixed_site().located_at(span)),
        );
        self.preamble
            .extend(generated!(span=> let #hole = __alpaka::Hole::OPEN;));
        // The traits of `alpaka_frontend::twin::probe` answer on a reference.
        self.links.push(match link.to_string().as_str() {
            "structure" if is_in_core() => {
                generated!(span=> #hole.#link(::core::option::Option::None))
            }
            "structure" => generated!(span=> #hole.#link((&#hole).__zeros())),
            "__constant" | "__none" | "__subscript" => generated!(span=> (&#hole).#link()),
            _ => generated!(span=> #hole.#link()),
        });
        (hole, self.links.len() - 1)
    }

    /// A statement that gives a new hole the type of `example`, without running or borrowing it.
    fn link(&mut self, link: &str, span: Span, example: impl ToTokens) -> (TokenStream, usize) {
        let (hole, id) = self.hole(link, span);
        (
            generated!(span=> #[allow(unreachable_code)] if false { loop {} #hole.is(&#example); }),
            id,
        )
    }

    /// `value`, with a new hole that has its type.
    fn linked(&mut self, link: &str, span: Span, value: &TokenStream) -> (TokenStream, usize) {
        let (link, id) = self.link(link, span, generated!(span=> __value));
        (
            generated!(span=> match #value { __value => { #link __value } }),
            id,
        )
    }

    fn finish(
        mut self,
        params: &[Both],
        args: &[TokenStream],
        result: TokenStream,
        body: Both,
    ) -> TokenStream {
        let span = Span::call_site();
        let names: Vec<_> = (0..params.len())
            .map(|position| private("arg", position))
            .collect();
        let (links, types): (Vec<_>, Vec<_>) =
            names.iter().map(|name| self.link("ty", span, name)).unzip();
        let (patterns, asts): (Vec<_>, Vec<_>) = params
            .iter()
            .map(|param| (&param.native, &param.ast))
            .unzip();
        let Self {
            body:
                Body {
                    runtime,
                    name,
                    track_caller,
                    recursion,
                    is_operator,
                    is_kernel,
                    is_of_number: _,
                    receiver,
                },
            preamble,
            hoisted,
            links: twin_links,
            scopes,
            called,
            extending: _,
            has_import: _,
            errors,
        } = self;
        let fallbacks = called
            .iter()
            .filter(|_| !is_in_core())
            .map(|(name, &arity)| missing::fallback(name, arity));
        // The `impl` of an operator has its trait in scope.
        let implemented = matches!(recursion, Recursion::Unseen).then_some(&name);
        let operators = (called.keys())
            .filter_map(|method| operator_methods::import(method, implemented == Some(method)));
        let author = match (is_in_core(), is_operator) {
            (false, _) => quote!(User),
            (true, false) => quote!(Library),
            (true, true) => quote!(LibraryOperator),
        };
        let run = Ident::new(
            if is_kernel { "run_kernel" } else { "run" },
            Span::mixed_site(),
        );
        let receiver = format_ident!("{}", format!("{receiver:?}"));
        let checks_overflow = crate::profile::checks_overflow();
        let profile = if is_in_core() && track_caller {
            quote!(Inherited)
        } else {
            quote!(Overflow<{ #checks_overflow }>)
        };
        let (enter, leave) = (!is_in_core())
            .then(|| {
                (
                    generated!(span=> let __outer = __alpaka::replace_caller_checks(#checks_overflow);),
                    generated!(span=> #[allow(unreachable_code)] __alpaka::replace_caller_checks(__outer);),
                )
            })
            .unzip();
        let errors = errors.into_iter().map(syn::Error::into_compile_error);
        let (caller, caller_name) = if track_caller {
            (site(span), generated!(span=> __caller))
        } else {
            (quote!(()), quote!(_))
        };
        let (Both { native, ast }, locals, inline) = (body, scopes.locals(), inline());
        generated! {span=>
            #runtime::Call::<#result, ()>::#run((#caller, #(#args,)*), #inline |__args| {
                #[allow(unused_imports)]
                use #runtime::{self as __alpaka, methods::*};
                #[allow(dead_code)]
                type __Profile = __alpaka::#profile;
                #(#fallbacks)*
                #(#operators)*
                #(#errors)*
                #preamble
                #hoisted

                match __args {
                    ::core::option::Option::Some((#caller_name, #(#names,)*)) => {
                        #(#links let #patterns = #names;)*
                        #enter
                        let __result: #result = #native;
                        #leave
                        #[allow(unreachable_code)]
                        ::core::result::Result::Ok(__result)
                    }
                    ::core::option::Option::None => {
                        #[allow(unused_variables, non_snake_case)]
                        const TWIN: &__alpaka::ast::Function = {
                            use __alpaka::ast::*;
                            &Function { name: #name, params: &[#((#asts, #types)),*], body: #ast, locals: #locals, track_caller: #track_caller, receiver: ReceiverUse::#receiver, author: Author::#author, checks_overflow: #checks_overflow }
                        };
                        ::core::result::Result::Err(__alpaka::Callee::function(TWIN, &[#(#twin_links),*]))
                    }
                }
            })
        }
    }
}
