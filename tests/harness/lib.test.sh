#!/usr/bin/env bash
# The harness itself: no check is empty, no failure is lost, and every skip is seen.
# shellcheck disable=SC2016 # the scripts under test expand these
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# script LINE...: writes area/some.test.sh.
script() {
    mkdir -p area
    printf '%s\n' ". ${ROOT@Q}/tests/lib.sh" "$@" 'run_tests "$@"' >area/some.test.sh
}

# runs STATUS [ARGUMENT...]: runs it, with the file skips as its list if there is one.
runs() {
    local list=
    [[ ! -e skips ]] || list=$PWD/skips
    expect_exit "$1" env TEST_BUILD="$BUILD" TEST_SKIPS="$list" bash area/some.test.sh "${@:2}"
}

passes() {
    script "test_it() { $1; }"
    runs 0
    grep -qx "1 passed, 0 failed, 0 skipped" "$OUTPUT"
}

# fails BODY MESSAGE: with grep, which holds even if the checks under test do not.
fails() {
    script "test_it() { $1; true; }"
    runs 1
    grep -qx "0 passed, 1 failed, 0 skipped" "$OUTPUT"
    grep -qF -- "$2" "$OUTPUT"
}

test_checks_that_hold_pass() {
    passes 'expect_exit 0 printf "a*\nb\0c\n"; expect_output "a*" $'"'*\nb'"' c; expect_no_output d "?"'
    passes 'expect_exit "[12]" false; expect_no_output a; expect_equal "$(matching -c a /dev/null)" 0'
    passes 'echo "{\"a\": [1]}" >j; expect_json j a.0=1'
}

test_checks_that_do_not_hold_fail() {
    fails 'expect_exit 0 false' "exit status 1, not 0"
    fails 'expect_exit 0 echo a; expect_output a b' "the output lacks: b"
    fails 'expect_equal a "*"' "got 'a', not '*'"
    fails 'echo "{\"a\": 12}" >j; expect_json j a=1' "j lacks a=1"
    fails 'echo { >j; expect_json j a=1' "j is not JSON"
    fails 'false' "status 1 at some.test.sh:2: false"
}

test_a_failure_in_a_subshell_fails_the_test() {
    fails 'expect_equal "$(cat missing)" ""' "cat missing"
    fails 'expect_equal "$(cat missing | xargs)" ""' "status 1"
    fails 'expect_equal "$(matching a missing)" ""' "status 1"
    fails 'local text=$(false)' "status 1"
    fails 'while read -r _; do :; done < <(cat missing)' "cat missing"
    fails '(expect_equal a b) 2>/dev/null || true' "got 'a', not 'b'"
    fails 'expect_equal a b & wait' "got 'a', not 'b'"
    fails 'wrong() { (expect_equal a b); }; expect_exit 1 wrong' "got 'a', not 'b'"
}

test_a_misspelt_name_fails_the_test() {
    fails 'expect_equal "$(cat $MISSPELT)" ""' "unbound variable"
    fails '! misspelt_command || fail "it passed"' "command not found"
}

test_there_is_no_output_before_a_command() {
    fails 'expect_no_output a' "no command has run"
    fails 'expect_not_in missing a' "missing cannot be read"
}

test_every_argument_is_checked() {
    fails 'expect_exit 0 echo b; expect_no_output a b' "the output has: b"
    fails 'echo b >file; expect_not_in file a b' "file has: b"
    fails 'expect_equal a a b' "two values, not 3"
}

test_a_check_of_nothing_fails() {
    fails 'expect_exit 0' "no command"
    fails 'expect_exit 0 echo a; expect_output' "no text"
    fails 'expect_exit 0 echo a; expect_output ""' "is empty"
    fails 'expect_exit 0 echo a; expect_no_output' "no text"
    fails 'echo {} >j; expect_json j' "no value"
    fails 'echo {} >j; expect_json j ""' "is not PATH=VALUE"
}

test_a_text_of_several_lines_counts_only_as_a_whole() {
    fails 'expect_exit 0 echo a; expect_output $'"'a\nb'" "the output lacks"
    fails 'echo "{\"a\": 1}" >j; expect_json j $'"'a=1\nb=2'" "j lacks"
}

test_only_skip_ends_a_test_early() {
    fails 'exit 0' "ended early"
    fails 'exit 77' "ended early"
    fails 'sh -c "exit 77"' "status 77"
    fails ': "$(false)"; skip why' "status 1"
}

test_a_skip_is_counted_even_from_a_subshell() {
    script 'test_a() { true; }' 'test_b() { skip why; }' 'test_c() { : "$(skip because)"; }'
    runs 0
    expect_output "SKIPPED  b: why" "SKIPPED  c: because" "1 passed, 0 failed, 2 skipped"
    runs 77 test_b
}

test_with_a_list_only_a_listed_test_may_skip_and_only_for_its_reason() {
    script 'test_a() { skip "no luck"; }' 'test_b() { skip "no luck"; }' 'test_c() { skip other; }'
    printf '%s\n' '# a comment' '' 'area.some.[ac]   no luck' >skips
    runs 1
    expect_output "SKIPPED  a" "lacks the line: area.some.b no luck" "0 passed, 2 failed, 1 skipped"
    script 'set_up_script() { skip "no luck"; }' 'test_a() { true; }' 'test_b() { true; }'
    runs 1 test_b
    runs 77 test_a
}

test_arguments_pick_tests_and_must_pick_one() {
    script 'test_a() { true; }' 'test_ab() { true; }' 'set_up_script() { echo set up; }'
    runs 0 a
    expect_output "set up" "2 passed"
    runs 0 test_a
    expect_output "1 passed"
    runs 1 c
    expect_output "no test is named like: c"
    runs 0 --list
    expect_equal "$(<"$OUTPUT")" $'test_a\ntest_ab'
}

test_two_tests_of_one_name_are_refused() {
    script 'test_a() { false; }' 'test_a() { true; }'
    runs 1
    expect_output "hides the first of its name: test_a"
}

test_tests_that_run_side_by_side_are_counted() {
    script 'test_a() { true; }' 'test_b() { : "$(false)"; }' 'test_c() { skip why; }'
    TEST_JOBS=2 runs 1
    expect_output "1 passed, 1 failed, 1 skipped"
}

test_ctest_shows_each_test_and_fails_a_script_that_runs_none() {
    script 'test_a() { true; }' 'test_b() { skip why; }' 'test_c() { false; }'
    echo 'test_a() { true; }' >area/idle.test.sh
    sed "s|@CMAKE_CURRENT_SOURCE_DIR@|$PWD|; s|@PROJECT_BINARY_DIR@|$BUILD|" \
        "$ROOT/tests/scripts.cmake.in" >CTestTestfile.cmake
    expect_exit 8 env -u TEST_SKIPS ctest
    expect_output "2 tests failed out of 4" "area.some.b (Skipped)" "area.some.c (Failed)" \
        "area.idle (Failed)"
}

run_tests "$@"
