//! Messages for calls of methods that have no hidden form.
//!
//! For each name that a body calls, it gets a trait with that method under a bound that no type has.
//! Lookup passes over it. If lookup finds nothing else, rustc reports the bound, with our words.
//!
//! Where Rust would find a method of std's, lookup must not go on to a device trait's of that name. So
//! such a name gets a second trait, whose method lookup does find, and which cannot be called.

use super::std_methods::families_with;
use crate::function::hidden_name;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

pub fn fallback(name: &str, arity: usize) -> TokenStream {
    let message = format!("`{{Self}}` has no method `{name}` that a kernel can call");
    let label = "if it is yours, put `#[device]` on its `impl`; `docs/kernel-language.md` lists what std has and kernels lack";
    // rustc shows both names. It offers the second as a bound for a type parameter, so that reads as a placeholder.
    let (bound, fallback, method) = (
        format_ident!("HasDeviceMethod_{name}"),
        format_ident!("SomeDeviceTraitWith_{name}"),
        hidden_name(&format_ident!("{name}")),
    );
    let obstacles = families_with(name).map(|family| {
        // As the methods of these do, so that lookup comes to the other integers' first where a type is still open.
        let receiver = if family == "WideIntegers" { quote!(&self) } else { quote!(self) };
        let (obstacle, family) = (format_ident!("{name}_of_std_for_{family}"), format_ident!("{family}"));
        let params = std::iter::repeat_n(quote!(_: impl Sized), arity);
        quote! {
            #[allow(non_camel_case_types, non_snake_case, dead_code)]
            trait #obstacle: Sized {
                fn #method<R>(#receiver, #(#params),*) -> __alpaka::Call<R, __alpaka::Absent> where Self: #bound {
                    ::core::unreachable!()
                }
            }
            impl<T: __alpaka::lookup::#family> #obstacle for T {}
        }
    });
    // rustc uses the message only if the bound is on exactly the receiver's type. Behind `&self` it would get new lifetimes.
    quote! {
        #(#obstacles)*
        #[allow(non_camel_case_types, dead_code)]
        #[diagnostic::on_unimplemented(message = #message, label = #label)]
        trait #bound {}
        #[allow(non_camel_case_types, non_snake_case, dead_code)]
        trait #fallback {
            fn #method(&mut self) {}
        }
        impl<T: #bound + ?Sized> #fallback for T {}
    }
}
