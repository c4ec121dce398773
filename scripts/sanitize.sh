#!/usr/bin/env bash
# Runs the conformance suite under a checker of memory accesses, and fails on any report.
#
#     scripts/sanitize.sh valgrind <test binary> [arguments for it]
#
# Give it a release build: `cargo test --release --test conformance --no-run` prints the path.
set -euo pipefail

usage() {
    echo "usage: $0 valgrind <test binary> [arguments for it]" >&2
    exit 2
}

# The CPU under memcheck, with the processes that tests start.
memcheck() {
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
    ALPAKA_DEVICE=cpu valgrind --quiet --log-file="$logs/%p" --leak-check=no --trace-children=yes \
        --fair-sched=yes "$@" "${skipped[@]/#/--skip=}" || status=$?
    if [[ -n $(cat "$logs"/*) ]]; then
        cat "$logs"/* >&2
        return 1
    fi
    return "$status"
}

(($# >= 2)) || usage
case $1 in
    valgrind) memcheck "${@:2}" ;;
    *) usage ;;
esac
