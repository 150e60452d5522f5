#!/usr/bin/env bash
# What the CPU device finds in kernels that use clusters.
NAME=clusters TEST_DEVICE=cpu
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_correct_kernels_have_no_finding() {
    expect_exit 0 ferry run --device cpu --check --results records -- "$PROGRAM" sum count pass places
    expect_no_output "check:"
    ported 0 count histogram --check
    ported 0 together mix --check
}

test_a_race_between_blocks_is_found() {
    ported 1 pass pass_racing --check
    expect_output "nothing orders two accesses to shared memory" "of block (1, 0, 0)" "of block (0, 0, 0)"
}

test_the_memory_of_a_block_that_has_ended_is_a_fault() {
    ported 125 pass pass_too_late
    expect_output "a read of the shared memory of a block that has ended"
}

run_tests "$@"
