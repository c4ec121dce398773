//! The source file around an attribute. A macro sees only its item, and some names mean what the file's imports say.

use proc_macro2::Ident;
use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

/// A source file. It is empty if it cannot be read.
struct File {
    text: Rc<str>,
    imports: Vec<Import>,
}

/// One leaf of a `use`.
struct Import {
    /// The segments before its last.
    owners: Vec<String>,
    /// The name that it brings, or `*`.
    name: String,
    is_renamed: bool,
}

/// The file that has this name.
fn file(name: &Ident) -> Rc<File> {
    type Version = Option<(PathBuf, Option<SystemTime>)>;
    thread_local!(static LAST: RefCell<Option<(Version, Rc<File>)>> = const { RefCell::new(None) });
    let version = name.span().unwrap().local_file().map(|path| {
        let modified = path.metadata().and_then(|file| file.modified()).ok();
        (path, modified)
    });
    LAST.with_borrow_mut(|last| {
        last.take_if(|(read, _)| *read != version);
        let (_, file) = last.get_or_insert_with(|| {
            let text = version
                .as_ref()
                .and_then(|(path, _)| std::fs::read_to_string(path).ok());
            let text = Rc::<str>::from(text.unwrap_or_default());
            let code =
                Vec::from_iter(text.lines().filter_map(|line| line.split("//").next())).join(" ");
            let trees = code
                .split("use ")
                .skip(1)
                .filter_map(|rest| rest.split(';').next());
            let imports = trees.flat_map(leaves).collect();
            (version.clone(), Rc::new(File { text, imports }))
        });
        file.clone()
    })
}

/// What the tree after a `use` brings.
fn leaves(tree: &str) -> Vec<Import> {
    let (mut imports, mut open) = (Vec::new(), Vec::<Vec<String>>::new());
    for piece in tree.split_inclusive(['{', ',', '}']) {
        let text = piece.trim_end_matches(['{', ',', '}']);
        let (path, alias) = text
            .split_once(" as ")
            .map_or((text, None), |(path, alias)| (path, Some(alias.trim())));
        let mut owners = open.last().cloned().unwrap_or_default();
        let own = Vec::from_iter(
            path.split("::")
                .map(str::trim)
                .filter(|segment| !segment.is_empty()),
        );
        owners.extend(own.iter().map(|&segment| segment.to_string()));
        if piece.ends_with('{') {
            open.push(owners);
            continue;
        }
        if let (Some(&last), Some(_)) = (own.last(), owners.pop()) {
            let name = alias.unwrap_or(last);
            imports.push(Import {
                owners,
                name: name.into(),
                is_renamed: name != last,
            });
        }
        if piece.ends_with('}') {
            open.pop();
        }
    }
    imports
}

/// The text of the file that has this name.
pub fn text(name: &Ident) -> Rc<str> {
    file(name).text.clone()
}

/// Whether a `use` in the name's file brings it, from inside the `module` if one is given.
pub fn imports(module: Option<&str>, name: &Ident) -> bool {
    (file(name).imports.iter()).any(|import| {
        *name == import.name
            && module.is_none_or(|module| import.owners.iter().any(|owner| owner == module))
    })
}

/// Whether the name's file shows that a variant with this bare name is the one that its enum calls so.
/// One that comes through a module may have been renamed there.
pub fn imports_from_enum(name: &Ident) -> bool {
    let file = file(name);
    let is_direct = |import: &Import| {
        !import.is_renamed
            && import
                .owners
                .last()
                .is_some_and(|owner| owner.starts_with(char::is_uppercase))
    };
    let mut by_name = file
        .imports
        .iter()
        .filter(|import| *name == import.name)
        .peekable();
    if by_name.peek().is_some() {
        by_name.all(is_direct)
    } else {
        file.imports
            .iter()
            .any(|import| import.name == "*" && is_direct(import))
    }
}

/// Whether the file defines a function with this name.
pub fn defines(function: &Ident) -> bool {
    let (text, head) = (text(function), format!("fn {function}"));
    (text.match_indices(&head)).any(|(start, _)| text[start + head.len()..].starts_with(['(', '<']))
}
