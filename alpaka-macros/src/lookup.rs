//! Checks that no host method hides a trait's device method. `alpaka_core::lang::lookup` explains them.

use crate::body::ungrouped_type;
use crate::function::has_type_parameters;
use crate::options::is_in_core;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use syn::ext::IdentExt;
use syn::{Ident, ItemImpl, ItemTrait, Path, PathArguments, Signature, Type, Visibility};

fn mark_name(method: &Ident) -> Ident {
    format_ident!("__is_device_{}", method.unraw())
}

/// The constant that says of an inherent method that it has a hidden form.
pub fn mark(runtime: &TokenStream, visibility: &Visibility, method: &Ident) -> TokenStream {
    let name = mark_name(method);
    quote! {
        #[doc(hidden)]
        #[allow(non_upper_case_globals, dead_code)]
        #visibility const #name: #runtime::lookup::Present = #runtime::lookup::Present;
    }
}

/// The methods as the checks take them: those without type parameters, and then those with.
pub fn listed(methods: &[Signature]) -> TokenStream {
    let (generic, plain): (Vec<_>, Vec<_>) = methods
        .iter()
        .partition(|method| has_type_parameters(method));
    let list = |methods: Vec<&Signature>| {
        let names = methods.iter().map(|method| &method.ident);
        let marks = names.clone().map(mark_name);
        quote!([#(#names #marks)*])
    };
    TokenStream::from_iter([list(plain), list(generic)])
}

/// A macro with the trait's name, through which an `impl` learns of the methods that it leaves out.
pub fn namesake_macro(definition: &ItemTrait, methods: &TokenStream) -> TokenStream {
    // Exported macros share the crate's root, so each needs a name of its own.
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let ItemTrait { ident, vis, .. } = definition;
    let name = format_ident!(
        "__methods_of_{}_{}",
        ident.unraw(),
        COUNT.fetch_add(1, Relaxed)
    );
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #[doc(hidden)]
        #[allow(unused_macros, non_local_definitions)]
        #export
        macro_rules! #name {
            ([$($check:tt)*] $($rest:tt)*) => { $($check)*! { #methods $($rest)* } };
        }
        #[doc(hidden)]
        #[allow(unused_imports)]
        #vis use #name as #ident;
    }
}

/// Whether the type may have one of the derives.
fn may_be_derived(block: &ItemImpl) -> bool {
    let Type::Path(ty) = ungrouped_type(&block.self_ty) else {
        return false;
    };
    let is_parameter = |param: &syn::TypeParam| ty.path.is_ident(&param.ident);
    let last = ty.path.segments.last().map(|last| last.ident.to_string());
    let is_foreign = matches!(last.as_deref(), Some("Option" | "Result" | "Complex"));
    !is_in_core() && !is_foreign && !block.generics.type_params().any(is_parameter)
}

/// Whether it has parameters, or leaves out a lifetime.
fn is_generic(block: &ItemImpl) -> bool {
    fn has_lifetime(tokens: TokenStream) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Group(group) => has_lifetime(group.stream()),
            TokenTree::Punct(punct) => matches!(punct.as_char(), '\'' | '&'),
            _ => false,
        })
    }
    !block.generics.params.is_empty() || has_lifetime(block.self_ty.to_token_stream())
}

/// For an `impl` of the `#[device]` trait at `path`: a statement for inside it, or an item for beside it.
pub fn check_trait_impl(
    runtime: &TokenStream,
    block: &ItemImpl,
    path: &Path,
) -> [Option<TokenStream>; 2] {
    let (ty, mut methods) = (&block.self_ty, path.clone());
    for segment in &mut methods.segments {
        segment.arguments = PathArguments::None;
    }
    let check = |subject| quote!(#methods! { [#runtime::lookup::check] #subject });
    match (may_be_derived(block), is_generic(block)) {
        (false, _) => [None, None],
        (true, true) => [Some(check(quote!(as #path))), None],
        (true, false) => {
            let check = check(quote!(#ty));
            [None, Some(quote!(const _: () = #check;))]
        }
    }
}

/// An item for an `impl` of one of std's traits, which has these methods.
pub fn check_std_impl(
    runtime: &TokenStream,
    block: &ItemImpl,
    methods: &TokenStream,
) -> Option<TokenStream> {
    (may_be_derived(block) && !is_generic(block))
        .then(|| check_type(runtime, &block.self_ty, methods))
}

/// An item for a type without parameters.
pub fn check_type(runtime: &TokenStream, ty: &impl ToTokens, methods: &TokenStream) -> TokenStream {
    quote!(const _: () = #runtime::lookup::check! { #methods #ty };)
}
