//! What the compiler makes of kernels, with no device: its messages, its analyses and its output.

mod analyses;
mod output;
mod validators;

/// Each file holds one mistake, and the file beside it the message. `TRYBUILD=overwrite` rewrites those.
#[test]
fn mistakes_get_one_clear_message() {
    trybuild::TestCases::new().compile_fail("tests/compiler/mistakes/*.rs");
}
