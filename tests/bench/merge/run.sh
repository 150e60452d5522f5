#!/usr/bin/env bash
# How long ferry report takes over the records of a large job, and in how much memory.
#
#   run.sh [RANKS [KERNELS [ROUNDS [KIND...]]]]
#
# The records are synthetic and freshly written, so they are read from the page cache. They take up
# to 1.2 GB under TMPDIR. Each figure is the median of the rounds, with all four forms written. It
# fails over 10 s or 500 MB, or if a sum is wrong. TEST_BUILD names the build folder.
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"
set -e

ranks=${1:-10000} kernels=${2:-100} rounds=${3:-3} kinds=("${@:4}")
((${#kinds[@]})) || kinds=(profile shadow differs)
tools=$BUILD/tests/bench/merge
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
OUTPUT=output

median() {
    cut -d ' ' -f "$1" figures | sort -n | sed -n "$(((rounds + 1) / 2))p"
}

status=0
printf '%-8s %10s %8s %14s %8s\n' records "MB on disk" "wall s" "user+system s" "peak MB"
for kind in "${kinds[@]}"; do
    rm -rf records figures
    "$tools/make_records" records "$kind" "$ranks" "$kernels"
    expected=0
    [[ $kind != differs ]] || expected=1
    for ((round = 0; round < rounds; round++)); do
        expect_exit $expected "$tools/measure" ferry report records --json r.json --junit r.xml \
            --html r.html
        tail -n 1 output >>figures
    done
    expect_json r.json "runs.0.processes=$ranks" "kernels.0.launches=$((100 * ranks))"
    printf '%-8s %10s %8s %14s %8s\n' "$kind" "$(du -s --apparent-size -BMB records | tr -dc 0-9)" \
        "$(median 1)" "$(median 2)" "$(median 3)"
    awk -v time="$(median 1)" -v peak="$(median 3)" 'BEGIN { exit time >= 10 || peak >= 500 }' ||
        status=1
done
exit $status
