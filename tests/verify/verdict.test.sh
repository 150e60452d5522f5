#!/usr/bin/env bash
# Matches, differences, tolerances, and the forms of a verdict.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_a_right_port_matches() {
    verify 0 --only scale,shift --output a.h5 -- job scale shift scale write a.h5
    expect_output "MATCH    a.h5: 16 values, bit-identical" "scale (2) and shift (1)" \
        "none: bit equality" "scale and shift: checked in part"
    expect_json $VERDICT format=ferry-verdict version=1 verdict=match command.0=job \
        runs.0.name=baseline runs.1.exit_status=0 kernels.0.name=scale kernels.0.state=tested \
        kernels.0.baseline_launches=2 kernels.0.swaps=2 outputs.0.name=a.h5 \
        outputs.0.evidence=true outputs.0.finite=16
    cmp $VERDICT results/verdict.json
}

test_a_wrong_port_differs_and_says_where() {
    verify 1 --kernels "$WRONG" --output a.h5 -- job scale write a.h5
    expect_output "DIFFERS  a.h5 /u: 1 of 16 values" "at [5]"
    expect_json $VERDICT verdict=differs outputs.0.verdict=differs
    expect_exit 1 ferry diff results/{baseline,swapped}/outputs/a.h5
}

test_a_wrong_port_that_is_left_out_is_named_and_does_not_count() {
    verify 0 --kernels "$WRONG" --only 's*' --except scale --output a.h5 -- job scale shift write a.h5
    expect_json $VERDICT kernels.0.name=shift
    expect_note not-selected "scale, approximate, fusable, wild, misfit, racy, idle, mark and use:"
}

test_each_tolerance_passes_only_what_it_covers() {
    local job=(--kernels "$WRONG" --output a.h5 -- job scale write a.h5) limits
    for limits in "abs 1e-8 8e-9" "rel 1.1e-9 9e-10" "ulp 5100000 5000000"; do
        read -r flag wide narrow <<<"$limits"
        verify 0 "--$flag" "$wide" "${job[@]}"
        expect_output "1 of them only within the tolerance" "$flag $wide (from --$flag)"
        expect_no_output bit-identical
        verify 1 "--$flag" "$narrow" "${job[@]}"
    done
}

test_a_tolerance_from_the_environment_is_shown() {
    FERRY_ABS=1 verify 0 --kernels "$WRONG" --output a.h5 -- job scale write a.h5
    expect_output "abs 1" FERRY_ABS
    expect_json $VERDICT tolerances.0.{name=abs,value=1,origin=FERRY_ABS}
}

test_ferry_yaml_gives_settings_and_a_flag_overrides_them() {
    printf 'output: [a.h5]\nrel: 1e-8\n' >ferry.yaml
    verify 0 --kernels "$WRONG" -- job scale write a.h5
    expect_output "rel 1e-8" ferry.yaml:2
    expect_json $VERDICT tolerances.0.{name=rel,value=1e-8,origin=ferry.yaml:2}
    verify 1 --kernels "$WRONG" --rel 1e-12 -- job scale write a.h5
    mv ferry.yaml other.yaml
    verify 0 --kernels "$WRONG" --config other.yaml -- job scale write a.h5
}

test_a_rule_covers_only_its_own_file_and_is_shown() {
    cat >ferry.yaml <<YAML
rules:
  - {file: a.h5, path: /u, rel: 1e-8}
  - {path: /misspelt, abs: 1}
YAML
    verify 0 --kernels "$WRONG" --output a.h5 -- job scale write a.h5
    expect_output "tolerance  ferry.yaml:2" "ferry.yaml:3"
    expect_json $VERDICT notes.0.code=unused-rule
    verify 1 --kernels "$WRONG" --output '?.h5' -- job scale write a.h5 write b.h5
    expect_json $VERDICT outputs.0.verdict=match outputs.1.verdict=differs
}

test_a_verdict_from_the_cpu_device_says_what_a_gpu_may_compute_otherwise() {
    verify 0 --output a.h5 -- job scale write a.h5
    expect_output "on the CPU device; no approximate or fusable instructions ran"
    expect_json $VERDICT device=cpu approximate=false fusable=false
    verify 0 --output a.h5 -- job scale approximate write a.h5
    expect_output "on the CPU device; approximate instructions ran"
    expect_json $VERDICT approximate=true fusable=false
    verify 1 --kernels "$WRONG" --output a.h5 -- job scale fusable write a.h5
    expect_output "on the CPU device; fusable instructions ran"
    expect_json $VERDICT approximate=false fusable=true
}

test_allow_unused_excuses_and_lists() {
    verify 0 --only scale,shift --allow-unused --output a.h5 -- job scale write a.h5
    expect_output "unverified shift: never ran, excused by --allow-unused"
    expect_json $VERDICT kernels.0.state=tested kernels.1.state=excused
}

test_a_difference_outranks_a_kernel_that_never_ran() {
    verify 1 --kernels "$WRONG" --only scale,shift --output a.h5 -- job scale write a.h5
    expect_output DIFFERS
    expect_problem unused-kernel shift
    expect_json $VERDICT verdict=differs kernels.1.{name=shift,state=unverified}
}

test_the_first_file_to_differ_comes_first_and_the_rest_fit_on_a_screen() {
    local step words=()
    for step in {9..40}; do words+=(scale write "s$step.h5"); done
    verify 1 --kernels "$WRONG" --output 's*.h5' -- job write s8.h5 "${words[@]}"
    [[ $(grep -m 1 DIFFERS "$OUTPUT") == "DIFFERS  s9.h5 "* ]] || fail "s9.h5 is not first"
    (($(wc -l <"$OUTPUT") <= 24)) || fail "the verdict is too long"
    expect_output "29 more differences"
}

test_json_can_go_to_stdout() {
    ferry verify --json /dev/stdout --output a.h5 -- job scale write a.h5 >../out.json 2>"$OUTPUT"
    expect_json ../out.json verdict=match
    expect_output MATCH
}

test_json_never_replaces_a_file_of_the_users() {
    echo '{"mine": true}' >mine.json
    ln -s mine.json link.json
    for name in mine.json link.json; do
        expect_exit 2 ferry verify --json $name --output a.h5 -- job scale write a.h5
        expect_output "not an earlier verdict"
    done
    expect_contents link.json '{"mine": true}'
    expect_files mine.json link.json
}

test_json_that_cannot_be_written_is_refused_before_the_runs() {
    expect_exit 2 ferry verify --json nowhere/v.json --output a.h5 -- job scale write a.h5
    expect_output "nowhere/v.json"
    expect_no_output baseline
}

test_a_failure_replaces_an_earlier_pass_in_the_json() {
    verify 0 --output a.h5 -- job scale write a.h5
    expect_trouble error --kernels missing.ptx --output a.h5 -- job scale write a.h5
}

test_both_runs_get_standard_input() {
    local job=(ferry verify --output a.h5 -- xargs job)
    echo "scale write a.h5" >deck
    "${job[@]}" <deck
    "${job[@]}" <<<"scale write a.h5"
    { sleep 0.2 && cat deck; } | "${job[@]}"
    { seq 50000 && cat deck; } |
        ferry verify --output a.h5 -- sh -c "tail -n 1 | xargs job"
}

test_a_pipe_that_never_ends_does_not_hold_up_the_job() {
    ferry verify --output a.h5 -- job scale write a.h5 < <(yes || true)
    mkfifo ../silent
    ferry verify --output a.h5 -- job scale write a.h5 <>../silent
}

run_tests "$@"
