#!/usr/bin/env bash
# Builds the tool, the examples and the GPU tests into gpu-bundle/, for a machine that has an NVIDIA
# driver and no Rust. Copy the folder there, and run `run.sh tests` or `run.sh bench`.
#
#     . "$(scripts/setup.sh)" && scripts/gpu-bundle.sh
#
# All come from one build, with most features. With `--plain`, the tool comes from a second one, with no
# features but the default ones.
#
# That machine needs this one's architecture, and a glibc that is at least as new.
set -euo pipefail
cd "$(dirname "$0")/.."

bundle=gpu-bundle
[[ ${1---plain} == --plain ]] || { echo "usage: scripts/gpu-bundle.sh [--plain]" >&2 && exit 2; }

# One line for each program or library: its kind, its name and its path.
programs=$(
    cargo build --release --features ndarray,alpaka-rs/half,alpaka-rs/glam,alpaka-rs/nalgebra,alpaka-rs/hwloc,alpaka-rs/mpi,alpaka-rs/cust,alpaka-rs/ocl --message-format json-render-diagnostics \
        -p alpaka-cli -p alpaka-rs -p alpaka-backends -p alpaka-benches -p alpaka-jit -p alpaka-math-tests -p alpaka-openacc \
        --lib --test openacc --test from_c --test locality --test mpi --test with_cust --test with_ocl \
        --bins --examples --test ir --test random --test conformance --test checker --test algorithms --test math --test tiles --bench algorithms --bench cpu --bench first_launch --bench growth --bench math --bench products --bench queues |
        python3 -c '
import json, sys
for message in map(json.loads, sys.stdin):
    target = message.get("target")
    if message.get("executable"):
        print(target["kind"][0], target["name"], message["executable"])
    elif target and "cdylib" in target["crate_types"]:
        library = next(path for path in message["filenames"] if path.endswith(".so"))
        print("example", library.split("/")[-1], library)'
)

rm -rf "$bundle"/{bin,bench,examples,tests,baselines,fallback}
mkdir -p "$bundle"/{bin,bench,examples,tests,baselines,fallback}
while read -r kind name path; do
    [[ $kind == bin || $kind == bench ]] && folder=$kind || folder=${kind}s
    strip -o "$bundle/$folder/$name" "$path"
done <<<"$programs"
if (($#)); then
    cargo build --release -p alpaka-cli
    strip -o "$bundle/bin/alpaka" "${CARGO_TARGET_DIR:-target}/release/alpaka"
fi
cp scripts/sanitize.sh "$bundle/"
cp -r benches/baselines/. "$bundle/baselines/"

# NVIDIA's driver does not always bring an OpenCL loader.
loader=$(cc -print-file-name=libOpenCL.so.1)
[[ -f $loader ]] || {
    echo "gpu-bundle.sh: libOpenCL.so.1 is missing; run scripts/setup.sh" >&2
    exit 1
}
cp -L "$loader" "$bundle/fallback/libOpenCL.so.1"
echo libnvidia-opencl.so.1 >"$bundle/fallback/nvidia.icd"
# Nor does it bring the headers that the OpenCL baseline needs.
cp -rL /usr/include/CL "$bundle/fallback/"
# Nor a loader of Vulkan, or the libraries that its own Vulkan driver loads.
mkdir "$bundle/fallback/vulkan"
for library in vulkan.so.1 EGL.so.1 GLdispatch.so.0 X11.so.6 Xext.so.6 xcb.so.1 Xau.so.6 Xdmcp.so.6 bsd.so.0 md.so.0; do
    cp -L "$(cc -print-file-name="lib$library")" "$bundle/fallback/vulkan/"
done

cat >"$bundle/run.sh" <<'RUN'
#!/usr/bin/env bash
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

usage() {
    cat >&2 <<'USAGE'
usage: run.sh tests [ARGUMENT...]   the tests and examples, on CUDA, OpenCL, Vulkan and the CPU
       run.sh interop [ARGUMENT...] of those, only the ones for the crates cust and ocl
       run.sh bench [ARGUMENT...]   `alpaka bench` beside the baselines, math, and the host's costs
       run.sh hpc [ARGUMENT...]     OpenACC, locality and MPI; these need gcc, hwloc 2 and Open MPI 4
       run.sh sanitize              the conformance suite on CUDA, under compute-sanitizer
       run.sh exec PROGRAM...       any program, with the libraries that the bundle needs
The arguments go to the test programs, or to `alpaka bench`.
USAGE
    exit 2
}

if [[ $("$here/bin/alpaka" ls) == *"cannot load libOpenCL.so.1"* ]]; then
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/fallback
fi

if [[ $("$here/bin/alpaka" ls) == *"cannot load libvulkan.so.1"* ]]; then
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/fallback/vulkan
fi
# A container may have NVIDIA's manifests where the loaders do not look.
if [[ -z ${VK_DRIVER_FILES-} && -f /usr/local/nvidia/share/vulkan/icd.d/nvidia_icd.json ]]; then
    export VK_DRIVER_FILES=/usr/local/nvidia/share/vulkan/icd.d/nvidia_icd.json
    export __EGL_VENDOR_LIBRARY_FILENAMES=/usr/local/nvidia/share/glvnd/egl_vendor.d/10_nvidia.json
fi

export CPLUS_INCLUDE_PATH=${CPLUS_INCLUDE_PATH:+$CPLUS_INCLUDE_PATH:}$here/fallback
export LIBRARY_PATH=${LIBRARY_PATH:+$LIBRARY_PATH:}$here/fallback

# The Khronos loader cuts this list at its first colon, in place, so a test's child would see fewer devices.
if [[ -n ${OCL_ICD_FILENAMES-} && -z ${OCL_ICD_VENDORS-} ]]; then
    OCL_ICD_VENDORS=$(mktemp -d)/
    for runtime in ${OCL_ICD_FILENAMES//:/ }; do
        echo "$runtime" >"$OCL_ICD_VENDORS/${runtime##*/}.icd"
    done
    export OCL_ICD_VENDORS
    unset OCL_ICD_FILENAMES
fi

# A container may have NVIDIA's OpenCL runtime without the file that tells the loader of it.
if [[ -z ${OCL_ICD_VENDORS-} ]] && ! compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null; then
    # The CUDA toolkit's loader needs the last slash.
    export OCL_ICD_VENDORS=$here/fallback/
fi

# With its default method, PoCL 5 aborts on some kernels with barriers.
export POCL_WORK_GROUP_METHOD=${POCL_WORK_GROUP_METHOD:-cbs}

# Goes on after a failure: time on a GPU machine is scarce, so one visit should show everything.
failed=()
step() {
    echo "== ${*#"$here/"}"
    "$@" || failed+=("${1#"$here/"}")
}

run_interop() {
    local crate
    for crate in cust ocl; do
        step "$here/tests/with_$crate" --ignored "$@"
        step "$here/examples/beside_$crate"
    done
}

run_tests() {
    local example
    "$here/bin/alpaka" ls
    export ALPAKA_DEVICE=${ALPAKA_DEVICE:-cuda,opencl,vulkan,cpu}
    # Those two need the vendors' tools, and no GPU.
    step "$here/tests/ir" --quiet --include-ignored --skip the_vendors_tools --skip clang_accepts "$@"
    step "$here/tests/random" --quiet "$@"
    step "$here/tests/conformance" --quiet "$@"
    step "$here/tests/checker" --quiet "$@"
    step "$here/tests/algorithms" --quiet "$@"
    step "$here/tests/math" --quiet "$@"
    step "$here/tests/tiles" --quiet "$@"
    ALPAKA_DEVICE=cuda ALPAKA_TENSOR_CORES=warps step "$here/tests/tiles" --quiet "$@"
    step "$here/tests/conformance" --ignored --nocapture a_million_launches
    step "$here/tests/conformance" --ignored trim_frees every_float
    step "$here/tests/algorithms" --ignored
    for example in "$here"/examples/*; do
        # One needs a picture, and `run_interop` and the tests of `run.sh hpc` use the others.
        [[ $example == */blur || $example == */beside_* || $example == */heat_mpi || $example == *.so ]] || step "$example"
    done
    step "$here/examples/beside_ash"
    run_interop "$@"
    step "$here/bin/alpaka" bench --quick --size 1000003
}

case ${1-} in
tests) run_tests "${@:2}" ;;
interop) run_interop "${@:2}" ;;
bench)
    step "$here/baselines/run.sh" "$here/bin/alpaka" "${@:2}"
    step "$here/bench/algorithms"
    step "$here/bench/cpu"
    CUDA_CACHE_DISABLE=1 POCL_KERNEL_CACHE=0 step "$here/bench/first_launch"
    step "$here/bench/growth"
    step "$here/bench/math"
    step "$here/bench/products" --bench
    step "$here/bench/queues" --bench
    ;;
hpc)
    for test in openacc from_c locality mpi; do
        ALPAKA_DEVICE=${ALPAKA_DEVICE:-cuda,opencl,vulkan,cpu} step "$here/tests/$test" --include-ignored "${@:2}"
    done
    ;;
sanitize)
    for tool in memcheck racecheck; do
        step "$here/sanitize.sh" "$tool" "$here/tests/conformance" --quiet
    done
    ;;
exec) (($# > 1)) && exec "${@:2}" || usage ;;
*) usage ;;
esac

if ((${#failed[@]})); then
    echo "== FAILED: ${failed[*]}"
    exit 1
fi
RUN
chmod +x "$bundle/run.sh"
du -sh "$bundle"

# The linker leaves out the libraries of features that a program does not use. So all but those for cust and ocl start anywhere.
for program in "$bundle"/{bin,bench,examples,tests}/*; do
    if [[ $program != *_cust && $program != *_ocl && $(readelf --dynamic "$program") =~ lib(cuda|OpenCL)\.so ]]; then
        echo "gpu-bundle.sh: $program is linked to ${BASH_REMATCH[0]}" >&2
        exit 1
    fi
done
