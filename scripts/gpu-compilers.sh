#!/usr/bin/env bash
# Gives kernels to the compilers for Intel's and AMD's GPUs, which need no GPU: each SPIR-V module to
# Intel's ocloc, and each OpenCL C file to clang for two of AMD's.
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

compile() {
    local file=$1 out status=0
    out=$(mktemp -d)
    if [[ $file == *.spv ]]; then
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
export -f try compile
printf '%s\0' "${files[@]}" | xargs -0 -n 1 -P "$(nproc)" bash -c 'compile "$1"' _
echo "${#files[@]} kernels compiled"
