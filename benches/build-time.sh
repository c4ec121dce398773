#!/usr/bin/env bash
# Measures the builds of a program in a crate outside the checkout: from nothing, after an edit to its
# kernel, and with many kernels. Arguments go to cargo, as in `benches/build-time.sh --features alpaka-rs/half`.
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
name = "program"
edition = "2024"

[dependencies]
alpaka-rs = { path = "$checkout" }
TOML

# Writes a program with so many kernels. The second argument makes each edit new code.
program() {
    echo 'use alpaka::prelude::*;'
    for ((k = 0; k < $1; k++)); do
        echo "#[kernel] fn axpy_$k(acc: &impl Acc<1>, a: f32, x: View<f32>, mut y: ViewMut<f32>) {
            for i in acc.elements(y.len()) { y[i] += a * x[i] + $k.$2; }
        }"
    done
    echo 'fn main() -> alpaka::Result<()> {
        let queue = alpaka::devices()?[0].queue()?;
        let (x, mut y) = (queue.zeros(9)?, queue.zeros(9)?);'
    for ((k = 0; k < $1; k++)); do
        echo "queue.enqueue(FrameSpec::over(9), axpy_$k(2.0, &x, &mut y))?;"
    done
    echo 'queue.wait() }'
} >src/main.rs

# Prints a row with the median of so many builds, of a program with so many kernels.
row() {
    local label=$1 rounds=$2 kernels=$3 TIMEFORMAT='%R %U %S'
    : >times
    for ((round = 0; round < rounds; round++)); do
        program "$kernels" $((++edits))
        { time "${build[@]}" 2>log; } 2>>times || { cat log >&2; exit 1; }
    done
    sort -n times | awk -v row=$((rounds / 2 + 1)) -v label="$profile | $label" \
        'NR == row { printf "| %s | %.1f | %.1f |\n", label, $1, $2 + $3 }'
}

edits=0
program 1 0
cargo fetch --quiet
echo "The library and what it pulls in are $(cargo tree --edges no-dev --prefix none "$@" | awk 'NR > 1 { print $1, $2 }' | sort -u | wc -l) crates."
echo
echo '| profile | build | wall time, s | CPU time, s |'
echo '| --- | --- | ---: | ---: |'
for profile in release dev; do
    build=(cargo build --quiet --profile "$profile" --target-dir target "$@")
    row 'one kernel, from nothing' 1 1
    row 'after an edit to it' 5 1
    for kernels in 25 50 100; do
        row "$kernels kernels" 1 $kernels
    done
done
