#!/usr/bin/env bash
# Tests the CPU and Sim for another system, on a Debian-like machine with x86-64.
#
#     scripts/cross.sh aarch64 [arguments for cargo test]    # Linux under qemu, where kernels are NEON code
#     scripts/cross.sh windows [arguments for cargo test]    # under Wine
#     scripts/cross.sh macos                                 # only checks the types, for Apple silicon
#
# Without arguments for cargo it runs the suites at the end of this file. For more random programs:
#
#     ALPAKA_RANDOM_SEEDS=0..1000 scripts/cross.sh aarch64 -p alpaka-jit --test random
#
# qemu shows what instructions compute. It has no caches, and keeps the host's order of memory accesses.
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1-} in
aarch64) target=aarch64-unknown-linux-gnu ;;
windows) target=x86_64-pc-windows-gnu ;;
macos) target=aarch64-apple-darwin ;;
*)
    echo "usage: scripts/cross.sh aarch64|windows|macos [arguments for cargo test]" >&2
    exit 2
    ;;
esac
shift

environment=$(scripts/setup.sh "$target")
# shellcheck source=/dev/null
. "$environment"
export CARGO_INCREMENTAL=0 ALPAKA_DEVICE=${ALPAKA_DEVICE:-cpu,sim}

# Unoptimised code loses more time under an emulator than its build saves, unless it hardly runs.
profile=(--config profile.dev.debug=false --config profile.dev.opt-level=1)
for package in rspirv spirv alpaka-cli alpaka-passes alpaka-rs; do
    profile+=(--config "profile.dev.package.$package.opt-level=0")
done

cross() {
    # A folder of its own, because build scripts run again whenever RUSTC_BOOTSTRAP changes.
    # shellcheck disable=SC2154
    cargo "$1" --locked "${standard_library[@]}" "${profile[@]}" --target "$target" \
        --target-dir "${CARGO_TARGET_DIR:-target}/cross" "${@:2}"
}

# The random programs and the IR's tests on the CPU fail where no machine code is made.
suites=(--no-fail-fast --test random --test ir --test conformance --test algorithms --test checker)
# The math suite's reference is the C library's `long double`, which is precise enough only on Linux.
without_math=(--workspace --exclude alpaka-math-tests)
if [[ $target == *-darwin ]]; then
    cross check "${without_math[@]}" --all-targets "$@"
elif (($#)); then
    cross test "$@"
elif [[ $target == *-windows-* ]]; then
    # Some everyday pieces are compared with std's `mul_add`, which MinGW gets wrong.
    cross test "${without_math[@]}" "${suites[@]}" --test tool -- --skip everyday::
else
    # qemu ignores a limit on the address space.
    cross test --workspace "${suites[@]}" --test math -- --skip stacks_that_cannot_be_mapped
fi
