#!/usr/bin/env bash
# Runs a program on lavapipe, Mesa's Vulkan in software, with subgroups of 4, 8 or 16 lanes. It fails if the validation
# layer says anything, also of synchronisation.
#
#     . "$(scripts/setup.sh)" && scripts/lavapipe.sh 8 cargo test --workspace --test conformance
set -euo pipefail
if (($# < 2)) || [[ ! $1 =~ ^(4|8|16)$ ]]; then
    echo "usage: scripts/lavapipe.sh 4|8|16 PROGRAM [ARGUMENT...]" >&2
    exit 2
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
log=$scratch/log

export VK_DRIVER_FILES=${ALPAKA_LAVAPIPE:?source the file that scripts/setup.sh prints} LP_NATIVE_VECTOR_WIDTH=$(($1 * 32))
# PoCL has another version of LLVM, which lavapipe would call if both were in one process.
export OCL_ICD_VENDORS=$scratch ALPAKA_DEVICE=${ALPAKA_DEVICE:-vulkan}
export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_KHRONOS_VALIDATION_VALIDATE_SYNC=true
# At the level `info` the layer reports that it has started. Its cache would hide the messages of shaders that it has seen.
export VK_KHRONOS_VALIDATION_REPORT_FLAGS=error,warn,info VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING=false
"${@:2}" | tee "$log" | sed -u '/Validation Information: /,/\] VkInstance /d'

if ! grep -aq 'WARNING-CreateInstance-status-message' "$log"; then
    echo "lavapipe.sh: the layer did not start; see scripts/setup.sh" >&2
    exit 1
elif grep -aE 'Validation (Error|Warning)' "$log" | sort | uniq -c | grep . >&2; then
    exit 1
fi
