//! Matches a macro's arguments against one rule.

use super::is_punct;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeMap;
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};

/// What a `$name` stands for.
#[derive(Clone)]
pub enum Binding {
    One(TokenStream),
    /// One for each time that the `$(..)` around it matched.
    Repeated(Vec<Binding>),
}

pub type Bindings = BTreeMap<String, Binding>;

/// The bindings, if the rule with this matcher takes the arguments.
pub fn bind(matcher: &TokenStream, args: TokenStream) -> Option<Bindings> {
    let matcher = Vec::from_iter(matcher.clone());
    (|input: ParseStream<'_>| sequence(&matcher, input))
        .parse2(args)
        .ok()
}

/// What follows a `$(..)`: the separator, the operator, and the tokens after that.
pub fn repetition(after: &[TokenTree]) -> Option<(&[TokenTree], char, &[TokenTree])> {
    let operator = |position: usize| {
        "*+?"
            .chars()
            .find(|&known| is_punct(after.get(position), known))
    };
    // In `$(..)+*`, the `+` is the separator.
    let position = if operator(0).is_some() && operator(1).is_some() {
        1
    } else {
        (0..after.len()).find(|&position| operator(position).is_some())?
    };
    Some((
        &after[..position],
        operator(position)?,
        &after[position + 1..],
    ))
}

/// The names after each `$` in the tokens.
pub fn names(tokens: TokenStream) -> Vec<String> {
    let tokens = Vec::from_iter(tokens);
    let of = |(position, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => names(group.stream()),
        TokenTree::Ident(name) if is_punct(tokens[..position].last(), '$') => {
            vec![name.to_string()]
        }
        _ => Vec::new(),
    };
    tokens.iter().enumerate().flat_map(of).collect()
}

fn sequence(mut matcher: &[TokenTree], input: ParseStream<'_>) -> syn::Result<Bindings> {
    let mut bindings = Bindings::new();
    let mismatch = || input.error("no match");
    while let [first, later @ ..] = matcher {
        matcher = later;
        match (first, later) {
            (
                _,
                [
                    TokenTree::Ident(name),
                    _,
                    TokenTree::Ident(kind),
                    after @ ..,
                ],
            ) if is_punct(Some(first), '$') => {
                bindings.insert(
                    name.to_string(),
                    Binding::One(fragment(&kind.to_string(), input)?),
                );
                matcher = after;
            }
            (_, [TokenTree::Group(group), after @ ..]) if is_punct(Some(first), '$') => {
                let (separator, operator, after) = repetition(after).ok_or_else(mismatch)?;
                let (inner, mut rounds) = (Vec::from_iter(group.stream()), Vec::new());
                while !input.is_empty() && (operator != '?' || rounds.is_empty()) {
                    let ahead = input.fork();
                    let separator = if rounds.is_empty() { &[] } else { separator };
                    match sequence(separator, &ahead).and_then(|_| sequence(&inner, &ahead)) {
                        Ok(round) if ahead.cursor() != input.cursor() => rounds.push(round),
                        _ => break,
                    }
                    input.advance_to(&ahead);
                }
                if operator == '+' && rounds.is_empty() {
                    return Err(mismatch());
                }
                for name in names(group.stream()) {
                    let each = rounds.iter_mut().filter_map(|round| round.remove(&name));
                    let binding = Binding::Repeated(each.collect());
                    bindings.insert(name, binding);
                }
                matcher = after;
            }
            _ => match (first, input.parse::<TokenTree>()?) {
                (TokenTree::Group(wanted), TokenTree::Group(found))
                    if wanted.delimiter() == found.delimiter() =>
                {
                    bindings.extend(bind(&wanted.stream(), found.stream()).ok_or_else(mismatch)?);
                }
                (_, TokenTree::Group(_)) => return Err(mismatch()),
                (wanted, found) if wanted.to_string() == found.to_string() => {}
                _ => return Err(mismatch()),
            },
        }
    }
    Ok(bindings)
}

fn fragment(kind: &str, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    fn parsed<T: Parse + ToTokens>(input: ParseStream<'_>) -> syn::Result<TokenStream> {
        input.parse::<T>().map(T::into_token_stream)
    }
    // The group keeps `a + b` together beside a `*`.
    let grouped = |tokens| Group::new(Delimiter::None, tokens).into_token_stream();
    match kind {
        "expr" | "expr_2021" => parsed::<syn::Expr>(input).map(grouped),
        "literal" => parsed::<syn::Lit>(input)
            .map(ToTokens::into_token_stream)
            .map(grouped),
        "ty" => parsed::<syn::Type>(input).map(grouped),
        "block" => parsed::<syn::Block>(input),
        "ident" => syn::Ident::parse_any(input).map(ToTokens::into_token_stream),
        "item" => parsed::<syn::Item>(input),
        "lifetime" => parsed::<syn::Lifetime>(input),
        "meta" => parsed::<syn::Meta>(input),
        "pat" => syn::Pat::parse_multi_with_leading_vert(input).map(ToTokens::into_token_stream),
        "pat_param" => syn::Pat::parse_single(input).map(ToTokens::into_token_stream),
        "path" => parsed::<syn::Path>(input),
        "stmt" => statement(input),
        "vis" => parsed::<syn::Visibility>(input),
        _ => token(input),
    }
}

/// A statement, without its `;`.
fn statement(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    if !input.peek(syn::Token![let]) {
        return input.parse::<syn::Expr>().map(ToTokens::into_token_stream);
    }
    let mut tokens = TokenStream::new();
    while !input.is_empty() && !input.peek(syn::Token![;]) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    Ok(tokens)
}

/// One token as rustc counts them: an operator such as `+=` is one, and so is a lifetime.
fn token(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    const OPERATORS: &str =
        "<<= >>= ..= :: -> => == != <= >= && || << >> += -= *= /= %= ^= &= |= ..";
    if input.peek(syn::Lifetime) {
        return input
            .parse::<syn::Lifetime>()
            .map(ToTokens::into_token_stream);
    }
    let is_next = |operator: &&str| {
        let step = |cursor: syn::buffer::Cursor<'_>, (position, wanted): (usize, char)| {
            let (punct, _) = cursor.punct()?;
            let is_joined =
                position + 1 == operator.len() || punct.spacing() == proc_macro2::Spacing::Joint;
            (punct.as_char() == wanted && is_joined).then_some(())
        };
        let mut cursors =
            std::iter::successors(Some(input.cursor()), |cursor| Some(cursor.token_tree()?.1));
        operator.char_indices().all(|wanted| {
            cursors
                .next()
                .and_then(|cursor| step(cursor, wanted))
                .is_some()
        })
    };
    let length = OPERATORS.split(' ').find(is_next).map_or(1, str::len);
    (0..length).map(|_| input.parse::<TokenTree>()).collect()
}
