//! `#[derive(Atomics)]`: a struct as the element of an `AtomicView`.

use crate::options::Options;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DataStruct, DeriveInput, Fields, parse_quote};

/// Writes a second struct with an atomic for each number, and asserts that it has the first one's layout.
pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let runtime = Options::of_derive(&input.attrs)?.runtime();
    let Data::Struct(DataStruct { fields, .. }) = &input.data else {
        return Err(syn::Error::new_spanned(
            &input.ident,
            "`Atomics` goes on a struct",
        ));
    };
    let (name, visibility) = (&input.ident, &input.vis);
    let mut generics = input.generics.clone();
    let mut atomics = fields.clone();
    for field in &mut atomics {
        let ty = &field.ty;
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(#ty: #runtime::Atomics));
        field.ty = parse_quote!(<#ty as #runtime::Atomics>::Atomic);
        field.attrs.clear();
    }
    let predicates = &mut generics.make_where_clause().predicates;
    let (_, arguments, _) = input.generics.split_for_impl();
    predicates.push(parse_quote!(#name #arguments: #runtime::Element));
    let (declared, arguments, bounds) = generics.split_for_impl();
    let body = match atomics {
        Fields::Named(_) => quote!(#bounds #atomics),
        Fields::Unnamed(_) | Fields::Unit => quote!(#atomics #bounds;),
    };
    let reprs = (input.attrs.iter()).filter(|attr| attr.path().is_ident("repr"));
    let (atomic, members) = (quote::format_ident!("Atomic{name}"), fields.members());
    let types = fields.iter().map(|field| &field.ty);
    Ok(quote! {
        const _: () = {
            #(#reprs)*
            #[allow(dead_code, missing_docs)]
            #visibility struct #atomic #declared #body

            // SAFETY: each field is that of its own type, and the constant compares the layouts.
            unsafe impl #declared #runtime::Atomics for #name #arguments #bounds {
                type Atomic = #atomic #arguments;

                const __HAS_SAME_LAYOUT: bool = ::core::mem::size_of::<Self>() == ::core::mem::size_of::<Self::Atomic>()
                    #(&& ::core::mem::offset_of!(Self, #members) == ::core::mem::offset_of!(#atomic #arguments, #members))*
                    #(&& <#types as #runtime::Atomics>::__HAS_SAME_LAYOUT)*;
            }
        };
    })
}
