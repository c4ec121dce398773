#!/usr/bin/env bash
# Builds one baseline as FOLDER/NAME, unless that was built from these sources for this hardware.
#
#     build.sh cuda|opencl-c|openmp-plain|openmp-tuned FOLDER
#
# With ALPAKA_CPU_ISA=avx2, OpenMP keeps to AVX2, as alpaka then does.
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

# A baseline has the apps if it has flags for them.
compiler=${CXX:-g++} apps_flags=() libraries=() hardware=$(uname -m)
case $name in
cuda)
    compiler=nvcc source=cuda/main.cu flags=(-O3 -arch=native) libraries=(-lcuda)
    apps_flags=(-x cu "${flags[@]}")
    hardware+=$(nvidia-smi --query-gpu=compute_cap --format=csv 2>/dev/null) || missing "nvidia-smi shows no GPU"
    ;;
opencl-c)
    # Intel's runtime does not load once an older C++ library than its own is in the process.
    source=opencl/main.cpp flags=(-O2) libraries=(-l:libOpenCL.so.1 -static-libstdc++ -static-libgcc)
    ;;
openmp-plain | openmp-tuned)
    source=openmp/main.cpp flags=(-O3 -march=native -fopenmp) widest=()
    if [[ $hardware == x86_64 && ${ALPAKA_CPU_ISA-} == avx2 ]]; then
        flags+=(-mno-avx512f)
    elif [[ $hardware == x86_64 ]]; then
        # GCC keeps to 256 bits on many CPUs that have 512.
        widest=(-mprefer-vector-width=512)
    fi
    if [[ $name == openmp-tuned ]]; then
        apps_flags=("${flags[@]}" -fno-math-errno)
        flags+=(-DTUNED -fno-math-errno -fno-trapping-math "${widest[@]}")
    fi
    flags+=(-ffp-contract=fast)
    hardware+=$(grep -m 2 -E '^(model name|flags|Features)' /proc/cpuinfo || true)
    ;;
*) usage ;;
esac

mapfile -t sources < <(find apps "${source%/*}" -type f | sort)
# Times do not survive a copy to another machine, so the stamp is of the contents.
stamp=$({ echo "$compiler ${flags[*]} ${apps_flags[*]} ${libraries[*]} $hardware" && cat ./*.h ./*.hpp "${sources[@]}"; } | cksum)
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
build="${compiler##*/} $version ${flags[*]}" objects=()
if ((${#apps_flags[@]})); then
    build+="; the apps with ${apps_flags[*]}" objects=("$program-apps.o")
    "$compiler" -std=c++17 "${apps_flags[@]}" -c apps/apps.cpp -o "${objects[0]}"
fi
"$compiler" -std=c++17 "${flags[@]}" -DBUILD="\"$build\"" "$source" "${objects[@]}" -o "$program" "${libraries[@]}"
echo "$stamp" >"$program.stamp"
