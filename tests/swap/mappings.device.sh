#!/usr/bin/env bash
# Arrays that the program builds with CUDA's virtual memory calls.
source "$(dirname "$0")/common.sh"

test_an_array_runs_on_through_mappings_that_adjoin() {
    local port
    for port in bump bump_rest; do
        driver_app 0 two_mappings $port
        expect_mean 100
    done
}

test_an_array_runs_on_into_the_next_reservation() {
    driver_app 0 two_reservations bump_rest
    expect_output adjoining
    expect_mean 100
}

test_an_array_that_grows_is_measured_again() {
    driver_app 0 grown bump_rest
    expect_mean 125
}

test_an_array_ends_at_a_hole() {
    driver_app 125 shrunk
    expect_output "out is 256 elements long, and its allocation has room for 64"
    expect_record kernels.0.swaps=1
}

test_two_mappings_of_one_memory_overlap_only_where_they_share_bytes() {
    driver_app 125 mapped_twice
    expect_output "out is written, and overlaps input through a second mapping"
    expect_record kernels.0.swaps=1
}

run_tests "$@"
