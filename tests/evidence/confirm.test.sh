#!/usr/bin/env bash
# Outputs that match verify a port only if its own results were compared.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_launches_that_agree_cost_one_more_run() {
    start right
    check 0 --output out.h5 -- "${JOB[@]}" 200
    expect_output "verified   scale: launches agreed"
    expect_equal "$(ls all/1/further)" launches-1
    expect_not_in <(json_lines all/1/verdict.json) .code=after-last-output
    expect_gates verified
}

test_a_wrong_port_that_the_outputs_do_not_see_differs() {
    start wrong
    local tolerance
    for tolerance in "" --rel=1e-9; do
        check 1 $tolerance --output out.h5 -- sh -c './app 200 && job write out.h5'
        expect_output "DIFFERS  scale: 1 of 4 compared launches" "outputs    match"
    done
    expect_gates differing
}

test_a_canary_verifies_where_only_the_outputs_have_a_tolerance() {
    start close
    echo 'rules: [{path: /u, rel: 1e-6}]' >ferry.yaml
    check 0 --output out.h5 -- sh -c './app 200 && job write out.h5'
    expect_output "outputs only"
    expect_gates unverified
    check 0 --output out.h5 -- "${JOB[@]}" 200
    expect_output "verified   scale: a canary reached the outputs"
    expect_gates verified
    report 0 match
    local form
    for form in "$OUTPUT" r.json r.xml r.html; do
        expect_in "$form" "a canary reached the outputs"
    done
}

# The outputs depend on the small job, in which the port is right.
# shellcheck disable=SC2016 # for the shell of the job
PARTLY_SEEN=(sh -c './app 200 && job nudge 0 "$(./app 8)" write out.h5')

test_a_gross_error_is_not_excused_by_a_canary() {
    start wrong
    echo 'rules: [{path: /u, rel: 1e-6}]' >rules.yaml
    local setting
    for setting in --rel=1e-9 --exclude-attribute=@date --config=rules.yaml; do
        rm -f ferry.lock
        check 1 "$setting" --output out.h5 -- "${PARTLY_SEEN[@]}"
        expect_output "DIFFERS  scale: 1 of 8 compared launches" "outputs    match"
        expect_gates differing
    done
}

test_a_gross_error_beside_excluded_data_verifies_nothing() {
    start wrong
    check 0 --exclude-path /timers --output out.h5 -- "${PARTLY_SEEN[@]}"
    expect_output "scale: outputs only" "more than rounding"
    expect_gates unverified
}

test_an_error_that_a_rule_allows_is_not_gross() {
    start wrong
    echo 'rules: [{path: /u, rel: 0.2}]' >ferry.yaml
    check 0 --output out.h5 -- "${JOB[@]}" 200
    expect_gates unverified
}

test_a_port_in_a_graph_is_shadowed_and_perturbed() {
    start right
    check 0 --canary --output out.h5 -- "${JOB[@]}" 200 graph
    expect_output "the outputs notice a fault in scale"
    expect_gates verified
    check 2 --canary --output out.h5 -- sh -c './app 200 graph && job write out.h5'
    expect_output "the outputs do not test scale"
    use_port wrong
    check 1 --output out.h5 -- sh -c './app 200 graph && job write out.h5'
    expect_output "DIFFERS  scale: 1 of 4 compared launches" "outputs    match"
}

test_a_port_with_outputs_only_is_not_verified() {
    start right
    check 0 --outputs-only --output out.h5 -- "${JOB[@]}" 200
    expect_gates unverified
    report 1 unverified --min-ported 1
    expect_kernel scale "state=outputs only"
    expect_exit 125 ferry run --require-verified -- ./app 8
    expect_output '"outputs only"'
}

test_launches_after_the_last_output_are_not_covered() {
    export FERRY_KERNELS=$PORT
    check 0 --outputs-only --output u.h5 -- job scale write u.h5 scale scale
    expect_output "after the last output are not covered by it: scale (2 of 3)"
    expect_json all/1/verdict.json kernels.0.after_last_output=2 evidence.0.launches=1
    [[ ! -e all/1/further ]]
}

test_a_late_launch_that_differs_is_not_excused_by_a_canary() {
    export FERRY_KERNELS=$WRONG
    job write start.h5
    check 1 --rel 1e-12 --output u.h5 -- job poison 6 scale write u.h5 read start.h5 scale
    expect_output "first at scale, launch 2"
}

test_a_late_launch_that_differs_under_a_rule_verifies_nothing() {
    export FERRY_KERNELS=$WRONG
    job write start.h5
    echo 'rules: [{path: /u, rel: 1e-12}]' >ferry.yaml
    check 0 --output u.h5 -- job poison 6 scale write u.h5 read start.h5 scale
    expect_output "scale: outputs only"
    expect_exit 125 ferry run --require-verified -- job scale
}

run_tests "$@"
