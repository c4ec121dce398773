//! What stands between the parentheses of an attribute.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Expr, Ident, Path, Token};

#[derive(Default)]
pub struct Options {
    /// `crate = path`, for a crate that has `alpaka` under another name.
    path: Option<Path>,
    /// `frame = extent`, on a kernel.
    pub frame: Option<Expr>,
    /// `resident_threads = number`, on a kernel.
    pub resident_threads: Option<Expr>,
    /// `contract` or `fast_math`, on a kernel. The second includes the first.
    pub floats: Option<Ident>,
    /// `builtin`, for the library's own traits: emit only the hidden form of each method.
    pub builtin: bool,
    /// `open`, for a trait of the library's that users implement.
    pub open: bool,
    /// `operator`, for the library's own: `contract` and `fast_math` apply to its arithmetic.
    pub operator: bool,
    /// `track_caller`, for the library's own: each method has that attribute.
    pub track_caller: bool,
    /// `extension = Name`, on the library's `impl` of a type of std's: the trait that gets its methods.
    pub extension: Option<Ident>,
}

impl Options {
    /// The options of a derive, from `#[alpaka(..)]`.
    pub fn of_derive(attrs: &[Attribute]) -> syn::Result<Self> {
        attrs
            .iter()
            .find(|attr| attr.path().is_ident("alpaka"))
            .map_or_else(|| Ok(Self::default()), Attribute::parse_args)
    }

    /// The module with all that the output names.
    pub fn runtime(&self) -> TokenStream {
        self.path.as_ref().map_or_else(
            || quote!(::alpaka::__private),
            |path| quote!(#path::__private),
        )
    }
}

/// Whether the library itself is being compiled. Only it may say what a native body's twin is.
pub fn is_in_core() -> bool {
    std::env::var_os("CARGO_CRATE_NAME")
        .is_some_and(|name| name == "alpaka_frontend" || name == "alpaka_core")
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let name = Ident::parse_any(input)?;
            match name.to_string().as_str() {
                "crate" => {
                    options.path = Some(input.parse::<Token![=]>().and_then(|_| input.parse())?)
                }
                "frame" => {
                    options.frame = Some(input.parse::<Token![=]>().and_then(|_| input.parse())?)
                }
                "resident_threads" => {
                    options.resident_threads =
                        Some(input.parse::<Token![=]>().and_then(|_| input.parse())?)
                }
                "contract" => _ = options.floats.get_or_insert(name),
                "fast_math" => options.floats = Some(name),
                "builtin" if is_in_core() => options.builtin = true,
                "open" if is_in_core() => options.open = true,
                "operator" if is_in_core() => options.operator = true,
                "track_caller" if is_in_core() => options.track_caller = true,
                "extension" if is_in_core() => {
                    options.builtin = true;
                    options.extension =
                        Some(input.parse::<Token![=]>().and_then(|_| input.parse())?)
                }
                _ => {
                    return Err(syn::Error::new(
                        name.span(),
                        "unknown option; there is `crate = path`, and a kernel has `frame = [..]`, `resident_threads = ..`, `contract` and `fast_math`",
                    ));
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(options)
    }
}
