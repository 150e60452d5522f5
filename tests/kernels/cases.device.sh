#!/usr/bin/env bash
# The device API: each Rust kernel of port/ must leave what its C++ original does.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

CASES=$(cuda_program tests/kernels/cases)
SWAP=(ferry run --device "$DEVICE" --kernels "$BUILD/tests/kernels/port.ptx" --results results)

# run_both GROUP FLAG...: leaves what the buffers held in the files original and ported.
run_both() {
    local group=$1
    shift
    ferry run --device "$DEVICE" --results baseline -- "$CASES" "$group" >original 2>"$OUTPUT"
    "${SWAP[@]}" "$@" -- "$CASES" "$group" >ported 2>"$OUTPUT"
    json_lines results/*.record.json >record
    expect_equal "$(sed -n 's/\.swaps=/ /p' record)" "$(sed -n 's/\.launches=/ /p' record)"
}

# expect_same GROUP KERNELS: on the CPU device, the ports are also checked for races.
expect_same() {
    local check=()
    [[ $DEVICE == gpu ]] || check=(--check)
    run_both "$1" "${check[@]}"
    expect_equal "$(grep -c '\.swaps=[1-9]' record)" "$2"
    diff original ported >"$OUTPUT" || fail "the ports differ from the originals"
}

expect_tracks() {
    expect_equal "$(sed -n 's/.*\.track=//p' record | sort -u | xargs)" "$1"
}

# expect_panic FAULT COMMENT TEXT...: the report names the line of faults.rs with that comment.
expect_panic() {
    local line
    line=$(grep -n "// $2\$" "$ROOT/tests/kernels/port/src/faults.rs" | cut -d: -f1)
    expect_exit 125 timeout 60 "${SWAP[@]}" -- "$CASES" fault "$1"
    expect_output "faults.rs:$line" "${@:3}"
}

expect_refusal() {
    expect_exit 125 "${SWAP[@]}" -- "$CASES" fault "$1"
    expect_output "${@:2}"
}

test_a_wrong_port_is_noticed() {
    run_both control
    expect_equal "$(diff original ported | grep '^>' || true)" "> wrong buffer 0 [2] 00000002"
}

test_every_way_to_pass_a_buffer() {
    expect_same buffers 14
    expect_tracks "mixed safe"
    expect_equal "$(grep -c track=mixed record)" 2
}

test_every_mapping() {
    expect_same views 11
    expect_tracks safe
}

test_tiles_reductions_and_scans() {
    expect_same blocks 6
    expect_tracks safe
}

test_unordered_memory_barriers_and_owners() {
    expect_same unordered 9
    expect_tracks safe
}

test_shared_elements_stay_within_their_checks() {
    expect_refusal two_threads_a_place "gives this element to another thread" unordered.rs
    expect_refusal rows_that_meet "gives this element to another thread" "thread (6, 0, 0)"
    expect_refusal half_a_pair "gives this element to another thread"
    expect_refusal misaligned_pair "not aligned for the type"
    expect_refusal before_the_rest "index out of bounds" "the length is 120"
    expect_refusal past_the_rest "index out of bounds" "the length is 2"
    expect_refusal short_dynamic_memory "index out of bounds" unordered.rs
    expect_refusal misaligned_cast "not aligned for the type"
    expect_refusal unordered_over_input "error is written, and overlaps order"
}

test_maths_gives_the_bits_of_cuda() {
    expect_same maths 4
}

test_raw_primitives() {
    expect_same primitives 10
    expect_tracks "mixed raw"
}

test_textures() {
    expect_same textures 1
}

test_printf() {
    expect_same printing 1
    expect_equal "$(<ported)" $'100% plain\n-7  2.50 q 1099511627776 text ff 2.500000e+00|-5  |'
}

test_a_failed_bounds_check_says_where_and_hangs_no_barrier() {
    expect_exit 0 "${SWAP[@]}" -- "$CASES" fault 99
    OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 expect_panic 0 "a slice" "rank 3" faulty \
        "is 130, and the length is 128" "block (1, 0, 0)" "thread (36, 0, 0)"
    expect_panic 1 "a written view" "is 100, and the length is 100"
    expect_panic 2 "a field" "is 16, and the length is 16"
    expect_panic 3 "a negative place" "is -128, and the length is 8"
    expect_panic 4 "a halo" "is 2, and the length is 2"
    expect_panic 9 "a margin" "is -1, and the length is 12"
    expect_panic 8 "a tile" "is 64, and the length is 64"
}

test_other_panics_say_why() {
    expect_panic 5 "a window" "a window reaches outside its field"
    expect_panic 6 "an assertion" "the density is negative"
    expect_panic 7 "a division" "divide by zero"
    expect_refusal plain_launch "a barrier for the grid needs a cooperative launch"
}

test_a_view_that_shares_elements_or_leaves_its_buffer_panics() {
    expect_panic overlapping_rows "a view" "the axes of a strided view overlap"
    expect_panic rows_past_the_end "a view" "a strided view reaches outside its buffer"
}

test_a_launch_that_would_make_safe_code_unsound_is_refused() {
    expect_refusal extra_axis "threads along z"
    expect_refusal flat_on_a_plane "threads along y"
    expect_refusal negative_extents "nx is -8"
    expect_refusal extents_that_read_alike "is -2, and must be at least 0"
    expect_refusal inferred_rank "the type of a view depends on its use"
    expect_refusal shifted_in_place "to is written, and overlaps from"
    expect_refusal atomics_over_input "sums is written, and overlaps x"
    expect_refusal short_inner_buffer "pressure is 64 elements long"
}

run_tests "$@"
