#!/usr/bin/env bash
# Measures how long a one-kernel program, in a crate outside the checkout, takes to rebuild after an
# edit to its kernel. Arguments go to cargo, as in `benches/rebuild-time.sh --features alpaka-rs/cuda`.
set -euo pipefail
export LC_ALL=C
checkout=$(cd "$(dirname "$0")/.." && pwd)
crate=$(mktemp -d)
trap 'rm -rf "$crate"' EXIT
cd "$crate"

mkdir src
cp "$checkout/Cargo.lock" .
cat >Cargo.toml <<TOML
[package]
name = "one-kernel"
edition = "2024"

[dependencies]
alpaka-rs = { path = "$checkout" }
TOML

# Writes the axpy example, with a constant in its kernel that makes each edit new code.
edit() {
    sed "s/a \* x\[i\]/a * x[i] * $1.cast::<T>()/" "$checkout/examples/axpy.rs" >src/main.rs
    grep -q "$1.cast" src/main.rs || {
        echo "rebuild-time.sh: the kernel in examples/axpy.rs is not the one that this edits" >&2
        exit 1
    }
}

edits=5
TIMEFORMAT='%R %U %S'
median() { sort -n | sed -n "$((edits / 2 + 1))p"; }

echo '| profile | wall time, s | CPU time, s |'
echo '| --- | ---: | ---: |'
for profile in dev release; do
    build=(cargo build --quiet --profile "$profile" --target-dir target "$@")
    edit 1.0
    "${build[@]}"
    for ((round = 1; round <= edits; round++)); do
        edit "1.$round"
        { time "${build[@]}" 2>log; } 2>>"$profile.times" || {
            cat log >&2
            exit 1
        }
    done
    wall=$(awk '{ print $1 }' "$profile.times" | median)
    cpu=$(awk '{ print $2 + $3 }' "$profile.times" | median)
    printf '| %s | %.2f | %.2f |\n' "$profile" "$wall" "$cpu"
done
