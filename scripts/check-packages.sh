#!/usr/bin/env bash
# Checks what users get: the packages, or with `--git` the last commit by its URL. From that, a crate must build
# against the library, and the installed tool must run its suite away from the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# A `cdylib` has one file name for all builds, so the package's would replace the one that the tests load.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}/packages

# Takes the library's dependency, and then the arguments that install the tool.
check() {
    local crate
    crate=$(mktemp -d -p "$PWD")
    mkdir "$crate/src"
    cp "$checkout/examples/axpy.rs" "$crate/src/main.rs"
    cp "$checkout/Cargo.lock" "$crate"
    printf '[package]\nname = "user"\nedition = "2024"\n\n[dependencies]\nalpaka-rs = %s\n' "$1" >"$crate/Cargo.toml"
    cargo run --quiet --manifest-path "$crate/Cargo.toml"
    cargo install --quiet --debug --root "$crate" "${@:2}"
    "$crate/bin/alpaka" bench --quick --size 1000 --device cpu --html "$crate/page.html"
    grep -q triad-f32 "$crate/page.html"
}

if [[ ${1-} == --git ]]; then
    cd "$scratch"
    git clone --quiet "$checkout" repository
    check "{ git = \"file://$scratch/repository\" }" --locked --git "file://$scratch/repository" alpaka-cli
    exit
fi

# They are built below, so cargo need not do that first.
cargo package --quiet --no-verify --workspace --locked --allow-dirty --manifest-path "$checkout/Cargo.toml" --target-dir "$scratch/target"

mkdir -p "$scratch/packages/.cargo"
cd "$scratch/packages"
for package in "$scratch"/target/package/*.crate; do
    # Cargo goes by the files' times, and those in a package never change.
    tar --extract --touch --file "$package"
done
{
    echo '[patch.crates-io]'
    for name in alpaka-{backends,core,frontend,ir,jit,macros,passes,report,rs}; do
        echo "$name.path = \"$(echo "$name"-[0-9]*)\""
    done
} >.cargo/config.toml
check '"*"' --path alpaka-cli-*
cargo build --quiet --manifest-path alpaka-openacc-*/Cargo.toml
