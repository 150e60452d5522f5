#!/usr/bin/env bash
# Programmatic dependent launch. The producer lets the consumer start a millisecond before it writes.
NAME=dependent
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

set_up_script() {
    needs_hopper
}

test_a_port_that_waits_starts_early() {
    expect_same chain produce,consume 4
    expect_no_output "starts only when"
}

test_a_port_that_omits_the_wait_starts_in_order_and_says_so() {
    expect_same chain consume_unaware 4
    expect_output "consume_unaware starts only when the kernel before it has ended" "does not wait"
}

test_a_programmatic_edge_is_treated_likewise() {
    expect_same edges produce,consume 4
    expect_no_output "starts only when"
    expect_same edges consume_unaware 4
    expect_output "consume_unaware starts only when"
}

test_nor_can_one_start_early_that_loads_before_it_waits() {
    expect_same chain consume_too_soon 4
    expect_output "it can reach global memory before it waits"
}

test_a_port_cannot_release_the_next_kernel_unless_its_original_does() {
    ported 125 plain scale_and_trigger
    expect_output "the port lets the next kernel start early, and the C++ kernel does not"
}

test_the_translator_keeps_the_wait_and_the_trigger() {
    translated
    expect_in "$BUILD/tests/hopper/dependent-port/src/dependent.rs" "grid::launch_dependents();" \
        "grid::wait_for_dependencies();"
    expect_same chain produce,consume 4
    expect_no_output "starts only when"
}

run_tests "$@"
