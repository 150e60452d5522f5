#!/usr/bin/env bash
# How long a difference stands, and what run and link do about it.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_a_difference_outlasts_every_pass_that_did_not_repeat_it() {
    start wrong
    echo 200 >size
    check 1 --shadow -- ./app size
    check 0 --shadow --count 2 -- ./app size
    expect_output "a difference of scale still stands: launches differed in \`./app size\`"
    check 0 --shadow -- ./app 8
    echo 100 >size
    check 0 --shadow -- ./app size
    mkdir elsewhere
    (cd elsewhere && cp ../app . && echo 200 >size &&
        check 0 --shadow --abs 0.1 --count 1 --lock ../ferry.lock --kernels ../k.ptx -- ./app size)
    expect_gates differing
    echo 200 >size
    check 0 --shadow --abs 1 -- ./app size
    expect_gates verified
}

test_a_smaller_job_behind_the_same_command_clears_nothing() {
    start wrong
    # shellcheck disable=SC2016 # for the shell of the job
    local job=(sh -c './app $SIZE')
    SIZE=200 check 1 --shadow -- "${job[@]}"
    SIZE=100 check 0 --shadow -- "${job[@]}"
    expect_gates differing
}

test_a_file_that_the_job_reads_by_itself_is_part_of_the_job() {
    start wrong
    # Both decks give as many values, and only the first a large launch.
    # shellcheck disable=SC2016 # for the shell of the job
    local job=(sh -c 'for n in $(cat deck); do ./app $n; done >>log && tail -n 1 log')
    echo 200 >deck
    check 1 --shadow -- "${job[@]}"
    expect_json all/1/verdict.json job.inputs.0.path=deck
    echo 100 100 >deck
    check 0 --shadow -- "${job[@]}"
    expect_output "still stands"
    expect_gates differing
    echo 200 >deck
    check 0 --shadow --abs 1 -- "${job[@]}"
    expect_gates verified
}

test_a_lock_file_that_cannot_be_read_lets_no_port_through() {
    start wrong
    check 1 --shadow -- ./app 200
    sed -i '3i <<<<<<< HEAD' ferry.lock
    expect_exit 125 ferry run -- ./app 200
    expect_output "line 3" --allow-differing
    expect_exit 1 ferry link app.o -o k.c
    expect_exit 0 ferry run --shadow -- ./app 8
    expect_exit 0 ferry run --allow-differing -- ./app 8
}

test_bad_settings_leave_no_pass_as_the_result() {
    start right
    local flags=(--json v.json --results one --shadow -- ./app 8) mistake
    echo 'rell: 1' >bad.yaml
    for mistake in "--rel 5" "--no-such-flag 3" "--config bad.yaml"; do
        expect_exit 0 ferry verify "${flags[@]}"
        # shellcheck disable=SC2086 # two words
        expect_exit 2 ferry verify $mistake "${flags[@]}"
        expect_json v.json verdict=trouble problems.0.code=error
        expect_exit 2 ferry report one
    done
    expect_exit 0 ferry verify "${flags[@]}"
    expect_exit 2 ferry replay captures --rel 5 --json v.json
    expect_json v.json verdict=trouble
    echo mine >v.json
    expect_exit 2 ferry verify --rel 5 "${flags[@]}"
    expect_equal "$(<v.json)" mine
}

test_fewer_outputs_or_an_exclusion_clear_nothing() {
    start wrong
    # shellcheck disable=SC2016 # for the shell of the job
    local job=(sh -c 'job nudge 0 $(./app 200) write a.h5 && job write b.h5')
    check 1 --output '?.h5' -- "${job[@]}"
    check 0 --outputs-only --output b.h5 -- "${job[@]}"
    expect_gates differing
    echo 'rules: [{file: a.h5, path: /u, exclude: true}]' >ferry.yaml
    ferry verify --results all/excluded --outputs-only --output '?.h5' -- "${job[@]}" || true
    rm ferry.yaml
    expect_gates differing
    check 0 --abs 1 --output '*.h5' -- "${job[@]}"
    expect_gates verified
}

test_it_outlasts_its_results_a_rebuild_and_an_edit_to_another_port() {
    start close
    check 1 --shadow -- ./app 200
    rm -r all
    use_program rebuilt
    use_port close_edited
    check 0 --shadow -- ./app 8
    expect_gates differing
    expect_output "the lock file has this difference"
    use_port right
    expect_gates unverified
}

test_a_reused_folder_keeps_its_difference_without_the_lock_file() {
    start wrong
    expect_exit 1 ferry verify --results all/one --shadow -- ./app 200
    expect_exit 0 ferry verify --results all/one --shadow -- ./app 8
    rm ferry.lock
    report 1 differs
    expect_kernel scale folder=all/one/earlier/1
}

test_a_verify_that_cannot_start_leaves_no_pass_as_its_result() {
    start right
    expect_exit 0 ferry verify --results all/one --shadow -- ./app 8
    expect_exit 2 ferry verify --results all/one --shadow --kernels missing.ptx -- ./app 8
    expect_json all/one/verdict.json verdict=trouble
    report 2 trouble
    expect_exit 0 ferry verify --shadow -- ./app 8
    expect_exit 2 ferry verify --shadow --every 0 -- ./app 8
    expect_exit 2 ferry report ferry-results
    expect_exit 0 ferry verify --shadow -- ./app 8
    expect_exit 0 ferry report ferry-results
}

test_the_overrides() {
    start wrong
    expect_exit 0 ferry run --shadow -- mpirun -n 3 ./app 200
    expect_equal "$(grep -c '"differs"' ferry.lock)" 1
    expect_exit 125 ferry run -- ./app 8
    expect_exit 2 ferry profile -- ./app 200
    expect_output "known to differ"
    expect_exit 0 ferry profile --allow-differing -- ./app 200
    expect_exit 0 ferry run --shadow -- ./app 8
    expect_exit 0 ferry run --on-refusal original -- ./app 200
    expect_output 5.0625
    expect_exit 0 ferry run --allow-differing -- ./app 200
    expect_output 5.90625 "known to differ"
    expect_exit 125 ferry run --allow-differing --require-verified -- ./app 200
    expect_exit 1 ferry link app.o -o k.c
    [[ ! -e k.c ]]
    expect_exit 0 ferry link --allow-differing app.o -o k.c
    expect_output "known to differ"
}

test_a_port_whose_original_has_lost_its_body_is_held_to_the_last_one() {
    start wrong
    echo '__global__ void scale(double *, int, int);
          void go(double *a) { scale<<<1, 1>>>(a, 1, 1); }' >gone.cu
    nvcc -c gone.cu
    check 1 --shadow -- ./app 200
    expect_exit 1 ferry link gone.o -o k.c
    use_program changed
    check 0 --shadow -- ./app 200
    expect_exit 0 ferry link --require-verified gone.o -o k.c
    expect_exit 1 ferry link --require-verified --device gpu gone.o -o k.c
}

test_an_object_and_its_program_have_one_hash_also_with_rdc() {
    start wrong
    nvcc -rdc=true -c "$ROOT/tests/evidence/app.cu" -o app.o
    nvcc -rdc=true -cudart shared app.o -o app
    check 1 --shadow -- ./app 200
    expect_gates differing
}

test_what_may_not_be_the_ports_own_only_warns() {
    export FERRY_KERNELS=$WRONG FERRY_ONLY=scale,shift
    local job=(--output u.h5 -- job scale shift write u.h5)
    check 1 "${job[@]}"
    expect_exit 0 ferry run -- job scale shift
    expect_output "scale: it is not verified, and may differ" --bisect
    check 1 --bisect "${job[@]}"
    expect_exit 125 ferry run -- job scale
    expect_exit 0 ferry run -- job shift
    expect_no_output "may differ"

    export FERRY_KERNELS=$PORT FERRY_ONLY=scale
    check 0 --shadow -- job scale
    # shellcheck disable=SC2016 # for the shell of the job
    check 1 --output u.h5 -- sh -c 'job scale nudge 0 $$ write u.h5'
    expect_exit 0 ferry run --require-verified -- job scale
    expect_output "warning: scale: it may differ" noise
}

test_a_job_is_warned_once() {
    export FERRY_KERNELS=$PORT FERRY_ONLY=scale,shift
    local way
    for way in "ferry run -- mpirun -n 3" "mpirun -n 3 ferry run --"; do
        # shellcheck disable=SC2086 # several words
        FERRY_RESULTS=reused expect_exit 0 $way job scale shift
        expect_equal "$(grep -c "not verified" "$OUTPUT")" 1
        expect_equal "$(grep -c "layout" "$OUTPUT")" 1
    done
    [[ ! -e ferry.lock ]]
}

run_tests "$@"
