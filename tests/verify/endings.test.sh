#!/usr/bin/env bash
# Jobs that do not exit 0, workers that end by _exit, and ranks that use no CUDA.
# shellcheck disable=SC2016 # the ranks' shells expand these
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# two FIRST SECOND: runs those shell commands as the ranks of one launch, and exits as the second.
two() {
    echo "export PMIX_NAMESPACE=one OMPI_COMM_WORLD_SIZE=2
          OMPI_COMM_WORLD_RANK=0 sh -c '$1' & OMPI_COMM_WORLD_RANK=1 sh -c '$2'; s=\$?; wait; exit \$s"
}

test_a_job_that_exits_3_on_purpose_gets_a_verdict() {
    local job=(job scale write a.h5 exit 3) method
    for method in --shadow --output=a.h5; do
        expect_trouble job-failed $method -- "${job[@]}"
        expect_output "--expect-status"
        verify 0 --expect-status 3 $method -- "${job[@]}"
        expect_json $VERDICT runs.0.exit_status=3
        verify 1 --expect-status 3 $method --kernels "$WRONG" -- "${job[@]}"
    done
}

test_a_launcher_does_not_kill_the_ranks_that_end_later() {
    verify 0 --expect-status 3 --shadow -- \
        mpirun -n 1 job scale exit 3 : -n 1 job scale sh 'sleep 2.5' exit 3
}

test_any_other_status_is_trouble() {
    expect_trouble job-failed --expect-status 3 --shadow -- job scale
    expect_problem job-failed "exit status 0, and --expect-status is 3"
    expect_trouble job-failed --expect-status 3 --output a.h5 -- \
        sh -c "job scale write a.h5; $(by_run 'exit 3' 'exit 4')"
}

test_a_saved_baseline_keeps_its_status() {
    local job=(--output a.h5 -- job scale write a.h5 exit 3)
    verify 0 --expect-status 3 "${job[@]}"
    mv results saved
    verify 0 --expect-status 3 --baseline saved "${job[@]}"
    expect_trouble job-failed --baseline saved "${job[@]}"
}

test_a_canary_does_not_count_the_expected_status_as_its_effect() {
    job write start
    expect_trouble canary-unnoticed --expect-status 3 --canary --output a.h5 -- \
        job scale read start write a.h5 exit 3
}

test_profile_and_capture_take_the_expected_status() {
    unset FERRY_KERNELS FERRY_ONLY
    expect_exit 2 ferry profile -- job scale exit 1
    expect_exit 0 ferry profile --expect-status 1 -- job scale exit 1
    expect_exit 2 ferry profile --expect-status 1 -- job scale catch crash
    expect_exit 0 ferry capture --expect-status 1 --kernel scale -o saved -- job scale exit 1
    expect_exit 0 ferry replay saved --kernels "$PORT" --only scale
    expect_exit 2 ferry capture --expect-status 1 --kernel scale -o other -- job scale catch crash
}

test_a_crash_is_trouble_whatever_status_it_becomes() {
    local shadow=(--expect-status 1 --shadow --)
    expect_trouble job-failed "${shadow[@]}" job scale crash
    expect_trouble unfinished "${shadow[@]}" sh -c 'job scale crash || exit 1'
    expect_trouble unfinished "${shadow[@]}" job scale catch crash
    expect_trouble unfinished "${shadow[@]}" job scale catch sh 'kill $PPID'
    expect_trouble missing-rank "${shadow[@]}" sh -c "$(two 'job scale' 'job lazily catch crash')"
    expect_trouble missing-rank "${shadow[@]}" sh -c "job scale; $(two 'sleep 0' 'job lazily catch crash')"
    local status
    for status in 125 139 256; do
        expect_exit 2 ferry verify --expect-status $status --shadow -- sh -c 'touch ran; job scale crash'
        expect_output "expect-status cannot be '$status'"
    done
    [[ ! -e ran ]] || fail "the job was started"
}

test_workers_that_end_by_exit_without_handlers_pass() {
    local job=(--shadow -- job lazily worker 1 scale worker 2 scale scale)
    verify 0 "${job[@]}"
    expect_json $VERDICT runs.0.processes=2 kernels.0.shadow.compared=3
    expect_exit 0 ferry report results
    verify 1 --kernels "$WRONG" "${job[@]}"
    expect_trouble unfinished "${job[@]}" worker 2 scale crash
}

test_a_childs_exit_does_not_finish_its_parents_record() {
    expect_trouble unfinished --shadow -- sh -c "job scale worker 0 sh true crash; true"
}

test_a_fault_in_a_workers_port_is_seen() {
    expect_trouble rank-trouble --only scale,wild --output a.h5 -- job scale write a.h5 wild _exit 0
}

test_a_rank_without_cuda_is_accounted_for() {
    local method job=(mpirun -n 1 sh -c 'echo | cat; job lazily _exit 0' : -n 2
        sh -c 'job scale write a$OMPI_COMM_WORLD_RANK.h5')
    for method in --shadow '--output=a*.h5'; do
        verify 0 "$method" -- "${job[@]}"
        expect_note no-cuda "rank 0 of 3"
        expect_exit 0 ferry report results
    done
    verify 1 --kernels "$WRONG" --shadow -- "${job[@]}"
    expect_trouble not-sampled --shadow --ranks 0 -- "${job[@]}"
}

test_a_report_accounts_for_it_after_a_run() {
    expect_exit 0 ferry run --results idle -- sh -c "$(two 'sleep 0' 'job scale')"
    expect_exit 0 ferry report idle
    expect_exit 0 ferry run --results killed -- sh -c "$(two 'job lazily crash' 'job scale')"
    expect_exit 2 ferry report killed
    expect_output "no record of rank 0 of 2"
}

test_a_rank_that_was_killed_or_ran_without_ferry_is_not_taken_for_one() {
    local first
    for first in 'kill -9 $$' 'job lazily crash; true' 'env -i true; true' 'LD_PRELOAD= env; true' \
        'job scale; rm results/shadow/records/rank-0.*' '[ -n "$PWD" ] || exec job scale'; do
        expect_trouble missing-rank --shadow -- sh -c "$(two "$first" 'job scale')"
        expect_problem missing-rank "rank 0 of 2"
    done
    unset FERRY_KERNELS FERRY_ONLY
    expect_exit 2 ferry profile -- sh -c "$(two 'LD_PRELOAD= env; true' 'job scale')"
    expect_output "rank 0 of 2 left no run record"
}

test_a_nameless_launch_without_cuda_does_not_stand_in_for_a_lost_rank() {
    verify 0 --shadow -- sh -c 'export PMI_SIZE=2; PMI_RANK=0 env; PMI_RANK=1 job scale'
    expect_trouble unknown-world --shadow -- \
        sh -c 'export PMI_SIZE=2; PMI_RANK=0 env; PMI_RANK=1 env; PMI_RANK=1 job scale'
}

test_both_runs_must_have_the_same_ranks_without_cuda() {
    expect_trouble different-worlds --output a.h5 -- sh -c \
        "$(by_run "$(two 'sleep 0' 'job scale write a.h5')" "$(two 'job scale write a.h5' 'sleep 0')")"
}

run_tests "$@"
