#!/usr/bin/env bash
# --then-stop, on jobs that never end by themselves.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

STOP=(--shadow --count 3 --then-stop)

test_a_right_port_passes_and_the_verdict_says_that_the_job_was_cut_short() {
    verify 0 "${STOP[@]}" -- job forever scale
    expect_note cut-short "--then-stop"
    expect_json $VERDICT kernels.0.shadow.compared=3
    expect_exit 0 ferry report results
    verify 1 "${STOP[@]}" --kernels "$WRONG" -- job forever scale
}

test_the_users_files_are_as_they_were() {
    echo mine | tee a.h5 log >checkpoint
    local before
    before=$(cksum a.h5 log checkpoint)
    verify 0 "${STOP[@]}" -- sh -c \
        'trap "echo half >checkpoint; exit" TERM; echo more >>log; job write a.h5 write new.h5 forever scale'
    expect_equal "$(cksum a.h5 log checkpoint)" "$before"
    expect_files a.h5 checkpoint log results
}

test_a_kernel_that_runs_once_or_late_is_compared_too() {
    local job=(--only "scale,shift" -- job scale scale scale scale sh 'sleep 0.5' shift forever scale)
    verify 0 "${STOP[@]}" "${job[@]}"
    expect_json $VERDICT kernels.0.shadow.compared=3 kernels.1.shadow.compared=1
}

test_it_waits_for_a_late_rank_and_for_one_with_other_kernels() {
    local job=(--only "scale,shift" -- mpirun -n 1 job forever shift :
        -n 1 job lazily sh 'sleep 1' forever scale)
    verify 0 "${STOP[@]}" "${job[@]}"
    expect_json $VERDICT kernels.{0,1}.shadow.compared=3
    verify 1 "${STOP[@]}" --kernels "$WRONG" "${job[@]}"
    verify 0 "${STOP[@]}" -- mpirun -n 1 job forever scale : \
        -n 1 job lazily sh 'sleep 1' forever scale
    expect_json $VERDICT kernels.0.shadow.compared=6
}

test_a_rank_without_cuda_can_be_left_out() {
    verify 0 "${STOP[@]}" --ranks 1 -- mpirun -n 1 sleep 600 : -n 1 job forever scale
    expect_note no-cuda "rank 0 of 2"
}

test_a_job_that_ends_first_is_judged_as_usual() {
    verify 0 "${STOP[@]}" -- job scale
    expect_no_note cut-short
    expect_trouble job-failed "${STOP[@]}" -- job scale crash
}

test_it_needs_a_count() {
    expect_trouble error --shadow --then-stop -- job scale
    expect_output "--count N"
}

run_tests "$@"
