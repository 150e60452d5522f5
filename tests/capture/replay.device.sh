#!/usr/bin/env bash
# Launches are captured and replayed on one device. Each kind passes with its port, and fails with a
# planted fault that shows only if the capture holds the right bytes.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

test_a_capture_holds_the_memory_and_constants_of_its_own_launch() {
    capture 0 relax --kernel relax --launch 1,3-4
    expect_output "CAPTURED 3 launches in c"
    expect_files c relax.launch-{1,3,4}.capture
    replay 0 relax c
    expect_output "MATCH    3 captures: 1,536 values, bit-identical"
    replay 1 wrong_late c
    expect_output "DIFFERS  c/relax.launch-4.capture: 1 of 512 values" \
        "first at relax, launch 4: field.next[17]  C++ 49.6197509765625  Rust 50.6197509765625"
    expect_json verdict.json verdict=differs captures.{0,1}.verdict=match \
        captures.2.{verdict=differs,launch=4,kernel=relax} first_divergence.launch=4
}

test_capturing_leaves_the_programs_results_alone() {
    expect_exit 0 ferry run --device "$DEVICE" -- "$PROGRAM" relax rows sums range
    local plain
    plain=$(grep checksum "$OUTPUT")
    capture 0 "relax rows sums range" --kernel={relax,scale_rows,add_up,count_down}
    expect_equal "$(grep checksum "$OUTPUT")" "$plain"
    replay 0 relax,scale_rows,add_up,count_down c
    expect_output "MATCH    4 captures"
}

test_pointers_in_device_memory_are_followed() {
    capture 0 rows --kernel scale_rows
    replay 1 wrong_rows c
    expect_output "rows[0][0]  C++ 3  Rust 1"
}

test_every_repeat_starts_from_the_saved_variables() {
    capture 0 sums --kernel add_up --launch 1-2
    replay 0 wrong_start c/add_up.launch-1.capture --repeat 3
    replay 1 wrong_start c/add_up.launch-2.capture --repeat 3
    expect_output ": 4 of 4 values" "totals[0]  C++ 6370  Rust 3185"
    expect_json verdict.json captures.0.kernels.0.launches=3
}

test_a_buffer_of_several_pieces_is_compressed() {
    capture 0 large --kernel count_down
    (($(wc -c <c/count_down.launch-1.capture) < 100000)) || fail "it is not compressed"
    replay 0 count_down c
    expect_output "2,500,000 values, bit-identical"
}

test_a_shadow_saves_the_first_launch_that_differs() {
    expect_exit 0 ferry run --device "$DEVICE" -- "$PROGRAM" relax
    local plain
    plain=$(grep checksum "$OUTPUT")
    expect_exit 1 ferry verify --device "$DEVICE" --shadow --capture c --kernels "$PORTS" \
        --only wrong_late -- "$PROGRAM" relax
    expect_output "launch 4: field.next[17]" "saved as c/relax.launch-4.capture" "$plain"
    expect_files c relax.launch-4.capture
    replay 1 wrong_late c
    expect_output "launch 4: field.next[17]  C++ 49.6197509765625  Rust 50.6197509765625"
    replay 0 relax c
}

test_a_shadow_saves_the_bytes_from_before_the_launch() {
    expect_exit 0 ferry run --device "$DEVICE" --shadow --capture c --kernels "$PORTS" \
        --only wrong_start,relax -- "$PROGRAM" relax sums
    expect_files c add_up.launch-2.capture
    replay 1 wrong_start c
    expect_output "totals[0]  C++ 6370  Rust 3185"
}

test_a_panic_is_a_difference() {
    capture 0 relax --kernel relax
    replay 1 wrong_bounds c
    expect_output "first at relax, launch 1" "ports.rs:"
}

test_a_tolerance_applies() {
    capture 0 relax --kernel relax --launch 4
    replay 1 wrong_late c --abs 0.5
    replay 0 wrong_late c --abs 1
    expect_output "1 of them only within the tolerance" "abs 1 (from --abs)"
}

test_only_a_gpu_gives_times() {
    capture 0 relax --kernel relax
    replay 0 relax c
    if [[ $DEVICE == gpu ]]; then
        grep -qE 'capture: C\+\+ [0-9.]+ us, Rust [0-9.]+ us' "$OUTPUT" || fail "it gave no times"
    else
        expect_no_output " us"
    fi
}

test_ranks_can_be_chosen() {
    expect_exit 0 ferry capture --device "$DEVICE" --kernel relax --launch 4 --ranks 1-2 -o c -- \
        mpirun -n 3 "$PROGRAM" relax
    expect_files c relax.launch-4.rank-{1,2}.capture
    replay 1 wrong_late c/*.rank-2.capture
    expect_output "first at relax, launch 4, rank 2: field.next[17]"
}

test_a_launch_in_a_graph_is_captured() {
    capture 0 graph --kernel count_down
    replay 0 count_down c
}

run_tests "$@"
