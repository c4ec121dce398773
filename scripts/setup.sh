#!/usr/bin/env bash
# Installs what it takes to build and test every back end on a Debian-like machine without a GPU.
#
# Prints the path of a file that sets up a shell for them, and nothing else, on stdout:
#
#     . "$(scripts/setup.sh)"
#
# With a target triple as its argument, it installs only what scripts/cross.sh needs for that, and prints that script's file.
#
# A second run installs only what is missing. Set ALPAKA_TOOLS to choose the folder.
set -euo pipefail
exec 3>&1 1>&2

tools=${ALPAKA_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/alpaka-tools}
mkdir -p "$tools"
tools=$(cd "$tools" && pwd)

fail() {
    echo "setup.sh: $*"
    exit 1
}

apt_install() {
    command -v dpkg-query >/dev/null || fail "this needs Debian's apt. Install these yourself: $*"
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

# Makes the environment $1 from the other arguments. The stamp is written last, so an install that
# was cut short, or made from other packages, is done again.
conda_install() {
    local prefix=$tools/$1
    local stamp=$prefix/.alpaka-packages
    shift
    [[ -f $stamp && $(<"$stamp") == "$*" ]] && return 0
    command -v micromamba >/dev/null ||
        fail "micromamba is needed to install $* from conda-forge. Put it on PATH and run this again."
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@"
    echo "$*" >"$stamp"
}

# Installs the linker and the emulator for the target $1, and prints the shell's settings for them.
cross_tools() {
    case $1 in
    aarch64-unknown-linux-gnu)
        apt_install gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user >&2
        echo 'export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc'
        echo 'export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64 ALPAKA_TEST_EMULATOR=qemu-aarch64'
        # This core has the atomics of Armv8.1. qemu's default has every extension that there is.
        echo 'export QEMU_CPU=neoverse-n1 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu'
        ;;
    x86_64-pc-windows-gnu)
        apt_install gcc-mingw-w64-x86-64-win32 wine wine64 >&2
        # Rust's standard library imports this one function from a library that Wine 8 lacks.
        mkdir -p "$tools/wine-libraries"
        x86_64-w64-mingw32-gcc -shared -o "$tools/wine-libraries/bcryptprimitives.dll" -x c - <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL ProcessPrng(BYTE *bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
C
        printf 'export WINEPREFIX=%q WINEPATH=%q\n' "$tools/wine" "$tools/wine-libraries"
        echo 'export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine WINEDEBUG=-all'
        ;;
    esac
    echo 'standard_library=()'
    # Unless rustup has added the target, cargo builds its standard library from the source.
    if [[ ! -d $(rustc --print target-libdir --target "$1") ]]; then
        conda_install rust-src "rust-src==$(rustc --version | cut -d ' ' -f 2)" >&2
        # Cargo has no other way to be told of a source outside the toolchain.
        printf 'export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=%q\nstandard_library=(-Zbuild-std)\n' \
            "$tools/rust-src/lib/rustlib/src/rust/library"
    fi
}

if (($#)); then
    cross_tools "$1" >"$tools/$1.sh"
    echo "$tools/$1.sh" >&3
    exit
fi

# PoCL links each kernel with `ld`.
apt_install spirv-tools ocl-icd-opencl-dev binutils g++ pocl-opencl-icd
# They check the encodings of the CPU's machine code.
apt_install binutils-x86-64-linux-gnu binutils-aarch64-linux-gnu
# For the features hwloc and mpi. The mpi crate reads its headers with libclang.
apt_install pkg-config libhwloc-dev libudev-dev libopenmpi-dev openmpi-bin libclang-dev
# Debian's own PoCL takes no SPIR-V, so it tests the OpenCL C route, and this one the other.
conda_install pocl 'pocl-cpu>=7'
conda_install intel intel-opencl-rt
conda_install cuda 'cuda-nvcc-tools=12' 'cuda-driver-dev_linux-64=12'

# The compilers for Intel's and AMD's GPUs.
apt_install intel-opencl-icd clang-15 rocm-device-libs
# Debian 12's rusticl cannot pose as a GPU, and its RADV and spirv-cross are too old for our shaders. So those of
# Debian 13 are unpacked with their own C library. rusticl looks for libclc in /usr.
apt_install mmdebstrap patchelf libclc-15
if [[ ! -f $tools/trixie/vendors/rusticl.icd ]]; then
    rm -rf "$tools/trixie"
    mmdebstrap --quiet --variant=extract \
        --include=mesa-opencl-icd,libclang-common-19-dev,mesa-vulkan-drivers,spirv-cross trixie "$tools/trixie"
    mkdir "$tools/trixie/vendors"
    echo libRusticlOpenCL.so.1 >"$tools/trixie/vendors/rusticl.icd"
fi
# It looks for clang's headers in ../lib, from the folder of clang's library.
ln -sfn llvm-19/lib "$tools/trixie/usr/lib/lib"

# Debian's lavapipe gives wrong results, and serves only to see that it is refused.
apt_install libvulkan-dev mesa-vulkan-drivers libegl1
conda_install vulkan 'mesa-lavapipe>=26' vulkan-validation-layers spirv-tools
# The layer's manifest leaves its library to the search path.
mkdir -p "$tools/vulkan-layers" "$tools/no-drivers"
sed "s|\"libVkLayer|\"$tools/vulkan/lib/libVkLayer|" "$tools/vulkan/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json" \
    >"$tools/vulkan-layers/validation.json"

# Only ptxas goes on PATH: the environment's other programs would hide a real toolkit's.
mkdir -p "$tools/bin" "$tools/cuda-stub/lib64"
ln -sf "$tools/cuda/bin/ptxas" "$tools/bin/ptxas"

# The two PoCLs cannot share a process, so each has a vendors folder to itself.
mkdir -p "$tools/opencl-c-vendors"
cp /etc/OpenCL/vendors/pocl.icd "$tools/opencl-c-vendors/"

# cust links against <CUDA_LIBRARY_PATH>/lib64/libcuda.so. A test loads libcuda.so.1, which has all the functions of a driver.
stub=$tools/cuda/targets/x86_64-linux/lib/stubs/libcuda.so
[[ -f $stub ]] || fail "the CUDA driver stub is not at $stub"
ln -sf "$stub" "$tools/cuda-stub/lib64/libcuda.so"
ln -sf "$stub" "$tools/cuda-stub/lib64/libcuda.so.1"

{
    printf 'alpaka_tools=%q\n' "$tools"
    cat <<'ENV'
export PATH="$alpaka_tools/bin:$PATH"
export CUDA_LIBRARY_PATH="$alpaka_tools/cuda-stub"
export OCL_ICD_VENDORS="$alpaka_tools/pocl/etc/OpenCL/vendors"
# Set OCL_ICD_VENDORS to this for a runtime that takes only OpenCL C.
export ALPAKA_OPENCL_C_VENDORS="$alpaka_tools/opencl-c-vendors"
# The same for Intel's runtime, which has sub-groups.
export ALPAKA_INTEL_VENDORS="$alpaka_tools/intel/etc/OpenCL/vendors"
export ALPAKA_TRIXIE="$alpaka_tools/trixie"
# lavapipe cannot share a process with PoCL, so Vulkan has no driver but in scripts/lavapipe.sh.
export VK_DRIVER_FILES="$alpaka_tools/no-drivers"
export ALPAKA_LAVAPIPE="$alpaka_tools/vulkan/share/vulkan/icd.d/lvp_icd.x86_64.json"
# Debian's spirv-tools do not know maximal reconvergence.
export ALPAKA_SPIRV_TOOLS="$alpaka_tools/vulkan/bin"
export VK_LAYER_PATH="$alpaka_tools/vulkan-layers"
unset alpaka_tools
ENV
} >"$tools/env.sh"

echo "$tools/env.sh" >&3
