//! `#[derive(Data)]` and `#[derive(Element)]` for an enum with fields.

use super::data::DATA_METHODS;
use super::siblings::Siblings;
use super::{bounded, compare, constructor, host_methods, member_name};
use crate::function::hidden_name;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DataEnum, DeriveInput, Fields, Ident, Member, Type};

struct Variant<'a> {
    path: TokenStream,
    name: String,
    members: Vec<Member>,
    /// The members as text.
    fields: Vec<String>,
    types: Vec<&'a Type>,
    /// A name for each field that no other variant uses.
    locals: Vec<Ident>,
}

impl<'a> Variant<'a> {
    fn new((position, variant): (usize, &'a syn::Variant)) -> Self {
        let (ident, members) = (&variant.ident, Vec::from_iter(variant.fields.members()));
        Self {
            path: quote!(Self::#ident),
            name: ident.unraw().to_string(),
            fields: members.iter().map(member_name).collect(),
            types: variant.fields.iter().map(|field| &field.ty).collect(),
            locals: (0..members.len())
                .map(|field| format_ident!("__field{position}_{field}"))
                .collect(),
            members,
        }
    }

    /// Its pattern, or its expression, with the locals for the fields.
    fn whole(&self) -> TokenStream {
        let Self {
            path,
            members,
            locals,
            ..
        } = self;
        quote!(#path { #(#members: #locals),* })
    }
}

pub fn expand(
    runtime: &TokenStream,
    input: &DeriveInput,
    data: &DataEnum,
    is_element: bool,
) -> syn::Result<TokenStream> {
    if let Some((_, value)) = data
        .variants
        .iter()
        .find_map(|variant| variant.discriminant.as_ref())
    {
        return Err(syn::Error::new_spanned(
            value,
            "in a kernel, an enum with fields has no discriminants of its own",
        ));
    }
    let variants = Vec::from_iter(data.variants.iter().enumerate().map(Variant::new));
    let names = variants.iter().zip(0u64..).map(|(Variant { name, fields, .. }, tag)| {
        quote!(#runtime::Variant::new(#name, #runtime::Type::U32, #tag, &[#(#fields),*]))
    });
    let tuples = data
        .variants
        .iter()
        .filter(|variant| matches!(variant.fields, Fields::Unnamed(_)));
    let constructors = tuples.map(|syn::Variant { ident, fields, .. }| {
        constructor(
            runtime,
            &input.vis,
            &hidden_name(ident),
            &quote!(Self::#ident),
            fields,
        )
    });
    let constructors = constructors.collect::<syn::Result<TokenStream>>()?;
    let cases = variants
        .iter()
        .zip(&data.variants)
        .map(|(variant, source)| (variant.path.clone(), &source.fields));
    let comparisons = compare::expand(runtime, input, &Vec::from_iter(cases))?;
    let as_data = as_data(runtime, input, &variants);
    let as_element = is_element.then(|| as_element(runtime, input, &variants));
    let (name, (declared, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        const _: () = {
            const __VARIANTS: &[#runtime::Variant] = &[#(#names),*];

            impl #declared #runtime::Struct for #name #arguments #bounds {
                const __KIND: #runtime::Kind = #runtime::Kind::Enum(__VARIANTS);
            }

            impl #declared #name #arguments #bounds { #constructors }

            #as_data
            #as_element
        };
        #comparisons
    })
}

fn as_data(runtime: &TokenStream, input: &DeriveInput, variants: &[Variant<'_>]) -> TokenStream {
    let generics = bounded(&input.generics, &quote!(#runtime::Data));
    let (name, (declared, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    let types = Vec::from_iter(variants.iter().flat_map(|variant| &variant.types));
    let locals = variants.iter().flat_map(|variant| &variant.locals);
    let with_fields = || variants.iter().filter(|variant| !variant.types.is_empty());
    let trees = with_fields().map(|Variant { name, fields, types, .. }| {
        quote!((#name, #runtime::Tree::structure([#((#fields, <#types as #runtime::Data>::__build(__leaf))),*])))
    });
    let encoded = with_fields().map(|variant| {
        let (whole, Variant { types, locals, .. }) = (variant.whole(), variant);
        quote! {
            match self {
                #whole => { #(#runtime::Data::__encode(#locals, __words);)* }
                _ => __words.resize(__words.len() #(+ <#types as #runtime::Data>::__LEAVES)*, 0),
            }
        }
    });
    let (wholes, tags) = (
        Vec::from_iter(variants.iter().map(Variant::whole)),
        Vec::from_iter(0..variants.len() as u64),
    );
    let (first, later, later_tags) = (&wholes[0], &wholes[1..], &tags[1..]);
    let (hidden, derives_clone) = (
        host_methods(runtime, input, DATA_METHODS),
        Siblings::of(input).has("Clone"),
    );
    quote! {
        #[automatically_derived]
        #[allow(unreachable_patterns, clippy::all)]
        // SAFETY: each method takes the tag, and then the fields of every variant in order.
        unsafe impl #declared #runtime::Data for #name #arguments #bounds {
            const __LEAVES: usize = 1 #(+ <#types as #runtime::Data>::__LEAVES)*;
            const __CLONE_IS_COPY: bool = #derives_clone #(&& <#types as #runtime::Data>::__CLONE_IS_COPY)*;
            #hidden

            fn __build(__leaf: &mut dyn FnMut(#runtime::Type) -> #runtime::Value) -> #runtime::Tree {
                #runtime::Tree::enumeration(__VARIANTS, __leaf(#runtime::Type::U32), ::std::vec![#(#trees),*])
            }

            fn __encode(&self, __words: &mut ::std::vec::Vec<u64>) {
                __words.push(match self { #(#wholes => #tags,)* });
                #(#encoded)*
            }

            #[inline(always)]
            fn __decode(__words: &mut #runtime::Words<'_>) -> Self {
                let __tag = __words.take();
                #(let #locals = <#types as #runtime::Data>::__decode(__words);)*
                match __tag { #(#later_tags => #later,)* _ => #first }
            }
        }
    }
}

/// Stable Rust has no `offset_of!` for a variant, so the compiler measures a sample of each.
fn as_element(runtime: &TokenStream, input: &DeriveInput, variants: &[Variant<'_>]) -> TokenStream {
    let generics = bounded(&input.generics, &quote!(#runtime::Element));
    let (name, (declared, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    let types = Vec::from_iter(variants.iter().flat_map(|variant| &variant.types));
    let locals = Vec::from_iter(variants.iter().flat_map(|variant| &variant.locals));
    let (wholes, positions) = (
        Vec::from_iter(variants.iter().map(Variant::whole)),
        0..variants.len(),
    );
    let samples = Vec::from_iter(
        variants
            .iter()
            .enumerate()
            .flat_map(|(position, variant)| std::iter::repeat_n(position, variant.types.len())),
    );
    let (count, mut indices) = (types.len(), 0..types.len());
    let layouts = variants.iter().filter(|variant| !variant.types.is_empty()).map(|Variant { name, fields, types, .. }| {
        let indices = indices.by_ref().take(types.len());
        quote!((#name, 0, #runtime::Layout::of::<Self>(#runtime::Kind::Struct, [#((#fields, __places[#indices].0, <#types as #runtime::Element>::__layout())),*])))
    });
    let check = input
        .generics
        .params
        .is_empty()
        .then(|| quote!(const _: usize = #name::__PLACES.0;));
    quote! {
        #[automatically_derived]
        #[allow(irrefutable_let_patterns, clippy::all)]
        impl #declared #name #arguments #bounds {
            /// The bytes of the tag, and the offset and the size of each field.
            const __PLACES: (usize, [(usize, usize); #count]) = {
                ::core::assert!(
                    true #(&& <#types as #runtime::Element>::__IS_NUMBERS)*,
                    "in a buffer, an enum's fields share their bytes, so they hold only numbers, and structs and arrays of numbers; use a `u8` for a `bool`, or one more variant"
                );
                // SAFETY: this is a constant, zeros are valid numbers, and each field is a part of its sample.
                unsafe {
                    #(let #locals: #types = ::core::mem::zeroed();)*
                    let __samples = [#(#wholes),*];
                    #(let #wholes = &__samples[#positions] else { ::core::unreachable!() };)*
                    let __places = [#(#runtime::enums::place_in(&__samples[#samples], #locals)),*];
                    (#runtime::enums::tag_bytes(&__samples, &__places), __places)
                }
            };
        }

        #check

        #[automatically_derived]
        // SAFETY: `__PLACES` has checked the tag and the fields, and zeros are the first variant.
        unsafe impl #declared #runtime::Element for #name #arguments #bounds {
            const __IS_NUMBERS: bool = false;
            const __HAS_VARIANTS: bool = true;

            fn __layout() -> #runtime::Layout {
                let (__bytes, __places) = Self::__PLACES;
                #runtime::enums::layout_with::<Self>(__VARIANTS, #runtime::Type::U8, __bytes, ::std::vec![#(#layouts),*])
            }

            fn __leaves(_: usize, _: &mut impl FnMut(usize, usize)) {}
        }
    }
}
