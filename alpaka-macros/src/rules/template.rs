//! Writes out the body of a rule.
//!
//! rustc keeps a macro's own variables apart from its caller's. Here its names get the attribute's hygiene, which
//! hides them from the user's. That is the same in every expansion, so the variables that it declares get a number too.

use super::is_punct;
use super::matching::{Binding, Bindings, names, repetition};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, FieldPat, FieldValue, PatIdent};

/// Marks a name as the macro's own until the code is parsed.
const OWN: &str = "__own_";

/// The body with its `$name`s replaced, as expansion number `count` of a call at `span`.
pub fn fill(
    body: &TokenStream,
    bindings: &Bindings,
    span: Span,
    count: usize,
) -> syn::Result<TokenStream> {
    let span = Span::mixed_site().located_at(span);
    let plain = transcribe(body, bindings, span, &|name| name.clone())?;
    // Only code that has a variable of its own needs more. What is no statement or expression has none.
    let is_variable = |name: &Ident| {
        name.to_string().starts_with(char::is_lowercase)
            && syn::parse2::<Ident>(quote!(#name)).is_ok()
    };
    let marked = transcribe(body, bindings, span, &|name| {
        if is_variable(name) {
            Ident::new(&format!("{OWN}{}", syn::ext::IdentExt::unraw(name)), span)
        } else {
            name.clone()
        }
    })?;
    let Ok(mut stmts) = Block::parse_within.parse2(marked) else {
        return Ok(plain);
    };
    let mut declared = Declared(Vec::new());
    stmts
        .iter_mut()
        .for_each(|stmt| declared.visit_stmt_mut(stmt));
    if declared.0.is_empty() {
        return Ok(plain);
    }
    Ok(renamed(quote!(#(#stmts)*), &declared.0, count))
}

fn transcribe(
    body: &TokenStream,
    bindings: &Bindings,
    span: Span,
    own: &dyn Fn(&Ident) -> Ident,
) -> syn::Result<TokenStream> {
    let (tokens, mut output) = (Vec::from_iter(body.clone()), TokenStream::new());
    let malformed = || syn::Error::new(span, "this macro's repetitions do not fit its arguments");
    let mut rest = &tokens[..];
    while let [first, later @ ..] = rest {
        rest = later;
        match (first, later) {
            (_, [TokenTree::Ident(name), after @ ..]) if is_punct(Some(first), '$') => {
                match bindings.get(&name.to_string()) {
                    Some(Binding::One(tokens)) => output.extend(tokens.clone()),
                    None if name == "crate" => output.extend([Ident::new("crate", span)]),
                    _ => return Err(malformed()),
                }
                rest = after;
            }
            (_, [TokenTree::Group(group), after @ ..]) if is_punct(Some(first), '$') => {
                let (separator, _, after) = repetition(after).ok_or_else(malformed)?;
                let repeated =
                    Vec::from_iter(names(group.stream()).into_iter().filter_map(|name| {
                        match bindings.get(&name)? {
                            Binding::Repeated(each) => Some((name, each)),
                            Binding::One(_) => None,
                        }
                    }));
                let rounds = repeated.first().ok_or_else(malformed)?.1.len();
                if repeated.iter().any(|(_, each)| each.len() != rounds) {
                    return Err(malformed());
                }
                let mut inner = bindings.clone();
                for round in 0..rounds {
                    inner.extend(
                        repeated
                            .iter()
                            .map(|(name, each)| (name.clone(), each[round].clone())),
                    );
                    output.extend(separator.iter().filter(|_| round > 0).cloned());
                    output.extend(transcribe(&group.stream(), &inner, span, own)?);
                }
                rest = after;
            }
            _ => {
                let is_label = is_punct(tokens[..tokens.len() - later.len() - 1].last(), '\'');
                let mut token = match first {
                    TokenTree::Group(group) => Group::new(
                        group.delimiter(),
                        transcribe(&group.stream(), bindings, span, own)?,
                    )
                    .into(),
                    TokenTree::Ident(name) if !is_label => own(name).into(),
                    other => other.clone(),
                };
                token.set_span(span);
                output.extend([token]);
            }
        }
    }
    Ok(output)
}

/// Finds the macro's own variables, and spells out `Point { x }`, whose two meanings may get different names.
struct Declared(Vec<Ident>);

impl VisitMut for Declared {
    fn visit_pat_ident_mut(&mut self, pattern: &mut PatIdent) {
        self.0.extend(
            pattern
                .ident
                .to_string()
                .starts_with(OWN)
                .then(|| pattern.ident.clone()),
        );
        visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_field_value_mut(&mut self, field: &mut FieldValue) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_field_pat_mut(&mut self, field: &mut FieldPat) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_pat_mut(self, field);
    }

    fn visit_member_mut(&mut self, member: &mut syn::Member) {
        if let syn::Member::Named(name) = member {
            *name = unmarked(name);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::MethodCall(call) = expr {
            call.method = unmarked(&call.method);
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

fn unmarked(name: &Ident) -> Ident {
    let text = name.to_string();
    text.strip_prefix(OWN)
        .map_or_else(|| name.clone(), |plain| Ident::new(plain, name.span()))
}

/// The tokens with a number on each declared variable, and the other names as they were.
fn renamed(tokens: TokenStream, declared: &[Ident], count: usize) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let rename = |(position, token): (usize, &TokenTree)| -> TokenTree {
        match token {
            TokenTree::Group(group) => {
                let mut rebuilt =
                    Group::new(group.delimiter(), renamed(group.stream(), declared, count));
                rebuilt.set_span(group.span());
                rebuilt.into()
            }
            TokenTree::Ident(name) => {
                let (before, after) = (&tokens[..position], &tokens[position + 1..]);
                let is_path = |pair: &[TokenTree]| {
                    pair.len() == 2 && pair.iter().all(|token| is_punct(Some(token), ':'))
                };
                let is_member =
                    is_punct(before.last(), '.') && !is_punct(before.iter().nth_back(1), '.');
                let is_macro = is_punct(after.first(), '!')
                    && matches!(after.get(1), Some(TokenTree::Group(_)));
                let is_variable = !is_member
                    && !is_macro
                    && !is_path(&before[position.saturating_sub(2)..])
                    && !is_path(&after[..after.len().min(2)]);
                if is_variable && declared.contains(name) {
                    Ident::new(&format!("{}_{count}", unmarked(name)), name.span()).into()
                } else {
                    unmarked(name).into()
                }
            }
            other => other.clone(),
        }
    };
    tokens.iter().enumerate().map(rename).collect()
}
