//! The macros of `alpaka`. Depend on `alpaka-rs`, which documents them.
//!
//! The modules for items check and reshape signatures. `body` writes each body twice: as Rust, and as
//! the syntax tree that staging walks.

#![forbid(unsafe_code)]

mod body;
mod closure;
mod conditional;
mod derive;
mod device;
mod function;
mod kernel;
mod lookup;
mod number_names;
mod options;
mod profile;
mod rules;
mod source;
mod std_traits;
mod subscripts;

use proc_macro::TokenStream;

/// On an error the item is kept as well, so that an editor still knows its name.
fn attribute(
    item: TokenStream,
    expand: impl FnOnce(proc_macro2::TokenStream) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    match expand(open_blocks(item.clone().into())) {
        Ok(expanded) => expanded.into(),
        Err(error) => {
            // A function's body would only add errors, since it indexes views and may use `#[unroll]`.
            let kept = syn::parse(item.clone()).map_or(item, |syn::ItemFn { vis, sig, .. }| {
                quote::quote!(#[allow(unused)] #vis #sig { loop {} }).into()
            });
            TokenStream::from_iter([error.into_compile_error().into(), kept])
        }
    }
}

/// Takes each `$name:block` out of its invisible group, where syn would want a `;` after it.
fn open_blocks(tokens: proc_macro2::TokenStream) -> proc_macro2::TokenStream {
    use proc_macro2::{Delimiter, Group, TokenTree};
    fn opened(group: &Group) -> Option<TokenTree> {
        let mut inner = Vec::from_iter(group.stream());
        let mut has_changed = false;
        for token in &mut inner {
            if let Some(changed) = if let TokenTree::Group(nested) = token {
                opened(nested)
            } else {
                None
            } {
                (*token, has_changed) = (changed, true);
            }
        }
        if let (Delimiter::None, [TokenTree::Group(block)]) = (group.delimiter(), &inner[..])
            && block.delimiter() == Delimiter::Brace
        {
            return Some(block.clone().into());
        }
        // A group that is made anew loses the spans of its two ends, so the others stay as they are.
        has_changed.then(|| {
            let mut rebuilt = Group::new(group.delimiter(), inner.into_iter().collect());
            rebuilt.set_span(group.span());
            rebuilt.into()
        })
    }
    let open = |token| {
        if let TokenTree::Group(group) = &token {
            opened(group).unwrap_or(token)
        } else {
            token
        }
    };
    tokens.into_iter().map(open).collect()
}

/// Runs `expand` for the attribute `name`, once the item's bodies have no macros of the user's and no conditions.
fn prepared(
    name: &str,
    arguments: TokenStream,
    item: proc_macro2::TokenStream,
    expand: impl FnOnce(options::Options, syn::Item) -> syn::Result<proc_macro2::TokenStream>,
) -> syn::Result<proc_macro2::TokenStream> {
    let arguments = proc_macro2::TokenStream::from(arguments);
    let (options, mut item): (options::Options, _) =
        (syn::parse2(arguments.clone())?, syn::parse2(item)?);
    if options::is_in_core() {
        return expand(options, item);
    }
    rules::expand(&mut item)?;
    let (runtime, name) = (options.runtime(), quote::format_ident!("{name}"));
    conditional::split(&item, &quote::quote!(#[#runtime::#name(#arguments)]))
        .map_or_else(|| expand(options, item), Ok)
}

fn generate<T: syn::parse::Parse>(
    input: TokenStream,
    expand: impl FnOnce(T) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    syn::parse(input)
        .and_then(expand)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

#[allow(missing_docs, reason = "documented where it is exported")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute(item, |item| {
        prepared("kernel", options, item, |options, item| match item {
            syn::Item::Fn(function) => kernel::expand(options, function),
            other => Err(syn::Error::new_spanned(
                other,
                "`#[kernel]` goes on a function",
            )),
        })
    })
}

#[allow(missing_docs, reason = "documented where it is exported")]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute(item, |item| {
        prepared("device", options, item, |options, item| {
            device::expand(&options, item)
        })
    })
}

#[allow(missing_docs, reason = "documented where it is exported")]
#[proc_macro]
pub fn device_closure(input: TokenStream) -> TokenStream {
    generate(input, closure::expand)
}

#[allow(missing_docs, reason = "documented where it is exported")]
#[proc_macro_derive(Data, attributes(alpaka))]
pub fn derive_data(input: TokenStream) -> TokenStream {
    generate(input, |input| derive::data::expand(&input, false))
}

#[allow(missing_docs, reason = "documented where it is exported")]
#[proc_macro_derive(Element, attributes(alpaka))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    generate(input, |input| derive::data::expand(&input, true))
}

#[allow(missing_docs, reason = "documented where it is exported")]
#[proc_macro_derive(Views, attributes(alpaka))]
pub fn derive_views(input: TokenStream) -> TokenStream {
    generate(input, |input| derive::views::expand(&input))
}

#[allow(missing_docs, reason = "documented where it is exported")]
#[proc_macro_derive(Atomics, attributes(alpaka))]
pub fn derive_atomics(input: TokenStream) -> TokenStream {
    generate(input, |input| derive::atomics::expand(&input))
}

/// Whether the calling crate's arithmetic panics on overflow.
#[doc(hidden)]
#[proc_macro]
pub fn checks_overflow(_input: TokenStream) -> TokenStream {
    profile::checks_overflow().into()
}

/// Checks that no host method hides a method of a `#[device]` trait.
#[doc(hidden)]
#[proc_macro]
pub fn check_lookup(input: TokenStream) -> TokenStream {
    generate(input, lookup::check)
}
