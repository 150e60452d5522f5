#!/usr/bin/env bash
# A difference names its element, its thread, and the line at which the port parts from the original.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# differs PORTS KERNEL
differs() {
    expect_exit 1 ferry verify --device "$DEVICE" --shadow --only "$2" --json verdict.json \
        --kernels "$BUILD/tests/like/$1.ptx" -- "$(cuda_program tests/like/cases)"
}

# line_of FILE TEXT: "FILE:N: C++ ", for the line that has the text.
line_of() {
    echo "$1:$(grep -nF -- "$2" "$ROOT/tests/like/$1" | cut -d : -f 1): C++ "
}

test_a_slipped_bracket() {
    differs wrong bracket
    expect_output "flux[[17, 3], field 1]  C++" "written by block [1, 1, 0], thread [1, 1, 0]" \
        "$(line_of wrong.rs 'BUG == 0')" "the formulas differ"
    expect_no_output unexplained --like
    json_lines verdict.json >values
    expect_in values "first_divergence.thread=block [1, 1, 0], thread [1, 1, 0]" "wrong.rs:"
}

test_the_greater_for_the_lesser() {
    differs wrong greater
    expect_output "flux[[0, 0], field 0]" "$(line_of wrong.rs 'BUG == 1')min(" "Rust max("
}

test_a_wrong_neighbour() {
    differs wrong neighbour
    expect_output "$(line_of wrong.rs 'BUG == 2')reads " "Rust reads "
}

test_a_wrong_argument_comes_before_the_function_that_takes_it() {
    differs wrong argument
    expect_output "$(line_of wrong.rs 'BUG == 3')"
}

test_a_store_that_is_left_out() {
    differs wrong unwritten
    expect_output "written by block [1, 1, 0], thread [1, 1, 0] in C++, and no thread in Rust"
}

test_a_sum_that_only_the_port_fuses() {
    differs modelled damp
    expect_output "$(line_of cases.rs 'let keep')1 - " "Rust fma(" "differs only by FMA fusion" \
        "ferry build --like"
}

run_tests "$@"
