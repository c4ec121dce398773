//! The derives.

pub mod atomics;
mod compare;
pub mod data;
mod siblings;
mod variants;
pub mod views;

use crate::body::Recursion;
use crate::function::Function;
use crate::lookup;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DeriveInput, Fields, Generics, Ident, Member, Visibility, parse_quote};

/// A field's name as staging knows it.
pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// The generics with one more bound on each type parameter.
fn bounded(generics: &Generics, bound: &TokenStream) -> Generics {
    let mut generics = generics.clone();
    generics
        .type_params_mut()
        .for_each(|param| param.bounds.push(parse_quote!(#bound)));
    generics
}

/// Makes an `impl Deref` or `impl Drop` for the type a conflict. rustc calls those where the twin has no
/// call, so the CPU would run code that staging has not seen, and that could keep a view.
fn forbid_implicit_calls(input: &DeriveInput) -> TokenStream {
    let (name, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    let conflicts = ["Deref", "Drop"].map(|implicit| {
        let (implicit, rule) = (
            format_ident!("{implicit}"),
            format_ident!("KernelsCannotUseYourOwn{implicit}"),
        );
        quote! {
            #[allow(dead_code)]
            trait #rule {}
            #[allow(drop_bounds)]
            impl<T: ::core::ops::#implicit> #rule for T {}
            impl #generics #rule for #name #arguments #bounds {}
        }
    });
    quote!(const _: () = { #(#conflicts)* };)
}

/// Marks the type as one with a derive.
fn derived(runtime: &TokenStream, input: &DeriveInput) -> TokenStream {
    let (name, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    quote!(impl #generics #runtime::lookup::Derived for #name #arguments #bounds {})
}

/// See [`lookup::host_methods_item`].
fn host_methods(runtime: &TokenStream, input: &DeriveInput, names: &[&str]) -> Option<TokenStream> {
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    lookup::host_methods_item(
        runtime,
        &input.generics,
        &parse_quote!(#name #arguments),
        names,
    )
}

/// Lets kernels build the struct, also by calling its name.
fn constructors(
    runtime: &TokenStream,
    input: &DeriveInput,
    fields: &Fields,
    struct_items: &TokenStream,
) -> syn::Result<TokenStream> {
    let (name, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    let names = fields.members().map(|member| member_name(&member));
    let marker = quote! {
        impl #generics #runtime::Struct for #name #arguments #bounds {
            const __FIELDS: &'static [&'static str] = &[#(#names),*];
            #struct_items
        }
    };
    if !matches!(fields, Fields::Unnamed(_)) {
        return Ok(marker);
    }
    let visibility = fields
        .iter()
        .map(|field| &field.vis)
        .find(|vis| !matches!(vis, Visibility::Public(_)))
        .unwrap_or(&input.vis);
    let call = constructor(
        runtime,
        visibility,
        &format_ident!("__device_call"),
        &quote!(Self),
        fields,
    )?;
    Ok(quote!(#marker impl #generics #name #arguments #bounds { #call }))
}

/// The hidden form, called `name`, of the function that builds the tuple struct or the variant at `path`.
fn constructor(
    runtime: &TokenStream,
    visibility: &Visibility,
    name: &Ident,
    path: &TokenStream,
    fields: &Fields,
) -> syn::Result<TokenStream> {
    let (members, types) = (fields.members(), fields.iter().map(|field| &field.ty));
    let args = Vec::from_iter((0..fields.len()).map(|position| format_ident!("field{position}")));
    let function = Function::new(
        runtime,
        vec![parse_quote!(#[allow(dead_code, clippy::init_numbered_fields)])],
        parse_quote!(fn new(#(#args: #types),*) -> Self),
    )?;
    let body = parse_quote!({ #path { #(#members: #args),* } });
    Ok(function.hidden(visibility, name, Some(&body), Recursion::Unseen))
}
