//! `#[device]`, on a function, an `impl` or a trait.

use crate::body::Recursion;
use crate::function::{Function, hidden_name, take_attribute, turbofish};
use crate::lookup;
use crate::options::{Options, is_in_core};
use crate::std_traits::{AddDeviceBounds, device_trait};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{
    Ident, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, ReceiverKind, Signature, TraitItem, Type,
    Visibility, parse_quote,
};

pub fn expand(options: &Options, item: Item) -> syn::Result<TokenStream> {
    if let Some(frame) = &options.frame {
        return Err(syn::Error::new_spanned(
            frame,
            "only a `#[kernel]` has a frame",
        ));
    }
    if let Some(floats) = &options.floats {
        return Err(syn::Error::new_spanned(
            floats,
            "put this on the `#[kernel]`; a device function follows the kernel that calls it",
        ));
    }
    match item {
        Item::Fn(function) => free_function(options, function),
        Item::Impl(block) => implementation(options, block),
        Item::Trait(definition) => trait_definition(options, definition),
        _ => Err(syn::Error::new(
            proc_macro2::Span::call_site(),
            "`#[device]` goes on a function, an `impl` or a trait; a struct or an enum takes `#[derive(Element)]`",
        )),
    }
}

/// A struct with the function's name. It has a namespace of its own, so it follows every `use` of the function.
pub fn namesake(visibility: &Visibility, name: &Ident, methods: &TokenStream) -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations)]
        #visibility struct #name {}

        impl #name { #methods }
    }
}

fn free_function(
    options: &Options,
    ItemFn {
        attrs,
        vis,
        modifiers: _,
        sig,
        block,
    }: ItemFn,
) -> syn::Result<TokenStream> {
    if let Some(receiver) = sig.receiver() {
        return Err(syn::Error::new_spanned(
            receiver,
            "put `#[device]` on the whole `impl`, and `#[host]` on the methods that kernels do not call",
        ));
    }
    let (runtime, name) = (options.runtime(), sig.ident.clone());
    let mut function = Function::new(&runtime, attrs, sig)?;
    function.is_operator = options.operator;
    let hidden = format_ident!("__device_call", span = name.span());
    let plain = function.forwarder(&vis, &quote!(#name::#hidden), &block);
    let namesake = namesake(
        &vis,
        &name,
        &function.hidden(&vis, &hidden, Some(&block), Recursion::Free(name.clone())),
    );
    Ok(quote!(#plain #namesake))
}

/// An `impl` without `#[device]` could override a default method for the host alone, so it must not compile.
fn marker() -> TokenStream {
    quote!(#[doc(hidden)] const __PUT_THE_DEVICE_ATTRIBUTE_ON_THIS_IMPL: ())
}

fn implementation(options: &Options, mut block: ItemImpl) -> syn::Result<TokenStream> {
    let runtime = options.runtime();
    let path = block.trait_.as_ref().map(|(path, _)| path.clone());
    match path.as_ref().and_then(|path| path.segments.last()) {
        // The host evaluates `default`, and the others have no methods.
        Some(last)
            if ["Default", "Copy", "Eq"]
                .iter()
                .any(|name| last.ident == name) =>
        {
            return Ok(block.into_token_stream());
        }
        Some(last)
            if [
                "Index",
                "IndexMut",
                "Deref",
                "DerefMut",
                "Drop",
                "Iterator",
                "IntoIterator",
                "Ord",
            ]
            .iter()
            .any(|name| last.ident == name) =>
        {
            return Err(syn::Error::new_spanned(
                last,
                format!(
                    "kernels cannot use your own `{}`; write a method in a `#[device] impl`",
                    last.ident
                ),
            ));
        }
        _ => {}
    }
    if !options.builtin {
        AddDeviceBounds(&runtime).visit_generics_mut(&mut block.generics);
    }
    let subtrait = path.as_ref().and_then(|path| device_trait(&runtime, path));
    // All data has a `clone`, so a type's own is inherent, which lookup prefers.
    let is_clone = (path.as_ref().and_then(|path| path.segments.last()))
        .is_some_and(|last| last.ident == "Clone");
    let owner = match (&subtrait, &path) {
        (Some(subtrait), _) => quote!(<Self as #subtrait>),
        (None, Some(path)) if !is_clone => quote!(<Self as #path>),
        (None, _) => quote!(Self),
    };

    let mut hidden = TokenStream::new();
    if let Some(path) = &path {
        hidden.extend(lookup::for_provided_methods(&runtime, &block, path));
    }
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        if take_attribute(&mut method.attrs, "host").is_some() {
            continue;
        }
        check_receiver(&block.self_ty, &method.sig)?;
        let mut function = Function::new(&runtime, method.attrs.clone(), method.sig.clone())?;
        function.is_operator = options.operator;
        // An operator does not mind such a method, so only a call by its name is refused.
        if subtrait.is_some() || is_clone {
            let name = std::slice::from_ref(&method.sig.ident);
            function.host_methods =
                lookup::host_methods(&runtime, &block.generics, &block.self_ty, name);
        }
        let name = hidden_name(&method.sig.ident);
        let recursion = if path.is_none() {
            Recursion::Method(method.sig.ident.clone())
        } else {
            Recursion::Unseen
        };
        let visibility = if is_clone {
            parse_quote!(pub)
        } else {
            method.vis.clone()
        };
        hidden.extend(function.hidden(&visibility, &name, Some(&method.block), recursion));
        if path.is_none() && !options.builtin {
            let conditions = method
                .attrs
                .iter()
                .filter(|attr| attr.path().is_ident("cfg"));
            let mark = lookup::mark(&method.vis, &method.sig.ident);
            hidden.extend(quote!(#(#conditions)* #mark));
        }
        let plain = (!options.builtin)
            .then(|| function.forwarder(&method.vis, &quote!(#owner::#name), &method.block));
        *item = ImplItem::Verbatim(quote!(#plain));
    }
    let (ty, (generics, _, bounds)) = (&block.self_ty, block.generics.split_for_impl());
    if let Some(subtrait) = subtrait {
        return Ok(quote!(#block impl #generics #subtrait for #ty #bounds { #hidden }));
    }
    if is_clone {
        return Ok(quote!(#block impl #generics #ty #bounds { #hidden }));
    }
    let path = path.filter(|_| !options.builtin);
    let check = (path.as_ref()).and_then(|path| lookup::check_impl(&runtime, &block, path));
    let marker = path.map(|_| marker()).into_iter();
    block
        .items
        .push(ImplItem::Verbatim(quote!(#hidden #(#marker = ();)*)));
    Ok(quote!(#block #check))
}

/// Refuses a float's method that lookup would pass over for one that only kernels have.
fn check_receiver(ty: &Type, method: &Signature) -> syn::Result<()> {
    const NOT_IN_STD: [&str; 4] = ["erf", "erfc", "remainder", "rsqrt"];
    let is_float = matches!(ty.to_token_stream().to_string().as_str(), "f32" | "f64");
    let borrows = (method.receiver())
        .is_some_and(|receiver| matches!(receiver.kind, ReceiverKind::Reference(..)));
    if is_float && borrows && NOT_IN_STD.iter().any(|name| method.ident == name) {
        return Err(syn::Error::new_spanned(
            &method.ident,
            "in kernels, floats have a method of this name that would be preferred; rename this one",
        ));
    }
    Ok(())
}

fn trait_definition(options: &Options, mut definition: ItemTrait) -> syn::Result<TokenStream> {
    let runtime = options.runtime();
    if !options.builtin {
        AddDeviceBounds(&runtime).visit_generics_mut(&mut definition.generics);
        AddDeviceBounds(&runtime).extend(&mut definition.supertraits);
    }
    let (name, lifetimes, generics) = (
        &definition.ident,
        definition.generics.lifetimes().map(|param| &param.lifetime),
        turbofish(&definition.generics),
    );
    let owner = quote!(<Self as #name<#(#lifetimes,)* #(#generics),*>>);
    let mut methods = Vec::new();
    for item in &mut definition.items {
        match item {
            TraitItem::Type(associated) => AddDeviceBounds(&runtime).extend(&mut associated.bounds),
            TraitItem::Fn(method) => {
                if take_attribute(&mut method.attrs, "host").is_some() {
                    continue;
                }
                let mut function =
                    Function::new(&runtime, method.attrs.clone(), method.sig.clone())?;
                function.is_operator = options.operator;
                let (name, inherited) = (hidden_name(&method.sig.ident), Visibility::Inherited);
                let hidden = function.hidden(
                    &inherited,
                    &name,
                    method.default.as_ref(),
                    Recursion::Unseen,
                );
                let plain = (!options.builtin).then(|| match &method.default {
                    Some(block) => function.forwarder(&inherited, &quote!(#owner::#name), block),
                    None => function.plain(&inherited, None),
                });
                methods.push(method.sig.ident.clone());
                *item = TraitItem::Verbatim(quote!(#plain #hidden));
            }
            _ => {}
        }
    }
    let marker = (!options.builtin).then(marker).into_iter();
    definition
        .items
        .push(TraitItem::Verbatim(quote!(#(#marker;)*)));
    // `#[cfg]` may give one name twice.
    methods.sort();
    methods.dedup();
    let namesake = (!is_in_core()).then(|| lookup::namesake_macro(&definition, &methods));
    Ok(quote!(#definition #namesake))
}
