#!/usr/bin/env bash
# The further runs of --bisect and --canary.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

SIX=(--only "scale,shift,approximate,fusable,mark,use" --output a.h5 -- job approximate fusable)

test_bisect_finds_one_culprit_in_few_runs() {
    verify 1 --kernels "$WRONG" --bisect --except mark "${SIX[@]}" mark use shift scale write a.h5
    expect_answer bisect scale alone "the other 4" matches
    expect_json $VERDICT culprits.0.0=scale
    [[ ! -e results/further/bisect-6 ]] || fail "it took more than five runs"
    expect_files results
}

test_bisect_finds_two_independent_culprits() {
    sed 's/0d3FD0000000000000/0d3FD0000000100000/' "$WRONG" >two.ptx
    verify 1 --kernels two.ptx --bisect --except use "${SIX[@]}" mark use shift scale write a.h5
    expect_answer bisect "scale and shift" alone "the other 3"
    expect_json $VERDICT culprits.0.0=scale culprits.1.0=shift
}

test_bisect_finds_a_pair_that_fails_only_together_and_lists_the_smallest_first() {
    verify 1 --kernels "$WRONG" --bisect "${SIX[@]}" mark use shift scale write a.h5
    expect_answer bisect "mark and use" together
    expect_json $VERDICT culprits.0.0=scale culprits.1.0=mark culprits.1.1=use
}

test_bisect_has_nothing_to_do_after_a_match() {
    verify 0 --bisect --only scale,shift --output a.h5 -- job scale shift write a.h5
    expect_equal "$(ls results/further)" launches-1
}

test_a_bisection_without_an_answer_blames_no_one() {
    verify 1 --kernels "$WRONG" --bisect --only scale,shift --output a.h5 -- \
        job scale shift write a.h5 sh "[ ! -d results/further/bisect-1 ] || rm a.h5"
    expect_output "stopped at run 1: the bisect-1 run wrote no output"
    expect_no_output alone
}

test_a_signal_during_further_runs_restores_the_files_and_is_no_pass() {
    # shellcheck disable=SC2016
    local job=(--output a.h5 -- job scale write a.h5 sh
        '[ ! -d results/further ] || kill $(sed -n "s/^pid //p" .ferry-verify-*/journal)')
    echo mine >a.h5
    verify 1 --kernels "$WRONG" "${job[@]}"
    expect_output DIFFERS "stopped the search for the cause"
    expect_trouble interrupted --canary "${job[@]}"
    expect_contents a.h5 mine
}

test_each_canary_is_noticed_where_the_output_depends_on_it() {
    verify 0 --canary --only scale,shift --output a.h5 -- job scale shift write a.h5
    expect_output MATCH
    expect_answer canary "scale and shift"
    expect_json $VERDICT kernels.{0,1}.canary=noticed runs.3.name=canary-2
}

test_a_canary_exposes_a_match_that_tested_nothing() {
    job write start
    local job=(--kernels "$WRONG" --only "scale,shift" --output a.h5 --
        job scale read start shift write a.h5)
    verify 0 --outputs-only "${job[@]}"
    expect_trouble canary-unnoticed --canary "${job[@]}"
    expect_problem canary-unnoticed scale
    expect_json $VERDICT kernels.0.{canary=unnoticed,state=unverified} kernels.1.state=tested
}

test_a_canary_exposes_a_tolerance_that_passes_anything() {
    expect_trouble canary-unnoticed --canary --rel 0.01 --output a.h5 -- job scale write a.h5
}

test_a_job_that_dies_of_its_canary_has_noticed_it_but_not_one_that_dies_before() {
    local dies=(sh "[ ! -d results/further ] || kill -9 \$PPID")
    verify 0 --canary --output a.h5 -- job scale "${dies[@]}" write a.h5
    expect_answer canary scale
    expect_json $VERDICT kernels.0.canary=fatal
    expect_trouble canary-failed --canary --output a.h5 -- job "${dies[@]}" scale write a.h5
}

test_neither_goes_with_shadow() {
    expect_trouble error --shadow --bisect -- job scale
    expect_trouble error --shadow --canary -- job scale
    expect_output "--canary is for comparing outputs"
}

run_tests "$@"
