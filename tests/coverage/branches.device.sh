#!/usr/bin/env bash
# Which branches the compared launches took.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

SIGN=$(line_of ports.rs "if value < 0.0 {")
NEGATIVE_ARM="ports.rs:$SIGN -> ports.rs:$(line_of ports.rs "the negative arm")"

# The branch is a select in the port's PTX, and the assertion before it is no branch.
test_an_untested_arm_is_named() {
    shadow 0 limit -- "$PROGRAM" limit 1
    expect_output "3 of 4 branches in Rust (75%)" "untested   $NEGATIVE_ARM"
    expect_json verdict.json coverage.taken=3 coverage.branches=4 "coverage.untested.0=$NEGATIVE_ARM"
}

test_arms_that_compute_nothing_count() {
    shadow 0 limit_floored -- "$PROGRAM" limit 1
    expect_output "4 of 6 branches in Rust" "ports.rs:$(line_of ports.rs "let floored")" \
        "ports.rs:$(line_of ports.rs "if capped")"
}

test_a_branch_that_the_port_left_out_shows_in_the_original() {
    shadow 0 limit_forgotten -- "$PROGRAM" limit 1
    expect_output "2 of 2 branches in Rust (100%), and 3 of 4 in C++" \
        "in C++, program.cu:$(line_of program.cu "if (value < 0.0)")"
}

test_ranks_add_up() {
    shadow 0 limit -- mpirun -n 2 "$PROGRAM" limit 2
    expect_output "4 of 4 branches in Rust (100%), and 4 of 4 in C++"
    expect_no_output untested
}

test_launches_that_are_not_compared_do_not_count() {
    shadow 0 finish -- "$PROGRAM" finish 1 3
    expect_json verdict.json coverage.taken=4
    shadow 0 finish --count 2 -- "$PROGRAM" finish 1 3
    expect_json verdict.json coverage.taken=3
}

test_a_run_measures_only_if_asked_and_computes_the_same() {
    expect_exit 0 ferry run --device "$DEVICE" -- "$PROGRAM" limit -0.5 3
    local sum
    sum=$(grep '^sum' "$OUTPUT")
    with_port 0 run limit --shadow -- "$PROGRAM" limit -0.5 3
    expect_no_output "in Rust"
    with_port 0 run limit --shadow --coverage -- "$PROGRAM" limit -0.5 3
    expect_output "coverage: 4 of 4 branches in Rust" "$sum"
}

run_tests "$@"
