#!/usr/bin/env bash
# Times Rust kernels against nvcc's, through ferry's swap, and compares their outputs bit for bit.
#
#   run.sh [--plain | --specialize] [--tiny] [--rounds N] [K.ptx...] [PAIR...]
#
# Each kernel file (by default, the build's) is measured as it is and then with --specialize, unless
# one of the two is chosen. GB/s counts each buffer once. A + after registers means local memory.
# TEST_BUILD names the build folder, and TEST_DEVICE=cpu rehearses without a GPU.
TEST_DEVICE=${TEST_DEVICE:-gpu}
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"

modes=(--plain --specialize) files=() arguments=() status=0
for argument; do
    case $argument in
    --plain | --specialize) modes=("$argument") ;;
    *.ptx) files+=("$argument") ;;
    *) arguments+=("$argument") ;;
    esac
done
((${#files[@]})) || files=("$BUILD/tests/bench/kernels/kernels.ptx")
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

# Names each port that ran as a variant in none of its launches, or in too few for its median.
check_specialised() {
    json_lines "$results"/*.record.json | awk -F '[.=]' '
        $1 == "kernels" { field[$2, $3] = $4; seen[$2] }
        END {
            for (k in seen) {
                if (field[k, "swaps"] - field[k, "specialized"] > 10) {
                    print "NOT SPECIALISED throughout: " field[k, "port"]
                }
            }
        }'
}

for file in "${files[@]}"; do
    for mode in "${modes[@]}"; do
        echo "== $file ${mode#--}"
        rm -f "$results"/*
        flags=(--kernels "$file" --device "$DEVICE" --results "$results")
        registers=(--registers "$file")
        if [[ $mode == --specialize ]]; then
            flags+=(--specialize) registers=()
        fi
        ferry run "${flags[@]}" -- "$(cuda_program tests/bench/kernels/pairs)" "${registers[@]}" \
            "${arguments[@]}" || status=1
        [[ $mode == --plain ]] || check_specialised
    done
done
exit $status
