//! The source file around an attribute. A macro sees only its item, and some names mean what the file's imports say.

use proc_macro2::Ident;
use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

/// The text of the file that has this name, which is empty if it cannot be read.
pub fn text(name: &Ident) -> Rc<str> {
    type Version = (PathBuf, Option<SystemTime>);
    thread_local!(static LAST: RefCell<Option<(Version, Rc<str>)>> = const { RefCell::new(None) });
    let Some(path) = name.span().unwrap().local_file() else {
        return "".into();
    };
    let modified = path.metadata().and_then(|file| file.modified()).ok();
    let version = (path, modified);
    LAST.with_borrow_mut(|last| {
        last.take_if(|(read, _)| *read != version);
        let text = || std::fs::read_to_string(&version.0).unwrap_or_default();
        let (_, text) = last.get_or_insert_with(|| (version.clone(), text().into()));
        text.clone()
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// What follows each `keyword` in the text, up to the next `;`.
fn after<'a>(text: &'a str, keyword: &'a str) -> impl Iterator<Item = &'a str> {
    let starts = text.match_indices(keyword);
    starts.filter_map(|(start, _)| text[start + keyword.len()..].split(';').next())
}

/// Whether a `use` in the name's file has it, and the `module` if one is given.
pub fn imports(module: Option<&str>, name: &Ident) -> bool {
    after(&text(name), "use ").any(|import| {
        words(import).any(|word| name == word)
            && module.is_none_or(|module| words(import).any(|word| word == module))
    })
}

/// Whether a `use` in the name's file gives it to something that has another.
pub fn renames_to(name: &Ident) -> bool {
    after(&text(name), "use ").any(|import| {
        import
            .split(" as ")
            .skip(1)
            .any(|rest| words(rest).next().is_some_and(|word| name == word))
    })
}

/// Whether the file defines a function with this name.
pub fn defines(function: &Ident) -> bool {
    let (text, head) = (text(function), format!("fn {function}"));
    (text.match_indices(&head)).any(|(start, _)| text[start + head.len()..].starts_with(['(', '<']))
}
