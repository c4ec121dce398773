#!/usr/bin/env bash
# Runs the conformance suite under a checker of memory accesses, and fails on any report.
#
#     scripts/sanitize.sh valgrind|memcheck|racecheck <test binary> [arguments for it]
#
# The first runs the CPU. The other two are compute-sanitizer's, and run CUDA.
#
# Give it a release build: `cargo test --release --test conformance --no-run` prints the path.
set -euo pipefail

usage() {
    echo "usage: $0 valgrind|memcheck|racecheck <test binary> [arguments for it]" >&2
    exit 2
}

# The CPU, with the processes that tests start.
on_cpu() {
    local skipped=(
        # Too long: four billion indices.
        indices_pass_two_to_the_32
        # These measure the process's memory, which is then mostly valgrind's.
        leave_memory_flat
    )
    local status=0
    logs=$(mktemp -d)
    trap 'rm -rf "$logs"' EXIT
    # Reports go to files, because tests compare what their children print. Leaks are not looked
    # for, because devices last as long as the process and some tests forget handles.
    # Without fair scheduling, a thread that spins keeps the one that it waits for from running.
    # Some children list all devices, and loading an OpenCL runtime gives reports of glibc's own `strncmp`.
    OCL_ICD_VENDORS=/nonexistent ALPAKA_DEVICE=cpu valgrind --quiet --log-file="$logs/%p" --leak-check=no --trace-children=yes \
        --fair-sched=yes "$@" "${skipped[@]/#/--skip=}" || status=$?
    if [[ -n $(cat "$logs"/*) ]]; then
        cat "$logs"/* >&2
        return 1
    fi
    return "$status"
}

on_gpu() {
    local tool=$1
    local skipped=(
        # Too long.
        indices_pass_two_to_the_32 leave_memory_flat gigabytes::
        # It traps on purpose.
        a_lost_context
    )
    # These race on purpose.
    [[ $tool == racecheck ]] && skipped+=(may_race racing_kernel)
    # The tool loses track of the launches of its four threads.
    [[ $tool == racecheck ]] && skipped+=(model::)
    # The tool stops at a `System` atomic in the host's memory, which a GPU on PCIe keeps atomic only among its own threads.
    [[ $tool == memcheck ]] && skipped+=(atomics_work_in_mapped_memory)
    # Some tests ask the driver for what it must refuse. The tool loses track of launches from several tests at once.
    ALPAKA_DEVICE=cuda compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no \
        --target-processes application-only "${@:2}" --test-threads 1 "${skipped[@]/#/--skip=}"
}

(($# >= 2)) || usage
case $1 in
    valgrind) on_cpu "${@:2}" ;;
    memcheck | racecheck) on_gpu "$@" ;;
    *) usage ;;
esac
