#!/usr/bin/env bash
# Builds tests for AArch64 and runs them under qemu, where the CPU's kernels are NEON code.
#
#     scripts/neon.sh [arguments for cargo test]
#
# Without arguments it runs the random programs, and the IR's programs on the CPU. For more of the first:
#
#     ALPAKA_RANDOM_SEEDS=0..1000 scripts/neon.sh -p alpaka-jit --test random
#
# qemu shows what instructions compute. It has no caches, and keeps the host's order of memory accesses.
set -euo pipefail
cd "$(dirname "$0")/.."

environment=$(scripts/setup.sh neon)
# shellcheck source=/dev/null
. "$environment"

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
# This core has the atomics of Armv8.1. qemu's default has every extension that there is.
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu"
export CARGO_INCREMENTAL=0

# Unoptimised code loses more time under qemu than its build saves, unless it hardly runs.
profile=(--config profile.dev.debug=false --config profile.dev.opt-level=1)
for package in rspirv spirv alpaka-passes alpaka-rs; do
    profile+=(--config "profile.dev.package.$package.opt-level=0")
done

cross_test() {
    # A folder of its own, because build scripts run again whenever RUSTC_BOOTSTRAP changes.
    # shellcheck disable=SC2154
    cargo test --locked "${standard_library[@]}" "${profile[@]}" --target aarch64-unknown-linux-gnu \
        --target-dir "${CARGO_TARGET_DIR:-target}/neon" "$@"
}

if (($#)); then
    cross_test "$@"
else
    # With the same packages in each command, nothing is built twice.
    packages=(-p alpaka-jit -p alpaka-backends)
    cross_test "${packages[@]}" --test random --test ir --no-run
    # Both fail where no machine code is made.
    ALPAKA_RANDOM_SEEDS=${ALPAKA_RANDOM_SEEDS:-0..24} cross_test "${packages[@]}" --test random
    cross_test "${packages[@]}" --test ir -- cpu::
fi
