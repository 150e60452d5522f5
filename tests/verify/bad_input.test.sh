#!/usr/bin/env bash
# What cannot be verified gets its cause, and exit 2.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_a_missing_part_of_the_request_is_named() {
    expect_trouble error --output a.h5
    expect_output "name the command"
    expect_trouble error -- job scale
    expect_output "with --output"
    unset FERRY_KERNELS
    expect_trouble error --output a.h5 -- job scale
    expect_output "with --kernels"
}

test_a_kernel_file_that_is_missing_cut_or_not_ptx_is_refused_before_any_run() {
    local name
    head -c "$(($(wc -c <"$PORT") - 20))" "$PORT" >cut.ptx
    echo "fn main() {}" >text.ptx
    head -c 4096 "$BUILD/bin/ferry" >binary.ptx
    : >empty.ptx
    for name in "missing:No such file" "cut:cut" "text:not PTX" "binary:not PTX" "empty:is empty"; do
        expect_trouble error --kernels "${name%:*}.ptx" --output a.h5 -- job scale write a.h5
        expect_output "${name%:*}.ptx"
        sed -i "s/${name%:*}.ptx//g" "$OUTPUT"
        expect_output "${name#*:}"
        expect_no_output baseline
    done
}

test_ptx_that_the_driver_rejects_shows_its_log() {
    sed 's/ret;/bra nowhere;/' "$PORT" >bad.ptx
    expect_trouble rank-trouble --kernels bad.ptx --output a.h5 -- job scale write a.h5
    expect_output "the driver rejects" "bra needs a label"
    sed 's/mul\.f64/mangle.f64/' "$PORT" >bad.ptx
    verify 2 --kernels bad.ptx --output a.h5 -- job scale write a.h5
    expect_output mangle.f64
}

test_no_gpu_points_to_the_cpu_device() {
    [[ $("$BUILD/tests/tools/count_gpus") == 0 ]] || skip "this machine has a GPU"
    unset FERRY_DEVICE SLURM_JOB_ID
    expect_trouble error --output a.h5 -- job scale write a.h5
    expect_output "no GPU" "--device cpu"
}

test_a_program_that_cannot_start() {
    expect_trouble error --output a.h5 -- ./missing
    expect_output "cannot run ./missing: No such file"
}

test_a_program_that_crashes_even_after_writing() {
    expect_trouble job-failed --output a.h5 -- job scale write a.h5 crash
    expect_problem job-failed baseline "signal 11"
    expect_json $VERDICT runs.0.exit_status=139
    expect_trouble job-failed --output a.h5 -- job scale write a.h5 sh "$(by_run true false)"
    expect_problem job-failed swapped "status 1"
    expect_json $VERDICT runs.0.exit_status=0 runs.1.exit_status=1
}

test_a_program_that_writes_no_output() {
    expect_trouble no-output --output a.h5 -- job scale write b.h5
    expect_problem no-output baseline a.h5
    expect_json $VERDICT "changed.0=$(pwd -P)/b.h5"
    expect_output b.h5
}

test_every_pattern_must_match() {
    expect_trouble no-output --output a.h5 --output 'b*.h5' -- job scale write a.h5
    expect_problem no-output 'b*.h5'
}

test_an_output_that_is_not_hdf5_or_is_cut() {
    expect_trouble unreadable-output --output a.h5 -- job scale sh "echo text >a.h5"
    expect_trouble unreadable-output --output a.h5 -- job scale write a.h5 sh "truncate -s -8 a.h5"
    expect_trouble unreadable-output --output a.h5 -- job scale sh ": >a.h5"
}

test_an_output_left_from_an_earlier_run() {
    job scale write a.h5
    expect_trouble no-output --output a.h5 -- job scale
    expect_output "a.h5 is left from an earlier run"
}

test_an_output_written_before_any_swap() {
    expect_trouble written-before-swap --kernels "$WRONG" --output a.h5 -- job shift write a.h5 scale
    expect_problem written-before-swap a.h5
}

test_no_swapped_launch_even_with_allow_unused() {
    expect_trouble no-swap --allow-unused --output a.h5 -- job shift write a.h5
    expect_output "scale is unverified: it never ran"
    expect_no_output "similar name"
    expect_trouble no-swap --output a.h5 -- job write a.h5
    expect_output "launched no kernel"
}

test_a_kernel_that_never_ran_is_named_with_the_nearest() {
    sed 's/shift/shfit/g' "$PORT" >misspelt.ptx
    expect_trouble unused-kernel --kernels misspelt.ptx --only scale,shfit --output a.h5 -- \
        job scale fusable shift write a.h5
    expect_output "shfit is unverified: it never ran; a kernel with a similar name did: shift"
    expect_json $VERDICT kernels.1.state=unverified
}

test_a_rank_that_left_no_record() {
    # shellcheck disable=SC2016
    expect_trouble missing-rank --output 'a*.h5' -- mpirun -n 3 \
        sh -c 'rank=$OMPI_COMM_WORLD_RANK; [ $rank != 2 ] || exec env -i true; job scale write a$rank.h5'
    expect_problem missing-rank "rank 2 of 3"
}

test_a_program_that_never_uses_cuda() {
    job write old.h5
    expect_trouble no-records --output a.h5 -- cp old.h5 a.h5
}

test_a_wrong_signature() {
    expect_trouble rank-trouble --only misfit --output a.h5 -- job misfit write a.h5
    expect_problem rank-trouble "cannot swap misfit"
}

test_verify_inside_a_launcher() {
    OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2 expect_trouble error --output a.h5 -- job scale
    expect_output "Put the launcher after --"
}

test_bad_patterns() {
    expect_trouble error --output 'out-{run}.h5' -- job scale
    expect_output "can only begin a path"
    expect_trouble error --output '{run}/../a.h5' -- job scale
    expect_output "leads out of {run}"
    expect_trouble error --input missing.h5 --output a.h5 -- job scale write a.h5
    expect_output "--input missing.h5 matches no file"
}

test_a_pattern_that_takes_in_the_kernel_file() {
    cp "$PORT" k.ptx
    expect_trouble error --kernels k.ptx --output '*' -- job scale write a.h5
    expect_output "--output matches k.ptx"
    cmp k.ptx "$PORT"
}

test_a_bad_rule_is_refused_before_the_runs() {
    printf 'rules:\n  - {path: /u, rell: 1}\n' >ferry.yaml
    expect_exit 2 ferry verify --output a.h5 -- job scale write a.h5
    expect_output "ferry.yaml:2" rell
    expect_no_output baseline
}

run_tests "$@"
