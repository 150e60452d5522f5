#!/usr/bin/env bash
# verify --shadow: one verdict from the records of all ranks.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

export FERRY_SHADOW=1

# ranks WORDS...: a job of one rank for each argument, which holds that rank's words.
ranks() {
    local rank=0 words
    for words; do
        printf 'PMI_RANK=%d PMI_SIZE=%d job %s; ' $((rank++)) $# "$words"
    done
    echo true
}

test_a_right_port_matches_with_no_output_file() {
    verify 0 --only scale,shift -- job scale shift scale
    expect_output "MATCH    2 kernels, 3 of 3 launches compared: 48 values, bit-identical"
    expect_json $VERDICT verdict=match method=shadow first_divergence=null runs.0.name=shadow \
        kernels.{0,1}.state=tested kernels.0.shadow.compared=2 kernels.0.shadow.timed=1
    expect_files results
}

test_a_wrong_port_is_located_and_measured() {
    verify 1 --kernels "$WRONG" --only scale,shift -- job shift scale scale
    expect_output "DIFFERS  scale: 2 of 2 compared launches, 2 of 32 values" \
        "first at scale, launch 1: (parameter 1)[5]  C++ 9.375  Rust 9.37500000937" \
        "the formulas differ" "scale: 2 up to 2^32"
    grep -qE "^  scale +2/2 +2 +1.4e-08 +1.0e-09 +7.9e\+06 +0 " "$OUTPUT" || fail "the row is wrong"
    expect_json $VERDICT verdict=differs first_divergence.{kernel=scale,launch=1,sequence=2} \
        first_divergence.original=9.375 kernels.0.shadow.{failed=2,ulps.6=2} \
        kernels.1.shadow.first_divergence=null
}

test_the_first_divergence_is_the_earliest_and_then_the_lowest_rank() {
    verify 1 --kernels "$WRONG" --only scale,shift,mark -- \
        sh -c "$(ranks "shift shift mark" "shift shift scale" "shift scale" "shift mark")"
    expect_output "first at scale, launch 1, rank 2:"
    expect_json $VERDICT ranks=4 kernels.0.shadow.first_divergence.rank=3 kernels.2.shadow.compared=6
}

test_a_tolerance_passes_only_what_it_covers() {
    verify 0 --kernels "$WRONG" --rel 1.1e-9 -- job scale
    expect_output "1 of them only within the tolerance" "rel 1.1e-9 (from --rel)" "worst abs"
    verify 1 --kernels "$WRONG" --rel 9e-10 -- job scale
}

test_sampling_is_shown_and_must_leave_a_launch() {
    FERRY_EVERY=2 verify 0 -- job scale scale scale
    expect_output "2 of 3 launches compared" "every 2 (from FERRY_EVERY)"
    expect_trouble not-sampled --kernels "$WRONG" --skip 3 -- job scale scale scale
    expect_trouble not-sampled --kernels "$WRONG" --ranks 2 -- sh -c "$(ranks scale scale)"
    verify 1 --kernels "$WRONG" --ranks 1 -- sh -c "$(ranks scale scale)"
}

test_a_kernel_that_did_nothing_or_never_ran_is_unverified() {
    expect_trouble no-effect --only scale,idle -- job scale idle
    expect_trouble unused-kernel --only scale,shift -- job scale
    verify 0 --only scale,shift --allow-unused -- job scale
    expect_output "shift: never ran, excused"
    expect_trouble no-swap --allow-unused -- job shift
}

test_a_refused_port_is_unverified() {
    expect_trouble refused --only scale,misfit --on-refusal original -- job scale misfit
    expect_trouble rank-trouble --only scale,misfit -- job scale misfit
}

test_buffers_that_are_mostly_nan_prove_nothing() {
    expect_trouble not-finite --kernels "$WRONG" -- job poison 9 scale
    verify 0 --allow-nonfinite -- job poison 9 scale
    expect_note not-finite "9 values"
    expect_json $VERDICT kernels.0.shadow.shared_nans=9
}

test_every_rank_must_finish() {
    expect_trouble unfinished -- sh -c "$(ranks scale "scale become true")"
    expect_trouble missing-rank -- env PMI_RANK=0 PMI_SIZE=2 job scale
    expect_trouble no-records -- true
}

test_a_divergence_stands_though_the_job_then_crashes() {
    verify 1 --kernels "$WRONG" -- job scale crash
    expect_output "first at scale" TROUBLE
    expect_problem job-failed "signal 11"
    expect_json $VERDICT verdict=differs first_divergence.kernel=scale
}

test_a_command_that_swaps_instead_is_no_shadow_run() {
    expect_trouble rank-trouble --kernels "$WRONG" -- env -u FERRY_SHADOW ferry run -- job scale
}

test_outputs_that_are_named_are_guarded_and_kept() {
    echo mine >a.h5
    job scale write plain.h5
    verify 1 --kernels "$WRONG" --output a.h5 -- job scale write a.h5
    expect_contents a.h5 mine
    expect_exit 0 ferry diff plain.h5 results/shadow/outputs/a.h5
}

test_flags_for_outputs_are_refused() {
    expect_trouble error --exclude-path /u -- job scale
    expect_output "is for comparing outputs"
}

run_tests "$@"
