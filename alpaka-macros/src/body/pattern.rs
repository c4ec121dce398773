//! Patterns. The native form is the user's own, so only the twin's is written here.

use super::call::{is_type, is_variant};
use super::scope::Meaning;
use super::{Lowering, ends_in, generated, optional, ungrouped};
use crate::derive::member_name;
use crate::options::is_in_core;
use crate::source;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Expr, ExprRange, ExprUnary, Ident, Lit, Pat, PatIdent, Path, PathArguments, RangeLimits, Token,
    UnOp,
};

struct Names<'a> {
    /// For a pattern that may fail: where the statements go that find out what its names and paths mean.
    probes: Option<&'a mut TokenStream>,
    bound: Vec<(Ident, Meaning)>,
    /// The names of the first alternative of each open `|`, which the others bind again.
    repeated: Vec<(Ident, Meaning)>,
}

impl Lowering<'_> {
    /// The twin's pattern. Its names come into scope.
    pub(super) fn pattern(
        &mut self,
        pattern: &Pat,
        probes: Option<&mut TokenStream>,
    ) -> TokenStream {
        let mut names = Names {
            probes,
            bound: Vec::new(),
            repeated: Vec::new(),
        };
        let ast = self.subpattern(pattern, &mut names);
        self.scopes.names.extend(names.bound);
        ast
    }

    /// Has rustc check that a path which ends in `Some`, `None`, `Ok` or `Err` is that variant of std's.
    pub(super) fn check_variant(&mut self, path: &Path) {
        if is_in_core() {
            return;
        }
        let mut path = path.clone();
        for segment in &mut path.segments {
            segment.arguments = PathArguments::None;
        }
        let [some, none, ok, err] = [
            quote!(::core::option::Option::Some(())),
            quote!(::core::option::Option::<()>::None),
            quote!(::core::result::Result::<(), ()>::Ok(())),
            quote!(::core::result::Result::<(), ()>::Err(())),
        ];
        let (pattern, meant, other) = if ends_in(&path, "None") {
            (quote!(#path), none, some)
        } else if ends_in(&path, "Some") {
            (quote!(#path(_)), some, none)
        } else if ends_in(&path, "Ok") {
            (quote!(#path(_)), ok, err)
        } else {
            (quote!(#path(_)), err, ok)
        };
        self.hoisted.extend(generated! {path.span()=>
            #[allow(clippy::all)]
            const _: () = ::core::assert!(
                ::core::matches!(#meant, #pattern) && !::core::matches!(#other, #pattern),
                "in a kernel, `Some`, `None`, `Ok` and `Err` must have their usual meaning"
            );
        });
    }

    fn refuse_pattern(&mut self, tokens: impl ToTokens, message: &str) -> TokenStream {
        self.errors.push(syn::Error::new_spanned(tokens, message));
        quote!(Pat::Wild)
    }

    fn subpattern(&mut self, pattern: &Pat, names: &mut Names<'_>) -> TokenStream {
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => quote!(Pat::Wild),
            Pat::Paren(paren) => self.subpattern(&paren.pat, names),
            Pat::Ident(name) => self.name(name, names),
            Pat::Path(path)
                if path.path.segments.iter().nth_back(1).is_some_and(is_type)
                    && path
                        .path
                        .segments
                        .last()
                        .is_some_and(|last| is_variant(&last.ident)) =>
            {
                self.named(&path.path, &quote!(Pat::Wild))
            }
            // Where nothing can fail, a path is a unit struct.
            Pat::Path(_) | Pat::Lit(_) | Pat::Range(_) if names.probes.is_none() => {
                quote!(Pat::Wild)
            }
            Pat::Path(path) => self
                .bound(&Expr::Path(path.clone()), names)
                .map_or(quote!(Pat::Wild), |bound| quote!(Pat::Equals(#bound))),
            Pat::Lit(syn::ExprLit {
                lit: Lit::ByteStr(text),
                attrs: _,
            }) => bytes(&text.value()),
            Pat::Lit(syn::ExprLit {
                lit: Lit::Str(text),
                attrs: _,
            }) => bytes(text.value().as_bytes()),
            Pat::Lit(literal) => self
                .bound(&Expr::Lit(literal.clone()), names)
                .map_or(quote!(Pat::Wild), |bound| quote!(Pat::Equals(#bound))),
            Pat::Range(ExprRange {
                attrs: _,
                start,
                limits,
                end,
            }) => {
                let [start, end] = [start, end].map(|bound| {
                    optional(bound.as_ref().and_then(|bound| self.bound(bound, names)))
                });
                let inclusive = matches!(limits, RangeLimits::Closed(_));
                quote!(Pat::Range { start: #start, end: #end, inclusive: #inclusive })
            }
            Pat::Reference(reference) => {
                let inner = self.subpattern(&reference.pat, names);
                quote!(Pat::Deref(&#inner))
            }
            Pat::Tuple(tuple) => self.parts(&tuple.elems, names),
            Pat::TupleStruct(tuple) => {
                let parts = self.parts(&tuple.elems, names);
                self.named(&tuple.path, &parts)
            }
            Pat::Slice(slice) => self.parts(&slice.elems, names),
            Pat::Struct(structure) => {
                let fields = structure.fields.iter().map(|field| {
                    self.check_attributes(&field.attrs);
                    let (name, inner) = (
                        member_name(&field.member),
                        self.subpattern(&field.pat, names),
                    );
                    quote!((#name, #inner))
                });
                let fields: Vec<_> = fields.collect();
                self.named(&structure.path, &quote!(Pat::Fields(&[#(#fields),*])))
            }
            Pat::Or(or) if names.probes.is_none() && !or.cases.iter().all(only_takes_apart) => self.refuse_pattern(
                or,
                "in a kernel, alternatives that test for values need a `match`, an `if let` or a `let else`",
            ),
            Pat::Or(or) => {
                let (outer, first_name) = (names.repeated.len(), names.bound.len());
                let mut cases = Vec::new();
                for case in &or.cases {
                    cases.push(self.subpattern(case, names));
                    names.repeated.extend_from_slice(&names.bound[first_name..]);
                }
                names.repeated.truncate(outer);
                quote!(Pat::Or(&[#(#cases),*]))
            }
            _ => self.refuse_pattern(pattern, "kernels do not have this kind of pattern"),
        }
    }

    /// A struct or a variant. Staging has the value, and so tells which by the name.
    fn named(&mut self, path: &Path, inner: &TokenStream) -> TokenStream {
        let name = path
            .segments
            .last()
            .map(|last| variant_name(path, &last.ident));
        if ["Some", "None", "Ok", "Err"]
            .iter()
            .any(|known| path.is_ident(known))
        {
            self.check_variant(path);
        }
        quote!(Pat::Named(#name, &#inner))
    }

    fn parts(&mut self, parts: &Punctuated<Pat, Token![,]>, names: &mut Names<'_>) -> TokenStream {
        let rest = parts.iter().position(is_rest).unwrap_or(parts.len());
        let parts: Vec<_> = parts
            .iter()
            .map(|part| self.subpattern(part, names))
            .collect();
        let (before, after) = parts.split_at(rest);
        quote!(Pat::Parts(&[#(#before),*], &[#(#after),*]))
    }

    fn name(&mut self, pattern: &PatIdent, names: &mut Names<'_>) -> TokenStream {
        let PatIdent {
            attrs: _,
            by_ref,
            mutability,
            ident,
            subpat,
        } = pattern;
        if ident == "None" {
            return self.named(&ident.clone().into(), &quote!(Pat::Wild));
        }
        if let Some(keyword) = by_ref {
            self.refuse_pattern(
                keyword,
                "kernels have no `ref` bindings; match on `&value` or `&mut value`",
            );
        }
        // Spares the probe where the name is known to be no constant.
        let is_binding = ident
            .to_string()
            .starts_with(|c: char| c == '_' || c.is_lowercase())
            && (is_in_core() || ident.to_string().starts_with("__"));
        let earlier = names
            .repeated
            .iter()
            .find_map(|(name, meaning)| match meaning {
                Meaning::Local(local) | Meaning::Undecided(local, _) if name == ident => {
                    Some(*local)
                }
                _ => None,
            });
        let local = earlier.unwrap_or_else(|| self.scopes.new_local());
        let (meaning, ast) = match &mut names.probes {
            Some(probes) if mutability.is_none() && subpat.is_none() && !is_binding => {
                let span = ident.span();
                let (probe, link) = self.link(
                    "name",
                    span,
                    generated!(span=> (|| (&__alpaka::Probe(&#ident)).__probe())),
                );
                probes.extend(probe);
                (
                    Meaning::Undecided(local, link),
                    quote!(Pat::Name(#local, #link)),
                )
            }
            _ => {
                let (mutable, inner) = (
                    mutability.is_some(),
                    subpat.as_ref().map_or(quote!(Pat::Wild), |(_, inner)| {
                        self.subpattern(inner, names)
                    }),
                );
                (
                    Meaning::Local(local),
                    quote!(Pat::Bind { local: #local, mutable: #mutable, inner: &#inner }),
                )
            }
        };
        self.scopes
            .mutable
            .extend(mutability.map(|_| ident.clone()));
        names.bound.push((ident.clone(), meaning));
        ast
    }

    fn bound(&mut self, bound: &Expr, names: &mut Names<'_>) -> Option<TokenStream> {
        if let Expr::Path(path) = ungrouped(bound) {
            let (probe, link) = self.link(
                "constant",
                path.span(),
                generated!(path.span()=> (|| #path)),
            );
            names.probes.as_mut()?.extend(probe);
            return Some(quote!(Bound::Constant(#link)));
        }
        let digits = digits(bound);
        if digits.is_none() {
            self.refuse_pattern(bound, "kernels match only numbers, `bool`s and constants");
        }
        digits.map(|digits| quote!(Bound::Number(#digits)))
    }
}

/// What staging looks for among an enum's variants. If the variant may have been renamed on its way here, that is a name which none has.
pub fn variant_name(path: &Path, last: &Ident) -> String {
    let is_certain = match path.segments.iter().nth_back(1) {
        _ if is_in_core()
            || ["Some", "None", "Ok", "Err"]
                .iter()
                .any(|known| last == known) =>
        {
            true
        }
        Some(owner) => super::call::is_type(owner),
        None => source::imports_from_enum(last),
    };
    format!("{}{}", if is_certain { "" } else { "_ as " }, last.unraw())
}

/// Whether it holds no literal, range or constant, each of which needs a link.
fn only_takes_apart(pattern: &Pat) -> bool {
    match pattern {
        Pat::Wild(_) | Pat::Rest(_) => true,
        Pat::Ident(name) => {
            name.subpat.is_none() && !name.ident.to_string().starts_with(char::is_uppercase)
        }
        Pat::Reference(reference) => only_takes_apart(&reference.pat),
        Pat::Tuple(syn::PatTuple { elems, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => elems.iter().all(only_takes_apart),
        Pat::Struct(structure) => structure
            .fields
            .iter()
            .all(|field| only_takes_apart(&field.pat)),
        _ => false,
    }
}

/// Whether it is `..`, with or without a name.
fn is_rest(part: &Pat) -> bool {
    match part {
        Pat::Ident(name) => name
            .subpat
            .as_ref()
            .is_some_and(|(_, inner)| is_rest(inner)),
        other => matches!(other, Pat::Rest(_)),
    }
}

/// The pattern for a text with these bytes.
fn bytes(text: &[u8]) -> TokenStream {
    let digits = text.iter().map(u8::to_string);
    quote!(Pat::Parts(&[#(Pat::Equals(Bound::Number(#digits))),*], &[]))
}

/// A literal in decimal.
fn digits(literal: &Expr) -> Option<String> {
    match ungrouped(literal) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) => Some(int.base10_digits().into()),
            Lit::Float(float) => Some(float.base10_digits().into()),
            Lit::Byte(byte) => Some(byte.value().to_string()),
            Lit::Char(character) => Some(u32::from(character.value()).to_string()),
            Lit::Bool(truth) => Some(u8::from(truth.value).to_string()),
            _ => None,
        },
        Expr::Unary(ExprUnary {
            op: UnOp::Neg(_),
            expr,
            attrs: _,
        }) => digits(expr).map(|digits| format!("-{digits}")),
        _ => None,
    }
}
