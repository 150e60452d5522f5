#!/usr/bin/env bash
# Which launches a shadow compares, and how it accounts for the rest.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_every_skip_and_count_pick_launches() {
    shadow_unseen accumulate late --every 3
    expect_shadow compared=4 skipped=6 first_launch=7
    shadow accumulate late --every 3 --skip 1
    expect_shadow compared=3 skipped=7 differed=0
    shadow accumulate late --count 6
    expect_shadow compared=6 skipped=4 differed=0
    shadow accumulate late --skip 6 --count 1
    expect_shadow compared=1 skipped=9 first_launch=7
}

test_ranks_picks_processes() {
    expect_exit 0 ferry run --device "$DEVICE" --results records --shadow --ranks 1 --only late \
        --kernels "$BUILD/tests/shadow/ports.ptx" -- mpirun -n 2 "$PROGRAM" accumulate
    expect_json records/rank-0.*.json kernels.0.shadow.compared=0 kernels.0.shadow.skipped=10
    expect_json records/rank-1.*.json kernels.0.shadow.compared=10 kernels.0.shadow.differed=1
}

test_bad_sampling_is_refused() {
    local flags=(--device "$DEVICE" --kernels "$BUILD/tests/shadow/ports.ptx" --only late)
    expect_exit 125 ferry run "${flags[@]}" --shadow --every 0 -- true
    expect_output "--every"
    expect_exit 125 ferry run "${flags[@]}" --shadow --ranks 3-1 -- true
    expect_output "--ranks"
    expect_exit 125 ferry run "${flags[@]}" --every 2 -- true
    expect_output "--shadow"
}

test_launches_in_a_graph_are_compared() {
    shadow_unseen graph accumulate
    expect_shadow compared=11 skipped=0 differed=0
}

test_a_capture_in_another_stream_survives() {
    shadow_unseen capture accumulate
    expect_output "1 of 2 launches compared" "another stream was being captured"
}

run_tests "$@"
