//! Calls such as `a.add(b)`.
//!
//! Rust finds an operator's method only where its trait is in scope. It takes `self` by value, so anywhere
//! else it must not be preferred to the user's `fn add(&mut self, ..)`.

use crate::function::hidden_name;
use crate::std_traits::OPERATORS;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// If `method` is an operator's, the items that let a body call it where Rust could.
pub fn import(method: &str, is_known_in_scope: bool) -> Option<TokenStream> {
    let mut names = OPERATORS.into_iter().chain(["Neg", "Not"]);
    let name = names.find(|name| name.to_lowercase() == method)?;
    let (device, local) = (
        format_ident!("Device{name}"),
        format_ident!("{name}WhereInScope"),
    );
    if is_known_in_scope {
        return Some(quote!(#[allow(unused_imports)] use __alpaka::#device as _;));
    }
    let method = format_ident!("{method}");
    let (hidden, operand) = (hidden_name(&method), OPERATORS.contains(&name));
    let [rhs_type, param, arg, probe] =
        [quote!(R), quote!(rhs: R), quote!(rhs), quote!(())].map(|part| operand.then_some(part));
    Some(quote! {
        #[allow(dead_code)]
        trait #local<#rhs_type>: __alpaka::#device<#rhs_type> + Sized {
            #[inline(always)]
            #[track_caller]
            fn #hidden(self, #param) -> __alpaka::Call<Self::Output, impl __alpaka::Twin> {
                <Self as __alpaka::#device<#rhs_type>>::#hidden(self, #arg)
            }
        }

        impl<L: __alpaka::#device<#rhs_type>, #rhs_type> #local<#rhs_type> for L
        where
            L: __alpaka::lookup::When<{
                #[allow(unused_imports)]
                use __alpaka::lookup::OutOfScope as _;
                __alpaka::lookup::is_in_scope(&|| __alpaka::lookup::ScopeProbe.#method(#probe))
            }>,
        {
        }
    })
}
