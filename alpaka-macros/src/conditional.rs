//! `#[cfg]` and `#[cfg_attr]` in a body.
//!
//! An attribute macro cannot evaluate a condition. So it writes its item twice, once for each answer, under that
//! condition and its own attribute. rustc drops one, and expands the other, which has one condition less.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Item, Meta, Token, parse_quote};

/// The two forms of the item, if a body in it has a condition. Each gets `attribute`.
pub fn split(item: &Item, attribute: &TokenStream) -> Option<TokenStream> {
    let mut first = Settle {
        condition: None,
        holds: true,
        is_in_body: false,
    };
    let [mut with, mut without] = [item.clone(), item.clone()];
    first.visit_item_mut(&mut with);
    let condition = first.condition.clone()?;
    Settle {
        holds: false,
        ..first
    }
    .visit_item_mut(&mut without);
    Some(quote!(#[cfg(#condition)] #attribute #with #[cfg(not(#condition))] #attribute #without))
}

/// Applies the answer to one condition: the first that it meets, unless it is given one.
struct Settle {
    condition: Option<TokenStream>,
    holds: bool,
    is_in_body: bool,
}

/// The condition of such an attribute, and for `cfg_attr` the attributes after it.
fn parts(attr: &Attribute) -> Option<(TokenStream, Option<Punctuated<Meta, Token![,]>>)> {
    let mut tokens = attr.meta.require_list().ok()?.tokens.clone().into_iter();
    let is_comma =
        |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',');
    let condition = tokens
        .by_ref()
        .take_while(|token| !is_comma(token))
        .collect();
    if attr.path().is_ident("cfg_attr") {
        let attrs = Punctuated::parse_terminated.parse2(tokens.collect()).ok()?;
        return Some((condition, Some(attrs)));
    }
    (attr.path().is_ident("cfg") && !is_off(attr)).then_some((condition, None))
}

fn is_off(attr: &Attribute) -> bool {
    attr.meta.to_token_stream().to_string() == quote!(cfg(false)).to_string()
}

/// Whether a part of a list stays.
fn is_on(part: &impl ToTokens) -> bool {
    let leading = |input: ParseStream<'_>| {
        let attrs = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>().map(|_| attrs)
    };
    !(leading.parse2(part.to_token_stream())).is_ok_and(|attrs| attrs.iter().any(is_off))
}

fn retain_on<T: ToTokens>(list: &mut Punctuated<T, Token![,]>) {
    if !list.iter().all(is_on) {
        *list = std::mem::take(list).into_iter().filter(is_on).collect();
    }
}

impl VisitMut for Settle {
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
        if !self.is_in_body {
            return;
        }
        for attr in std::mem::take(attrs) {
            let asked = parts(&attr).filter(|(condition, _)| {
                self.condition
                    .get_or_insert_with(|| condition.clone())
                    .to_string()
                    == condition.to_string()
            });
            match (asked, self.holds) {
                (None, _) => attrs.push(attr),
                (Some((_, None)), false) => attrs.push(parse_quote!(#[cfg(false)])),
                (Some((_, Some(metas))), true) => {
                    attrs.extend(metas.iter().map(|meta| parse_quote!(#[#meta])))
                }
                (Some(_), _) => {}
            }
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = std::mem::replace(&mut self.is_in_body, true);
        visit_mut::visit_block_mut(self, block);
        self.is_in_body = outer;
        if !self.holds {
            block.stmts.retain(is_on);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        match expr {
            _ if self.holds => {}
            Expr::Array(array) => retain_on(&mut array.elems),
            Expr::Call(call) => retain_on(&mut call.args),
            Expr::Match(arms) => arms.arms.retain(is_on),
            Expr::MethodCall(call) => retain_on(&mut call.args),
            Expr::Struct(structure) => retain_on(&mut structure.fields),
            Expr::Tuple(tuple) => retain_on(&mut tuple.elems),
            _ => {}
        }
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut syn::PatStruct) {
        visit_mut::visit_pat_struct_mut(self, pattern);
        retain_on(&mut pattern.fields);
    }
}
