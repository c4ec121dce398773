//! The device forms of a derived `PartialEq`, `PartialOrd` and `Ord`, written as std's derives write them.

use super::host_methods;
use super::siblings::Siblings;
use crate::body::Recursion;
use crate::function::{Function, hidden_name};
use crate::std_traits::{EQUALITY_METHODS, ORDER_METHODS};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Block, DeriveInput, Fields, Ident, Signature, Visibility, parse_quote};

/// A struct, or one variant: the path in its pattern, and its fields.
pub type Case<'a> = (TokenStream, &'a Fields);

/// The `impl`s for those of the three that the type derives.
pub fn expand(
    runtime: &TokenStream,
    input: &DeriveInput,
    cases: &[Case<'_>],
) -> syn::Result<TokenStream> {
    let (siblings, name) = (Siblings::of(input), &input.ident);
    let types = Vec::from_iter(
        cases
            .iter()
            .flat_map(|(_, fields)| fields.iter())
            .map(|field| &field.ty),
    );
    let (declared, arguments, bounds) = input.generics.split_for_impl();
    let predicates = Vec::from_iter(bounds.iter().flat_map(|bounds| &bounds.predicates));
    let implement = |std: TokenStream,
                     items: TokenStream,
                     signature: Signature,
                     body: Block|
     -> syn::Result<TokenStream> {
        let (device, hidden) = (format_ident!("Device{std}"), hidden_name(&signature.ident));
        let mut function = Function::new(runtime, Vec::new(), signature)?;
        function.host_methods = Some(quote!(<Self as #runtime::#device>::__HOST_METHODS));
        let method = function.hidden(
            &Visibility::Inherited,
            &hidden,
            Some(&body),
            Recursion::Unseen,
        );
        // The unused lifetime makes each bound a condition, where a plain one would be an error.
        Ok(quote! {
            #[automatically_derived]
            #[allow(unreachable_patterns, clippy::all)]
            impl #declared #runtime::#device for #name #arguments
            where
                #(#predicates,)*
                #(for<'__condition> #types: #runtime::#device,)*
                for<'__condition> Self: ::core::cmp::#std,
            {
                #items
                #method
            }
        })
    };
    let mut output = TokenStream::new();
    if !siblings.has("PartialEq") {
        return Ok(output);
    }
    let equal = arms(cases, |a, b| quote!(true #(&& *#a == *#b)*));
    output.extend(implement(
        quote!(PartialEq),
        host_methods(runtime, input, EQUALITY_METHODS).unwrap_or_default(),
        parse_quote!(fn eq(&self, other: &Self) -> bool),
        parse_quote!({ match (self, other) { #equal _ => false } }),
    )?);
    if !siblings.has("PartialOrd") {
        return Ok(output);
    }
    let (compare, equal) = (
        quote!(::core::cmp::PartialOrd::partial_cmp),
        quote!(Some(::core::cmp::Ordering::Equal)),
    );
    let ordered = arms(cases, |a, b| {
        quote!({
            #(match #compare(#a, #b) { #equal => {} __decided => return __decided })*
            #equal
        })
    });
    let by_variant = (cases.len() > 1).then(|| {
        let (paths, positions) = (cases.iter().map(|(path, _)| path), 0..cases.len());
        let position = quote!({ #(#paths { .. } => #positions,)* });
        quote!(_ => #compare(&match self #position, &match other #position))
    });
    let (hidden, is_total) = (
        host_methods(runtime, input, ORDER_METHODS),
        siblings.has("Ord"),
    );
    output.extend(implement(
        quote!(PartialOrd),
        quote!(#hidden const __AGREES_WITH_ORD: bool = #is_total #(&& <#types as #runtime::DevicePartialOrd>::__AGREES_WITH_ORD)*;),
        parse_quote!(fn partial_cmp(&self, other: &Self) -> ::core::option::Option<::core::cmp::Ordering>),
        parse_quote!({ match (self, other) { #ordered #by_variant } }),
    )?);
    Ok(output)
}

/// An arm for each case on both sides. `body` is given the names of the two sides' fields.
fn arms(cases: &[Case<'_>], body: impl Fn(&[Ident], &[Ident]) -> TokenStream) -> TokenStream {
    let arm = |(path, fields): &Case<'_>| {
        let members = Vec::from_iter(fields.members());
        let [a, b] = ["a", "b"].map(|side| {
            Vec::from_iter((0..fields.len()).map(|position| format_ident!("__{side}{position}")))
        });
        let body = body(&a, &b);
        quote!((#path { #(#members: #a),* }, #path { #(#members: #b),* }) => #body,)
    };
    cases.iter().map(arm).collect()
}
