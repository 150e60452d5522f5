#!/usr/bin/env bash
# replay --vary. Each wrong port matches on the capture as it is.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_a_right_port_matches_and_every_branch_is_reached() {
    capture limit 1
    vary 0 limit 32
    expect_output "32 variations" "any NaN equals any NaN" "4 of 4 branches in Rust"
}

test_a_difference_is_saved_and_stops_a_run() {
    capture limit 1
    vary 1 limit_forgotten 32
    expect_output "DIFFERS" "variation" "x["
    with_port 125 run limit_forgotten -- "$PROGRAM" limit 1
    mv ferry-results/*/*[0-9].capture saved.capture
    with_port 1 replay limit_forgotten saved.capture
    with_port 0 replay limit saved.capture
}

test_a_difference_that_needs_nan_does_not_stop_a_run() {
    capture floor_at 1
    vary 1 floor_keeping_nan 32
    expect_output "needs NaN or Inf as input"
    with_port 0 run floor_keeping_nan -- "$PROGRAM" floor_at 1
}

test_an_original_that_hangs_is_dropped() {
    capture normalise 0.25
    vary 0 normalise 4
    expect_output "the original did not end"
}

test_an_original_that_faults_is_dropped() {
    capture look_far 2
    vary 0 look_far 4
    expect_output "the original faulted"
}

test_a_cast_of_nan_is_dropped_and_hides_no_bug() {
    capture truncate_ratio 1
    vary 0 truncate_ratio 16
    expect_output "cast NaN to an integer"
    vary 1 floor_ratio 64
}

run_tests "$@"
