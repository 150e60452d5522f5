#!/usr/bin/env bash
# C++ kernels compute with __int128 what the host computes.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_arithmetic_and_casts_agree_with_the_host() {
    expect_exit 0 ferry run --device "$DEVICE" -- "$(cuda_program tests/cpu/wide_integers)"
    expect_output "0 of 40960 differ"
}

run_tests "$@"
