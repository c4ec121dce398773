#!/usr/bin/env bash
# Builds the first examples in a crate of their own, in Rust 2021 and with `unsafe` forbidden, and runs
# them on the devices of ALPAKA_DEVICE.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
crate=$(mktemp -d)
trap 'rm -rf "$crate"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}

mkdir -p "$crate/src/bin"
ln -s "$checkout" "$crate/alpaka"
cp "$checkout/Cargo.lock" "$crate"
cp "$checkout"/examples/{axpy,transpose,count_even}.rs "$crate/src/bin"
cat >"$crate/Cargo.toml" <<'TOML'
[package]
name = "outside"
edition = "2021"

[dependencies]
alpaka-rs = { path = "alpaka" }

[lints.rust]
unsafe_code = "forbid"
warnings = "deny"
TOML
cat >"$crate/src/bin/fused.rs" <<'RUST'
use alpaka::prelude::*;

#[device]
fn step<T: Float>(x: T) -> T {
    (0..3).fold(x, |sum, _| sum.mul_add(x, x)).floor().max(x)
}

#[kernel]
fn fused(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(y.len()) {
        y[i] = step(x[i]) + y[i].sqrt();
    }
}

fn main() -> alpaka::Result<()> {
    let queue = Cpu::device(0)?.queue()?;
    let (x, mut y) = (queue.upload(&[2.0; 999])?, queue.upload(&[9.0; 999])?);
    queue.enqueue(FrameSpec::over(999), fused(&x, &mut y))?;
    assert_eq!(queue.download(&y)?, [33.0; 999]);
    Ok(())
}
RUST

for program in axpy transpose count_even fused; do
    cargo run --quiet --release --manifest-path "$crate/Cargo.toml" --bin $program
done
