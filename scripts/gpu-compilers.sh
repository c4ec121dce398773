#!/usr/bin/env bash
# Gives kernels to compilers that need no GPU: OpenCL's SPIR-V to Intel's ocloc, OpenCL C to clang for two of AMD's
# GPUs, and Vulkan's SPIR-V to spirv-val, to RADV for two of AMD's, and to spirv-cross, which translates it to Metal.
#
#     scripts/gpu-compilers.sh FOLDER...
#
# The folders are those that ALPAKA_DUMP has filled. scripts/setup.sh installs the compilers.
set -euo pipefail

# Prints what the compiler says, if it fails or takes more than two minutes.
try() {
    local output
    output=$(timeout --verbose 120 "$@" 2>&1) || {
        printf 'FAILED: %s\n%s\n' "$*" "$(tail -n 5 <<<"$output")"
        return 1
    }
}

# Runs a program with the libraries of Debian 13.
try_in_trixie() {
    local libraries=$ALPAKA_TRIXIE/usr/lib/x86_64-linux-gnu
    try "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$@"
}

# A device that lacks a capability never gets a shader with it, so those are skipped.
compile_shader() {
    local file=$1 out=$2 capabilities family status=0
    try "$ALPAKA_SPIRV_TOOLS/spirv-val" --target-env vulkan1.3 "$file" || status=1
    capabilities=$("$ALPAKA_SPIRV_TOOLS/spirv-dis" "$file" | grep OpCapability)
    if [[ $capabilities == *CooperativeMatrix* ]]; then
        echo "skipped for RADV and Metal: cooperative matrices have the shapes of the device that compiled them"
        return $status
    fi
    for family in vega20 navi31; do
        if [[ $capabilities == *AtomicFloat64* || $family == vega20 && $capabilities == *AtomicFloat32* ]]; then
            echo "skipped for $family, which has no such atomic sum of floats"
        else
            RADV_FORCE_FAMILY=$family MESA_SHADER_CACHE_DISABLE=true \
                VK_DRIVER_FILES=$ALPAKA_TRIXIE/usr/share/vulkan/icd.d/radeon_icd.json try_in_trixie "$pipeline_tool" "$file" || status=1
        fi
    done
    if [[ $capabilities =~ Float64|Int64Atomics ]]; then
        echo "skipped for Metal, which has neither f64 nor 64-bit atomics"
    else
        try_in_trixie "$ALPAKA_TRIXIE/usr/bin/spirv-cross" --msl --msl-version 30200 "$file" --output "$out/kernel.metal" || status=1
    fi
    return $status
}

compile() {
    local file=$1 out status=0
    out=$(mktemp -d)
    if [[ $file == *.comp.spv ]]; then
        compile_shader "$file" "$out" || status=1
    elif [[ $file == *.spv ]]; then
        # Of the GPUs that this ocloc knows, only Ponte Vecchio has f64 and its atomics.
        try ocloc compile -q -spirv_input -device pvc -file "$file" -out_dir "$out" || status=1
    else
        # One with wavefronts of 64 lanes, and one with 32.
        for gpu in gfx90a gfx1030; do
            try clang-15 -target amdgcn-amd-amdhsa -mcpu=$gpu -cl-std=CL1.2 -O2 -w -c "$file" -o "$out/kernel.o" \
                --rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode || status=1
        done
    fi
    rm -rf "$out"
    return $status
}

(($#)) || {
    echo "usage: gpu-compilers.sh FOLDER..." >&2
    exit 2
}
# Many tests compile the same kernel.
mapfile -t files < <(find "$@" \( -name '*.spv' -o -name '*.cl' \) -exec sha256sum {} + | sort | uniq -w 64 | cut -c 67-)
((${#files[@]})) || {
    echo "gpu-compilers.sh: there is no SPIR-V or OpenCL C in $*" >&2
    exit 1
}
export pipeline_tool
pipeline_tool=$(mktemp)
trap 'rm -f "$pipeline_tool"' EXIT
cc "$(dirname "$0")/compile-shader.c" -o "$pipeline_tool" -lvulkan
export -f try try_in_trixie compile_shader compile
printf '%s\0' "${files[@]}" | xargs -0 -n 1 -P "$(nproc)" bash -c 'compile "$1"' _ |
    awk '/^skipped/ { skips[$0]++; next } { print } END { for (line in skips) print skips[line], line }'
echo "${#files[@]} kernels compiled"
