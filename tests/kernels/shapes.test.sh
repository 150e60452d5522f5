#!/usr/bin/env bash
# What the device API promises of the instructions, where results cannot show it.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

# count KERNEL PATTERN: the lines of that entry of shapes.ptx that match.
count() {
    sed -n "/\.entry $1(/,/^}/p" "$BUILD/tests/kernels/shapes.ptx" >"$OUTPUT"
    [[ -s $OUTPUT ]] || echo "there is no $1"
    matching -cE "$2" "$OUTPUT"
}

test_unroll_hints_set_the_copies_of_a_loop_body() {
    expect_equal "$(count rolled fma) $(count by_three fma) $(count unrolled fma)" "1 3 300"
}

test_vectors_move_whole_and_launch_bounds_reach_the_driver() {
    expect_equal "$(count wide 'ld\.global.*\.v[24]')" 2
    expect_equal "$(count wide 'ld\.global\.nc')" 1
    expect_equal "$(count wide 'st\.global\.v[24]')" 1
    expect_equal "$(count wide '\.maxntid 128|\.minnctapersm 4')" 2
}

test_a_barrier_under_a_flag_that_is_tested_twice_is_accepted_and_not_copied() {
    expect_equal "$(count flag_twice 'bar(rier)?\.')" 2
}

test_atomics_keep_their_scope() {
    expect_equal "$(count scopes 'atom.*\.cta\.') $(count scopes 'atom.*\.sys\.')" "1 1"
}

test_a_tile_that_was_never_written_is_still_read_and_checked() {
    expect_equal "$(count unwritten_tile 'ld\.shared')" 1
    (($(count unwritten_tile 'setp.*, [67];') > 0))
}

test_an_in_place_source_is_read_again_after_a_write() {
    expect_equal "$(count in_place 'ld\.global\.[bf]32') $(count in_place 'ld\.global\.nc')" "2 0"
}

test_a_guarded_stencil_has_no_checks_left() {
    expect_equal "$(count stencil 'ld\.global') $(count stencil 'trap|call|ferry_panic')" "4 0"
}

test_the_assembler_accepts_all_of_it() {
    expect_exit 0 nvcc -cubin -arch=sm_90 -o shapes.cubin "$BUILD/tests/kernels/shapes.ptx"
    expect_exit 0 nvcc -cubin -arch=sm_90 -Xptxas -O0 -o port.cubin "$BUILD/tests/kernels/port.ptx"
}

run_tests "$@"
