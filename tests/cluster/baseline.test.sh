#!/usr/bin/env bash
# verify --baseline.
# shellcheck disable=SC2016 # the jobs' shells expand these
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

JOB=(job scale write out.h5)

# save ARGUMENT...: a verify that passes, with its results in `saved`.
save() {
    expect_exit 0 ferry verify --results saved "$@"
}

# expect_refusal TEXT ARGUMENT...: and the job is not started.
expect_refusal() {
    verify 2 --baseline saved "${@:2}"
    expect_output "$1"
    expect_no_output "starting the"
    expect_json $VERDICT verdict=trouble
}

test_a_saved_baseline_spares_a_run_and_still_tells_right_from_wrong() {
    local job=(--output out.h5 -- "${JOB[@]}" sh 'echo ran')
    save "${job[@]}"
    before=$(fingerprint saved/baseline/outputs/out.h5)
    verify 0 --baseline saved "${job[@]}"
    expect_output MATCH "the baseline is that of saved"
    expect_json $VERDICT saved_baseline=saved kernels.0.baseline_launches=1
    expect_no_output "starting the baseline run"
    expect_output ran
    expect_exit 0 ferry report results
    verify 1 --baseline saved --kernels "$WRONG" --bisect "${job[@]}"
    expect_output "DIFFERS  out.h5 /u" "matches itself"
    expect_equal "$(fingerprint saved/baseline/outputs/out.h5)" "$before"
}

test_the_baseline_of_a_failed_port_serves_other_kernels_after_a_move() {
    local job=(--output '{run}/out.h5' -- job scale shift write '{run}/data.h5' link '{run}/out.h5' '{run}/data.h5')
    expect_exit 1 ferry verify --results first --kernels "$WRONG" --no-rerun "${job[@]}"
    mv first saved
    verify 0 --baseline saved --only shift "${job[@]}"
    expect_json $VERDICT kernels.0.name=shift kernels.0.baseline_launches=1
    verify 1 --baseline saved --kernels "$WRONG" --no-rerun "${job[@]}"
}

test_another_command_output_or_folder_is_refused() {
    save --output out.h5 -- "${JOB[@]}"
    expect_refusal 'another command: ["job", "scale"' --output out.h5 -- job scale "${JOB[@]:1}"
    expect_refusal "another --output" --output '*.h5' -- "${JOB[@]}"
    mkdir other && cd other && ln -s ../saved .
    expect_refusal "another working folder" --output out.h5 -- "${JOB[@]}"
}

test_other_inputs_are_refused() {
    echo 1 | tee deck.in word.in value.in >/dev/null
    local file job=(--output out.h5 -- sh -c "exec ${JOB[*]}" word.in --mesh=value.in later.in)
    save --input deck.in "${job[@]}"
    expect_refusal "made with deck.in" "${job[@]}"
    for file in deck.in word.in value.in; do
        echo 2 >$file
        expect_refusal "made with another $file" --input deck.in "${job[@]}"
        echo 1 >$file
    done
    verify 0 --baseline saved --input deck.in "${job[@]}"
    touch later.in
    expect_refusal "made without later.in" --input deck.in "${job[@]}"
}

test_another_standard_input_is_refused() {
    local job=(--output out.h5 -- sh -c "cat; exec ${JOB[*]}")
    echo 1 >one && echo 2 >two
    for feed in 'ferry verify "$@" <$0' 'cat $0 | ferry verify "$@"'; do
        expect_exit 0 sh -c "$feed" one --results saved "${job[@]}"
        expect_exit 0 sh -c "$feed" one --baseline saved "${job[@]}"
        expect_exit 2 sh -c "$feed" two --baseline saved "${job[@]}"
        expect_output "made with another standard input"
        expect_exit 2 ferry verify --baseline saved "${job[@]}"
        expect_output "standard input"
    done
}

test_another_program_or_library_is_refused() {
    library() { echo "int version = $1;" | cc -shared -fPIC -x c -o "$2" -; }
    mkdir ../bin && cp "$(type -P job)" ../bin
    library 1 ../extra.so
    PATH=$PWD/../bin:$PATH
    local job=(--output out.h5 -- sh -c 'LD_PRELOAD=$LD_PRELOAD:$EXTRA exec '"${JOB[*]}")
    export EXTRA=$PWD/../extra.so
    save "${job[@]}"

    library 2 ../other.so
    EXTRA=$PWD/../other.so expect_trouble other-baseline --baseline saved "${job[@]}"
    expect_output "only the swapped run loaded that build of" other.so
    library 2 ../extra.so
    expect_refusal "another build of ${PWD%/*}/extra.so" "${job[@]}"
    library 1 ../extra.so
    verify 0 --baseline saved "${job[@]}"
    cp "$HEAT3D" ../bin/job
    expect_refusal "another build of ${PWD%/*}/bin/job" "${job[@]}"
}

test_another_number_of_ranks_is_refused() {
    local job=(--output out.h5 -- sh -c 'mpirun -n 1 job scale write out.h5 : -n $MORE job scale')
    MORE=1 save "${job[@]}"
    MORE=2 expect_trouble different-worlds --baseline saved "${job[@]}"
    rm saved/baseline/records/rank-1.*
    MORE=1 expect_trouble missing-rank --baseline saved "${job[@]}"
}

test_a_baseline_that_was_changed_or_never_finished_is_refused() {
    local job=(--output out.h5 -- "${JOB[@]}")
    expect_refusal "holds no finished baseline" "${job[@]}"
    expect_exit 2 ferry verify --results saved "${job[@]}" crash
    expect_refusal "holds no finished baseline" "${job[@]}" crash

    expect_exit 1 ferry verify --results saved --kernels "$WRONG" --no-rerun "${job[@]}"
    cp saved/swapped/outputs/out.h5 saved/baseline/outputs
    expect_refusal "outputs/out.h5 has changed" --kernels "$WRONG" "${job[@]}"
    rm saved/baseline/outputs/out.h5
    expect_refusal "outputs/out.h5 has changed" "${job[@]}"
    truncate -s 40 saved/baseline/baseline.json
    expect_refusal baseline.json "${job[@]}"
}

test_a_saved_baseline_of_version_1_is_used() {
    local job=(--output out.h5 -- job scale write out.h5) stored=$ROOT/tests/cluster/baseline-version-1
    save "${job[@]}" # for the records, which name the builds of this machine's libraries
    cp "$stored/out.h5" saved/baseline/outputs
    sed "s|/WORK|$(pwd -P)|" "$stored/baseline.json" >saved/baseline/baseline.json
    verify 0 --baseline saved "${job[@]}"
    verify 1 --baseline saved --kernels "$WRONG" "${job[@]}"
}

test_a_saved_baseline_is_not_replaced_while_it_is_in_use() {
    local job=(--output '{run}/out.h5' -- job scale write '{run}/out.h5' sh 'eval "$MEANWHILE"')
    MEANWHILE=: save "${job[@]}"
    MEANWHILE="env -u LD_PRELOAD ferry verify --results saved --output other.h5 -- true || true" \
        verify 0 --baseline saved "${job[@]}"
    expect_output "another ferry verify is using the results folder"
    expect_exit 2 flock saved/.ferry-results ferry verify --baseline saved "${job[@]}"
    expect_output "still writing to saved"
    expect_exit 2 ferry verify --baseline saved --results saved "${job[@]}"
    expect_output "one folder"
}

test_noise_is_not_measured_against_a_saved_baseline() {
    save --output out.h5 -- "${JOB[@]}"
    expect_refusal "--tolerance noise needs" --tolerance noise --output out.h5 -- "${JOB[@]}"
}

run_tests "$@"
