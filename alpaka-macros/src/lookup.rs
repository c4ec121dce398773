//! Finds the inherent host methods that hide a trait's device method. See `alpaka_frontend::lang::lookup`.
//!
//! In a module of its own no trait is in scope, so there `Type::name` finds an inherent item or a fallback.
//! Such a module cannot name the parameters of a generic `impl`, so it tries a few types for them.

use crate::body::ungrouped_type;
use crate::options::is_in_core;
use crate::std_traits::{EQUALITY_METHODS, ORDER_METHODS};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{
    GenericParam, Generics, Ident, ItemImpl, ItemTrait, Path, PathArguments, Type, Visibility,
    parse_quote,
};

fn mark_name(method: &Ident) -> Ident {
    format_ident!("__is_device_{}", method.unraw())
}

/// The constant that says of an inherent method that it has a hidden form.
pub fn mark(visibility: &Visibility, method: &Ident) -> TokenStream {
    let name = mark_name(method);
    quote! {
        #[doc(hidden)]
        #[allow(non_upper_case_globals, dead_code)]
        #visibility const #name: () = ();
    }
}

/// A macro with the trait's name, through which an `impl` learns of the methods that it leaves out.
pub fn namesake_macro(definition: &ItemTrait, methods: &[Ident]) -> TokenStream {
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
            ([$($check:tt)*] $($rest:tt)*) => { $($check)*! { [#(#methods)*] $($rest)* } };
        }
        #[doc(hidden)]
        #[allow(unused_imports)]
        #vis use #name as #ident;
    }
}

/// An item that does not compile if the type hides a method of the `#[device]` trait at `path`.
pub fn check_impl(runtime: &TokenStream, block: &ItemImpl, path: &Path) -> Option<TokenStream> {
    let mut namesake = path.clone();
    for segment in &mut namesake.segments {
        segment.arguments = PathArguments::None;
    }
    let (ty, (generics, _, bounds)) = (&block.self_ty, block.generics.split_for_impl());
    Subject::new(runtime, &block.generics, ty)?;
    Some(quote!(#namesake! { [#runtime::check_lookup] [#runtime] impl #generics #ty #bounds {} }))
}

/// What the macro of [`namesake_macro`] hands on.
pub struct Check {
    methods: TokenStream,
    runtime: TokenStream,
    header: ItemImpl,
}

impl Parse for Check {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self {
            methods: input.parse::<Group>()?.stream(),
            runtime: input.parse::<Group>()?.stream(),
            header: input.parse()?,
        })
    }
}

pub fn check(
    Check {
        methods,
        runtime,
        header,
    }: Check,
) -> syn::Result<TokenStream> {
    let methods = methods.into_iter().map(|name| syn::parse2(name.into()));
    let methods = methods.collect::<syn::Result<Vec<Ident>>>()?;
    let subject = Subject::new(&runtime, &header.generics, &header.self_ty);
    let check = subject.map(|subject| {
        subject.test_each(
            &methods,
            |found| quote!({ lookup::require_absent(&#found); false }),
        )
    });
    let check = check.into_iter();
    Ok(quote!(#(const _: #runtime::lookup::HostMethods = #check;)*))
}

/// A constant `HostMethods`: which of these names the type has an inherent host method of.
pub fn host_methods(
    runtime: &TokenStream,
    generics: &Generics,
    ty: &Type,
    methods: &[Ident],
) -> Option<TokenStream> {
    let subject = Subject::new(runtime, generics, ty)?;
    Some(subject.test_each(methods, |found| quote!(!lookup::is_absent(&#found))))
}

/// The item that tells the library's methods with these names whether a host method hides them.
pub fn host_methods_item(
    runtime: &TokenStream,
    generics: &Generics,
    ty: &Type,
    names: &[&str],
) -> Option<TokenStream> {
    let methods = Vec::from_iter(names.iter().map(|name| format_ident!("{name}")));
    let found = host_methods(runtime, generics, ty, &methods)?;
    Some(quote!(const __HOST_METHODS: #runtime::lookup::HostMethods = #found;))
}

/// [`host_methods_item`] for the `impl` of a trait of std's, whose other methods the library provides.
pub fn for_provided_methods(
    runtime: &TokenStream,
    block: &ItemImpl,
    path: &Path,
) -> Option<TokenStream> {
    let (last, generics, ty) = (path.segments.last()?, &block.generics, &*block.self_ty);
    match (last.ident.to_string().as_str(), &last.arguments) {
        ("PartialEq", _) => host_methods_item(runtime, generics, ty, EQUALITY_METHODS),
        ("PartialOrd", _) => host_methods_item(runtime, generics, ty, ORDER_METHODS),
        ("From", PathArguments::AngleBracketed(source)) => {
            let (this, (generics, _, bounds)) = (ty.to_token_stream(), generics.split_for_impl());
            let (source, this) = (source.args.first()?, spelled_out(this, &quote!()));
            let header = spelled_out(quote!(impl #generics #source #bounds {}), &this);
            let header: ItemImpl = syn::parse2(header).ok()?;
            host_methods_item(runtime, &header.generics, &header.self_ty, &["into"])
        }
        _ => None,
    }
}

/// The type of an `impl`.
struct Subject<'a> {
    runtime: &'a TokenStream,
    generics: &'a Generics,
    ty: &'a Type,
}

impl<'a> Subject<'a> {
    /// There is none for a type that cannot have one of the derives, or that the module cannot name.
    fn new(runtime: &'a TokenStream, generics: &'a Generics, ty: &'a Type) -> Option<Self> {
        let path = match ungrouped_type(ty) {
            Type::Reference(reference) => return Self::new(runtime, generics, &reference.elem),
            Type::Path(ty) => &ty.path,
            _ => return None,
        };
        let is_blanket = generics
            .type_params()
            .any(|param| path.is_ident(&param.ident));
        let has_sample =
            |param: &syn::ConstParam| param.ty.to_token_stream().to_string() == "usize";
        let can_be_named = generics.const_params().all(has_sample);
        (can_be_named && !is_blanket && !is_in_core()).then_some(Self {
            runtime,
            generics,
            ty,
        })
    }

    /// The parameters as a tuple, with `sample` for each type if there is one.
    fn parameters(&self, sample: Option<&Ident>) -> TokenStream {
        let parts = self
            .generics
            .params
            .iter()
            .map(|param| match (param, sample) {
                (GenericParam::Type(param), _) => sample.unwrap_or(&param.ident).to_token_stream(),
                (GenericParam::Const(syn::ConstParam { ident, .. }), None) => quote!([(); #ident]),
                (GenericParam::Const(_), Some(_)) => quote!([(); 2]),
                (GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }), None) => {
                    quote!(&#lifetime ())
                }
                (GenericParam::Lifetime(_), Some(_)) => quote!(&'static ()),
            });
        quote!((#(#parts,)*))
    }

    /// A constant `HostMethods`: for each method, whether `test` holds for what the path to it finds.
    fn test_each(
        &self,
        methods: &[Ident],
        test: impl Fn(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let samples: [Ident; 3] = [parse_quote!(f32), parse_quote!(f64), parse_quote!(u32)];
        let is_generic = self.generics.type_params().next().is_some();
        let samples = &samples[..if is_generic { samples.len() } else { 1 }];
        let marks = Vec::from_iter(methods.iter().map(mark_name));
        let tests = Vec::from_iter(methods.iter().map(|method| test(quote!(Suspect::#method))));
        // A path to a generic method does not compile, so none is taken to a device method.
        let instances = samples.iter().map(|sample| {
            let parameters = self.parameters(Some(sample));
            quote!({
                const EXISTS: bool = lookup::Instance::<Key, #parameters>::EXISTS;
                type Type = <Key as lookup::NamesIf<#parameters, EXISTS>>::Type;
                [#({
                    const IS_SUSPECT: bool = EXISTS && lookup::is_absent(&Type::#marks);
                    type Suspect = <Key as lookup::NamesIf<#parameters, IS_SUSPECT>>::Type;
                    #tests
                }),*]
            })
        });
        let (count, samples) = (methods.len(), samples.len());
        let entries = methods.iter().enumerate().map(|(position, method)| {
            let (name, sample) = (method.unraw().to_string(), 0..samples);
            quote!((#name, false #(| FOUND[#sample][#position])*))
        });
        let (runtime, parameters, (generics, _, bounds)) = (
            self.runtime,
            self.parameters(None),
            self.generics.split_for_impl(),
        );
        let ty = spelled_out(self.ty.to_token_stream(), &quote!());
        let [generics, bounds] =
            [quote!(#generics), quote!(#bounds)].map(|tokens| spelled_out(tokens, &ty));
        quote!({
            #runtime::lookup::without_traits! {
                pub(super) enum Key {}

                trait Fallback {#(
                    const #methods: Absent = Absent(0);
                    const #marks: Absent = Absent(0);
                )*}
                impl<T> Fallback for T {}

                const FOUND: [[bool; #count]; #samples] = [#(#instances),*];
                pub(super) const METHODS: lookup::HostMethods = &[#(#entries),*];
            }

            impl #generics #runtime::lookup::Names<#parameters> for without_traits::Key #bounds {
                type Type = #ty;
            }

            without_traits::METHODS
        })
    }
}

/// The tokens with `this` for `Self` and `'static` for `'_`, as another `impl` needs them.
fn spelled_out(tokens: TokenStream, this: &TokenStream) -> TokenStream {
    let mut is_lifetime = false;
    let spell = |token: TokenTree| -> TokenTree {
        let follows_quote = std::mem::replace(
            &mut is_lifetime,
            matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\''),
        );
        match token {
            TokenTree::Ident(name) if name == "Self" => {
                Group::new(proc_macro2::Delimiter::None, this.clone()).into()
            }
            TokenTree::Ident(name) if name == "_" && follows_quote => {
                Ident::new("static", name.span()).into()
            }
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), spelled_out(group.stream(), this)).into()
            }
            other => other,
        }
    };
    tokens.into_iter().map(spell).collect()
}
