//! The other derives of a type.
//!
//! rustc removes `#[derive(Clone, Data)]` from a derive's input, and no trait tells a derived `impl` from
//! a written one. So the attributes are read from the source file. If that fails, nothing counts as
//! derived, which can make staging refuse a call but cannot change a result.

use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, DeriveInput, Path, Token};

pub struct Siblings(Vec<Path>);

impl Siblings {
    pub fn of(input: &DeriveInput) -> Self {
        let site = proc_macro::Span::call_site();
        let source = (site.local_file()).and_then(|file| std::fs::read_to_string(file).ok());
        let earlier = source.and_then(|source| {
            let start = offset(&source, site.line(), site.column())?;
            (source[start..].starts_with(&site.source_text()?))
                .then(|| attributes_up_to(&source, start))
        });
        Self::in_attributes(earlier.iter().flatten().chain(&input.attrs))
    }

    fn in_attributes<'a>(attrs: impl Iterator<Item = &'a Attribute>) -> Self {
        let lists = attrs
            .filter(|attr| attr.path().is_ident("derive"))
            .flat_map(|attr| attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated));
        Self(lists.flatten().collect())
    }

    /// Whether the type derives the trait of std's prelude with this name.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|path| path.is_ident(name))
    }
}

/// The byte offset of a position whose line and column count from one.
fn offset(source: &str, line: usize, column: usize) -> Option<usize> {
    let lines = source.split_inclusive('\n').take(line.checked_sub(1)?);
    let start: usize = lines.map(str::len).sum();
    let (within, _) = source[start..].char_indices().nth(column.checked_sub(1)?)?;
    Some(start + within)
}

/// The attribute around `position`, and those right before it.
fn attributes_up_to(source: &str, position: usize) -> Vec<Attribute> {
    let Some(end) = source[position..].find(']') else {
        return Vec::new();
    };
    let is_in_comment = |start: usize| {
        let line = source[..start].rsplit('\n').next();
        line.is_some_and(|line| line.contains("//"))
    };
    let starts = source[..position].rmatch_indices("#[");
    let runs = starts
        .filter(|&(start, _)| !is_in_comment(start))
        .map_while(|(start, _)| {
            // `$crate::Data` in a macro's text is no path yet.
            let text = source[start..=position + end].replace("$crate", "crate");
            Attribute::parse_outer.parse_str(&text).ok()
        });
    runs.last().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::{Siblings, attributes_up_to};

    fn derives_clone(source: &str) -> bool {
        let attrs = attributes_up_to(source, source.rfind("Data").unwrap());
        Siblings::in_attributes(attrs.iter()).has("Clone")
    }

    #[test]
    fn only_the_types_own_derives_count() {
        assert!(derives_clone("#[derive(Data, Clone)] struct A;"));
        assert!(derives_clone("#[derive(Clone, $crate::Data)] struct A;"));
        assert!(derives_clone(
            "#[derive(Clone)]\n/// See #[x].\n#[repr(C)] #[cfg_attr(a, derive(Data))]"
        ));
        assert!(!derives_clone("#[derive(Clone)] struct A; #[derive(Data)]"));
        assert!(!derives_clone("// #[derive(Clone)]\n#[derive(Data)]"));
        assert!(!derives_clone("/*\n#[derive(Clone)]\n*/ #[derive(Data)]"));
        assert!(!derives_clone("#[derive(/* Clone, */ Data)]"));
        assert!(!derives_clone(
            "#[cfg_attr(a, derive(Clone))] #[derive(Data)]"
        ));
    }
}
