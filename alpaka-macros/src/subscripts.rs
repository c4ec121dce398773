//! `#[device]` on a user's own `Index` or `IndexMut`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ItemImpl, PathArguments, PathSegment};

/// What such an `impl` gives beside the hidden form of its method.
pub struct Subscript {
    /// The trait of that form.
    pub subtrait: TokenStream,
    /// Its other items.
    pub items: TokenStream,
    /// The `impl`s through which a native body reaches the place.
    pub impls: TokenStream,
}

impl Subscript {
    pub fn new(runtime: &TokenStream, block: &ItemImpl, name: &PathSegment) -> syn::Result<Self> {
        let PathArguments::AngleBracketed(index) = &name.arguments else {
            return Err(syn::Error::new_spanned(
                name,
                "expected the type of the index",
            ));
        };
        let (index, ty, (generics, _, bounds)) =
            (&index.args, &block.self_ty, block.generics.split_for_impl());
        let (own, output) = (
            quote!(#runtime::Own<#ty, #index>),
            quote!(<Self as ::core::ops::Index<#index>>::Output),
        );
        let (subtrait, indexed, at, std, method, unique) = if name.ident == "Index" {
            (
                quote!(DeviceIndex),
                quote!(Indexed),
                quote!(__at),
                quote!(Index),
                quote!(index),
                None,
            )
        } else {
            (
                quote!(DeviceIndexMut),
                quote!(IndexedMut),
                quote!(__at_mut),
                quote!(IndexMut),
                quote!(index_mut),
                Some(quote!(mut)),
            )
        };
        let declared = unique.is_none().then(|| quote!(type Output = #output;));
        let items = unique.is_none().then(|| {
            quote! {
                fn __index_mut_twin() -> ::core::option::Option<fn() -> #runtime::Callee> {
                    use #runtime::methods::*;
                    (&#runtime::Hole::<#own>::OPEN).__index_mut()
                }
            }
        });
        Ok(Self {
            subtrait: quote!(#runtime::#subtrait<#index>),
            items: items.unwrap_or_default(),
            impls: quote! {
                impl #generics #runtime::#indexed<#index> for #ty #bounds {
                    type Place<'__place> = #runtime::OwnPlace<&'__place #unique #output, Self, #index> where Self: '__place;

                    #[inline(always)]
                    #[track_caller]
                    fn #at(&#unique self, index: #index) -> <Self as #runtime::#indexed<#index>>::Place<'_> {
                        #runtime::OwnPlace::new(::core::ops::#std::<#index>::#method(self, index))
                    }
                }

                #[doc(hidden)]
                impl #generics ::core::ops::#std<#runtime::At<#index, #own>> for #ty #bounds {
                    #declared

                    #[inline(always)]
                    #[track_caller]
                    fn #method(&#unique self, at: #runtime::At<#index, #own>) -> &#unique #output {
                        ::core::ops::#std::<#index>::#method(self, at.index)
                    }
                }
            },
        })
    }
}
