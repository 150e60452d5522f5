#!/usr/bin/env bash
# The choices that ferry build --like stores: later builds, edits, and files that are not right.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

HERE=$ROOT/tests/like
PROGRAM=$BUILD/tests/like/cases-shared

copy_port() {
    cp "$BUILD"/tests/like/cases.{rs,choices} .
}

# verify STATUS [PROGRAM]
verify() {
    expect_exit "$1" ferry verify --device cpu --shadow --kernels k.ptx -- "${2:-$PROGRAM}"
}

test_a_later_build_needs_no_program() {
    cp "$HERE/cases.rs" .
    expect_exit 0 ferry build --like "$PROGRAM" cases.rs -o first.ptx
    expect_no_output warning
    expect_exit 0 ferry build cases.rs -o k.ptx
    expect_no_output warning
    cmp first.ptx k.ptx
}

test_an_edit_keeps_the_choices_that_still_apply() {
    copy_port
    sed -i -e '1a // A further line.' -e 's/\bkeep\b/share/' -e 's/\bcurrent\b/centre/' \
        -e 's/let s = v \* v \* 0.5 + e \* d;/let s = e * d + v * v * 0.5;/' cases.rs
    expect_exit 0 ferry build cases.rs -o k.ptx
    expect_no_output warning
    verify 0
}

test_a_new_sum_is_named_and_its_bug_is_not_hidden() {
    local line
    copy_port
    sed -i 's/o\[i\] = keep \* z;/o[i] = keep * z + b * 1e-9;/' cases.rs
    line=cases.rs:$(grep -n 1e-9 cases.rs | cut -d : -f 1)
    expect_exit 0 ferry build cases.rs -o k.ptx
    expect_output "damp may not round as its original does" "$line: a sum: no stored choice"
    expect_no_output "fluxes may not"
    expect_exit 0 ferry build --like "$PROGRAM" cases.rs -o k.ptx
    expect_output "$line: a sum: no operation of the original"
    verify 1
    expect_output "DIFFERS  damp" "$line: C++ "
}

test_version_1_still_builds_also_with_a_bom_and_crlf() {
    cp "$HERE/cases.rs" .
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$HERE/version-1/cases.choices"; } >cases.choices
    expect_exit 0 ferry build cases.rs -o k.ptx
    verify 0
}

test_a_file_that_is_not_right_is_refused_and_kept() {
    local edit
    cp "$HERE/cases.rs" .
    for edit in '1s/1/2/|is not of version 1' '/^end/d|is cut short' \
        '5s/^/x/|cases.choices:5: this is not a line' '1s/.*/my notes/|If it is a file of yours'; do
        sed "${edit%|*}" "$HERE/version-1/cases.choices" | tee before >cases.choices
        expect_exit 2 ferry build --like "$PROGRAM" cases.rs -o k.ptx
        expect_output "${edit#*|}"
        cmp before cases.choices
    done
}

test_a_program_without_ptx_gets_the_flag_that_it_needs() {
    cp "$HERE/separate.rs" .
    nvcc -rdc=true -gencode arch=compute_80,code=sm_80 -c "$HERE/separate.cu" -o app.o
    expect_exit 2 ferry build --like app.o separate.rs -o k.ptx
    expect_output "-gencode arch=compute_80,code=compute_80"
    [[ ! -e separate.choices && ! -e k.ptx ]] || fail "it left a file"
}

test_a_call_into_another_file_of_an_rdc_program() {
    cp "$HERE/separate.rs" .
    nvcc -rdc=true -DCALLEE -c "$HERE/separate.cu" -o callee.o
    nvcc -rdc=true -cudart shared "$HERE/separate.cu" callee.o -o app
    ferry build separate.rs -o k.ptx
    verify 1 ./app
    expect_output "written by block [0, 0, 0], thread" "separate.rs:13: C++ " "only by FMA fusion"
    expect_exit 0 ferry build --like app separate.rs -o k.ptx
    expect_no_output warning
    verify 0 ./app
}

run_tests "$@"
