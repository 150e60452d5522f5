#!/usr/bin/env bash
# The C API.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

HERE=$BUILD/tests/link

expect_statuses() {
    expect_exit 0 "$@" "$HERE/api" "$HERE/triad.ptx" "$HERE/ports.ptx"
    expect_output "no context 8" "no file 1" "no kernel 1" "too few 3" "overlap 3" "right 0" \
        "last 1785" "The nearest that it has is triad" "ports.rs:"
    expect_equal "$(grep -cx 'panic 9' "$OUTPUT")" 2
}

test_each_mistake_has_its_status_and_the_context_outlives_them() {
    [[ $DEVICE == gpu ]] || export LD_LIBRARY_PATH=$BUILD/lib/ferry/cpu
    expect_statuses
}

test_it_also_works_under_ferry_run() {
    expect_statuses ferry run --device "$DEVICE" --
}

run_tests "$@"
