#!/usr/bin/env bash
# This takes all of a GPU's memory, so it runs apart from the other tests.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_copies_give_way_to_the_program_and_spill_when_the_gpu_is_full() {
    [[ $DEVICE == gpu ]] || skip "the CPU device's memory is the host's"
    shadow_unseen full three_ulps
    expect_shadow compared=2 spilled=1 differed=2 failed=4
}

run_tests "$@"
