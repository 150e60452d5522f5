#!/usr/bin/env bash
# The state that a report gives each kernel, and which runs it takes that from.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_a_profile_alone_verifies_nothing_and_tells_what_to_port() {
    make_records all/profile profile 3 7
    report 0 unverified
    expect_json r.json percent_verified=0.0 timed_on=gpu kernels.0.{state=cpp,launches=300} \
        'next.0.name=hydro::sweep_0000<double, 2>' 'next.4.name=hydro::sweep_0004<double, 2>' \
        runs.0.{kind=profile,processes=3,driver=13.0,'gpus.0=Synthetic GPU'} ranks.2.rank=2
    expect_output "0% of the GPU time" "next     hydro::sweep_0000<double, 2> (37" \
        "3 processes on Synthetic GPU, CUDA 13.0"
    expect_in r.xml 'skipped="8"'
}

test_a_pass_verifies_only_the_ports_that_it_selected() {
    passing one
    report 0 match
    expect_kernel scale state=verified result=match track=raw method=shadow identical=true \
        shadow.compared=1
    expect_kernel shift state=ported result=null
    expect_in r.xml '<skipped message="ported: no verify has selected it">'
}

test_times_of_the_cpu_device_are_not_called_a_gpus() {
    passing one
    report 0 match
    expect_json r.json timed_on=cpu runs.0.device=cpu ranks.0.gpu=null
    expect_kernel scale slowdown=null registers=null
    expect_output "of the kernel time on the CPU device"
    local form
    for form in "$OUTPUT" r.xml r.html; do
        expect_not_in "$form" "GPU time"
    done
}

test_a_gpus_profile_gives_the_shares_before_any_other_run() {
    make_records all/gpu profile 1 2
    expect_exit 0 ferry profile --results all/cpu -- job scale
    passing one
    report 0 match
    expect_json r.json timed_by=all/gpu percent_verified=0.0
}

test_a_difference_is_placed_and_explained_in_every_form() {
    failing one
    report 1 differs
    expect_kernel scale state=ported result=differs first_divergence.launch=1 shadow.differed=1
    local explanation form
    explanation=$(json_lines r.json | sed -n 's/^kernels.*first_divergence.explanation=//p')
    [[ $explanation ]] || fail "there is no explanation"
    for form in "$OUTPUT" r.xml r.html; do
        expect_in "$form" "launch 1" "9.0000000089" "${explanation:0:20}"
    done
}

test_a_tolerance_is_told_with_the_errors_that_needed_it() {
    verify 0 one "$WRONG" --shadow --only scale --rel 1e-6 -- job scale
    report 0 match
    expect_kernel scale state=verified identical=false shadow.ulps.6=1
    expect_output "ULP: 1 up to 2^32" "with rel 1e-6"
    expect_in r.html "class=ulps" "with rel 1e-6"
    expect_not_in r.html "bit-identical"
    verify 0 two "$WRONG" --output u.h5 --only scale --rel 1e-6 -- job scale write u.h5
    report 0 match
    expect_output "within the tolerance"
    expect_kernel scale method=outputs identical=false
}

test_a_repair_clears_a_difference_and_a_relapse_brings_it_back() {
    failing c
    passing b
    report 0 match
    failing a
    report 1 differs
}

test_a_difference_outlasts_a_pass_of_the_same_code_in_another_job() {
    failing first
    verify 0 second "$WRONG" --shadow --only scale --rel 1e-6 -- job scale
    report 1 differs
    expect_kernel scale result=differs folder=all/first
    expect_output "the difference stands"
    verify 0 third "$WRONG" --shadow --only scale --rel 1e-6 -- job scale shift
    report 0 match
}

test_a_difference_outlasts_a_verify_that_samples_less() {
    local job=(job poison 6 scale read u.h5 scale)
    expect_exit 0 ferry run --results plain -- job write u.h5
    verify 1 first "$WRONG" --shadow --only scale -- "${job[@]}"
    verify 0 second "$WRONG" --shadow --only scale --count 1 -- "${job[@]}"
    report 1 differs
}

test_a_difference_on_a_gpu_outlasts_a_pass_on_the_cpu_device() {
    failing first
    as_on_gpu all/first
    verify 0 second "$WRONG" --shadow --only scale --rel 1e-6 -- job scale shift
    report 1 differs
}

test_a_difference_in_production_counts_against_an_earlier_pass() {
    verify 0 first "$WRONG" --shadow --only scale -- job poison 6 scale
    ferry run --results all/production --shadow --kernels "$WRONG" --only scale -- job scale || true
    report 1 differs
    expect_kernel scale result=differs folder=all/production first_divergence.launch=1
}

test_a_clean_shadow_in_production_verifies_nothing() {
    make_records all/production shadow 2 2
    report 0 unverified
    expect_json r.json kernels.0.{state=ported,result=untested,registers=32,port_registers=34}
}

test_the_earliest_divergence_of_many_ranks_is_the_one_told() {
    make_records all/production differs 40 2
    report 1 differs
    expect_json r.json kernels.0.first_divergence.{rank=39,launch=1,'element=out[39]'} \
        kernels.0.shadow.{compared=4000,differed=3960} ranks.{0,17,39}.differed=199
    expect_in r.html "And 8 more"
}

test_outputs_that_differ_make_suspects_until_the_culprit_is_known() {
    local ports=(--only scale --only shift) job=(job scale shift write u.h5)
    verify 1 first "$WRONG" "${ports[@]}" --output u.h5 -- "${job[@]}"
    report 1 differs
    expect_kernel shift result=differs
    expect_output "u.h5 /u: 1 of 16 values" "--shadow or --bisect"
    verify 1 second "$WRONG" "${ports[@]}" --output u.h5 --bisect -- "${job[@]}"
    report 1 differs
    expect_kernel scale result=differs
    expect_kernel shift result=untested
}

test_an_input_that_never_reaches_a_port_neither_makes_nor_undoes_its_pass() {
    local ports=(--shadow --only scale --only shift --allow-unused)
    verify 0 first "$PORT" "${ports[@]}" -- job scale
    report 0 match
    expect_kernel shift state=ported result=untested
    verify 0 second "$PORT" "${ports[@]}" -- job shift
    report 0 match
    expect_kernel scale state=verified folder=all/first
    expect_kernel shift state=verified folder=all/second
}

test_a_verify_that_proved_nothing_is_trouble_and_is_remembered() {
    passing first
    verify 2 second "$PORT" --shadow --only scale -- job scale crash
    report 2 trouble
    expect_kernel scale state=verified result=trouble
    expect_exit 0 ferry run --require-verified --kernels "$PORT" --only scale -- job scale
    passing third
    report 0 match
    expect_output "The verify in all/second had trouble"
}

test_a_program_that_was_built_again_since_its_pass_is_noted() {
    passing one
    expect_exit 0 ferry profile --results all/profile -- job scale
    report 0 match
    expect_no_output "built again"
    sed -i 's/"build": "/&0/' all/profile/*.json
    report 0 match
    expect_output "job has been built again since the match in all/one"
}

test_a_program_that_differs_from_itself_is_not_blamed_on_the_port() {
    verify 2 one "$PORT" --only scale --output '?.h5' -- \
        sh -c 'job nudge 0 $$ write u.h5 scale write v.h5'
    report 2 trouble
    expect_kernel scale result=trouble
    expect_output "TROUBLE  u.h5 /u: 1 of 16 values"
}

test_a_run_with_a_kernel_file_that_was_never_verified_is_noted() {
    passing one
    expect_exit 0 ferry run --results all/good --kernels "$PORT" --only scale -- job scale
    report 0 match
    expect_no_output "passed no verify"
    expect_exit 0 ferry run --results all/other --kernels "$WRONG" --only scale -- job scale
    report 0 match
    expect_output "The run in all/other had a kernel file that passed no verify here"
}

test_results_are_found_at_depth_and_counted_once() {
    passing array/task-1
    failing array/task-1/again
    ln -s array all/link
    report 1 differs all/array
    expect_equal "$(json_lines r.json | grep -c '^runs.*kind=')" 2
}

test_a_verify_draws_at_most_twelve_maps_and_they_move_with_its_folder() {
    local job=(job scale) i
    for i in {1..14}; do job+=(write "u$i.h5"); done
    verify 1 one "$WRONG" --only scale --no-rerun --output 'u*.h5' -- "${job[@]}"
    expect_no_output TROUBLE
    mv all/one all/moved
    report 1 differs
    expect_equal "$(find all/moved/maps -name '*.png' | wc -l)" 12
    expect_equal "$(grep -c 'src="data:image/png;base64,iVBOR' r.html)" 12
    expect_output "maps     all/moved/maps/u1_h5_u-"
}

test_a_verdict_goes_stale_with_its_source_and_only_for_the_port_that_changed() {
    cat >port.rs <<'END'
use ferry::prelude::*;
#[kernel]
pub fn scale(#[len(n)] u: &mut [f64], n: i32) {
    let i = thread::index_1d();
    if i < u.len() { u[i] *= 1.5; }
}
#[kernel]
pub fn shift(#[len(n)] u: &mut [f64], n: i32) {
    let i = thread::index_1d();
    if i < u.len() { u[i] += 0.25; }
}
END
    expect_exit 0 ferry build port.rs -o port.ptx
    verify 0 one port.ptx --shadow -- job scale shift
    report 0 match
    expect_kernel scale state=verified track=safe
    expect_output "100% of"

    sed -i 's/0\.25/0.5/' port.rs
    report 2 stale --min-ported 1
    expect_output "port.rs has changed, and has not been built"
    expect_json r.json percent_verified=0.0 gates.0.result=failed
    mv port.ptx aside.ptx
    report 2 stale

    expect_exit 0 ferry build port.rs -o port.ptx
    report 2 stale
    expect_kernel scale state=verified
    expect_kernel shift state=stale
    expect_in r.xml '<error message="stale'

    rm port.ptx port.rs
    report 0 match
    expect_output "The sources of the ports in all/one were not found"
}

test_a_pass_is_stale_once_a_later_kernel_file_has_other_code() {
    passing first
    verify 0 second "$WRONG" --shadow --only shift -- job shift
    report 2 stale
    expect_kernel scale state=stale
}

run_tests "$@"
