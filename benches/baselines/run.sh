#!/usr/bin/env bash
# Builds the baselines that this machine has compilers for, and runs `alpaka bench` beside them.
#
#     run.sh ALPAKA [ARGUMENT...]
#
# ALPAKA_BASELINES chooses among them, as in "cuda,opencl-c". The builds are kept in
# ALPAKA_BASELINE_DIR, which by default is the folder `baselines` beside the tool, or with
# ALPAKA_CPU_ISA=avx2 the folder `baselines-avx2`.
set -euo pipefail

if ! alpaka=$(command -v -- "${1-}") || [[ ! -x $alpaka ]]; then
    echo "usage: run.sh ALPAKA [ARGUMENT...], with the path of the tool and the arguments of \`alpaka bench\`" >&2
    exit 2
fi
folder=${ALPAKA_BASELINE_DIR:-$(dirname "$alpaka")/baselines${ALPAKA_CPU_ISA:+-$ALPAKA_CPU_ISA}}
IFS=, read -ra names <<<"${ALPAKA_BASELINES:-cuda,opencl-c,openmp-plain,openmp-tuned}"

builds=()
for name in "${names[@]}"; do
    "$(dirname "$0")/build.sh" "$name" "$folder" &
    builds+=($!)
done

baselines=() failed=()
for i in "${!names[@]}"; do
    wait "${builds[i]}" && status=0 || status=$?
    case $status in
    0) baselines+=(--baseline "$folder/${names[i]}") ;;
    3) ;;
    *) failed+=("${names[i]}") ;;
    esac
done
if ((${#failed[@]})); then
    echo "run.sh: cannot build ${failed[*]}; ALPAKA_BASELINES chooses the baselines" >&2
    exit 1
elif ((${#baselines[@]} == 0)); then
    echo "run.sh: no baseline can be built here" >&2
    exit 1
fi
exec "$alpaka" bench "${baselines[@]}" "${@:2}"
