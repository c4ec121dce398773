#!/usr/bin/env bash
# Builds random kernels in batches, and compares them with plain Rust on the devices of ALPAKA_DEVICE.
# Each seed that does not compile, differs or crashes gets a line that starts with "seed", and the rest go on.
set -euo pipefail

usage() {
    cat >&2 <<'USAGE'
usage: random-kernels.sh [OPTION...] FIRST..END   builds and runs these seeds
       random-kernels.sh PROGRAM...               runs programs that were kept; needs no Rust
  --wrapping        overflow wraps, as in a release build; without this it is a fault
  --batch SIZE      seeds in one program (250)
  --keep FOLDER     copies the programs and this script there
  --no-run          only builds
USAGE
    exit 2
}

profile=random batch=250 keep='' runs=true status=0
while [[ ${1-} == --* ]]; do
    case $1 in
    --wrapping) profile=random-wrapping ;;
    --no-run) runs=false ;;
    --batch) batch=${2-} && shift ;;
    --keep) keep=${2-} && shift ;;
    *) usage ;;
    esac
    shift || usage
done
[[ $# -gt 0 && $batch =~ ^[1-9][0-9]*$ ]] || usage
unset ALPAKA_RANDOM_SEEDS

compare() { "$1" --nocapture --quiet agree_with_rustc; }

# Runs the program $1, with the seeds from $2 to $3.
# Status 101 is a failed test, which has named its seeds. After a crash, each seed runs alone.
run() {
    local code=0 seed
    compare "$1" || code=$?
    ((code == 0)) || status=1
    ((code != 0 && code != 101)) || return 0
    for seed in $(seq "$2" "$3"); do
        code=0
        ALPAKA_RANDOM_SEEDS=$seed compare "$1" 2>&1 | sed -n '/^seed /p' || code=$?
        ((code == 0 || code == 101)) || echo "seed $seed: the program ended with status $code"
    done
}

# Builds these seeds, and sets `program`. rustc's errors are left in $log.
# Each kernel's Rust form runs once at most, so LLVM's passes are left out.
build() {
    local IFS=,
    program=$(
        ALPAKA_RANDOM_SEEDS="$*" cargo --config "$root/tests/random/profiles.toml" rustc --manifest-path "$root/Cargo.toml" \
            -p alpaka-random-kernels --tests --profile "$profile" \
            --color never --message-format json-render-diagnostics,json-diagnostic-short \
            -- -C no-prepopulate-passes -C passes=name-anon-globals 2>"$log" |
            sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
    )
}

# Builds those of these seeds that compile.
build_what_compiles() {
    local seeds=("$@") errors
    until build "${seeds[@]}"; do
        status=1
        errors=$(sed -n 's/.*\/seed\([0-9]*\)\.rs:\([0-9:]* error\)/seed \1 does not compile: \2/p' "$log" | sort -snuk2,2)
        [[ -n $errors ]] || { cat "$log" >&2 && exit 1; }
        echo "$errors"
        mapfile -t seeds < <(printf '%s\n' "${seeds[@]}" | grep -vxFf <(cut -d' ' -f2 <<<"$errors"))
        ((${#seeds[@]})) || return
    done
}

if [[ $# == 1 && $1 =~ ^(0|[1-9][0-9]*)\.\.([1-9][0-9]*)$ ]]; then
    first=${BASH_REMATCH[1]} end=${BASH_REMATCH[2]}
    ((first < end)) || usage
    root=$(dirname "$0")/.. log=$(mktemp)
    trap 'rm -f "$log"' EXIT
    [[ -z $keep ]] || { mkdir -p "$keep" && cp "$0" "$keep/"; }
    for (( ; first < end; first += batch)); do
        last=$((first + batch < end ? first + batch - 1 : end - 1))
        echo "== seeds $first to $last ($SECONDS s)"
        mapfile -t seeds < <(seq "$first" "$last")
        build_what_compiles "${seeds[@]}" || continue
        [[ -z $keep ]] || cp "$program" "$keep/$profile-$first-$last"
        ! $runs || run "$program" "$first" "$last"
    done
else
    for program; do
        [[ -x $program && $program =~ -([0-9]+)-([0-9]+)$ ]] || { echo "$program is neither a range of seeds nor a kept program" >&2 && usage; }
        echo "== $program ($SECONDS s)"
        run "$(realpath "$program")" "${BASH_REMATCH[@]:1}"
    done
fi
((status == 0)) && echo "== no failure ($SECONDS s)" || echo "== FAILED ($SECONDS s)"
exit "$status"
