#!/usr/bin/env bash
# The command line, ferry.yaml, folders, and the reports.
source "$(dirname "$0")/lib.sh"

# Two runs that differ in one field, in a date and in a timer.
write_runs() {
    h5 a.h5 '/fields/rho f64 2x3 = 1 2 3 4 5 6' '/fields/p f64 2 = 1 2' '/timers/wall f64 1 = 10' \
        '/fields@date s12 scalar = Monday'
    h5 b.h5 '/fields/rho f64 2x3 = 1 5 3 4 5 10' '/fields/p f64 2 = 1 2' '/timers/wall f64 1 = 12' \
        '/fields@date s12 scalar = Friday'
}

test_a_difference_says_where_and_how_much() {
    write_runs
    differs --json r.json /fields/rho
    expect_equal "$(cat "$OUTPUT")" "\
DIFFERS  a.h5 and b.h5 /fields/rho: 2 of 6 values, worst 4.0e+00 at [1, 2]
  worst at [1, 2]: 6 against 10
  then  at [0, 1]: 2 against 5
  first at [0, 1]: 2 against 5
  all within [0, 1] to [1, 2]
  L1 7.000e+00, L2 5.000e+00, Linf 4.000e+00, largest relative error 6.000e-01"
    local at=pairs.0.differences.0
    expect_json r.json format=ferry-diff version=1 verdict=differs $at.kind=values $at.failed=2 \
        $at.l1=7.0 $at.l2=5.0 $at.linf=4.0 $at.low.1=1 $at.high.1=2 $at.worst.0.b=10
}

test_an_object_on_one_side_only_is_a_difference() {
    h5 a.h5 '/x i8 1 = 1' '/empty group'
    h5 b.h5 '/x group' '/l soft /x'
    differs
    expect_output "/empty: only in a.h5" "/l: only in b.h5" "/x: a dataset against a group"
}

test_objects_can_be_chosen_on_each_side() {
    h5 a.h5 '/one/x i8 1 = 1' '/one/t i8 1 = 1' '/two/x i8 1 = 1' '/two/t i8 1 = 2'
    matches a.h5 a.h5 one/x /two//./x
    differs a.h5 a.h5 /one /two
    matches a.h5 a.h5 /one /two --exclude-path /t
}

test_a_selection_that_matches_nothing_is_trouble() {
    write_runs
    is_trouble /fields/rh0
    expect_output "a.h5 has no object /fields/rh0"
    is_trouble '/fields/rho[0:1]'
    expect_output "ferry compares whole datasets"
    is_trouble --exclude-path '/*'
    expect_output "the exclusions leave nothing to compare"
    mkdir one two
    is_trouble one/ two/
    expect_output "neither one/ nor two/ holds an HDF5, NetCDF or .npy file"
}

test_h5diffs_flags_carry_over() {
    local flags
    pair 'f64 2 = 100 1' 'f64 2 = 101 1'
    for flags in '-d 1' -d1 --delta=1 '--delta 1' '-p 0.01' --relative=0.01 '-d 0.1 -p 0.01'; do
        # shellcheck disable=SC2086
        matches $flags
    done
    for flags in '-d 0.9' '-p 0.00995' -r --report -v -v1 -v2 -v3 --verbose --verbose=2 -c --compare \
        -N --nan '-n 1' --count=1 -e --use-system-epsilon -l '-l -x' -S --enable-error-stack=2 -rcN; do
        # shellcheck disable=SC2086
        differs $flags
        expect_output "100 against 101"
    done
    differs -q
    expect_equal "$(cat "$OUTPUT")" ""
    pair 'f32 1 = 0' 'f32 1 = 1e-7'
    matches --use-system-epsilon
    write_runs
    matches -E /timers -A /fields --exclude-path=/fields/rho
}

test_bad_flags_are_trouble() {
    pair 'i8 1 = 1' 'i8 1 = 1'
    is_trouble -d -1
    expect_output "cannot be negative"
    is_trouble --rel 1,5e-3
    expect_output "write a decimal point"
    is_trouble --exclude-paht /x
    expect_output "Did you mean --exclude-path?"
    is_trouble -n 0
    is_trouble --verbose=loud
    is_trouble --no-dangling-links
    is_trouble a.h5
    expect_output "Usage:"
}

test_count_limits_the_listing_and_never_the_comparison() {
    pair 'i32 9 = 0' 'i32 9 = 1 2 3'
    differs -r -n 2
    expect_output "9 of 9 values" "then  at [1]: 0 against 2" "and 7 more"
}

test_exclusions_cover_only_what_they_name() {
    write_runs
    differs --exclude-path /timers --exclude-attribute @date --exclude-path /fields/r
    expect_output "/fields/rho:" "--exclude-path /fields/r matches nothing"
    expect_no_output /timers/wall
    expect_no_output Monday
    differs --exclude-path /timers --exclude-path '/**/rho' --exclude-attribute /fields@day
    expect_output Monday
    matches --exclude-path /timers --exclude-path '/**/rho' --exclude-attribute /fields
    expect_output "3 excluded"
    h5 a.h5 '/g/x i8 1 = 1' '/g/x@a i8 1 = 1' '/g@a i8 1 = 1'
    h5 b.h5 '/g/x i8 1 = 1' '/g/x@a i8 1 = 2' '/g@a i8 1 = 2'
    differs --exclude-attribute /g
    matches --exclude-attribute '/g/**'
}

test_ferry_yaml_gives_tolerances_by_path() {
    write_runs
    printf '\xef\xbb\xbf# parity\r\nrules:\r\n  - path: /fields/*\r\n    abs: 0.4d+1 # Fortran\r\n%b' \
        '  - {path: /timers, exclude: true}\r\n  - {attribute: date, exclude: true}\r\n' >ferry.yaml
    matches
    expect_no_output "matches nothing"
    printf '  - path: /fields/rho\n    exact: true\n  - path: /velocity\n    rel: 1E-12\n' >>ferry.yaml
    differs --json r.json --abs 100
    expect_output "ferry.yaml:9: the rule {path: /velocity, rel: 1E-12} matches nothing"
    expect_json r.json "unused_rules.0=ferry.yaml:9: the rule {path: /velocity, rel: 1E-12} matches nothing"
}

test_a_match_names_the_tolerances_that_the_command_line_does_not_show() {
    pair 'f64 1 = 1' 'f64 1 = 2'
    echo "abs: 5" >ferry.yaml
    FERRY_ULP=3 matches --rel 1e-15
    expect_output "ferry.yaml:1: abs is 5" "FERRY_ULP: ulp is 3"
    differs --abs 0.5
    differs -d 0.5
    expect_no_output using
    printf 'rules:\n- {path: /x, rel: 0.5}\n' >ferry.yaml
    matches
    expect_output "ferry.yaml:2: the rule {path: /x, rel: 0.5}"
}

test_a_setting_that_another_overrides_is_named_once() {
    pair 'f64 1 = 1' 'f64 1 = 2'
    printf 'abs: 5\nexclude-path: [/x, /y]\nrules:\n- {path: /z, rel: 1e-9}\n- {path: /z, rel: 1}\n' >ferry.yaml
    FERRY_ABS=4 differs -d 3 --abs 0.5 -E /y
    expect_equal "$(grep 'warning.* \(from\|beside\) ' "$OUTPUT")" "\
ferry: warning: abs is '0.5' from --abs, and not '3' from --delta
ferry: warning: abs is '0.5' from --abs, and not '4' from FERRY_ABS
ferry: warning: abs is '0.5' from --abs, and not '5' from ferry.yaml:1
ferry: warning: exclude-path is '/y' from --exclude-path, and not '/x' from ferry.yaml:2
ferry: warning: ferry.yaml:4: the rule {path: /z, rel: 1e-9} has no effect beside \
ferry.yaml:5: the rule {path: /z, rel: 1}"
}

# version-1/diff.json is what the first release wrote for these files under version-1/ferry.yaml.
test_version_1_of_ferry_yaml_and_of_the_json_still_hold() {
    write_runs
    cp "$ROOT"/tests/diff/version-1/{ferry.yaml,diff.json} .
    json_lines diff.json >before
    differs --json diff.json
    json_lines diff.json >after
    expect_exit 1 grep -vxFf after before
    expect_json diff.json pairs.0.within_tolerance=1 pairs.0.differences.0.failed=1 pairs.0.excluded=2
}

test_a_mistake_in_ferry_yaml_is_trouble() {
    pair 'i8 1 = 1' 'i8 1 = 1'
    printf 'abs: 0\nrel_to_max: 1e-3\n' >ferry.yaml
    is_trouble
    expect_output "ferry.yaml:2: unknown key 'rel_to_max'" "Did you mean rel-to-max?"
    printf 'rules:\n- path: /x\n  rel: 1,5e-3\n' >ferry.yaml
    is_trouble
    expect_output ferry.yaml:3: "write a decimal point"
    printf 'rules:\n- {path: /x, abs: -1d-9}\n' >ferry.yaml
    is_trouble
    expect_output ferry.yaml:2: "cannot be negative"
    printf 'abs: 0\nrel:\xc2\xa01e-3\n' >ferry.yaml
    is_trouble
    expect_output "ferry.yaml:2: this line has a no-break space"
}

test_folders_give_the_first_step_that_diverges() {
    local step
    for step in 8 9 10 11; do
        h5 old/out/step$step.h5 '/x f64 1 = 1'
        h5 new/out/step$step.h5 "/x f64 1 = $((step < 9 ? 1 : 2))"
    done
    echo log >old/run.log
    differs old/ new/ --json r.json
    expect_output "3 of 4 files, first out/step9.h5" "not compared: 1 log"
    expect_json r.json first_divergence=out/step9.h5 pairs.0.verdict=match
    printf 'rules:\n- {file: "step1?.h5", exclude: true}\n- {file: out/step9.h5, abs: 1}\n' >ferry.yaml
    matches old/ new/
    cp old/out/step8.h5 old/restart
    differs old/ new/
    expect_output "restart: is only in old/"
    echo crashed >new/restart
    is_trouble old/ new/
    is_trouble old/ new/out/step8.h5
    expect_output "give two files or two folders"
}

test_trouble_outranks_a_difference_and_does_not_hide_it() {
    h5 a.h5 '/a f64 2 chunk=2 private = 1' '/b i8 1 = 1'
    h5 b.h5 '/a f64 2 = 1' '/b i8 1 = 2'
    is_trouble --json r.json --junit r.xml
    expect_output TROUBLE "/b: 1 against 2"
    expect_json r.json verdict=trouble pairs.0.troubles.0.path=/a pairs.0.differences.0.path=/b
    grep -q 'tests="1" failures="0" errors="1"' r.xml
}

test_names_and_values_stay_text_in_every_report() {
    local name=$'<b>&"\\\e[2J\xff'
    h5 a.h5 "/$name str 1 = ]]>"
    h5 b.h5 "/$name str 1 = </failure>"
    differs --json r.json --junit r.xml
    expect_no_output $'\e'
    expect_json r.json 'pairs.0.differences.0.first.0.b="</failure>"'
    grep -qF '/&#60;b&#62;&#38;&#34;\?[2J?: ' r.xml
    expect_equal "$(grep -o '</failure>' r.xml)" '</failure>'
    ! command -v xmllint >/dev/null || xmllint --noout r.xml
}

test_a_report_neither_replaces_data_nor_outlives_its_run() {
    pair 'i8 1 = 1' 'i8 1 = 1'
    cp a.h5 kept
    expect_exit 2 ferry diff --json a.h5 a.h5 b.h5
    cmp a.h5 kept
    echo mine >mine
    for flag in --json --junit; do
        is_trouble $flag mine
        expect_output "mine exists, and ferry diff did not make it"
        expect_equal "$(<mine)" mine
    done
    matches --json r.json
    is_trouble --json r.json a.h5
    [[ ! -e r.json ]]
    is_trouble --json no/such/r.json
    matches --json /dev/stdout
    expect_json "$OUTPUT" verdict=match
}

test_a_plot_is_drawn_for_each_dataset_that_differs() {
    h5 a.h5 '/same f64 9x9 = 1' '/../x f64 9x9 = 1'
    h5 b.h5 '/same f64 9x9 = 1' '/../x f64 9x9 = 1' '/../x write 2x3 2x2 = 2'
    differs --plot maps
    local maps=(maps/*)
    expect_equal "${#maps[@]}" 1
    expect_output "plotted in ${maps[0]}"
    expect_equal "$(head -c 4 "${maps[0]}" | tail -c 3)" PNG
    differs --plot maps
    echo mine >"${maps[0]}"
    is_trouble --plot maps
    expect_equal "$(cat "${maps[0]}")" mine
}

test_any_at_sign_of_an_exclusion_may_be_part_of_a_name() {
    h5 a.h5 "/x f64 1 = 1" "/x@made@site i32 1 = 1" "/t@Meta hard /x"
    h5 b.h5 "/x f64 1 = 1" "/x@made@site i32 1 = 2" "/t@Meta hard /x"
    differs -A /x
    matches -A /x -A /t@Meta
    matches -A /x@made@site -A /t@Meta@made@site
    matches -A @made@site
    differs -A /x@made -A /t
}

test_a_group_with_many_paths_is_compared_once_for_each_case_of_the_rules() {
    local links=() step
    for step in {1..1100}; do
        links+=("/step$step/mesh hard /mesh")
    done
    h5 a.h5 "/mesh/x f64 1 = 1" "/u f64 1 = 1" "/timers f64 1 = 1" "${links[@]}"
    h5 b.h5 "/mesh/x f64 1 = 2" "/u f64 1 = 1" "/timers f64 1 = 2" "${links[@]}"
    matches -E /timers -E '/**/x'
    differs -E /timers -E /mesh/x -E '/step?/mesh/x' -E '/step??*[0-8]/*/x' -E '/step??/mesh/x'
    expect_output /step109/mesh/x
}

test_h5diffs_ways_of_opening_a_file_are_accepted_if_they_read_the_same() {
    pair "f64 1 = 1" "f64 1 = 2"
    differs --page-buffer-size=4096 --no-compact-subset --vfd-name-1 sec2 --vfd-value-2=1 \
        --vol-name-1=native --vol-value-2 0
    is_trouble --vfd-name-1 onion --vfd-info-1 2
    is_trouble --vol-name-2 daos
}

run_tests "$@"
