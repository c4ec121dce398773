//! `#[device]`, on a function, an `impl` or a trait.

use crate::body::Recursion;
use crate::function::{Function, hidden_name, take_attribute, turbofish};
use crate::lookup;
use crate::number_names::{self, clashes, path_name};
use crate::options::{Options, is_in_core};
use crate::std_traits::{AddDeviceBounds, device_trait};
use crate::subscripts::Subscript;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Ident, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, ReceiverKind, Signature,
    TraitItem, TraitItemType, Type, Visibility, parse_quote,
};

pub fn expand(options: &Options, item: Item) -> syn::Result<TokenStream> {
    if let Some(frame) = &options.frame {
        return Err(syn::Error::new_spanned(
            frame,
            "only a `#[kernel]` has a frame",
        ));
    }
    if let Some(threads) = &options.resident_threads {
        return Err(syn::Error::new_spanned(
            threads,
            "only a `#[kernel]` has resident threads",
        ));
    }
    if let Some(floats) = &options.floats {
        return Err(syn::Error::new_spanned(
            floats,
            "put this on the `#[kernel]`; a device function follows the kernel that calls it",
        ));
    }
    match item {
        Item::Impl(block) if let Some(name) = &options.extension => extension(options, name, block),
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
        mut attrs,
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
    // `#[hidden]`, the library's own: only kernels call it.
    let has_plain = !is_in_core() || take_attribute(&mut attrs, "hidden").is_none();
    let mut function = Function::new(&runtime, attributes(options, &attrs), sig)?;
    function.is_operator = options.operator;
    let hidden = format_ident!("__device_call", span = name.span());
    let plain = has_plain.then(|| function.forwarder(&vis, &quote!(#name::#hidden), &block));
    let namesake = namesake(
        &vis,
        &name,
        &function.hidden(&vis, &hidden, Some(&block), Recursion::Free(name.clone())),
    );
    Ok(quote!(#plain #namesake))
}

/// A function's attributes, with those that the options give to each.
fn attributes(options: &Options, own: &[Attribute]) -> Vec<Attribute> {
    let adds = options.track_caller && !own.iter().any(|attr| attr.path().is_ident("track_caller"));
    Vec::from_iter(
        own.iter()
            .cloned()
            .chain(adds.then(|| parse_quote!(#[track_caller]))),
    )
}

/// Gives kernels methods of a type of std's, through a trait with the parameters of the `impl`.
fn extension(options: &Options, name: &Ident, mut block: ItemImpl) -> syn::Result<TokenStream> {
    let (generics, arguments, bounds) = block.generics.split_for_impl();
    let methods = block.items.iter().filter_map(|item| {
        let ImplItem::Fn(method) = item else {
            return None;
        };
        let attrs = method
            .attrs
            .iter()
            .filter(|attr| attr.path().is_ident("cfg"));
        let signature = &method.sig;
        Some(quote!(#(#attrs)* #signature;))
    });
    let is_sized = !matches!(*block.self_ty, Type::Slice(_))
        && block.self_ty.to_token_stream().to_string() != "str";
    let sized = is_sized.then(|| quote!(: Sized));
    let definition = trait_definition(
        options,
        parse_quote!(pub trait #name #generics #sized #bounds { #(#methods)* }),
    )?;
    block.trait_ = Some((parse_quote!(#name #arguments), Default::default()));
    Ok(TokenStream::from_iter([
        definition,
        implementation(options, block)?,
    ]))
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
        Some(last) if last.ident == "Deref" || last.ident == "DerefMut" || last.ident == "Drop" => {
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
    let last = path.as_ref().and_then(|path| path.segments.last());
    let is = |name: &str| !options.builtin && last.is_some_and(|last| last.ident == name);
    let subscript = last
        .filter(|_| is("Index") || is("IndexMut"))
        .map(|last| Subscript::new(&runtime, &block, last))
        .transpose()?;
    // All data has a `clone`, and all that is ordered a `cmp`. So a type's own is inherent, which lookup prefers.
    let is_inherent = is("Clone") || is("Ord");
    let subtrait = match &subscript {
        Some(subscript) => Some(subscript.subtrait.clone()),
        None => (path.as_ref())
            .filter(|_| !is_inherent)
            .and_then(|path| device_trait(&runtime, path)),
    };
    let owner = match (&subtrait, &path) {
        (Some(subtrait), _) => quote!(<Self as #subtrait>),
        (None, Some(path)) if !is_inherent => quote!(<Self as #path>),
        (None, _) => quote!(Self),
    };
    // std hands `sum` any iterator, and the hidden form takes only those of kernels.
    let keeps_plain = subtrait.is_some() && (is("Sum") || is("Product"));

    let mut hidden = TokenStream::new();
    if is("Ord") {
        hidden.extend(quote!(
            #[doc(hidden)]
            pub const __HAS_DEVICE_ORD: bool = true;
        ));
    }
    if is("PartialOrd") && !is_in_core() {
        hidden.extend(quote! {
            const __AGREES_WITH_ORD: bool = { #[allow(unused_imports)] use #runtime::HasNoDeviceOrd as _; Self::__HAS_DEVICE_ORD };
        });
    }
    hidden.extend(subscript.iter().map(|subscript| subscript.items.clone()));
    if let Some(path) = &path {
        hidden.extend(lookup::for_provided_methods(&runtime, &block, path));
    }
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        if take_attribute(&mut method.attrs, "host").is_some() {
            continue;
        }
        // The library's own, for a method that only the subtrait has.
        let is_hidden = is_in_core() && take_attribute(&mut method.attrs, "hidden").is_some();
        check_receiver(&block.self_ty, &method.sig)?;
        let mut function = Function::new(
            &runtime,
            attributes(options, &method.attrs),
            method.sig.clone(),
        )?;
        function.is_operator = options.operator;
        function.is_of_number = number_names::is_number(&block.self_ty);
        // An operator does not mind such a method, so only a call by its name is refused.
        if subtrait.is_some() || is_inherent {
            let name = std::slice::from_ref(&method.sig.ident);
            function.host_methods =
                lookup::host_methods(&runtime, &block.generics, &block.self_ty, name);
        }
        let is_of_own_trait = path.is_some() && subtrait.is_none() && !is_inherent && !is_in_core();
        let has_path_form = is_of_own_trait && clashes(&method.sig);
        let name = if has_path_form {
            path_name(&method.sig.ident)
        } else {
            hidden_name(&method.sig.ident)
        };
        let recursion = if path.is_none() {
            Recursion::Method(method.sig.ident.clone())
        } else {
            Recursion::Unseen
        };
        let visibility = if is_inherent {
            parse_quote!(pub)
        } else {
            method.vis.clone()
        };
        hidden.extend(function.hidden(&visibility, &name, Some(&method.block), recursion));
        if (path.is_none() || is_inherent) && number_names::has(&method.sig.ident) {
            hidden.extend(function.alias(
                &visibility,
                &path_name(&method.sig.ident),
                &quote!(Self::#name),
            ));
        }
        let is_marked = path.is_none() && !options.builtin;
        let constants = [
            is_marked.then(|| lookup::mark(&method.vis, &method.sig.ident)),
            number_names::mark_borrowing(&method.sig).filter(|_| is_marked),
            has_path_form
                .then(|| number_names::impl_items(&block.self_ty, &method.sig, &method.block)),
        ];
        for constant in constants.into_iter().flatten() {
            let conditions = (method.attrs.iter()).filter(|attr| attr.path().is_ident("cfg"));
            hidden.extend(quote!(#(#conditions)* #constant));
        }
        if keeps_plain {
            continue;
        }
        let plain = (!options.builtin && !is_hidden)
            .then(|| function.forwarder(&method.vis, &quote!(#owner::#name), &method.block));
        *item = ImplItem::Verbatim(quote!(#plain));
    }
    let (ty, (generics, _, bounds)) = (&block.self_ty, block.generics.split_for_impl());
    if let Some(subtrait) = subtrait {
        let places = subscript.map(|subscript| subscript.impls);
        return Ok(quote!(#block impl #generics #subtrait for #ty #bounds { #hidden } #places));
    }
    if is_inherent {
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
    const NOT_IN_STD: [&str; 6] = ["erf", "erfc", "gamma", "ln_gamma", "remainder", "rsqrt"];
    const OF_HALF: [&str; 6] = ["clamp", "copysign", "max", "min", "signum", "to_bits"];
    let name = method.ident.to_string();
    let borrows = (method.receiver())
        .is_some_and(|receiver| matches!(receiver.kind, ReceiverKind::Reference(..)));
    // Taken by value, such a call is ambiguous, which rustc reports.
    let borrows_new_name = borrows && NOT_IN_STD.contains(&&*name);
    let half_lacks =
        number_names::has(&method.ident) && !OF_HALF.contains(&&*name) && !name.starts_with("is_");
    let is_passed_over = match ty.to_token_stream().to_string().rsplit(' ').next() {
        Some("f32" | "f64") => borrows_new_name,
        Some("f16" | "bf16") => borrows_new_name || half_lacks,
        _ => false,
    };
    if is_passed_over && !is_in_core() {
        return Err(syn::Error::new_spanned(
            &method.ident,
            "in kernels, floats have a method of this name that would be preferred; rename this one",
        ));
    }
    Ok(())
}

/// Asks that `Self`, or an associated type, is data if a constant has that type. Generic code can then read the constant.
fn bound_constants(runtime: &TokenStream, definition: &mut ItemTrait) {
    let types = Vec::from_iter(definition.items.iter().filter_map(|item| match item {
        TraitItem::Const(constant) => Some(constant.ty.to_token_stream().to_string()),
        _ => None,
    }));
    let has_constant = |ty: TokenStream| types.contains(&ty.to_string());
    if has_constant(quote!(Self)) {
        definition.supertraits.push(parse_quote!(#runtime::Data));
    }
    for item in &mut definition.items {
        if let TraitItem::Type(TraitItemType { ident, bounds, .. }) = item
            && has_constant(quote!(Self::#ident))
        {
            bounds.push(parse_quote!(#runtime::Data));
        }
    }
}

fn trait_definition(options: &Options, mut definition: ItemTrait) -> syn::Result<TokenStream> {
    let runtime = options.runtime();
    if !options.builtin {
        AddDeviceBounds(&runtime).visit_generics_mut(&mut definition.generics);
        AddDeviceBounds(&runtime).extend(&mut definition.supertraits);
    }
    if !is_in_core() {
        bound_constants(&runtime, &mut definition);
    }
    let (name, lifetimes, generics) = (
        &definition.ident,
        definition.generics.lifetimes().map(|param| &param.lifetime),
        turbofish(&definition.generics),
    );
    let owner = quote!(<Self as #name<#(#lifetimes,)* #(#generics),*>>);
    if options.builtin {
        definition.attrs.extend(method_docs(&definition.items));
    }
    let mut methods = Vec::new();
    for item in &mut definition.items {
        match item {
            TraitItem::Type(associated) => AddDeviceBounds(&runtime).extend(&mut associated.bounds),
            TraitItem::Fn(method) => {
                if take_attribute(&mut method.attrs, "host").is_some() {
                    continue;
                }
                let mut function = Function::new(
                    &runtime,
                    attributes(options, &method.attrs),
                    method.sig.clone(),
                )?;
                function.is_operator = options.operator;
                let (own, inherited) = (&method.sig.ident, Visibility::Inherited);
                let (name, second) = if clashes(&method.sig) && !is_in_core() {
                    (path_name(own), Some(function.borrowing(&owner)?))
                } else {
                    let name = hidden_name(own);
                    let alias = number_names::has(own).then(|| {
                        function.alias(&inherited, &path_name(own), &quote!(#owner::#name))
                    });
                    (name, alias)
                };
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
                *item = TraitItem::Verbatim(quote!(#plain #hidden #second));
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
    let namesake =
        (!is_in_core() || options.open).then(|| lookup::namesake_macro(&definition, &methods));
    Ok(quote!(#definition #namesake))
}

/// Lists the methods of a built-in trait on its page, and in rustdoc's search. They exist only in their hidden forms.
fn method_docs(items: &[TraitItem]) -> Vec<Attribute> {
    let signatures = Vec::from_iter(items.iter().filter_map(|item| match item {
        TraitItem::Fn(method) if !method.sig.ident.to_string().starts_with("__") => {
            Some(&method.sig)
        }
        _ => None,
    }));
    let names = signatures
        .iter()
        .map(|signature| signature.ident.to_string());
    let mut lines = Vec::from_iter(
        signatures
            .iter()
            .map(|signature| format!(" {}\n", quote!(#signature))),
    );
    lines.sort();
    let list = format!(
        "\n # Methods in device code\n\n ```text\n{} ```",
        lines.concat()
    );
    let aliases = names.map(|name| parse_quote!(#[doc(alias = #name)]));
    aliases.chain([parse_quote!(#[doc = #list])]).collect()
}
