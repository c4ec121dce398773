//! The std traits that kernels use. Each has a subtrait that knows the twin of its methods.

use crate::options::is_in_core;
use crate::source;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Ident, Path, PathArguments, Token, Type, TypeParamBound, parse_quote};

pub const OPERATORS: [&str; 10] = [
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr",
];

pub const EQUALITY_METHODS: &[&str] = &["eq", "ne"];
pub const ORDER_METHODS: &[&str] = &["partial_cmp", "lt", "le", "gt", "ge"];

const ITERATORS: [&str; 4] = [
    "Iterator",
    "IntoIterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
];

/// Whether the std trait with this name, if there is one, has a type parameter.
pub fn has_parameter(name: &Ident) -> bool {
    !ITERATORS
        .iter()
        .chain(&["Neg", "Not", "Ord", "Eq"])
        .any(|known| name == known)
}

/// Whether the path, or the import of its name, goes through `module`.
fn is_from(path: &Path, module: &str) -> bool {
    let Some(first) = path.segments.first() else {
        return false;
    };
    path.segments.iter().any(|segment| segment.ident == module)
        || source::imports(Some(module), &first.ident)
}

/// The library's traits that give kernels the methods of this one of `num_traits`.
fn numeric_traits(path: &Path) -> &'static [&'static str] {
    let name = path.segments.last().map(|last| last.ident.to_string());
    let traits: &[&str] = match name.as_deref() {
        Some("Float" | "Real") => &["Float", "NumCastMethods"],
        Some("PrimInt") => &["Int", "NumCastMethods"],
        Some("Num" | "NumAssign" | "NumCast") => &["Scalar", "NumCastMethods"],
        _ => &[],
    };
    if !traits.is_empty() && is_from(path, "num_traits") {
        traits
    } else {
        &[]
    }
}

/// The subtrait for the std trait that `path` is spelled like.
pub fn device_trait(runtime: &TokenStream, path: &Path) -> Option<TokenStream> {
    let last = path.segments.last()?;
    let name = last.ident.to_string();
    let name = match name.as_str() {
        "Eq" => "PartialEq",
        "Ord" => "PartialOrd",
        name @ ("Neg" | "Not" | "PartialEq" | "PartialOrd" | "From" | "Into" | "TryFrom"
        | "TryInto") => name,
        name if ITERATORS.contains(&name) => name,
        // A user's own trait may well have such a name.
        name @ ("Sum" | "Product") if is_from(path, "iter") => name,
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
        let mut added: Vec<TypeParamBound> = added.collect();
        let paths = Vec::from_iter(bounds.iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) => Some(&bound.path),
            _ => None,
        }));
        let mut names = Vec::from_iter(paths.iter().flat_map(|path| numeric_traits(path)).copied());
        let has = |name: &str| {
            paths
                .iter()
                .any(|path| path.segments.last().is_some_and(|last| last.ident == name))
        };
        // A number has `min` and `max` already.
        if has("Ord")
            && names.is_empty()
            && !["Scalar", "Int", "Sized"].into_iter().any(has)
            && !is_in_core()
        {
            names.push("DeviceOrd");
        }
        if has("Default") && has("Copy") && !is_in_core() {
            names.push("DeviceDefault");
        }
        if has("Clone")
            && ITERATORS.into_iter().any(has)
            && !["Data", "Element"].into_iter().any(has)
            && !is_in_core()
        {
            names.push("GenericClone");
        }
        let (runtime, names) = (self.0, names.iter().map(|name| format_ident!("{name}")));
        added.extend(names.map(|name| -> TypeParamBound { parse_quote!(#runtime::#name) }));
        bounds.extend(added);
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
