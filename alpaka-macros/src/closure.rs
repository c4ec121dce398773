//! `device_closure!`: a closure whose captures travel as a kernel's arguments.

use crate::body::{Body, ReceiverUse, Recursion};
use crate::options::Options;
use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream};
use syn::{ExprClosure, Token};

/// A closure, and then options after a comma.
pub struct Input(ExprClosure, Options);

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let closure = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self(closure, input.parse()?))
    }
}

pub fn expand(Input(closure, options): Input) -> syn::Result<TokenStream> {
    if closure.asyncness.is_some() || closure.constness.is_some() {
        return Err(syn::Error::new_spanned(
            closure,
            "a device closure is a plain closure",
        ));
    }
    Ok(Body {
        runtime: &options.runtime(),
        name: "device_closure!".into(),
        track_caller: false,
        recursion: Recursion::Unseen,
        is_operator: false,
        is_kernel: false,
        is_of_number: false,
        receiver: ReceiverUse::Plain,
    }
    .host_closure(&closure))
}
