//! One device function becomes two: a hidden one with the body and the twin, and a plain one that calls it.

use crate::body::{self, Body, ReceiverUse, Recursion};
use crate::number_names;
use crate::options::is_in_core;
use crate::std_traits::AddDeviceBounds;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Block, FnArg, GenericParam, Generics, Ident, Pat, ReceiverKind, ReturnType, Safety,
    Signature, Type, parse_quote,
};

/// The name of a method's hidden form. It keeps the span, so that faults and errors point at the user's.
pub fn hidden_name(name: &Ident) -> Ident {
    format_ident!("__device_{}", name.unraw(), span = name.span())
}

/// The inlining of a hidden form or a closure.
///
/// The library's functions are single operations, or parts of a math function that must all be compiled with
/// its target features. A user's are left to LLVM, since nested calls would grow without bound.
pub fn inline() -> TokenStream {
    if is_in_core() {
        quote!(#[cfg_attr(not(debug_assertions), inline(always))] #[cfg_attr(debug_assertions, inline)])
    } else {
        quote!(#[inline])
    }
}

/// Removes the attribute `name`, and gives it.
pub fn take_attribute(attrs: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    attrs
        .iter()
        .position(|attr| attr.path().is_ident(name))
        .map(|position| attrs.remove(position))
}

/// The attributes that must follow the body into the hidden function.
pub fn body_attributes(attrs: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attrs.iter().filter(|attr| {
        ["allow", "expect", "warn", "deny", "cfg", "track_caller"]
            .iter()
            .any(|name| attr.path().is_ident(name))
    })
}

/// The arguments that name a function's own type and const parameters.
pub fn turbofish(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    names.collect()
}

/// Leaves each `impl Trait` to inference.
struct InferOpaque;

impl VisitMut for InferOpaque {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::ImplTrait(_) => *ty = parse_quote!(_),
            _ => syn::visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// Refuses what no device function can be.
pub fn check(signature: &Signature) -> syn::Result<()> {
    let refuse =
        |tokens: &dyn ToTokens, message: &str| Err(syn::Error::new_spanned(tokens, message));
    match signature {
        Signature {
            asyncness: Some(token),
            ..
        } => refuse(token, "device code cannot be `async`"),
        Signature { abi: Some(abi), .. } => refuse(abi, "device code cannot be `extern`"),
        Signature {
            output: ReturnType::Type(_, ty),
            ..
        } if matches!(**ty, Type::Never(_)) => refuse(
            ty,
            "a device function cannot return `!`; put the `panic!` in its caller",
        ),
        _ => Ok(()),
    }
}

/// A function that is being split.
pub struct Function<'a> {
    runtime: &'a TokenStream,
    attrs: Vec<Attribute>,
    /// With a plain name for each parameter.
    signature: Signature,
    /// The user's patterns, `self` included.
    patterns: Vec<Pat>,
    names: Vec<TokenStream>,
    /// `#[twin(..)]`: the library's own way to stage a built-in.
    intrinsic: Option<TokenStream>,
    /// See [`Options::operator`](crate::options::Options::operator).
    pub is_operator: bool,
    pub is_kernel: bool,
    /// Whether `Self` is one of std's numbers.
    pub is_of_number: bool,
    receiver: ReceiverUse,
    /// For a method of std's traits, a constant that tells whether an inherent host method hides it.
    pub host_methods: Option<TokenStream>,
}

impl<'a> Function<'a> {
    pub fn new(
        runtime: &'a TokenStream,
        mut attrs: Vec<Attribute>,
        mut signature: Signature,
    ) -> syn::Result<Self> {
        check(&signature)?;
        AddDeviceBounds(runtime).visit_signature_mut(&mut signature);
        let mut of_library = |name| {
            let attr = is_in_core().then(|| take_attribute(&mut attrs, name));
            attr.flatten().map(|attr| attr.parse_args()).transpose()
        };
        let (intrinsic, host_methods) = (of_library("twin")?, of_library("host_methods")?);
        let spends_self = is_in_core() && take_attribute(&mut attrs, "spends_self").is_some();
        let receiver = if spends_self {
            ReceiverUse::Spent
        } else {
            ReceiverUse::Plain
        };
        attrs.retain(|attr| !attr.path().is_ident("inline"));
        let (mut patterns, mut names) = (Vec::new(), Vec::new());
        for (position, input) in signature.inputs.iter_mut().enumerate() {
            match input {
                FnArg::Receiver(receiver) => {
                    let (mutability, name) = (
                        receiver.mutability.take(),
                        body::self_name(receiver.self_token.span),
                    );
                    patterns.push(parse_quote!(#mutability #name));
                    names.push(receiver.self_token.to_token_stream());
                }
                FnArg::Typed(typed) => {
                    let name = match &*typed.pat {
                        Pat::Ident(pattern) => pattern.ident.clone(),
                        _ => format_ident!("arg{position}", span = Span::mixed_site()),
                    };
                    patterns.push(std::mem::replace(&mut *typed.pat, parse_quote!(#name)));
                    names.push(name.into_token_stream());
                }
            }
        }
        Ok(Self {
            runtime,
            attrs,
            signature,
            patterns,
            names,
            intrinsic,
            is_operator: false,
            is_kernel: false,
            is_of_number: false,
            receiver,
            host_methods,
        })
    }

    /// The function as the user declared it, with `body`, or as a declaration.
    pub fn plain(&self, visibility: &dyn ToTokens, body: Option<TokenStream>) -> TokenStream {
        let Self {
            attrs, signature, ..
        } = self;
        let attrs = attrs.iter().filter(|attr| !attr.path().is_ident("expect"));
        // Kernels call the hidden form, so this one may well be unused.
        match body {
            Some(body) => {
                quote!(#(#attrs)* #[inline] #[allow(dead_code, clippy::implied_bounds_in_impls)] #visibility #signature #body)
            }
            None => quote!(#(#attrs)* #[allow(dead_code)] #signature;),
        }
    }

    /// The plain function, calling the hidden form at `path`. A `const fn` cannot, and keeps its own body.
    pub fn forwarder(
        &self,
        visibility: &dyn ToTokens,
        path: &TokenStream,
        block: &Block,
    ) -> TokenStream {
        if self.signature.constness.is_some() {
            let (patterns, names) = (&self.patterns, &self.names);
            let bound = patterns
                .iter()
                .zip(names)
                .filter(|(_, name)| name.to_string() != "self")
                .map(|(pattern, name)| quote!(let #pattern = #name;));
            let mut this = Function {
                signature: self.signature.clone(),
                attrs: self.attrs.clone(),
                patterns: Vec::new(),
                names: Vec::new(),
                intrinsic: None,
                host_methods: None,
                ..*self
            };
            if let (Some(FnArg::Receiver(receiver)), Some(Pat::Ident(pattern))) =
                (this.signature.inputs.first_mut(), patterns.first())
            {
                receiver.mutability = pattern.mutability;
            }
            let stmts = &block.stmts;
            return this.plain(visibility, Some(quote!({ #(#bound)* #(#stmts)* })));
        }
        let (generics, names) = (turbofish(&self.signature.generics), &self.names);
        let call = quote!({ #path::<#(#generics),*>(#(#names),*).value });
        let call = match self.signature.safety {
            Safety::Unsafe(_) => quote!({ unsafe #call }),
            _ => call,
        };
        self.plain(visibility, Some(call))
    }

    /// The hidden form under `name`, with the body if there is one.
    pub fn hidden(
        &self,
        visibility: &dyn ToTokens,
        name: &Ident,
        block: Option<&Block>,
        recursion: Recursion,
    ) -> TokenStream {
        let runtime = self.runtime;
        let (signature, mut result) = (self.hidden_signature(name), self.result());
        InferOpaque.visit_type_mut(&mut result);
        let attrs = body_attributes(&self.attrs);
        let allowed = body::allowed_lints();
        let head = quote!(#(#attrs)* #[doc(hidden)] #[allow(non_snake_case, clippy::too_many_arguments, clippy::implied_bounds_in_impls)] #allowed);
        let Some(block) = block else {
            return quote!(#head #signature;);
        };
        let name = self.signature.ident.unraw().to_string();
        let named =
            (self.host_methods.as_ref()).map(|methods| quote!(.named(|| (#name, #methods))));
        if let Some(intrinsic) = &self.intrinsic {
            let receiver = self.receiver();
            return quote! {
                #head #[inline(always)]
                #visibility #signature { #runtime::Call::with(#block, || #runtime::Callee::Intrinsic(#runtime::Receiver::#receiver, #intrinsic)) #named }
            };
        }
        let track_caller = self
            .attrs
            .iter()
            .any(|attr| attr.path().is_ident("track_caller"));
        let body = Body {
            runtime,
            name,
            track_caller,
            recursion,
            is_operator: self.is_operator,
            is_kernel: self.is_kernel,
            is_of_number: self.is_of_number,
            receiver: self.receiver,
        };
        let (inline, run) = (
            inline(),
            body.function(&self.patterns, &self.names, &result, block),
        );
        let run = if track_caller && is_in_core() {
            let site = body::site(self.signature.ident.span());
            quote! {
                let blame = #runtime::Blame { callee: const { #site }, caller: ::core::panic::Location::caller() };
                let call = #run;
                ::core::mem::forget(blame);
                call
            }
        } else {
            run
        };
        quote!(#head #inline #visibility #signature { #run #named })
    }

    /// A hidden form called `name` that is the one at `path`.
    pub fn alias(
        &self,
        visibility: &dyn ToTokens,
        name: &Ident,
        path: &TokenStream,
    ) -> TokenStream {
        let (mut signature, attrs) = (
            self.hidden_signature(name),
            body_attributes(&self.attrs).filter(|attr| !attr.path().is_ident("expect")),
        );
        if self
            .signature
            .receiver()
            .is_some_and(|receiver| matches!(receiver.kind, ReceiverKind::Value))
        {
            signature
                .generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(Self: Sized));
        }
        let (generics, names) = (turbofish(&self.signature.generics), &self.names);
        let keyword = matches!(signature.safety, Safety::Unsafe(_)).then(|| quote!(unsafe));
        quote! {
            #(#attrs)* #[doc(hidden)] #[allow(dead_code, clippy::too_many_arguments)] #[inline(always)]
            #visibility #signature { #keyword { #path::<#(#generics),*>(#(#names),*) } }
        }
    }

    /// The hidden form that takes `&self`, for a method of the trait `owner` that [`number_names::clashes`].
    pub fn borrowing(&self, owner: &TokenStream) -> syn::Result<TokenStream> {
        let (mut signature, name) = (self.signature.clone(), &self.signature.ident);
        signature.inputs[0] = parse_quote!(&self);
        signature
            .generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(Self: Copy));
        let (generics, names) = (turbofish(&signature.generics), &self.names[1..]);
        let call = quote!(#owner::#name::<#(#generics),*>(*self, #(#names),*));
        let body = if matches!(signature.safety, Safety::Unsafe(_)) {
            parse_quote!({ unsafe { #call } })
        } else {
            parse_quote!({ #call })
        };
        let attrs = Vec::from_iter(
            body_attributes(&self.attrs)
                .filter(|attr| !attr.path().is_ident("expect"))
                .cloned(),
        );
        let conditions = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        let (differs, text) = (number_names::differs_name(name), name.to_string());
        let constant = quote!(#(#conditions)* #[doc(hidden)] #[allow(non_upper_case_globals)] const #differs: bool = false;);
        let mut function = Function::new(self.runtime, attrs, signature)?;
        function.receiver = ReceiverUse::Copied;
        function.host_methods = Some(quote!(if #owner::#differs { &[(#text, true)] } else { &[] }));
        let method = function.hidden(
            &quote!(),
            &hidden_name(name),
            Some(&body),
            Recursion::Unseen,
        );
        Ok(quote!(#constant #[allow(dead_code)] #method))
    }

    fn result(&self) -> Type {
        match &self.signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) => Type::clone(ty),
        }
    }

    fn hidden_signature(&self, name: &Ident) -> Signature {
        let (runtime, result) = (self.runtime, self.result());
        Signature {
            constness: None,
            ident: name.clone(),
            output: parse_quote!(-> #runtime::Call<#result, impl #runtime::Twin>),
            ..self.signature.clone()
        }
    }

    fn receiver(&self) -> TokenStream {
        let reference = self
            .signature
            .receiver()
            .and_then(|receiver| match &receiver.kind {
                ReceiverKind::Reference(_, _, mutability) => Some(mutability.is_some()),
                ReceiverKind::Typed(_, ty) => match body::ungrouped_type(ty) {
                    Type::Reference(reference) => Some(reference.mutability.is_some()),
                    _ => None,
                },
                _ => None,
            });
        match reference {
            Some(true) => quote!(Mutable),
            Some(false) => quote!(Shared),
            None if self.signature.receiver().is_some() => quote!(of::<Self>()),
            None => quote!(Value),
        }
    }
}
