//! Builds the reference, which is in C because Rust cannot call the functions of `long double`.

fn main() {
    println!("cargo::rerun-if-changed=src/reference.c");
    cc::Build::new()
        .file("src/reference.c")
        .opt_level(2)
        .compile("reference");
}
