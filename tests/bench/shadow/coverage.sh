#!/usr/bin/env bash
# What measuring coverage adds to a shadow of every launch, with all kernels ported.
#
#   coverage.sh [ROUNDS [STEPS]]
#
# It times whole runs of `ferry verify --shadow`, without and with coverage in turn, and takes the
# least of the rounds. Start-up would flatter their ratio, so the second ratio leaves out the time
# of a run of one step without coverage. TEST_BUILD names the build folder.
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"
set -e

rounds=${1:-3} steps=${2:-1000}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# measure WAY STEPS FLAG: adds the seconds of one run to that way's file.
measure() {
    local TIMEFORMAT=%R
    { time ferry verify --device "$DEVICE" --shadow --kernels "$BUILD/tests/$ports" "$3" -- \
        "${job[@]}" --steps "$2" >log 2>&1; } 2>>"$code.$1" || fail "$(<log)"
}

least() {
    sort -n "$code.$1" | sed -n 1p
}

# compare CODE PORTS ARGUMENT...
compare() {
    local code=$1 ports=$2 job round
    job=("$(cuda_program "legacy/$1/$1")" "${@:3}")
    for ((round = 0; round < rounds; round++)); do
        measure without "$steps" --coverage=false
        measure with "$steps" --coverage
    done
    grep '^  coverage' log
    measure start 1 --coverage=false
    awk -v code="$code" -v start="$(least start)" -v without="$(least without)" \
        -v with="$(least with)" 'BEGIN {
            printf "%-8s %.2f s without, %.2f s with: %.3fx; less %.2f s of start-up: %.3fx\n",
                code, without, with, with / without, start, (with - start) / (without - start) }'
    echo "  all rounds: $(paste -s "$code.without") without, $(paste -s "$code.with") with"
}

compare heat3d toolchain/heat3d.ptx --size "${SIZE:-200}" --no-output
compare euler2d legacy/euler2d.ptx --nx $((5 * ${SIZE:-200})) --ny $((5 * ${SIZE:-200}))
