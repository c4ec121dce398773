//! `#[derive(Views)]`: a struct of views as a kernel's parameter.

use super::{bounded, constructors, derived, forbid_implicit_calls, member_name};
use crate::options::Options;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DataStruct, DeriveInput, Fields, parse_quote};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let runtime = Options::of_derive(&input.attrs)?.runtime();
    let Data::Struct(DataStruct {
        fields: fields @ Fields::Named(_),
        ..
    }) = &input.data
    else {
        return Err(syn::Error::new_spanned(
            &input.ident,
            "`Views` goes on a struct with named fields",
        ));
    };
    let (name, visibility) = (&input.ident, &input.vis);
    let kind = quote!(#runtime::Kind::Views);
    let mut items = constructors(
        &runtime,
        input,
        fields,
        &quote!(const __KIND: #runtime::Kind = #kind;),
    )?;
    items.extend([forbid_implicit_calls(input), derived(&runtime, input)]);
    if input.generics.lifetimes().next().is_some() {
        // It holds references, so it can be a local and never a parameter.
        return Ok(items);
    }
    let members: Vec<_> = fields.members().collect();
    let (names, types): (Vec<_>, Vec<_>) = (
        members.iter().map(member_name).collect(),
        fields.iter().map(|field| &field.ty).collect(),
    );
    let visibilities = fields.iter().map(|field| &field.vis);
    let args: Vec<_> = (0..fields.len())
        .map(|position| format_ident!("Arg{position}"))
        .collect();
    let host = format_ident!("{name}Args");
    let host_doc = format!(
        "What the host passes for a [`{name}`]: a borrowed buffer for each view, and a value for the rest."
    );

    let mut generics = bounded(&input.generics, &quote!('static));
    let mut host_generics = generics.clone();
    generics.make_where_clause().predicates.extend(
        types
            .iter()
            .map(|ty| -> syn::WherePredicate { parse_quote!(#ty: #runtime::Param) }),
    );
    host_generics.params.insert(0, parse_quote!('launch));
    host_generics.params.extend(
        args.iter()
            .zip(&types)
            .map(|(arg, ty)| -> syn::GenericParam {
                parse_quote!(#arg: #runtime::Arg<'launch, #ty>)
            }),
    );
    let ((declared, arguments, bounds), (host_declared, _, host_bounds)) =
        (generics.split_for_impl(), host_generics.split_for_impl());
    Ok(quote! {
        #items

        #[diagnostic::do_not_recommend]
        impl #declared #runtime::Param for #name #arguments #bounds {
            fn __declare(__stage: &mut #runtime::Stage, __trees: &mut ::std::vec::Vec<#runtime::Tree>) {
                let mut __fields = ::std::vec::Vec::new();
                #(<#types as #runtime::Param>::__declare(__stage, &mut __fields);)*
                __trees.push(#runtime::Tree::record(#kind, [#(#names),*].into_iter().zip(__fields)));
            }

            #[inline(always)]
            unsafe fn __read(__words: &mut #runtime::Words<'_>) -> Self {
                // SAFETY: the caller's promise.
                unsafe { Self { #(#members: <#types as #runtime::Param>::__read(__words)),* } }
            }
        }

        #[doc = #host_doc]
        #[allow(missing_docs, dead_code)]
        #[derive(Clone, Copy, Debug)]
        #visibility struct #host<#(#args),*> { #(#visibilities #members: #args),* }

        // SAFETY: the fields are pushed in the order in which they are read.
        #[diagnostic::do_not_recommend]
        unsafe impl #host_declared #runtime::Arg<'launch, #name #arguments> for #host<#(#args),*> #host_bounds {
            fn __push(self, __arguments: &mut #runtime::Arguments<'launch>) {
                #(#runtime::Arg::<#types>::__push(self.#members, __arguments);)*
            }
        }
    })
}
