#!/usr/bin/env bash
# Runs a program on Mesa's rusticl, whose device poses as a GPU unless RUSTICL_DEVICE_TYPE says `cpu`. As cargo's runner:
#
#     . "$(scripts/setup.sh)"
#     CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=$PWD/scripts/rusticl.sh cargo test --test conformance
set -euo pipefail

libraries=${ALPAKA_TRIXIE:?run scripts/setup.sh}/usr/lib/x86_64-linux-gnu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# That rusticl needs its own C library. A copy that names it can also start itself again, as tests do.
program=$folder/${1##*/}
cp "$1" "$program"
patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" --force-rpath --set-rpath "$libraries" "$program"

export OCL_ICD_VENDORS=$ALPAKA_TRIXIE/vendors ALPAKA_DEVICE=opencl
export RUSTICL_ENABLE=llvmpipe RUSTICL_DEVICE_TYPE=${RUSTICL_DEVICE_TYPE:-gpu}
"$program" "${@:2}"
