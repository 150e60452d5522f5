#!/usr/bin/env bash
# Kernels that wait for one another. On a GPU, this shows that they are correct.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_kernels_that_share_memory_give_their_sums() {
    expect_exit 0 ferry run --device "$DEVICE" -- "$(cuda_program tests/check/idioms)"
    expect_output "10 kernels are right"
}

run_tests "$@"
