//! The std traits that kernels use. Each has a subtrait that knows the twin of its methods.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Path, PathArguments, Token, Type, TypeParamBound, parse_quote};

pub const OPERATORS: [&str; 10] = [
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr",
];

pub const EQUALITY_METHODS: &[&str] = &["eq", "ne"];
pub const ORDER_METHODS: &[&str] = &["partial_cmp", "lt", "le", "gt", "ge"];

/// The subtrait for the std trait that `path` is spelled like.
pub fn device_trait(runtime: &TokenStream, path: &Path) -> Option<TokenStream> {
    let last = path.segments.last()?;
    let name = last.ident.to_string();
    let name = match name.as_str() {
        "Eq" => "PartialEq",
        "Ord" => "PartialOrd",
        name @ ("Neg" | "Not" | "PartialEq" | "PartialOrd" | "From") => name,
        name if OPERATORS.contains(&name.strip_suffix("Assign").unwrap_or(name)) => name,
        _ => return None,
    };
    let args = match &last.arguments {
        PathArguments::AngleBracketed(args) => args
            .args
            .iter()
            .filter(|arg| matches!(arg, GenericArgument::Type(_)))
            .collect(),
        PathArguments::None | PathArguments::Parenthesized(_) => Vec::new(),
    };
    let name = format_ident!("Device{name}", span = last.ident.span());
    Some(quote!(#runtime::#name<#(#args),*>))
}

/// Adds the subtrait beside each bound on one of these traits, so that the body can use the operator.
pub struct AddDeviceBounds<'a>(pub &'a TokenStream);

impl AddDeviceBounds<'_> {
    pub fn extend(&self, bounds: &mut Punctuated<TypeParamBound, Token![+]>) {
        let added = bounds.iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) => {
                let (lifetimes, device) = (&bound.lifetimes, device_trait(self.0, &bound.path)?);
                Some(parse_quote!(#lifetimes #device))
            }
            _ => None,
        });
        bounds.extend(added.collect::<Vec<TypeParamBound>>());
    }
}

impl VisitMut for AddDeviceBounds<'_> {
    fn visit_type_param_mut(&mut self, param: &mut syn::TypeParam) {
        self.extend(&mut param.bounds);
    }

    fn visit_predicate_type_mut(&mut self, predicate: &mut syn::PredicateType) {
        self.extend(&mut predicate.bounds);
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(opaque) = ty {
            let before = opaque.bounds.len();
            self.extend(&mut opaque.bounds);
            if before == 1 && opaque.bounds.len() > 1 {
                // After a `&`, several bounds need parentheses.
                *ty = parse_quote!((#opaque));
            }
        }
    }
}
