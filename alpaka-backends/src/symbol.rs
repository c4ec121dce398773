//! Names for entry points.

/// Runtimes make file names from kernel names.
const MAX_CHARS: usize = 100;

/// The symbol for a kernel: plain ASCII, and never a keyword or built-in function of any target.
///
/// Two names may share a symbol, which is harmless as each module holds one kernel.
pub fn entry_point(name: &str) -> String {
    let chars = name.trim_start_matches("r#").chars().take(MAX_CHARS);
    let plain = chars.map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    "alpaka_".chars().chain(plain).collect()
}

/// A site's file, safe between the quotes of PTX, which has no escapes, and of C.
pub fn file_name(site: &std::panic::Location<'_>) -> String {
    let plain = |letter: char| match letter {
        '\\' => '/',
        '"' | '?' => '_',
        ' '..='~' => letter,
        _ => '_',
    };
    site.file().chars().map(plain).collect()
}
