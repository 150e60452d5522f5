#!/usr/bin/env bash
# A short run of the mutant tool.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_a_few_mutants_are_caught_and_none_is_wrongly_proved() {
    expect_exit 0 env CODES=heat3d "$ROOT/tests/mutants/run" mutants 10 "${TEST_SEED:-1}"
    expect_output "10 mutants" " 0 survive" " 0 wrong proofs"
    expect_no_output " 0 differ in a shadow"
}

test_a_wrong_proof_fails_the_run() {
    printf 'variation\tequal\tm1\tmd\tkick\tlib.rs:59\ta + b\ta - b\n' >outcomes
    expect_exit 1 awk -f "$ROOT/tests/mutants/sum_up.awk" outcomes
    expect_output "WRONG PROOF  m1 of md kick"
}

run_tests "$@"
