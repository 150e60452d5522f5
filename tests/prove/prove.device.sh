#!/usr/bin/env bash
# ferry prove, with captures from each device and counterexamples that run on it.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_the_maths_library_is_proved_with_its_scope() {
    capture pressure
    prove 0 pressure
    expect_output "PROVED   1 capture" "96 values from 193 floats" "any NaN equals any NaN"
    expect_json verdict.json verdict=match captures.0.proof.result=proved
}

test_an_index_array_is_kept_and_the_floats_are_not() {
    capture gather
    prove 0 gather
    with_port 0 replay gather_own c
    prove 1 gather_own
}

test_a_counterexample_is_saved_and_stops_a_run() {
    capture raise_to
    prove 0 raise_to
    prove 1 raise_by_half
    expect_output "DIFFERS" "on other float data" "first at raise_to: x["
    expect_json verdict.json verdict=differs captures.0.proof.result=refuted
    with_port 125 run raise_by_half -- "$PROGRAM"
    mv ferry-results/*/*[0-9].capture saved.capture
    with_port 1 replay raise_by_half saved.capture
    with_port 1 prove raise_by_half saved.capture
    with_port 0 prove raise_to saved.capture
}

test_one_that_needs_nan_does_not_stop_a_run() {
    capture raise_to
    prove 1 raise_nan_too
    expect_output "needs NaN or Inf as input"
    with_port 0 run raise_nan_too -- "$PROGRAM"
}

test_a_panic_on_one_value_is_found() {
    capture raise_to
    prove 1 raise_asserted
    expect_output "an unlucky value"
}

test_a_variable_that_the_port_ignores_is_not_proved() {
    capture raise_to
    prove 2 raise_to_literal
    expect_output "UNKNOWN" "lowest"
}

test_an_address_from_data_is_unknown_and_has_its_line() {
    capture look_up
    prove 2 look_up
    expect_output "UNKNOWN" "ports.rs:$(grep -n 'the look-up' "$ROOT/tests/prove/ports.rs" | cut -d : -f 1)"
    expect_json verdict.json verdict=trouble problems.0.code=unproved captures.0.proof.result=unknown
}

test_float_atomics_are_unknown_even_where_the_sums_differ() {
    capture add_up
    prove 2 add_up
    expect_json verdict.json captures.0.proof.obstacle=float-atomic
    expect_exit 0 ferry report ferry-results
    [[ ! -e ferry.lock ]] || expect_not_in ferry.lock differs
}

run_tests "$@"
