//! A user's `macro_rules!` in a body.
//!
//! Stable Rust lets no macro expand another. So the definition is read from the source file, and expanded here.

mod matching;
mod template;

use crate::source;
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::BTreeMap;
use syn::parse::Parser;
use syn::visit_mut::VisitMut;
use syn::{Block, Item, Stmt};

/// rustc's own default.
const RECURSION_LIMIT: usize = 128;

/// Expands, in each body of the item, the macros that its file defines.
pub fn expand(item: &mut Item) -> syn::Result<()> {
    let mut called = Vec::new();
    find_calls(item.to_token_stream(), &mut called);
    let mut files = called.iter().map(|name| (name, source::text(name)));
    let Some((_, text)) = files.find(|(name, text)| text.contains(&format!("macro_rules! {name}")))
    else {
        return Ok(());
    };
    let mut expander = Expander::default();
    expander.read(text.parse().unwrap_or_default());
    expander.visit_item_mut(item);
    expander.error.map_or(Ok(()), Err)
}

fn is_punct(token: Option<&TokenTree>, wanted: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == wanted)
}

fn is_word(token: Option<&TokenTree>, wanted: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(word)) if word == wanted)
}

fn find_calls(tokens: TokenStream, called: &mut Vec<Ident>) {
    let tokens = Vec::from_iter(tokens);
    for (position, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => find_calls(group.stream(), called),
            TokenTree::Ident(name) if is_punct(tokens.get(position + 1), '!') => {
                called.push(name.clone())
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct Expander {
    /// The rules of each definition in the file, by its name.
    definitions: BTreeMap<String, Vec<TokenStream>>,
    /// How many expansions are open.
    depth: usize,
    /// The macros that the current body calls.
    used: Vec<Ident>,
    /// How many expansions there have been.
    count: usize,
    error: Option<syn::Error>,
}

impl Expander {
    fn read(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (position, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else {
                continue;
            };
            match &tokens[..position] {
                [.., keyword, _, TokenTree::Ident(name)]
                    if is_word(Some(keyword), "macro_rules") =>
                {
                    let known = self.definitions.entry(name.to_string()).or_default();
                    known.retain(|rules| rules.to_string() != group.stream().to_string());
                    known.push(group.stream());
                }
                _ => self.read(group.stream()),
            }
        }
    }

    /// The tokens without calls of the file's macros. `is_block` says whether they may be statements.
    fn expanded(&mut self, tokens: TokenStream, is_block: bool) -> syn::Result<TokenStream> {
        let (tokens, mut output) = (Vec::from_iter(tokens), Vec::new());
        let mut rest = &tokens[..];
        while let [first, later @ ..] = rest {
            rest = later;
            match (first, later) {
                (keyword, [_, _, TokenTree::Group(_), after @ ..])
                    if is_word(Some(keyword), "macro_rules") =>
                {
                    output.extend(quote!(#[allow(unused_macros)]));
                    self.count += 1;
                    output.extend([first].into_iter().chain(&later[..3]).cloned());
                    rest = after;
                }
                (TokenTree::Ident(name), [bang, TokenTree::Group(args), after @ ..])
                    if is_punct(Some(bang), '!')
                        && !is_punct(output.last(), ':')
                        && self.definitions.contains_key(&name.to_string()) =>
                {
                    let code = self.call(name, args)?;
                    let starts = output.last().is_none_or(|last| {
                        is_punct(Some(last), ';') || matches!(last, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
                    });
                    let ends = after.is_empty()
                        || is_punct(after.first(), ';')
                        || args.delimiter() == Delimiter::Brace;
                    if is_block && starts && ends {
                        output.extend(code);
                    } else {
                        // A block at the start of a statement would end it.
                        let delimiter = if is_block && starts {
                            Delimiter::Parenthesis
                        } else {
                            Delimiter::None
                        };
                        output.push(Group::new(delimiter, code).into());
                    }
                    rest = after;
                }
                (TokenTree::Group(group), _) => {
                    let before = self.count;
                    let inner =
                        self.expanded(group.stream(), group.delimiter() == Delimiter::Brace)?;
                    let mut rebuilt = Group::new(group.delimiter(), inner);
                    rebuilt.set_span(group.span());
                    // A group that is made anew loses the spans of its two ends.
                    output.push(if self.count == before {
                        first.clone()
                    } else {
                        rebuilt.into()
                    });
                }
                _ => output.push(first.clone()),
            }
        }
        Ok(output.into_iter().collect())
    }

    fn call(&mut self, name: &Ident, args: &Group) -> syn::Result<TokenStream> {
        let refuse = |message: String| Err(syn::Error::new(name.span(), message));
        let [rules] = &self.definitions[&name.to_string()][..] else {
            return refuse(format!(
                "this file defines `{name}!` in several ways, and a kernel cannot tell which is meant; rename one"
            ));
        };
        if self.depth == RECURSION_LIMIT {
            return refuse(format!(
                "`{name}!` recurses more than {RECURSION_LIMIT} times"
            ));
        }
        let groups = Vec::from_iter(rules.clone().into_iter().filter_map(|token| match token {
            TokenTree::Group(group) => Some(group.stream()),
            _ => None,
        }));
        let (rules, _) = groups.as_chunks();
        let found = rules
            .iter()
            .find_map(|[matcher, body]| Some((matching::bind(matcher, args.stream())?, body)));
        let Some((bindings, body)) = found else {
            return refuse(format!("no rule of `{name}!` matches these arguments"));
        };
        self.count += 1;
        self.used
            .extend((!self.used.contains(name)).then(|| name.clone()));
        let code = template::fill(body, &bindings, name.span(), self.count)?;
        self.depth += 1;
        let code = self.expanded(code, true);
        self.depth -= 1;
        code
    }
}

impl VisitMut for Expander {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let stmts = &block.stmts;
        let code = quote!(#(#stmts)*);
        let mut body = Self::default();
        body.read(code.clone());
        let expanded = self.expanded(code, true).and_then(|code| {
            // The import has rustc check that the macro is in scope.
            let used = self
                .used
                .drain(..)
                .filter(|name| !body.definitions.contains_key(&name.to_string()));
            Block::parse_within.parse2(quote!(#(#[allow(unused_imports)] use #used as _;)* #code))
        });
        match expanded {
            Ok(stmts) => block.stmts = stmts.into_iter().filter(|stmt| !is_empty(stmt)).collect(),
            Err(error) => self.error = Some(error),
        }
    }
}

/// Whether it is the `;` after a macro that ends in one.
fn is_empty(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Expr(syn::Expr::Verbatim(tokens), _) if tokens.is_empty())
}
