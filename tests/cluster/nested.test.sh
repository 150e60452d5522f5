#!/usr/bin/env bash
# Job scripts that have a ferry of their own in them.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_a_step_with_its_own_ferry_is_trouble_even_if_its_status_is_ignored() {
    local inner
    for inner in run profile "capture --kernel scale -o captures"; do
        expect_trouble rank-trouble --kernels "$WRONG" --output b.h5 -- \
            sh -c "job scale write b.h5; ferry $inner -- job scale write b.h5; true"
        expect_output "baseline run" "ferry ${inner%% *} cannot be part of a job that ferry verify runs"
    done
}

test_a_run_inside_a_run_says_that_it_takes_over() {
    expect_exit 0 ferry run --results outer -- ferry run --results inner -- job scale
    expect_output "this ferry run is inside another ferry's job"
    expect_equal "$(values kernels.0.swaps inner)" 1
}

run_tests "$@"
