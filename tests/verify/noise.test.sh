#!/usr/bin/env bash
# Jobs that differ from themselves. The wrong port is off by 9e-9 in a field whose largest is 24.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# noisy WORDS X...: sets JOB to a job in which {x} is the next X at each run, and at last 0. The
# first is the baseline's, the second the swapped run's, and the rest are the reruns'.
noisy() {
    # Under this name, what a run does to the file is not undone.
    printf '%s\n' "${@:2}" >../.ferry-series
    JOB=(--output '*.h5' -- sh -c
        "x=\$(head -n 1 ../.ferry-series); sed -i 1d ../.ferry-series; exec job ${1//'{x}'/\$\{x:-0\}}")
}

expect_runs() {
    expect_equal "$(json_lines $VERDICT | grep -c '^runs\..*\.name=')" "$1"
}

test_a_strict_failure_says_whether_the_baseline_matches_itself() {
    verify 1 --kernels "$WRONG" --output a.h5 -- job scale write a.h5
    expect_answer baseline "matches itself"
    expect_json $VERDICT baseline_repeats=true runs.2.name=rerun-1
    noisy "scale nudge 3 {x} write a.h5" 0 1e-12 2e-12
    verify 1 --bisect "${JOB[@]}"
    expect_output "differs from itself too" "a.h5 /u: 1 of 16" "--tolerance noise" "not tried"
    expect_json $VERDICT baseline_repeats=false
    verify 1 --kernels "$WRONG" --no-rerun --output a.h5 -- job scale write a.h5
    expect_runs 2
}

test_the_port_may_be_off_by_eight_times_the_noise() {
    noisy "scale nudge 3 {x} write a.h5" 0 7.9e-10 1e-11 -1e-10
    verify 0 --tolerance noise "${JOB[@]}"
    expect_output "1 of them only within the tolerance" "noise (from --tolerance)" \
        "over 4 reruns, at most 4.2e-12" "at most 7.9 times"
    expect_json $VERDICT "noise.0.name=a.h5 /u" kernels.0.state=tested
    noisy "scale nudge 3 {x} write a.h5" 0 8.1e-10 1e-10
    verify 1 --tolerance noise --noise-runs 1 "${JOB[@]}"
    expect_output "own noise there is 1.0e-10, in 8 reruns"
}

test_a_wrong_port_fails_in_a_noisy_field() {
    noisy "scale nudge 3 {x} write a.h5" 0 1e-12 2e-12
    verify 1 --kernels "$WRONG" --tolerance noise --noise-runs 1 --noise-cap 1e-11 "${JOB[@]}"
    expect_output "DIFFERS  a.h5 /u" "at [5]"
    expect_runs 3 # no noise under that cap could excuse it
}

test_rare_noise_gets_more_reruns() {
    noisy "scale nudge 3 {x} write a.h5" 0 1e-12 0 0 0 1e-12
    verify 0 --tolerance noise --noise-runs 1 --outputs-only "${JOB[@]}"
    expect_runs 6
}

test_what_is_deterministic_stays_bit_exact() {
    noisy "scale write a.h5 nudge 3 {x} write b.h5" 0 1e-6 1e-6
    verify 1 --kernels "$WRONG" --tolerance noise --noise-runs 1 "${JOB[@]}"
    expect_output "DIFFERS  a.h5 /u" "the baseline matches itself there"
    expect_json $VERDICT outputs.0.verdict=differs outputs.1.verdict=match
}

test_identical_outputs_need_no_rerun() {
    verify 0 --tolerance noise --output a.h5 -- job scale write a.h5
    expect_equal "$(ls results/further)" launches-1
}

test_noise_over_the_cap_passes_nothing() {
    local job=("scale nudge 3 {x} write a.h5" 0 1e-3 1e-3)
    noisy "${job[@]}"
    expect_trouble too-noisy --kernels "$WRONG" --tolerance noise --noise-runs 1 "${JOB[@]}"
    expect_problem too-noisy 4.2e-05 "--noise-cap is 1.0e-05"
    expect_json $VERDICT outputs.0.verdict=trouble kernels.0.state=unverified
    noisy "${job[@]}"
    verify 0 --tolerance noise --noise-runs 1 --noise-cap 5e-5 "${JOB[@]}"
}

test_noisy_integers_nans_or_files_pass_nothing() {
    noisy "scale nudge 0 1e12 nudge 3 {x} integers a.h5" 0 1 1
    expect_trouble too-noisy --tolerance noise --noise-runs 1 "${JOB[@]}"
    noisy "scale poison {x} write a.h5" 0 1 1
    expect_trouble too-noisy --tolerance noise --noise-runs 1 "${JOB[@]}"
    noisy "scale write a.h5 write b{x}.h5" 0 1 1
    expect_trouble too-noisy --tolerance noise --noise-runs 1 "${JOB[@]}"
}

test_no_noise_covers_a_new_nan() {
    noisy "scale nudge 3 {x} write a.h5" 0 nan 1e-6
    verify 1 --tolerance noise --noise-runs 1 "${JOB[@]}"
}

test_noise_does_not_loosen_a_rule() {
    printf 'rules:\n  - {path: /u, abs: 1e-9}\n' >ferry.yaml
    noisy "scale nudge 3 {x} write a.h5" 0 2e-9 5e-10
    verify 1 --tolerance noise --noise-runs 1 "${JOB[@]}"
    noisy "scale nudge 3 {x} write a.h5" 0 2e-9 2e-9
    expect_trouble too-noisy --tolerance noise --noise-runs 1 "${JOB[@]}"
}

test_a_rerun_that_fails_measures_nothing() {
    noisy "scale nudge 3 1e-9 write a.h5 sh \"exit {x}\"" 0 0 1
    expect_trouble rerun-failed --kernels "$WRONG" --tolerance noise "${JOB[@]}"
    expect_problem rerun-failed rerun-1
}

test_bisection_and_canaries_allow_for_noise() {
    local flags=(--only "scale,shift" --tolerance noise --noise-runs 1 --noise-cap 1e-11)
    noisy "scale shift nudge 3 {x} write a.h5" 0 {1..6}e-12
    verify 1 --kernels "$WRONG" --bisect "${flags[@]}" "${JOB[@]}"
    expect_answer bisect scale alone
    expect_json $VERDICT culprits.0.0=scale
    job write start
    noisy "shift read start scale nudge 3 {x} write a.h5" 0 {1..6}e-12
    expect_trouble canary-unnoticed --canary "${flags[@]}" "${JOB[@]}"
    expect_json $VERDICT kernels.0.canary=noticed kernels.1.canary=unnoticed
}

run_tests "$@"
