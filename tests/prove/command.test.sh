#!/usr/bin/env bash
# The flags of ferry prove, and what it leaves for reports.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_it_needs_no_gpu_and_no_device_flag() {
    capture gather
    CUDA_VISIBLE_DEVICES='' expect_exit 0 ferry prove c --kernels "$PORTS" --only gather
}

test_a_proof_reaches_the_lock_and_the_report_beside_an_unknown() {
    capture gather look_up
    prove 2 gather,look_up
    expect_output "UNKNOWN  c/look_up" "proved     c/gather"
    expect_no_output PROVED
    expect_in ferry.lock '"kind": "proof"'
    expect_exit 0 ferry report ferry-results --html report.html
    expect_output "a capture was proved for all float data" "Not proved: c/look_up"
    expect_in report.html "a capture was proved for all float data"
}

test_a_counterexample_fails_the_report() {
    capture gather
    prove 1 gather_own
    expect_no_output "still stands"
    expect_exit 1 ferry report ferry-results
    expect_output "a counterexample to its proof differed"
}

test_its_limits_are_unknown() {
    capture pressure
    prove 2 pressure --memory-limit 1
    expect_output "--memory-limit"
    prove 2 pressure --time-limit 0
    expect_output "--time-limit"
    expect_json verdict.json captures.0.proof.obstacle=limit
}

test_bad_input_is_trouble() {
    capture gather
    expect_exit 2 ferry prove c
    expect_output "name the kernel file" "Usage: ferry prove"
    prove 2 gather --rel 1e-9
    truncate -s -20 c/*.capture
    prove 2 gather
    expect_output TROUBLE
    expect_no_output proved
}

run_tests "$@"
