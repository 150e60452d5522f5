#!/usr/bin/env bash
# The fast float policy beside --use_fast_math, and the parameters that are hardest to pass.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

PAIRS=$(cuda_program tests/toolchain/pairs)

# compare GROUP KERNELS [FILE]: leaves in $OUTPUT the values that the ports change.
compare() {
    ferry run --device "$DEVICE" -- "$PAIRS" "$1" >original
    ferry run --device "$DEVICE" --results results \
        --kernels "${3:-$BUILD/tests/toolchain/pairs.ptx}" -- "$PAIRS" "$1" >ported
    expect_equal "$(json_lines results/*.record.json | grep -c '\.swaps=1$')" "$2"
    diff original ported >"$OUTPUT"
}

expect_same() {
    compare "$@" || fail "the ports differ from the originals"
}

test_fast_division_gives_the_bits_of_nvcc() {
    expect_same quotients 1
}

test_so_does_each_function_of_the_maths_library() {
    expect_same maths 4
}

test_a_port_of_another_policy_does_not() {
    ! compare maths 4 "$BUILD/tests/kernels/port.ptx" || fail "the policies give the same bits"
}

test_128_bit_integers_are_passed_and_cast() {
    expect_same casts 1
}

test_a_struct_may_be_over_aligned_or_take_32_kilobytes() {
    expect_same large 1
    grep -q 'large buffer 0 \[3\] c059000000000000' ported # -100
}

run_tests "$@"
