//! Methods with the names of the numbers' own, such as `sqrt` in a user's trait for dual numbers.
//!
//! In Rust `f32`'s own `sqrt` is preferred to a trait's. Hidden forms are all in traits, where two would clash. So the
//! user's `__device_sqrt` takes `&self`, which lookup tries later, and forwards to `__path_sqrt`, which has the body.
//! A call by path needs the true signature, so it goes to `__path_sqrt`, which every other `sqrt` has as an alias.

use crate::body::ungrouped_type;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Block, Expr, Ident, ReceiverKind, Signature, Stmt, Type};

const NAMES: &str = "abs acos acosh asin asinh atan atan2 atanh cbrt ceil clamp copysign cos cosh div_euclid exp exp2 exp_m1 floor
    fract hypot is_finite is_infinite is_nan is_negative is_positive is_sign_negative is_sign_positive ln ln_1p log log10 log2 max
    min mul_add pow powf powi recip rem_euclid round signum sin sin_cos sinh sqrt tan tanh to_bits to_degrees to_radians trunc
    wrapping_add wrapping_mul wrapping_sub";

const NUMBERS: &str = "bf16 f16 f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize";

pub fn has(name: &Ident) -> bool {
    NAMES.split_whitespace().any(|known| name == known)
}

/// The name of the form that a path reaches.
pub fn path_name(name: &Ident) -> Ident {
    format_ident!("__path_{name}", span = name.span())
}

/// Whether a trait's method with this signature would clash with a number's.
pub fn clashes(signature: &Signature) -> bool {
    has(&signature.ident)
        && signature
            .receiver()
            .is_some_and(|receiver| matches!(receiver.kind, ReceiverKind::Value))
}

pub fn is_number(ty: &Type) -> bool {
    let name = ungrouped_type(ty).to_token_stream().to_string();
    NUMBERS.split(' ').any(|number| number == name)
}

/// The trait's constant that says that an `impl` for a number may differ from the number's own method.
///
/// On a reference to a number, lookup finds the trait's method first. Staging refuses that if the two may differ.
pub fn differs_name(name: &Ident) -> Ident {
    format_ident!("__differs_{name}")
}

/// Whether the body only hands its parameters to the type's own method of the same name.
pub fn delegates(signature: &Signature, body: &Block) -> bool {
    let [Stmt::Expr(call, None)] = &body.stmts[..] else {
        return false;
    };
    let (name, args) = match call {
        Expr::MethodCall(call) => (
            &call.method,
            Vec::from_iter([&*call.receiver].into_iter().chain(&call.args)),
        ),
        Expr::Call(call)
            if let Expr::Path(path) = &*call.func
                && let Some(last) = path.path.segments.last() =>
        {
            (&last.ident, Vec::from_iter(&call.args))
        }
        _ => return false,
    };
    let params = signature.inputs.iter().map(|input| match input {
        syn::FnArg::Receiver(_) => "self".into(),
        syn::FnArg::Typed(typed) => typed.pat.to_token_stream().to_string(),
    });
    *name == signature.ident && params.eq(args.iter().map(|arg| arg.to_token_stream().to_string()))
}

/// The constant of an inherent method that borrows `self`. Rust would prefer the trait's, and lookup would not.
pub fn mark_borrowing(signature: &Signature) -> Option<TokenStream> {
    let borrows = signature
        .receiver()
        .is_some_and(|receiver| matches!(receiver.kind, ReceiverKind::Reference(_, _, None)));
    let name = format_ident!("__borrows_{}", signature.ident);
    (has(&signature.ident) && borrows).then(|| quote!(#[doc(hidden)] #[allow(non_upper_case_globals, dead_code)] pub const #name: bool = true;))
}

/// The items of a trait's `impl` for a method that [`clashes`].
pub fn impl_items(ty: &Type, signature: &Signature, body: &Block) -> TokenStream {
    let name = &signature.ident;
    let (differs, borrows) = (differs_name(name), format_ident!("__borrows_{name}"));
    let may_differ = is_number(ty) && !delegates(signature, body);
    let message = format!(
        "a kernel cannot tell this `{name}(self)` from the type's own `{name}(&self)`; let both take `self`"
    );
    quote::quote_spanned! {name.span()=>
        const #differs: bool = {
            #[allow(non_upper_case_globals, dead_code)]
            trait Fallback { const #borrows: bool = false; }
            impl<T: ?Sized> Fallback for T {}
            ::core::assert!(!Self::#borrows, #message);
            #may_differ
        };
    }
}
