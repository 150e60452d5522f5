#!/usr/bin/env bash
# What profiling and shadowing cost on heat3d, with all five kernels ported, in time and in device memory.
#
#   run.sh [SIZE [STEPS [ROUNDS]]]
#
# The four ways to run take turns, and each figure is the median of the rounds. Ratios are of the
# time loop alone, since start-up and output would flatter them. The run that shadows every launch
# takes a fifth of the steps. Device memory is the peak that nvidia-smi saw, less the plain run's.
# TEST_BUILD names the build folder.
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"
set -e

size=${1:-512} steps=${2:-1000} rounds=${3:-3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measure WAY STEPS [FLAG...]: adds the milliseconds of a step and the peak MiB to that way's files.
measure() {
    local way=$1 steps=$2 wrapper=() sampler status=0
    shift 2
    (($# == 0)) || wrapper=(ferry run --results "$work/$way.results"
        --kernels "$BUILD/tests/toolchain/heat3d.ptx" "$@" --)
    [[ $way != profile ]] || wrapper=(ferry profile --results "$work/$way.results" --)
    rm -rf "$work/$way.results"
    nvidia-smi -i 0 --query-gpu=memory.used --format=csv,noheader,nounits -lms 250 \
        >"$work/samples" &
    sampler=$!
    "${wrapper[@]}" "$BUILD/legacy/heat3d/heat3d" --size "$size" --steps "$steps" \
        --timing --no-output >"$work/$way.log" 2>&1 || status=$?
    kill "$sampler"
    ((status == 0)) || { cat "$work/$way.log" >&2 && exit 1; }
    awk -v steps="$steps" '/time loop took/ { print 1000 * $(NF - 1) / steps }' "$work/$way.log" \
        >>"$work/$way.time"
    sort -n "$work/samples" | tail -n 1 >>"$work/$way.memory"
    echo "$way: $(tail -n 1 "$work/$way.time") ms a step, after $SECONDS s" >&2
}

median() {
    sort -n "$work/$1" | sed -n "$(((rounds + 1) / 2))p"
}

for ((round = 0; round < rounds; round++)); do
    measure plain "$steps"
    measure profile "$steps"
    measure all $((steps / 5)) --shadow
    measure every-100 "$steps" --shadow --every 100
done

echo "heat3d at $size^3, $steps steps. One field is $(((size + 2) ** 3 * 8 >> 20)) MiB, and the" \
    "kernels write two."
for way in plain profile all every-100; do
    awk -v way=$way -v time="$(median $way.time)" -v plain="$(median plain.time)" \
        -v extra=$(($(median $way.memory) - $(median plain.memory))) \
        'BEGIN { printf "%-10s %8.3f ms a step %7.3fx %6d MiB extra\n", way, time, time / plain, extra }'
done
grep -h "shadow of" "$work/all.log" "$work/every-100.log"
