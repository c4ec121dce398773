//! `#[derive(Data)]` and `#[derive(Element)]`.

use super::siblings::Siblings;
use super::{
    bounded, compare, constructors, derived, forbid_implicit_calls, host_methods, member_name,
    variants,
};
use crate::options::Options;
use crate::std_traits::{EQUALITY_METHODS, ORDER_METHODS};
use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Fields, Ident, Meta};

/// The methods that the library gives to all data, or to all elements.
pub const DATA_METHODS: &[&str] = &["clone", "default", "zeroed"];

pub fn expand(input: &DeriveInput, is_element: bool) -> syn::Result<TokenStream> {
    let runtime = Options::of_derive(&input.attrs)?.runtime();
    let mut output = match &input.data {
        Data::Struct(data) => structure(&runtime, input, &data.fields, is_element),
        Data::Enum(data)
            if data
                .variants
                .iter()
                .any(|variant| !matches!(variant.fields, Fields::Unit)) =>
        {
            variants::expand(&runtime, input, data, is_element)
        }
        Data::Enum(data) => enumeration(&runtime, input, data, is_element),
        Data::Union(data) => Err(syn::Error::new_spanned(
            data.union_token,
            "kernels have no unions; use `to_bits` and `from_bits`",
        )),
    }?;
    if Siblings::of(input).has("Ord") {
        let (name, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
        output.extend(quote!(impl #generics #runtime::Ordered for #name #arguments #bounds {}));
    }
    output.extend([forbid_implicit_calls(input), derived(&runtime, input)]);
    Ok(output)
}

/// The first of `names` that stands in a `#[repr(..)]`.
fn repr(input: &DeriveInput, names: &[&str]) -> Option<Ident> {
    let lists = input.attrs.iter().filter_map(|attr| match &attr.meta {
        Meta::List(list) if list.path.is_ident("repr") => Some(list.tokens.clone()),
        _ => None,
    });
    let words = lists.flatten().flat_map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == proc_macro2::Delimiter::None => {
            group.stream()
        }
        other => other.into(),
    });
    words
        .filter_map(|token| {
            if let TokenTree::Ident(name) = token {
                Some(name)
            } else {
                None
            }
        })
        .find(|word| names.iter().any(|name| word == name))
}

fn structure(
    runtime: &TokenStream,
    input: &DeriveInput,
    fields: &Fields,
    is_element: bool,
) -> syn::Result<TokenStream> {
    if let Some(packed) = repr(input, &["packed"]) {
        return Err(syn::Error::new_spanned(
            packed,
            "devices need aligned fields; drop `packed`",
        ));
    }
    let name = &input.ident;
    let members: Vec<_> = fields.members().collect();
    let names: Vec<_> = members.iter().map(member_name).collect();
    let as_trait = |bound: TokenStream| -> Vec<_> {
        fields
            .iter()
            .map(|field| &field.ty)
            .map(|ty| quote_spanned!(ty.span()=> <#ty as #runtime::#bound>))
            .collect()
    };
    let (data, element) = (as_trait(quote!(Data)), as_trait(quote!(Element)));

    let generics = bounded(&input.generics, &quote!(#runtime::Data));
    let (declared, arguments, bounds) = generics.split_for_impl();
    let mut output = constructors(runtime, input, fields, &TokenStream::new())?;
    output.extend(compare::expand(runtime, input, &[(quote!(Self), fields)])?);
    let hidden = host_methods(runtime, input, DATA_METHODS);
    let derives_clone = Siblings::of(input).has("Clone");
    output.extend(quote! {
        #[allow(unused_variables)]
        // SAFETY: each method takes the fields in order.
        unsafe impl #declared #runtime::Data for #name #arguments #bounds {
            const __LEAVES: usize = 0 #(+ #data::__LEAVES)*;
            const __CLONE_IS_COPY: bool = #derives_clone #(&& #data::__CLONE_IS_COPY)*;
            #hidden

            fn __build(__leaf: &mut dyn FnMut(#runtime::Type) -> #runtime::Value) -> #runtime::Tree {
                #runtime::Tree::structure([#((#names, #data::__build(__leaf))),*])
            }

            fn __encode(&self, __words: &mut ::std::vec::Vec<u64>) {
                #(#data::__encode(&self.#members, __words);)*
            }

            #[inline(always)]
            fn __decode(__words: &mut #runtime::Words<'_>) -> Self {
                Self { #(#members: #data::__decode(__words)),* }
            }
        }
    });
    if is_element {
        let generics = bounded(&input.generics, &quote!(#runtime::Element));
        let (declared, ..) = generics.split_for_impl();
        output.extend(quote! {
            #[allow(unused_variables)]
            // SAFETY: the offsets are rustc's, and each field is an element.
            unsafe impl #declared #runtime::Element for #name #arguments #bounds {
                const __IS_NUMBERS: bool = true #(&& #element::__IS_NUMBERS)*;
                const __HAS_VARIANTS: bool = false #(|| #element::__HAS_VARIANTS)*;

                fn __layout() -> #runtime::Layout {
                    #runtime::Layout::of::<Self>(#runtime::Kind::Struct, [#((#names, ::core::mem::offset_of!(Self, #members), #element::__layout())),*])
                }

                #[inline(always)]
                fn __leaves(__base: usize, __visit: &mut impl FnMut(usize, usize)) {
                    #(#element::__leaves(__base + ::core::mem::offset_of!(Self, #members), __visit);)*
                }
            }
        });
    }
    Ok(output)
}

fn enumeration(
    runtime: &TokenStream,
    input: &DeriveInput,
    data: &DataEnum,
    is_element: bool,
) -> syn::Result<TokenStream> {
    let name = &input.ident;
    if data.variants.is_empty() {
        return Err(syn::Error::new_spanned(
            name,
            "an enum in a kernel needs a variant",
        ));
    }
    if let Some(refused) = repr(input, &["i128", "u128", "align"]) {
        return Err(syn::Error::new_spanned(
            refused,
            "an enum in a kernel is a plain integer of up to 64 bits",
        ));
    }
    let tag = match repr(
        input,
        &[
            "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize",
        ],
    ) {
        Some(tag) => quote!(#tag),
        None if is_element => {
            return Err(syn::Error::new_spanned(
                name,
                "an enum in a buffer needs a known size; add `#[repr(u8)]`",
            ));
        }
        None if data
            .variants
            .iter()
            .any(|variant| variant.discriminant.is_some()) =>
        {
            quote!(i64)
        }
        None => quote!(i32),
    };
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let names = variants.iter().map(|variant| variant.unraw().to_string());
    let has_zero = quote_spanned!(name.span()=> ::core::assert!(#(#name::#variants as u64 == 0)||*, "an enum in a buffer needs a variant that equals zero, for `zeros`"));
    let element = is_element.then(|| {
        quote! {
            const _: () = #has_zero;

            // SAFETY: it is one integer of its `repr`, and zero is valid.
            unsafe impl #runtime::Element for #name {
                const __IS_NUMBERS: bool = false;

                fn __layout() -> #runtime::Layout {
                    #runtime::enums::layout::<Self>()
                }

                #[inline(always)]
                fn __leaves(__base: usize, __visit: &mut impl FnMut(usize, usize)) {
                    __visit(__base, ::core::mem::size_of::<Self>());
                }
            }
        }
    });
    let [of_data, of_equality, of_order] = [DATA_METHODS, EQUALITY_METHODS, ORDER_METHODS]
        .map(|names| host_methods(runtime, input, names));
    let siblings = Siblings::of(input);
    let derives_clone = siblings.has("Clone");
    let derives_order = siblings.has("PartialOrd") && siblings.has("Ord");
    Ok(quote! {
        impl #runtime::Enum for #name {
            const TAG: #runtime::Type = <#tag as #runtime::Primitive>::__TYPE;
            const NAMES: &'static [#runtime::Variant] = &[#(#runtime::Variant::new(#names, Self::TAG, Self::#variants as u64, &[])),*];
            const VARIANTS: &'static [Self] = &[#(Self::#variants),*];
            const DERIVES_CLONE: bool = #derives_clone;
            const DERIVES_ORDER: bool = #derives_order;

            #[inline(always)]
            fn discriminant(self) -> u64 {
                self as u64
            }
        }

        #runtime::enums::data!(#name, [#of_data], [#of_equality], [#of_order]);
        #element
    })
}
