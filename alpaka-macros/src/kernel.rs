//! `#[kernel]`: the body becomes a `KernelBody`, and the name a function that bundles the arguments.

use crate::body::{Recursion, ungrouped_type};
use crate::device::namesake;
use crate::function::{Function, check, turbofish};
use crate::options::Options;
use crate::std_traits::AddDeviceBounds;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{
    FnArg, GenericArgument, Generics, Ident, ItemFn, Pat, PatType, PathArguments, ReturnType,
    Safety, Signature, Stmt, Type, TypeParamBound, Visibility, parse_quote,
};

/// A parameter after the `Acc`.
struct Param {
    /// Its name in the bundling function.
    name: Ident,
    /// Its type in the body, where an `impl Trait` has become a type parameter.
    ty: Type,
    /// The bounds of that type parameter.
    opaque: Option<TokenStream>,
}

pub fn expand(
    options: Options,
    ItemFn {
        attrs,
        vis,
        modifiers: _,
        sig: mut signature,
        mut block,
    }: ItemFn,
) -> syn::Result<TokenStream> {
    check_kernel(&signature)?;
    let (runtime, rank) = (options.runtime(), rank(&signature)?);
    let mut outer = signature.generics.clone();
    AddDeviceBounds(&runtime).visit_generics_mut(&mut outer);
    let mut params = Vec::new();
    for (position, input) in signature.inputs.iter_mut().enumerate().skip(1) {
        if let FnArg::Typed(typed) = input {
            params.push(param(&runtime, position, typed, &mut block.stmts));
        }
    }
    for generic in outer.type_params_mut() {
        generic.bounds.push(parse_quote!('static));
        let name = &generic.ident;
        if params.iter().any(
            |param| matches!(ungrouped_type(&param.ty), Type::Path(ty) if ty.path.is_ident(name)),
        ) {
            generic.bounds.push(parse_quote!(#runtime::Param));
        }
    }
    let mut inner = outer.clone();
    for Param { ty, opaque, .. } in &params {
        inner.params.extend(
            opaque
                .iter()
                .map(|bounds| -> syn::GenericParam { parse_quote!(#ty: #bounds) }),
        );
    }

    // The promise is made where the arguments are given. The body says `unsafe` for itself.
    let safety = std::mem::replace(&mut signature.safety, Safety::Default);
    let name = signature.ident.clone();
    let mut body = Function::new(
        &runtime,
        attrs.clone(),
        Signature {
            generics: inner.clone(),
            ..signature
        },
    )?;
    body.is_kernel = true;
    let body = body.hidden(
        &Visibility::Inherited,
        &format_ident!("__body"),
        Some(&block),
        Recursion::Unseen,
    );
    let implementation = implementation(&options, &name, &rank, &inner, &params);

    let (opaque_names, opaque_bounds): (Vec<_>, Vec<_>) = params
        .iter()
        .filter_map(|param| Some((&param.name, param.opaque.as_ref()?)))
        .unzip();
    let opaque_types: Vec<_> = params
        .iter()
        .filter(|param| param.opaque.is_some())
        .map(|param| &param.ty)
        .collect();
    let inferred = opaque_types.iter().map(|_| quote!(_));
    let (outer_names, inner_names) = (turbofish(&outer), turbofish(&inner));
    let ((outer_generics, _, bounds), (inner_generics, ..)) =
        (outer.split_for_impl(), inner.split_for_impl());
    let namesake = namesake(
        &vis,
        &name,
        &quote! {
            /// The kernel, without its arguments.
            #vis fn kernel #outer_generics(#(#opaque_names: &(impl #opaque_bounds)),*) -> #runtime::Kernel<#rank> #bounds {
                #body
                #implementation
                fn __kernel #inner_generics(#(_: &#opaque_types),*) -> #runtime::Kernel<#rank> #bounds {
                    #runtime::Kernel::__of::<__Kernel<#(#inner_names),*>>()
                }
                __kernel::<#(#outer_names,)* #(#inferred),*>(#(#opaque_names),*)
            }
        },
    );

    let mut launch_generics = outer.clone();
    launch_generics.params.insert(0, parse_quote!('launch));
    let (launch_generics, ..) = launch_generics.split_for_impl();
    let arguments = Ident::new("arguments", Span::mixed_site());
    let inputs = params
        .iter()
        .map(|Param { name, ty, opaque }| match opaque {
            Some(bounds) => quote!(#name: impl #bounds),
            None => quote!(#name: impl #runtime::Arg<'launch, #ty>),
        });
    let pushes = params
        .iter()
        .map(|Param { name, ty, opaque }| match opaque {
            Some(_) => quote!(#runtime::push_self(#name, &mut #arguments);),
            None => quote!(#runtime::Arg::<#ty>::__push(#name, &mut #arguments);),
        });
    let attrs = attrs.iter().filter(|attr| !attr.path().is_ident("expect"));
    let kernel = Ident::new("kernel", Span::mixed_site());
    Ok(quote! {
        #(#attrs)*
        #[allow(clippy::too_many_arguments, unused_mut)]
        #vis #safety fn #name #launch_generics(#(#inputs),*) -> #runtime::Launch<'launch, #rank> #bounds {
            let #kernel = #name::kernel::<#(#outer_names),*>(#(&#opaque_names),*);
            let mut #arguments = #runtime::Arguments::default();
            #(#pushes)*
            // SAFETY: one argument was pushed for each parameter, in order.
            unsafe { #runtime::Launch::__new(#kernel, #arguments) }
        }

        #namesake
    })
}

fn check_kernel(signature: &Signature) -> syn::Result<()> {
    check(signature)?;
    if let ReturnType::Type(_, ty) = &signature.output {
        return Err(syn::Error::new_spanned(
            ty,
            "a kernel returns nothing; write its result to a `ViewMut`",
        ));
    }
    match signature.generics.lifetimes().next() {
        Some(lifetime) => Err(syn::Error::new_spanned(
            lifetime,
            "a kernel takes no references, and so no lifetimes; pass a `View`",
        )),
        None => Ok(()),
    }
}

/// The `D` of the first parameter's `&impl Acc<D>`.
fn rank(signature: &Signature) -> syn::Result<GenericArgument> {
    let found = || {
        let FnArg::Typed(first) = signature.inputs.first()? else {
            return None;
        };
        let Type::Reference(reference) = ungrouped_type(&first.ty) else {
            return None;
        };
        let Type::ImplTrait(opaque) = ungrouped_type(&reference.elem) else {
            return None;
        };
        let TypeParamBound::Trait(bound) = opaque.bounds.first()? else {
            return None;
        };
        let PathArguments::AngleBracketed(args) = &bound.path.segments.last()?.arguments else {
            return None;
        };
        args.args
            .first()
            .cloned()
            .filter(|_| reference.mutability.is_none())
    };
    let place = signature
        .inputs
        .first()
        .map_or(signature.ident.to_token_stream(), ToTokens::to_token_stream);
    found().ok_or_else(|| syn::Error::new_spanned(place, "a kernel's first parameter is `acc: &impl Acc<D>`, with its number of dimensions for `D`"))
}

/// Takes one parameter. A slice travels as a view. For an `impl Fn`, the body starts by wrapping the host's closure in a true one.
fn param(
    runtime: &TokenStream,
    position: usize,
    typed: &mut PatType,
    body: &mut Vec<Stmt>,
) -> Param {
    let fresh = format_ident!("arg{position}", span = Span::mixed_site());
    let name = if let Pat::Ident(pattern) = &*typed.pat {
        pattern.ident.clone()
    } else {
        fresh.clone()
    };
    if let Type::Reference(reference) = ungrouped_type(&typed.ty).clone()
        && let Type::Slice(slice) = ungrouped_type(&reference.elem)
    {
        let (item, unique) = (&slice.elem, reference.mutability);
        let view = if unique.is_some() {
            quote!(ViewMut)
        } else {
            quote!(View)
        };
        let pattern = std::mem::replace(&mut *typed.pat, parse_quote!(#unique #fresh));
        *typed.ty = parse_quote!(#runtime::#view<#item>);
        body.insert(0, parse_quote!(let #pattern = &#unique #fresh[..];));
    }
    let Type::ImplTrait(opaque) = ungrouped_type(&typed.ty).clone() else {
        return Param {
            name,
            ty: Type::clone(&typed.ty),
            opaque: None,
        };
    };
    let generic = format_ident!("__Param{position}");
    *typed.ty = parse_quote!(#generic);
    let call = opaque.bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound)
            if let PathArguments::Parenthesized(call) = &bound.path.segments.last()?.arguments =>
        {
            Some(call)
        }
        _ => None,
    });
    let mut bounds = opaque.bounds.clone();
    AddDeviceBounds(runtime).extend(&mut bounds);
    let bounds = call.map_or(quote!(#bounds + #runtime::Data), |call| {
        let types: Vec<_> = call.inputs.iter().map(|input| &input.ty).collect();
        let args: Vec<_> = (0..types.len())
            .map(|arg| format_ident!("input{arg}", span = Span::mixed_site()))
            .collect();
        let pattern = std::mem::replace(&mut *typed.pat, parse_quote!(#fresh));
        body.insert(
            0,
            parse_quote!(let #pattern = move |#(#args: #types),*| #fresh.call((#(#args,)*));),
        );
        let result = if let ReturnType::Type(_, ty) = &call.output {
            ty.to_token_stream()
        } else {
            quote!(())
        };
        quote!(#runtime::HostClosure<(#(#types,)*), #result>)
    });
    Param {
        name,
        ty: parse_quote!(#generic),
        opaque: Some(bounds),
    }
}

fn implementation(
    options: &Options,
    name: &Ident,
    rank: &GenericArgument,
    generics: &Generics,
    params: &[Param],
) -> TokenStream {
    let runtime = options.runtime();
    let (declared, arguments, bounds) = generics.split_for_impl();
    let (names, types) = (
        turbofish(generics),
        generics.type_params().map(|param| &param.ident),
    );
    let text = name.unraw().to_string();
    let site = quote_spanned!(name.span()=> ::core::panic::Location::caller());
    let [frame, resident_threads] = [&options.frame, &options.resident_threads].map(|option| {
        option.as_ref().map_or(
            quote!(::core::option::Option::None),
            |value| quote_spanned!(value.span()=> ::core::option::Option::Some(#value)),
        )
    });
    let floats = match &options.floats {
        None => quote!(Exact),
        Some(option) if option == "contract" => quote!(Contract),
        Some(_) => quote!(FastMath),
    };
    let locals: Vec<_> = (0..params.len())
        .map(|position| format_ident!("param{position}", span = Span::mixed_site()))
        .collect();
    let list = |items: Vec<TokenStream>, join: &dyn Fn(TokenStream, TokenStream) -> TokenStream| {
        items
            .into_iter()
            .rfold(quote!(#runtime::End), |rest, first| join(first, rest))
    };
    let list_type = list(
        params
            .iter()
            .map(|param| param.ty.to_token_stream())
            .collect(),
        &|first, rest| quote_spanned!(first.span()=> __Params<#first, #rest>),
    );
    let list_pattern = list(
        locals.iter().map(ToTokens::to_token_stream).collect(),
        &|first, rest| quote!(#runtime::Params(#first, #rest)),
    );
    let acc = Ident::new("acc", Span::mixed_site());
    quote! {
        #[allow(unused_imports)]
        use #runtime::Params as __Params;
        struct __Kernel #declared(::core::marker::PhantomData<(#(#types,)*)>) #bounds;

        impl #declared #runtime::KernelBody<#rank> for __Kernel #arguments #bounds {
            const NAME: &'static str = #text;
            const SITE: #runtime::ast::Site = #site;
            const FRAME: ::core::option::Option<[usize; #rank]> = #frame;
            const RESIDENT_THREADS: ::core::option::Option<u32> = #resident_threads;
            const FLOATS: #runtime::Floats = #runtime::Floats::#floats;
            type Params = #list_type;

            #[inline(always)]
            fn run(#acc: &#runtime::Thread<'_, #rank>, #list_pattern: Self::Params) -> #runtime::Call<(), impl #runtime::Twin> {
                __body::<#(#names),*>(#acc, #(#locals),*)
            }
        }
    }
}
