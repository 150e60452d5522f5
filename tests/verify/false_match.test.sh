#!/usr/bin/env bash
# Roads to a false match. In each, the outputs are the same or seem so.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_only_the_baseline_writes_the_output() {
    expect_trouble no-output --kernels "$WRONG" --output a.h5 -- \
        sh -c "$(by_run "job scale write a.h5" "job scale")"
    expect_problem no-output "swapped run"
}

test_one_run_writes_a_file_fewer() {
    verify 1 --output '*.h5' -- sh -c "$(by_run "job scale write a.h5 write b.h5" "job scale write a.h5")"
    expect_output "b.h5 was written only by the baseline run"
    verify 1 --output '*.h5' -- sh -c "$(by_run "job scale write a.h5" "job scale write a.h5 write b.h5")"
    expect_output "b.h5 was written only by the swapped run"
}

test_the_job_links_or_copies_an_old_file_into_place() {
    job write old.h5
    touch -d "1 minute ago" old.h5
    local command
    for command in "ln -s" "ln" "cp -p"; do
        expect_trouble stale-output --kernels "$WRONG" --output a.h5 -- \
            job scale sh "$command old.h5 a.h5"
        rm -f a.h5
    done
}

test_the_job_takes_the_baselines_kept_output() {
    local command
    for command in "ln -s" "ln" "cp -p"; do
        verify 2 --kernels "$WRONG" --output a.h5 -- sh -c \
            "$(by_run "job scale write a.h5" "job scale; $command results/baseline/outputs/a.h5 a.h5")"
        rm -f a.h5
    done
}

test_the_swapped_run_resumes_from_the_baselines_checkpoint() {
    expect_trouble fewer-launches --output a.h5 -- sh -c "$(by_run \
        "job scale write checkpoint scale scale scale scale write a.h5" \
        "job read checkpoint scale scale scale scale write a.h5")"
    expect_problem fewer-launches "4 times" "5 in the baseline"
    expect_json $VERDICT kernels.0.{launches=4,baseline_launches=5} \
        "changed.0=$(pwd -P)/checkpoint"
    expect_output checkpoint
}

test_allow_unused_does_not_excuse_a_kernel_that_the_baseline_ran() {
    expect_trouble fewer-launches --only scale,racy --allow-unused --output a.h5 -- \
        sh -c "$(by_run "job scale write a.h5 racy" "job scale write a.h5")"
}

test_a_wrong_kernel_first_runs_after_the_last_output() {
    expect_trouble swapped-too-late --kernels "$WRONG" --only scale,shift --allow-unused \
        --output a.h5 -- job shift write a.h5 scale
    expect_json $VERDICT kernels.0.state=unverified kernels.1.state=tested
}

test_a_snapshot_from_before_the_swap_is_no_evidence_but_no_trouble() {
    verify 0 --output 's*.h5' -- job write s0.h5 scale write s1.h5
    expect_json $VERDICT outputs.0.evidence=false outputs.1.evidence=true
    expect_trouble written-before-swap --kernels "$WRONG" --output 's*.h5' -- \
        job write s0.h5 scale empty s1.h5
}

test_a_program_that_differs_from_itself_is_not_blamed_on_the_port() {
    expect_trouble not-repeatable --output 's*.h5' -- sh -c \
        "$(by_run "job write s0.h5 scale write s1.h5" "job shift write s0.h5 scale write s1.h5")"
}

test_both_runs_blow_up() {
    local job=(--kernels "$WRONG" --output a.h5 -- job scale poison)
    expect_trouble not-finite "${job[@]}" 16 write a.h5
    expect_trouble not-finite "${job[@]}" 9 write a.h5
    expect_trouble no-values --allow-nonfinite "${job[@]}" 16 write a.h5
}

test_a_mask_of_nan_is_excused_only_on_request_and_named() {
    verify 0 --allow-nonfinite --output a.h5 -- job scale poison 9 write a.h5
    expect_note not-finite "a.h5 /u" --allow-nonfinite
    verify 0 --output a.h5 -- job scale poison 2 write a.h5
    expect_note not-finite "2 values"
    expect_json $VERDICT outputs.0.shared_nonfinite=2
}

test_the_output_holds_nothing() {
    expect_trouble no-values --kernels "$WRONG" --output a.h5 -- job scale empty a.h5
}

test_everything_is_excluded() {
    verify 2 --kernels "$WRONG" --exclude-path /u --output a.h5 -- job scale write a.h5
    verify 2 --kernels "$WRONG" --exclude-path / --output a.h5 -- job scale write a.h5
}

test_the_only_output_is_an_input_that_was_never_rewritten() {
    job write a.h5
    expect_trouble no-output --kernels "$WRONG" --input a.h5 --output a.h5 -- job read a.h5 scale
}

test_a_refused_kernel_falls_back_to_the_original() {
    expect_trouble refused --only scale,misfit --on-refusal original --allow-unused --output a.h5 \
        -- job scale misfit write a.h5
}

test_the_job_ignores_a_launch_that_failed() {
    expect_trouble launch-rejected --output a.h5 -- job scale oversize write a.h5
}

test_the_job_ignores_a_fault_in_the_port() {
    expect_trouble rank-trouble --only scale,wild --output a.h5 -- job scale write a.h5 wild
}

test_a_wrapper_hides_a_crash() {
    expect_trouble unfinished --output a.h5 -- sh -c "job scale write a.h5 crash; true"
    expect_trouble unfinished --output a.h5 -- job scale write a.h5 become true
}

test_a_wrapper_hides_the_findings_of_check() {
    expect_trouble check-findings --check --output a.h5 -- sh -c "job scale racy write a.h5; true"
    verify 0 --check --output a.h5 -- job scale write a.h5
}

test_the_command_swaps_in_the_baseline_too() {
    verify 2 --kernels "$WRONG" --output a.h5 -- ferry run --kernels "$WRONG" -- job scale write a.h5
}

test_the_command_drops_ferry_in_the_swapped_run() {
    expect_trouble no-records --kernels "$WRONG" --output a.h5 -- \
        sh -c "$(by_run true "unset LD_PRELOAD"); job scale write a.h5"
}

test_a_step_of_the_job_is_skipped_in_the_swapped_run() {
    expect_trouble different-worlds --output a.h5 -- \
        sh -c "$(by_run "job shift" true); job scale write a.h5"
}

test_a_launcher_does_not_say_how_many_ranks_there_are() {
    expect_trouble unknown-world --output a.h5 -- env PMI_RANK=0 job scale write a.h5
}

test_the_kernel_file_changes_between_the_runs() {
    cp "$WRONG" k.ptx
    verify 2 --kernels k.ptx --output a.h5 -- job scale write a.h5 sh "cp '$PORT' k.ptx"
    expect_output k.ptx
}

test_the_tolerance_changes_during_the_runs() {
    expect_trouble error --kernels "$WRONG" --output a.h5 -- \
        job scale write a.h5 sh "echo 'abs: 1' >ferry.yaml"
    expect_output "ferry.yaml changed during the runs"
}

test_the_cpu_device_never_passes_for_a_gpu() {
    # Within a Slurm job this node need have no GPU, and the job is linked to the CPU device.
    LD_LIBRARY_PATH='' SLURM_JOB_ID=1 expect_trouble wrong-device --device gpu --output a.h5 -- \
        job scale write a.h5
}

test_the_records_of_an_earlier_verify_do_not_count() {
    verify 0 --output a.h5 -- job scale write a.h5
    expect_trouble no-records --output a.h5 -- true
    expect_json results/earlier/1/verdict.json verdict=match
    expect_json results/verdict.json verdict=trouble
}

test_a_damaged_record() {
    expect_trouble error --output a.h5 -- \
        sh -c "job scale write a.h5; truncate -s 100 results/baseline/records/*"
}

test_the_job_goes_on_in_the_background() {
    verify 1 --kernels "$WRONG" --output a.h5 -- \
        sh -c "job shift write a.h5; (sleep 0.3; job scale write a.h5) &"
    expect_trouble job-lingered --output a.h5 -- sh -c "job scale write a.h5; sleep 60 &"
}

run_tests "$@"
