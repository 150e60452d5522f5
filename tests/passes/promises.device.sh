#!/usr/bin/env bash
# The whole pipeline keeps Rust's promises. The buffer `a` of each kernel holds 0 to 19.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

KERNELS=$BUILD/tests/passes/promises.ptx

# launch STATUS KERNEL X Y: on the CPU device, a stray access is noticed too.
launch() {
    local check=()
    [[ $DEVICE == gpu ]] || check=(--check)
    expect_exit "$1" ferry run --device "$DEVICE" "${check[@]}" --kernels "$KERNELS" --only "$2" -- \
        "$(cuda_program tests/passes/promises)" "${@:2}"
    expect_no_output "check: "
}

# expect_result KERNEL X Y RESULT
expect_result() {
    launch 0 "${@:1:3}"
    expect_output "result $4."
}

# expect_panic KERNEL X Y MESSAGE: at the line whose comment is the kernel's name.
expect_panic() {
    launch 125 "${@:1:3}"
    expect_output "promises.rs:$(grep -n "// $1\$" "$ROOT/tests/passes/promises.rs" | cut -d: -f1):" \
        "$4"
}

test_a_division_that_makes_an_index_keeps_its_checks() {
    expect_result remainder 27 10 10
    expect_panic remainder 27 0 "a divisor of zero"
    expect_result quotient 21 4 5
    expect_result quotient -6 -1 6
    expect_panic quotient 21 0 "divide by zero"
    expect_panic quotient -2147483648 -1 "overflow"
}

test_a_division_that_only_a_report_needs_proves_nothing() {
    expect_result report_divides 21 0 -100
    expect_panic report_divides 21 4 "the index is 5, and the length is 0"
}

test_no_load_comes_before_a_check_that_it_relies_on() {
    expect_result offset_gather 5 3 9
    expect_panic offset_gather 20 0 "the index is 20,"
    expect_panic offset_gather 2000000000 3 "the index is 2000000003,"
    expect_result empty_table 4 3 11
    expect_panic empty_table 20 3 "the index is 3, and the length is 0"
}

test_an_unrolled_gather_reports_its_first_bad_index() {
    expect_result gather_loop 20 19 171
    expect_result gather_loop 0 0 0
    expect_panic gather_loop 11 19 "the index is 11, and the length is 11"
    expect_panic gather_loop 0 19 "the index is 0, and the length is 0"
    expect_result gather_pairs 20 10 100
    expect_panic gather_pairs 9 10 "the index is 9, and the length is 9"
    expect_panic gather_pairs 1 10 "the index is 1, and the length is 1"
}

test_a_strided_loop_reaches_its_last_index_and_no_further() {
    expect_result strided_walk 19 19 63
    expect_result strided_walk 16 18 45
    expect_result strided_walk 1 1 0
    expect_panic strided_walk 18 19 "the index is 18, and the length is 18"
    expect_panic strided_walk 20 2147483647 "the index is 21, and the length is 20"
}

test_a_long_kernel_keeps_its_last_check() {
    expect_result long_walk 10 25 2430
    expect_panic long_walk 9 27 "the index is 9, and the length is 9"
    expect_panic long_walk 10 0 "divide by zero"
}

test_a_raw_pointer_near_a_read_only_buffer_sees_its_own_stores() {
    expect_result beside_variable 7 7 10708
    expect_result beyond_buffer 7 7 709
    expect_result through_buffer 7 7 708
}

test_a_packed_field_is_read_with_its_own_alignment() {
    expect_result packed_extent 41 1 42
    expect_equal "$(matching -c 'ld\.param\.[bu]32.*packed_extent_param_0+1' "$KERNELS")" 0
}

test_a_buffer_of_atomics_is_not_read_through_the_read_only_cache() {
    sed -n '/\.entry wait_for(/,/^}/p' "$KERNELS" >"$OUTPUT"
    expect_output ld.relaxed.gpu
    expect_no_output ld.global.nc
}

run_tests "$@"
