//! Names: the locals and the labels that are in scope.
//!
//! A macro cannot compare the hygiene of two names. So a use lists every definition with its
//! spelling as `let` statements that keep their spans, and rustc picks the one that is meant.

use super::{Both, private};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Ident, Lifetime};

#[derive(Clone)]
pub enum Meaning {
    Local(usize),
    /// A name in a pattern that may be a constant, with the link that tells.
    Undecided(usize, usize),
    /// An item of the block, which hides the locals outside.
    Item,
}

/// Something that `break`, `continue` or `return` can leave.
pub enum Target {
    Block {
        label: Lifetime,
        exit: usize,
    },
    Loop {
        label: Option<Lifetime>,
        exit: usize,
        next: usize,
    },
    /// A function, whose body is natively a block with this label, or a closure.
    Return {
        label: Option<Lifetime>,
        exit: usize,
    },
}

#[derive(Default)]
pub struct Scopes {
    pub names: Vec<(Ident, Meaning)>,
    pub targets: Vec<Target>,
    /// In a closure for the host: the names that come from outside, with their locals.
    pub captures: Option<Vec<(Ident, usize)>>,
    /// Every local that was used, in order.
    pub used: Vec<usize>,
    /// The variables of every `let` without a value so far.
    pub valueless: Vec<Ident>,
    /// The names of every `mut` variable so far.
    pub mutable: Vec<Ident>,
    locals: usize,
    labels: usize,
}

/// The value of the definition that `used` means, by rustc's own rules.
pub fn resolve<'a>(
    used: &Ident,
    definitions: impl Iterator<Item = (&'a Ident, TokenStream)>,
) -> TokenStream {
    let renamed = |name: &Ident| format_ident!("__named_{}", name.unraw(), span = name.span());
    let (names, values): (Vec<_>, Vec<_>) = definitions
        .map(|(name, value)| (renamed(name), value))
        .unzip();
    let used = renamed(used);
    quote!({ #(let #names = #values;)* #used })
}

impl Scopes {
    pub fn locals(&self) -> usize {
        self.locals
    }

    pub fn new_local(&mut self) -> usize {
        self.locals += 1;
        self.locals - 1
    }

    pub fn new_label(&mut self) -> usize {
        self.labels += 1;
        self.labels - 1
    }

    fn definitions<'a>(&'a self, name: &'a Ident) -> impl Iterator<Item = &'a (Ident, Meaning)> {
        let hidden = self.names.iter().rposition(|(other, meaning)| {
            other.unraw() == name.unraw() && matches!(meaning, Meaning::Item)
        });
        self.names[hidden.map_or(0, |item| item + 1)..]
            .iter()
            .filter(move |(other, _)| other.unraw() == name.unraw())
    }

    pub fn is_local(&self, name: &Ident) -> bool {
        self.definitions(name).next().is_some()
    }

    /// A use of `name`, if that is a local or a capture.
    pub fn lookup(&mut self, name: &Ident) -> Option<Both> {
        let mut used = Vec::new();
        let definitions = self.definitions(name).filter_map(|(defined, meaning)| {
            let (local, ast) = match *meaning {
                Meaning::Local(local) => (local, quote!(Expr::Local(#local))),
                Meaning::Undecided(local, link) => (local, quote!(Expr::Name(#local, #link))),
                Meaning::Item => return None,
            };
            used.push(local);
            Some((defined, ast))
        });
        let ast = resolve(name, definitions);
        if used.is_empty() {
            return self.capture(name);
        }
        self.used.extend(used);
        Some(Both {
            native: name.to_token_stream(),
            ast,
        })
    }

    /// Whether the local holds a value that a closure for the host has captured.
    pub fn is_capture(&self, local: usize) -> bool {
        self.captures
            .iter()
            .flatten()
            .any(|&(_, other)| other == local)
    }

    fn capture(&mut self, name: &Ident) -> Option<Both> {
        // `None` has a type only where it stands.
        if self.captures.is_none()
            || name == "None"
            || self.names.iter().any(|item| item.0 == *name)
        {
            return None;
        }
        // Each use captures anew, since equal spellings may be different variables.
        let local = self.new_local();
        self.captures.as_mut()?.push((name.clone(), local));
        self.used.push(local);
        Some(Both {
            native: private("captured", local).into_token_stream(),
            ast: quote!(Expr::Local(#local)),
        })
    }
}
