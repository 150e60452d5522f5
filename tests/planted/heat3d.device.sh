#!/usr/bin/env bash
CODE=heat3d
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

FLAGS=(--size 16 --steps 3)

test_a_rank_that_the_job_lacks_is_trouble() {
    with_bug none 2 verify --shadow --ranks 0,5
    expect_output "the job had 1 rank"
}

test_a_strict_port_differs_by_fusion_only() {
    PLANTED=$BUILD/tests/planted/heat3d-strict.ptx
    with_bug none 1 verify --shadow --only step
    expect_output "differs only by FMA fusion"
}

test_a_strict_port_with_a_bug_does_not() {
    PLANTED=$BUILD/tests/planted/heat3d-strict.ptx
    job 1 verify --shadow --kernels "$PLANTED" --only bug_wrong_constant
    expect_output "first at bug_wrong_constant" "the formulas differ"
    expect_no_output "differs only by"
}

run_tests "$@"
