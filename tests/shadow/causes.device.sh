#!/usr/bin/env bash
# Why a launch differs: explanations, and the original's own noise.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# expect_explanation CASE PORT TEXT...: it still differs, and the experiments leave no trace.
expect_explanation() {
    shadow_unseen "$1" "$2"
    expect_shadow differed=1
    expect_output "${@:3}"
}

test_fusion_is_told_from_a_bug_of_the_same_size() {
    expect_explanation blend unfused "differs only by FMA fusion." "ferry build --like"
    expect_explanation blend unfused_and_wrong "the formulas differ" "ports.rs:"
    expect_no_output "differs only by"
}

test_flush_to_zero_is_named() {
    expect_explanation shrink flushing "differs only by flush-to-zero." "ferry build --like"
}

test_approximate_division_is_named() {
    expect_explanation divide approximate "differs only by approximate division or square root."
}

test_an_f32_temporary_is_named_with_its_line() {
    expect_explanation blend narrow "f32 against f64" "ports.rs:"
}

test_noise_covers_the_order_of_atomics_and_no_more() {
    shadow total total --tolerance noise
    expect_shadow compared=1 differed=0 too_noisy=null
    shadow total overstated --tolerance noise
    expect_shadow differed=1
}

test_noise_leaves_what_is_deterministic_exact() {
    shadow_unseen accumulate three_ulps --tolerance noise
    expect_shadow differed=10 noise=0.0
}

test_noise_in_integers_cannot_be_judged() {
    PROGRAM=$(cuda_program tests/shadow/observed) PORTS=$BUILD/tests/shadow/observed.ptx
    shadow stamp stamp --tolerance noise
    expect_output "could not be judged" "differs from itself in time, in integers"
}

# A count of 0 is left out of the record.
expect_own_differences() {
    expect_shadow "differed=$1"
    expect_equal "$(matching -c doubtful records/*.record.json)" 0
}

test_what_the_order_of_threads_can_explain_is_doubtful_and_nothing_else() {
    shadow queue reversed
    expect_shadow differed=1 doubtful=1
    shadow total overstated
    expect_own_differences 1
    shadow accumulate three_ulps
    expect_own_differences 10
    PROGRAM=$(cuda_program tests/shadow/observed) PORTS=$BUILD/tests/shadow/observed.ptx
    shadow stamp stamp
    expect_shadow differed=1 doubtful=1
    shadow rotate overturning
    expect_own_differences 1
}

run_tests "$@"
