#!/usr/bin/env bash
# What variations find, and what they leave alone. Each wrong port matches on the capture as it is.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_parameters_are_varied() {
    capture limit 1
    vary 1 limit_by_literal 32
}

test_a_constant_of_the_original_is_met_exactly() {
    capture floor_at 1
    vary 1 floor_without_case 32
    expect_no_output "needs NaN"
}

test_any_nan_equals_any_nan() {
    capture limit 1
    vary 0 limit_other_nan 32
}

test_a_tolerance_applies() {
    capture limit 1 1 1000
    vary 1 limit_one_ulp 32
    vary 0 limit_one_ulp 32 --ulp 1
    vary 1 limit_forgotten 32 --ulp 1
}

test_a_port_that_panics_or_hangs_differs() {
    capture limit 1
    vary 1 limit_asserted 32
    expect_output "panicked at" "a negative value"
    vary 1 limit_endless 32
    expect_output "the port did not end, and the original did"
}

test_integers_beside_floats_stay_valid() {
    capture gather 1
    vary 0 gather 32
    expect_json verdict.json captures.0.variations.compared=32 captures.0.variations.floats=300
}

test_an_index_that_follows_from_data_is_no_difference() {
    capture look_up 1
    vary 0 look_up 16
    expect_output "the original faulted"
}

test_the_seed_decides() {
    capture limit 1
    local seed firsts=()
    for seed in 5 5 6; do
        vary 1 limit_forgotten 32 --seed "$seed"
        firsts+=("$(grep 'first at' -A 1 "$OUTPUT" | matching -v capture)")
    done
    expect_equal "${firsts[0]}" "${firsts[1]}"
    [[ ${firsts[0]} != "${firsts[2]}" ]] || fail "another seed gave the same variation"
}

test_a_difference_outlasts_passes_that_did_not_meet_it() {
    capture limit 1
    vary 1 limit_negative_zero 32
    expect_output "C++ 0" "Rust -0"
    with_port 0 replay limit_negative_zero c
    vary 0 limit_negative_zero 1
    shadow 0 limit_negative_zero -- "$PROGRAM" limit 1
    expect_output "still stands"
    with_port 125 run limit_negative_zero -- "$PROGRAM" limit 1
}

test_flags_that_would_do_nothing_are_refused() {
    capture limit 1
    vary 2 limit 0
    expect_output "Give 1 or more"
    with_port 2 replay limit c --seed 3
    expect_output --vary
}

run_tests "$@"
