//! Functions as values, as in `fold(0.0, f32::max)`.

use super::call::{Fallback, has_owner, hidden_path, is_variant};
use super::{Both, Lowering, generated, private, ungrouped};
use crate::options::is_in_core;
use crate::source;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Expr, Ident};

/// The methods whose last argument is a function, by the number of its parameters.
const HIGHER_ORDER: [&str; 3] = [
    "unwrap_or_else or_else ok_or_else then then_with get_or_insert_with fill_with",
    "all and_then any filter filter_map find find_map flat_map for_each inspect is_none_or is_ok_and is_some_and map
     map_err map_or map_while max_by_key min_by_key partition_point position rposition skip_while sort_by_key
     sort_unstable_by_key take_while",
    "fold is_sorted_by max_by min_by reduce rfold sort_by sort_unstable_by try_fold",
];

impl Lowering<'_> {
    /// The closure that calls `arg`, if that is a variant or a type's function which `method` calls.
    ///
    /// A closure takes references and coerces as a call does, where a hidden form has one signature.
    pub(super) fn wrapped(&self, method: &Ident, arg: &Expr) -> Option<Expr> {
        let Expr::Path(path) = ungrouped(arg) else {
            return None;
        };
        let arity = (HIGHER_ORDER.iter())
            .position(|names| names.split_whitespace().any(|name| method == name))?;
        let name = &path.path.segments.last()?.ident;
        let is_function = if is_variant(name) {
            (method == "map" || method == "map_err") && !self.scopes.is_local(name)
        } else {
            is_lower_case(name) && (path.qself.is_some() || path.path.segments.len() > 1)
        };
        let args = Vec::from_iter((0..arity).map(|position| private("input", position)));
        is_function.then(|| syn::parse_quote_spanned!(path.span()=> |#(#args),*| #path(#(#args),*)))
    }

    /// An argument or the value of a `let`, if it may name a function.
    pub(super) fn function_value(&mut self, value: &Expr) -> Option<Both> {
        let Expr::Path(path) = ungrouped(value) else {
            return None;
        };
        let name = &path.path.segments.last()?.ident;
        let is_local =
            path.path.get_ident().is_some() && (name == "self" || self.scopes.is_local(name));
        if is_in_core() || is_local || !is_lower_case(name) {
            return None;
        }
        let (span, hidden) = (name.span(), hidden_path(path, Fallback::Value));
        let plain = if has_owner(path) {
            generated!(span=> __alpaka::AsPlain::to_plain(#hidden))
        } else if path.path.segments.len() > 1
            || self.scopes.captures.is_none()
                && (source::defines(name) || source::imports(None, name))
        {
            quote!(#path)
        } else {
            return None;
        };
        let (pair, link) = self.linked("named", span, &generated!(span=> (|| #plain, #hidden)));
        Some(Both {
            native: generated!(span=> ((#pair).0)()),
            ast: quote!(Expr::Constant(#link)),
        })
    }
}

fn is_lower_case(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_lowercase)
}
