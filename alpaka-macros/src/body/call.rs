//! Calls. Each goes to a hidden form that gives its value and the type of its twin.

use super::place::{Access, is_indexed, is_inert};
use super::{Both, Lowering, Recursion, argument, generated, private, site, ungrouped};
use crate::function::hidden_name;
use crate::number_names;
use crate::options::is_in_core;
use crate::source;
use crate::std_traits::{device_trait, has_parameter};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{
    Expr, ExprCall, ExprMethodCall, ExprPath, ExprReference, Ident, PathSegment, Token, Type,
};

const RECURSION: &str =
    "device functions cannot recurse, because every call is inlined; write a loop";

const LOWER_CASE_TYPES: [&str; 19] = [
    "bf16", "f16", "bool", "char", "str", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize",
    "u8", "u16", "u32", "u64", "u128", "usize",
];

/// Whether the name is in camel case, as a variant's is and a constant's is not.
pub fn is_variant(name: &Ident) -> bool {
    let name = name.to_string();
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

/// Whether the segment before a function's name is a type.
///
/// No path means both a module's function and a type's, and nothing lets rustc choose, so here alone
/// the spelling decides. A wrong guess does not compile, and `<name>::function` overrides it.
pub fn is_type(segment: &PathSegment) -> bool {
    let name = segment.ident.to_string();
    !segment.arguments.is_none()
        || name.starts_with(char::is_uppercase)
        || LOWER_CASE_TYPES.contains(&name.as_str())
}

impl Lowering<'_> {
    /// The value of a call to a hidden form, and the link to its twin.
    pub(super) fn invoke(&mut self, span: Span, call: &TokenStream) -> (TokenStream, usize) {
        let (link, id) = self.link("callee", span, generated!(span=> __call));
        (
            generated!(span=> match #call { __call => { #link __call.value } }),
            id,
        )
    }

    fn arguments(
        &mut self,
        span: Span,
        args: &Punctuated<Expr, Token![,]>,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        // A closure stays a direct argument, so that the parameter's bound types it.
        Both::unzip(args.iter().map(|arg| {
            if let Expr::Closure(closure) = ungrouped(arg) {
                self.closure(closure)
            } else {
                let Both { native, ast } =
                    (self.function_value(arg)).unwrap_or_else(|| self.listed(arg));
                Both {
                    native: argument(span, native),
                    ast,
                }
            }
        }))
    }

    pub(super) fn call(
        &mut self,
        ExprCall {
            attrs: _,
            func,
            paren_token,
            args,
        }: &ExprCall,
    ) -> Both {
        let span = paren_token.span.join();
        let path = match ungrouped(func) {
            Expr::Path(path)
                if !path
                    .path
                    .get_ident()
                    .is_some_and(|name| self.scopes.is_local(name)) =>
            {
                path
            }
            closure => {
                let (Both { native, ast }, (natives, asts)) = (
                    self.place(closure, &mut Access::Read),
                    self.arguments(span, args),
                );
                return Both {
                    native: written_back(
                        span,
                        args,
                        &[],
                        generated!(span=> (#native)(#(#natives),*)),
                    ),
                    ast: quote!(Expr::Invoke(&#ast, &[#(#asts),*])),
                };
            }
        };
        let Some(name) = path.path.segments.last().map(|last| &last.ident) else {
            return Both::refused(path, "expected a function");
        };
        if self.is_recursive(path) {
            return Both::refused(path, RECURSION);
        }
        // As a method, `f32::sqrt(x)` is preferred to a trait's `sqrt`.
        if let Some(first) = args.first()
            && number_names::has(name)
            && let Some(number) = self.number_owner(path)
        {
            let rest = args.iter().skip(1);
            return self.desugared(
                generated!(span=> ({ let __number: #number = #first; __number }).#name(#(#rest),*)),
            );
        }
        if let (Some(payload), 1) = (args.first(), args.len())
            && name == "Some"
            && path.qself.is_none()
        {
            self.check_variant(&path.path);
            let Both { native, ast } = self.part(payload);
            let native = argument(span, native);
            return Both {
                native: generated!(span=> #path(#native)),
                ast: quote!(Expr::Some(&#ast)),
            };
        }
        let owner = path.path.segments.iter().nth_back(1);
        // These have no hidden form, and mean the same with braces.
        let is_of_std = ["Ok", "Err", "Break", "Continue", "Reverse", "Wrapping"]
            .iter()
            .any(|known| name == known);
        let may_be_imported = is_in_core() || self.has_import && owner.is_none() && name != "Self";
        if is_of_std || may_be_imported && is_variant(name) && !source::defines(name) {
            let (members, args) = ((0..args.len()).map(syn::Index::from), args.iter());
            return self.desugared(generated!(span=> #path { #(#members: #args),* }));
        }
        let (natives, asts) = self.arguments(span, args);
        if path
            .qself
            .as_ref()
            .map_or(owner.is_some_and(is_type), |qself| qself.position == 0)
        {
            self.called
                .insert(name.unraw().to_string(), args.len().saturating_sub(1));
        }
        let names_trait = |owner: &PathSegment| {
            owner.ident == "Clone"
                || owner.ident == "Default"
                || device_trait(&quote!(), &owner.clone().into()).is_some()
        };
        let is_by_name = !owner.is_some_and(names_trait);
        let (function, site) = (hidden_path(path, Fallback::Error), site(name.span()));
        let (native, link) = self.invoke(
            name.span(),
            &quote_spanned!(name.span()=> (#function)(#(#natives),*)),
        );
        Both {
            native: written_back(span, args, &[], native),
            ast: quote!(Expr::Call { callee: #link, is_by_name: #is_by_name, args: &[#(#asts),*], site: #site }),
        }
    }

    /// The number in a path such as `f32::sqrt`.
    fn number_owner(&self, path: &ExprPath) -> Option<Type> {
        let ty = owner_type(path).filter(|_| !is_in_core())?;
        (number_names::is_number(&ty)
            || self.body.is_of_number && ty.to_token_stream().to_string() == "Self")
            .then_some(ty)
    }

    fn is_recursive(&self, path: &ExprPath) -> bool {
        let segments: Vec<_> = path
            .path
            .segments
            .iter()
            .map(|segment| &segment.ident)
            .collect();
        let is_shadowed = |name: &Ident| self.scopes.names.iter().any(|item| item.0 == *name);
        path.qself.is_none()
            && match (&self.body.recursion, &segments[..]) {
                (Recursion::Free(own), &[name]) => own == name && !is_shadowed(name),
                (Recursion::Method(own), &[owner, name]) => owner == "Self" && own == name,
                _ => false,
            }
    }

    pub(super) fn method_call(
        &mut self,
        ExprMethodCall {
            attrs: _,
            receiver,
            dot_token,
            method,
            turbofish,
            paren_token: _,
            args,
        }: &ExprMethodCall,
    ) -> Both {
        if matches!((&self.body.recursion, ungrouped(receiver)), (Recursion::Method(own), Expr::Path(path)) if own == method && path.path.is_ident("self"))
        {
            return Both::refused(method, RECURSION);
        }
        let wrapped = args.last().and_then(|last| self.wrapped(method, last));
        let wrapped = wrapped.map(|closure| {
            Punctuated::from_iter(args.iter().take(args.len() - 1).cloned().chain([closure]))
        });
        let args = wrapped.as_ref().unwrap_or(args);
        let mut access = Access::Receiver(Vec::new());
        let (
            Both {
                native: this,
                ast: this_ast,
            },
            (natives, asts),
        ) = (
            self.place(receiver, &mut access),
            self.arguments(method.span(), args),
        );
        // In `a[0].add(a[1])` the receiver's borrow would be in the way, and nothing shows which is read first.
        let (mut natives, mut early, mut early_asts) = (natives, Vec::new(), Vec::new());
        for (position, _) in args.iter().enumerate().filter(|(_, arg)| {
            is_indexed(arg)
                && is_indexed(receiver)
                && is_inert(receiver)
                && args.iter().all(is_inert)
        }) {
            let name = private("early", position);
            early_asts.push(&asts[position]);
            early.push((
                name.clone(),
                std::mem::replace(&mut natives[position], quote!(#name)),
            ));
        }
        self.called.insert(method.unraw().to_string(), args.len());
        let (hidden, span) = (hidden_name(method), method.span());
        let mut call = quote_spanned!(span=> #this #dot_token #hidden #turbofish(#(#natives),*));
        if super::DECLARATIONS.iter().any(|name| method == name) {
            // Each declaration of memory gets a type of its own, which both forms know it by.
            let declaration = generated!(span=> __Declaration);
            call = generated!(span=> { struct #declaration; #call.declared_at::<#declaration>() });
        }
        let ((native, link), site) = (self.invoke(span, &call), site(span));
        let native = early.into_iter().rfold(
            native,
            |inner, (name, value)| generated!(span=> match #value { #name => #inner }),
        );
        let slots = if let Access::Receiver(slots) = &access {
            &slots[..]
        } else {
            &[]
        };
        let call =
            quote!(Expr::Method { callee: #link, args: &[#this_ast, #(#asts),*], site: #site });
        Both {
            native: written_back(span, args, slots, native),
            // The twin checks those arguments first too.
            ast: if early_asts.is_empty() {
                call
            } else {
                quote!(Expr::Block(&[#(#early_asts,)* #call]))
            },
        }
    }
}

/// The `T` of `T::name` or `<T>::name`.
fn owner_type(path: &ExprPath) -> Option<Type> {
    match (
        &path.qself,
        path.path.segments.first()?,
        path.path.segments.len(),
    ) {
        (Some(qself), _, 1) => Some(Type::clone(&qself.ty)),
        (None, owner, 2) => Some(syn::parse_quote!(#owner)),
        _ => None,
    }
}

/// A call, after which the elements that it borrowed are written back at once.
fn written_back(
    span: Span,
    args: &Punctuated<Expr, Token![,]>,
    slots: &[(Ident, TokenStream)],
    call: TokenStream,
) -> TokenStream {
    let borrows_element = |arg: &Expr| matches!(ungrouped(arg), Expr::Reference(ExprReference { mutability: Some(_), expr, .. }) if is_indexed(expr));
    if slots.is_empty() && !args.iter().any(borrows_element) {
        return call;
    }
    // Each slot serves one index and stays put. Staging checks the rest of what `Slot::new` asks.
    let new_slot = quote!(unsafe { __alpaka::Slot::new() });
    let (slots, links): (Vec<_>, Vec<_>) = slots.iter().cloned().unzip();
    generated!(span=> ({ #(let #slots = #new_slot; #links)* let __returned = #call; #(#slots.finish();)* __returned }))
}

/// If the library stands in for std's `module::name`, generic arguments with which rustc can check that a path means that.
fn std_arguments(module: &str, name: &Ident) -> Option<TokenStream> {
    Some(match (module, name.to_string().as_str()) {
        ("mem", "swap" | "replace" | "size_of" | "take")
        | ("cmp", "min" | "max")
        | ("iter", "empty" | "once" | "repeat" | "repeat_n") => quote!(u8),
        ("array", "from_fn") => quote!(u8, 0, fn(usize) -> u8),
        ("iter", "from_fn") => quote!(u8, fn() -> ::core::option::Option<u8>),
        ("iter", "repeat_with") => quote!(u8, fn() -> u8),
        ("iter", "successors") => quote!(u8, fn(&u8) -> ::core::option::Option<u8>),
        ("iter", "zip") => quote!([u8; 0], [u8; 0]),
        _ => return None,
    })
}

/// What a path means if it names no device function.
#[derive(Clone, Copy)]
pub enum Fallback {
    /// It is called, so that is an error.
    Error,
    /// It may be a constant.
    Value,
}

/// Whether the path leads through a type or a trait.
pub fn has_owner(path: &ExprPath) -> bool {
    path.qself.is_some() || path.path.segments.iter().nth_back(1).is_some_and(is_type)
}

/// An expression for the hidden form of the function at `path`.
pub fn hidden_path(path: &ExprPath, fallback: Fallback) -> TokenStream {
    let mut owners = path.path.segments.iter().cloned();
    match owners.next_back() {
        Some(last) if has_owner(path) => hidden_method(path, owners.collect(), last),
        Some(last) => hidden_function(path, owners.next_back(), last, fallback),
        None => TokenStream::new(),
    }
}

fn hidden_method(
    path: &ExprPath,
    owners: Punctuated<PathSegment, Token![::]>,
    mut method: PathSegment,
) -> TokenStream {
    let is_of_std = (owners.last())
        .is_some_and(|owner| device_trait(&quote!(), &owner.clone().into()).is_some());
    let is_on_number = owner_type(path).is_some_and(|ty| number_names::is_number(&ty));
    method.ident =
        if number_names::has(&method.ident) && !is_of_std && !is_in_core() && !is_on_number {
            number_names::path_name(&method.ident)
        } else {
            hidden_name(&method.ident)
        };
    // A method of a std trait, named through the trait, is on its subtrait.
    let subtrait = match owners.last() {
        Some(last) if last.ident == "Default" => Some(quote!(__alpaka::DeviceDefault)),
        Some(last) if last.ident == "Clone" => Some(quote!(__alpaka::DataMethods)),
        // In an expression, a trait's parameter that is left out is inferred, and does not default.
        Some(last) if last.arguments.is_none() && has_parameter(&last.ident) => {
            device_trait(&quote!(__alpaka), &syn::parse_quote!(#last<_>))
        }
        _ => device_trait(
            &quote!(__alpaka),
            &syn::Path {
                leading_colon: None,
                segments: owners,
            },
        ),
    };
    if let Some(subtrait) = subtrait {
        let this = (path.qself.as_ref()).map_or(quote!(_), |qself| qself.ty.to_token_stream());
        return quote!(<#this as #subtrait>::#method);
    }
    with_last(path, method).into_token_stream()
}

fn with_last(path: &ExprPath, last: PathSegment) -> ExprPath {
    let mut path = path.clone();
    path.path.segments.pop();
    path.path.segments.push(last);
    path
}

fn hidden_function(
    path: &ExprPath,
    owner: Option<PathSegment>,
    last: PathSegment,
    fallback: Fallback,
) -> TokenStream {
    let PathSegment {
        ident: name,
        arguments: generics,
    } = last;
    let (span, plain) = (name.span(), with_last(path, name.clone().into()));
    let call = Ident::new("__device_call", span);
    let fallback = match fallback {
        Fallback::Error => generated!(span=> NoDeviceFunction),
        Fallback::Value => generated!(span=> NoFunction),
    };
    let is_imported_from =
        |module: &&str| source::imports(Some(module), &name) && !source::defines(&name);
    let module = owner.map(|owner| owner.ident.to_string());
    let module = module.or_else(|| {
        ["array", "cmp", "iter", "mem"]
            .into_iter()
            .find(is_imported_from)
            .map(String::from)
    });
    match module
        .and_then(|module| Some((std_arguments(&module, &name)?, Ident::new(&module, span))))
    {
        Some((example, module)) => {
            let own = (module == "iter").then(|| quote!(iter::));
            generated!(span=> { __alpaka::same_function(#plain::<#example>, ::core::#module::#name); __alpaka::free::#own #name::#call #generics })
        }
        None if name == "Self" => quote!(#name::#call),
        // The import brings the struct beside a device function. For any other, the outer name shows through.
        None => {
            generated!(span=> { #[allow(unused_imports)] use __alpaka::#fallback as __Function; { use #plain as __Function; __Function::#call #generics } })
        }
    }
}
