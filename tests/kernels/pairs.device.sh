#!/usr/bin/env bash
# The benchmark's pairs, at a tiny size.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

benchmark() {
    TEST_BUILD=$BUILD TEST_DEVICE=$DEVICE "$ROOT/tests/bench/kernels/run.sh" --tiny "$@"
}

test_every_port_gives_the_bits_of_nvcc() {
    expect_exit 0 benchmark --plain
    expect_output "12 safe kernels" "16 identical, 0 different"
}

test_so_does_every_specialised_port() {
    expect_exit 0 benchmark --specialize
    expect_output "16 identical, 0 different"
    # A logarithm converts an integer, and is approximate. A row's length comes from memory.
    expect_equal "$(sed -n 's/^NOT SPECIALISED throughout: //p' "$OUTPUT" | sort | xargs)" \
        "equation_of_state spmv spmv_raw"
}

test_a_port_that_did_not_run_is_a_difference() {
    FERRY_EXCEPT=triad expect_exit 1 ferry run --device "$DEVICE" \
        --kernels "$BUILD/tests/bench/kernels/kernels.ptx" -- \
        "$(cuda_program tests/bench/kernels/pairs)" --tiny triad stencil
    expect_output "DIFFERS in 1400 words" "1 identical, 1 different"
}

run_tests "$@"
