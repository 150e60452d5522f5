#!/usr/bin/env bash
# Verifying a job by the text that it writes or prints.
# shellcheck source=common.sh disable=SC2016
. "$(dirname "$0")/common.sh"

CLOCK='echo "Elapsed $(date +%N) ns"'

test_a_text_file_passes_a_right_port_and_locates_a_wrong_one() {
    echo mine >u1.txt
    verify 0 --text 'u*.txt' -- sh -c 'job scale print 12 >>u1.txt'
    expect_output "MATCH    u1.txt: 32 numbers printed with 12 digits" "verified   scale"
    expect_no_output bit-identical "bit equality"
    expect_json $VERDICT outputs.0.digits.1=12
    expect_contents u1.txt mine
    verify 1 --kernels "$WRONG" --text '{run}/u' -- sh -c 'job scale print 12 >{run}/u'
    expect_output "line 6, column 8" "matches itself"
    expect_exit 0 test -s results/maps/*.png
    verify 0 --kernels "$WRONG" --rel 1e-8 --text u -- sh -c 'job scale print 12 >u'
}

test_stdout_is_compared_and_still_shown() {
    verify 0 --stdout --outputs-only -- job scale print 12
    expect_output "u[15] = 2.40000000000e+01" "MATCH    stdout: 32 numbers"
    expect_exit 0 ferry report results
    expect_output "text outputs equal, up to 12 digits"
    expect_no_output bit-identical
    verify 1 --kernels "$WRONG" --stdout -- job scale print 12
    expect_output "DIFFERS  stdout" "line 6, column 8"
}

test_a_fault_that_the_printed_digits_hide_is_found_in_the_launches() {
    verify 1 --kernels "$WRONG" --stdout --ignore-lines ^Elapsed -- job scale print 4 sh "$CLOCK"
    expect_answer outputs "do not show that difference"
    verify 1 --kernels "$WRONG" --stdout -- job scale sh 'echo size 16'
    verify 1 --kernels "$WRONG" --stdout --exclude-path /Elapsed -- job scale print 4 sh "$CLOCK"
    printf 'rules: [{path: /Elapsed, exclude: true}]\n' >ferry.yaml
    verify 1 --kernels "$WRONG" --stdout -- job scale print 4 sh "$CLOCK"
    rm ferry.yaml
    # Six digits show a canary, but not whether the port keeps to this tolerance.
    verify 0 --kernels "$WRONG" --stdout --rel 1e-12 -- job scale print 6
    expect_output "unverified scale"
    expect_no_output "  verified"
}

test_text_that_proves_nothing_is_trouble() {
    expect_trouble no-values --stdout -- job scale
    expect_trouble no-values --stdout -- job scale sh 'echo PASSED'
    expect_trouble no-values --stdout --ignore-lines u -- job scale print 12
    expect_trouble not-finite --stdout -- job poison 16 scale print 12
    expect_trouble not-compared --stdout -- job scale print 12 sh 'echo "E = *****"'
    expect_trouble written-before-swap --stdout -- job print 12 sh 'sleep 0.1' scale
    echo 1.5 >u.txt
    expect_trouble no-output --text u.txt -- job scale
    expect_trouble not-compared --text u.h5 -- job scale write u.h5
    expect_output "is not text"
}

test_a_bad_pattern_is_refused_before_any_run() {
    expect_exit 2 ferry verify --stdout --ignore-lines '[' -- touch ran
    expect_exit 2 ferry verify --output u.h5 --ignore-lines x -- touch ran
    expect_output "--text or --stdout"
    expect_exit 2 ferry migrate --source x.cu -o port --stdout --ignore-lines '[' -- touch ran
    expect_output "not a regular expression"
    expect_exit 1 test -e ran
}

test_timings_are_shown_with_a_flag_that_works() {
    local job=(job scale print 12 sh "$CLOCK"'; echo "Time step 3"; echo " Time: 0.$(date +%N)"')
    local tolerance flag
    for tolerance in --abs=0 --tolerance=noise; do
        expect_trouble timings "$tolerance" --stdout -- "${job[@]}"
        expect_output "    Elapsed " "    Time: 0."
    done
    flag=$(sed -n "s/.*--ignore-lines '\(.*\)'$/\1/p" "$OUTPUT")
    verify 0 --stdout --ignore-lines "$flag" -- "${job[@]}"
    expect_output "33 numbers" "2 lines ignored" "verified   scale"
    # They hide no fault, widen no tolerance, and do not excuse the port.
    verify 1 --kernels "$WRONG" --stdout --tolerance noise --noise-runs 1 --noise-cap 1 -- "${job[@]}"
    expect_output "line 6, column 8"
    verify 1 --kernels "$WRONG" --stdout -- "${job[@]}"
    expect_problem timings
    expect_json $VERDICT baseline_repeats=true
}

test_a_result_that_varies_is_no_timing_and_noise_can_judge_it() {
    local job=(job scale print 12 sh 'echo "sum 1.000000000$(date +%N)"')
    verify 1 --stdout -- "${job[@]}"
    expect_answer baseline "differs from itself"
    expect_output "Try --tolerance noise" "Only if such lines hold no results"
    verify 0 --stdout --tolerance noise --outputs-only -- "${job[@]}"
    expect_json $VERDICT "noise.0.name=stdout /sum"
}

# ranks ORDER VALUES: two ranks print parts of lines, the one in ORDER first.
ranks() {
    echo 'r=$OMPI_COMM_WORLD_RANK; [ $r = $('"$1"') ] || sleep 0.3; printf "v "
        job scale print 12; echo "last $('"$2"').5" >/dev/stdout'
}

test_each_rank_is_compared_with_itself() {
    local flags=(--stdout --outputs-only --no-rerun) turns
    turns=$(by_run 'echo 0' 'echo 1')
    verify 0 "${flags[@]}" -- mpirun -n 2 sh -c "$(ranks "$turns" 'echo $r')"
    expect_output "stdout of rank 0 and 1 more file: 66 numbers" "last 1.5"
    verify 1 "${flags[@]}" -- mpirun -n 2 sh -c "$(ranks 'echo $r' "$(by_run 'echo $r' 'echo $((1 - r))')")"
    expect_output "DIFFERS  stdout of rank 0 /last" "DIFFERS  stdout of rank 1 /last"
}

test_a_launcher_whose_output_the_job_takes_is_left_alone() {
    verify 0 --stdout --text log --outputs-only -- sh -c \
        'mpirun -n 2 job scale sh "echo x 1.5" >log; grep -c x log'
    expect_contents results/swapped/stdout/job.txt 2
}

test_ferry_yaml_a_saved_baseline_and_the_ledger_take_text() {
    printf 'stdout: true\ntext: u.txt\nignore-lines: ^Elapsed\n' >ferry.yaml
    local job=(job scale print 12 sh "$CLOCK; echo 1.5 >u.txt" write u.h5)
    verify 1 --kernels "$WRONG" --output u.h5 -- "${job[@]}"
    expect_exit 125 ferry run --kernels "$WRONG" -- job scale
    mv results saved
    verify 0 --baseline saved --output u.h5 -- "${job[@]}"
    expect_output "u.h5: 16 values, bit-identical" "stdout and 1 more file: 33 numbers"
    verify 1 --kernels "$WRONG" --baseline saved --output u.h5 --no-rerun -- "${job[@]}"
    expect_output "DIFFERS  stdout"
    rm ferry.yaml
    verify 2 --baseline saved --output u.h5 --text u.txt -- "${job[@]}"
    expect_output "another --stdout"
}

run_tests "$@"
