#!/usr/bin/env bash
# Captures of format version 1, made on a GPU, replay on the CPU device. They are never made again:
# every later ferry has to read them. They hold launch 4 of relax, 2 of add_up and 1 of the others.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

SAVED=$ROOT/tests/capture/version-1

# values DATASET: those in s.h5, in full, one to a line.
values() {
    h5dump -d "$1" -m %.17g -y -w 1 -o values.txt s.h5 >/dev/null
    tr -d ' ,' <values.txt | grep .
}

test_the_right_ports_match() {
    replay 0 relax,scale_rows,add_up,count_down "$SAVED" --check
    expect_output "MATCH    4 captures" "bit-identical" "on the CPU device"
    json_lines verdict.json | grep '^captures.0.captured_on=NVIDIA H' >/dev/null || fail "not from a GPU"
}

test_the_wrong_ports_differ() {
    replay 1 wrong_late,wrong_rows,wrong_start "$SAVED"
    expect_output "launch 4: field.next[17]  C++ 49.6197509765625  Rust 50.6197509765625" \
        "launch 1: rows[0][0]  C++ 3  Rust 1" "launch 2: totals[0]  C++ 6370  Rust 3185" \
        "count_down: captured, but left out"
}

test_check_finds_a_race_that_gives_the_right_values() {
    replay 0 wrong_race "$SAVED"
    replay 2 wrong_race "$SAVED" --check
    expect_output "--check found 1 fault" "race in wrong_race" "ports.rs:"
}

test_save_writes_the_buffers_before_and_after_each_kernel() {
    replay 1 wrong_late "$SAVED"/relax.* --save s.h5
    expect_output "the buffers are in s.h5"
    expect_equal "$(values /input/weights | xargs)" "0.25 0.5 0.25"
    expect_equal "$(values /arguments/step)" 4
    local old
    mapfile -t old < <(values /input/field.old)
    expect_equal "${#old[@]}" 256
    expect_equal "$(values /original/field.next | sed -n 18p)" \
        "$(awk "BEGIN { printf \"%.17g\", ${old[16]} / 4 + ${old[17]} / 2 + ${old[18]} / 4 + 4 }")"
    expect_exit 1 h5diff s.h5 s.h5 /original /port
    expect_output "1 differences found"

    replay 0 relax "$SAVED"/relax.* --save s.h5
    expect_exit 0 h5diff s.h5 s.h5 /original /port
    expect_exit 1 h5diff s.h5 s.h5 /original /input
}

test_save_keeps_the_originals_side_when_the_port_panics() {
    replay 1 wrong_bounds "$SAVED"/relax.* --save s.h5
    expect_output "but for the port's"
    expect_equal "$(h5ls s.h5 | cut -d ' ' -f 1 | xargs)" "arguments input original"
}

run_tests "$@"
