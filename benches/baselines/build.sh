#!/usr/bin/env bash
# Builds one baseline as FOLDER/NAME, unless that was built from these sources for this hardware.
#
#     build.sh cuda|opencl-c|openmp-plain|openmp-tuned FOLDER
#
# The exit status is 3 if its compiler, its headers or its GPU are missing.
set -euo pipefail
# The stamp must not depend on the order in which a locale lists files.
export LC_ALL=C

usage() {
    echo "usage: build.sh cuda|opencl-c|openmp-plain|openmp-tuned FOLDER" >&2
    exit 2
}

(($# == 2)) || usage
name=$1
mkdir -p "$2"
program=$(cd "$2" && pwd)/$name
cd "$(dirname "$0")"

missing() {
    echo "$name: skipped, as $*" >&2
    exit 3
}

compiler=${CXX:-g++} libraries=() hardware=$(uname -m)
case $name in
cuda)
    compiler=nvcc source=cuda/main.cu flags=(-O3 -arch=native) libraries=(-lcuda)
    hardware+=$(nvidia-smi --query-gpu=compute_cap --format=csv 2>/dev/null) || missing "nvidia-smi shows no GPU"
    ;;
opencl-c)
    # Intel's runtime does not load once an older C++ library than its own is in the process.
    source=opencl/main.cpp flags=(-O2) libraries=(-l:libOpenCL.so.1 -static-libstdc++ -static-libgcc)
    ;;
openmp-plain | openmp-tuned)
    source=openmp/main.cpp flags=(-O3 -march=native -fopenmp -ffp-contract=fast)
    if [[ $name == openmp-tuned ]]; then
        flags+=(-DTUNED -fno-math-errno -fno-trapping-math)
        # GCC keeps to 256 bits on many CPUs that have 512.
        [[ $hardware != x86_64 ]] || flags+=(-mprefer-vector-width=512)
    fi
    hardware+=$(grep -m 2 -E '^(model name|flags|Features)' /proc/cpuinfo || true)
    ;;
*) usage ;;
esac

# Times do not survive a copy to another machine, so the stamp is of the contents.
stamp=$({ echo "$compiler ${flags[*]} ${libraries[*]} $hardware" && cat ./*.h ./*.hpp "${source%/*}"/*; } | cksum)
[[ -x $program && -f $program.stamp && $(<"$program.stamp") == "$stamp" ]] && exit

command -v "$compiler" >/dev/null || missing "$compiler is not on PATH"
if [[ $name == opencl-c ]]; then
    "$compiler" -E -x c++ -include CL/cl.h /dev/null &>/dev/null || missing "$compiler does not find CL/cl.h"
fi

if [[ $name == cuda ]]; then
    version=$(nvcc --version | sed -n 's/.*, V//p')
else
    version=$("$compiler" -dumpfullversion -dumpversion)
fi
echo "$name: building" >&2
rm -f "$program.stamp"
"$compiler" -std=c++17 "${flags[@]}" -DBUILD="\"${compiler##*/} $version ${flags[*]}\"" \
    "$source" -o "$program" "${libraries[@]}"
echo "$stamp" >"$program.stamp"
