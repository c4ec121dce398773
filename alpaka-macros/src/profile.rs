//! The settings of the crate that is being compiled.

use proc_macro2::TokenStream;
use quote::quote;
use std::sync::LazyLock;

/// What rustc's `-C overflow-checks` says, if it is given. Stable Rust has no `cfg` for it, but a macro
/// runs in rustc's process.
static OVERFLOW_CHECKS: LazyLock<Option<bool>> = LazyLock::new(|| {
    let args = std::env::args_os().map(|arg| arg.to_string_lossy().into_owned());
    // Cargo moves a long command line into a file, with one argument on each line.
    overflow_checks(args.flat_map(|arg| match arg.strip_prefix('@') {
        Some(file) => {
            let text = std::fs::read_to_string(file).unwrap_or_default();
            text.lines().map(String::from).collect()
        }
        None => vec![arg],
    }))
});

fn overflow_checks(args: impl Iterator<Item = String>) -> Option<bool> {
    let settings = args.filter_map(|arg| {
        let option = arg
            .trim_start_matches("-C")
            .trim_start_matches("--codegen=");
        let (name, value) = option.split_once('=').unwrap_or((option, "on"));
        matches!(name, "overflow-checks" | "overflow_checks")
            .then(|| matches!(value, "y" | "yes" | "on" | "true"))
    });
    settings.last()
}

/// A constant `bool`: whether the crate's own arithmetic panics on overflow.
pub fn checks_overflow() -> TokenStream {
    OVERFLOW_CHECKS.map_or(
        quote!(::core::cfg!(debug_assertions)),
        |is_on| quote!(#is_on),
    )
}

#[cfg(test)]
mod tests {
    use super::overflow_checks;

    #[test]
    fn the_last_flag_decides() {
        let of = |line: &str| overflow_checks(line.split(' ').map(String::from));
        assert_eq!(of("-C opt-level=3 -C debug-assertions=on"), None);
        assert_eq!(of("-C overflow-checks"), Some(true));
        assert_eq!(
            of("-C overflow-checks=off -Coverflow-checks=yes"),
            Some(true)
        );
        assert_eq!(
            of("-C overflow-checks=on --codegen=overflow_checks=n"),
            Some(false)
        );
    }
}
