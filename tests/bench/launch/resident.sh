#!/usr/bin/env bash
# Whether a process's memory stays flat over a million launches, in each of ferry's modes.
#
#   resident.sh [LAUNCHES [MODE...]]
#
# It needs only what the build made. TEST_BUILD names the build folder, and TEST_DEVICE is cpu or
# gpu. It fails if a mode grows by more than 1 MiB after the first tenth of its launches.
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"
set -e

launches=${1:-1000000} modes=("${@:2}")
((${#modes[@]})) || modes=(unswapped swapped specialised profiled shadowed graphs)
port=(--kernels "$BUILD/tests/bench/launch/resident.ptx")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

status=0
for mode in "${modes[@]}"; do
    # Each has a count in the record, which shows that the mode was in force.
    arguments=("$launches")
    case $mode in
    unswapped) count=launches words=(run) ;;
    swapped) count=swaps words=(run "${port[@]}") ;;
    specialised) count=specialized words=(run --specialize "${port[@]}") ;;
    profiled) count=rust_ns words=(profile "${port[@]}") ;;
    shadowed) count=compared words=(run --shadow "${port[@]}") ;;
    graphs) count=in_graphs words=(profile "${port[@]}") arguments+=(graphs) ;;
    *) echo "resident.sh: there is no mode $mode" >&2 && exit 2 ;;
    esac
    ferry "${words[@]}" --device "$DEVICE" --results "$work/$mode" -- \
        "$(cuda_program tests/bench/launch/resident)" "${arguments[@]}" >"$work/log" 2>&1 ||
        { cat "$work/log" >&2 && exit 1; }
    grep -q "\"$count\": [1-9]" "$work/$mode"/*.record.json ||
        { echo "resident.sh: the record of $mode has no $count" >&2 && exit 1; }
    awk -v mode="$mode" '/bytes a launch/ { printf "%-12s %s\n", mode, $0; flat = $6 - $1 <= 1024 }
        END { exit !flat }' "$work/log" || status=1
done
exit $status
