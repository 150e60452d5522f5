#!/usr/bin/env bash
# Ports whose calls stay C++, which the build has translated from libraries.cu.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

PORT=$BUILD/tests/calls/port

set_up_script() {
    [[ -d $PORT ]] || skip "ferry was built without Clang"
}

test_each_port_has_its_originals_bits() {
    expect_exit 0 ferry run --device "$DEVICE" --shadow --kernels "$PORT/target/port.ptx" -- \
        "$BUILD/tests/calls/libraries"
    expect_equal "$(grep -c ": 1 of 1 launches compared here, and 0 differed" "$OUTPUT")" 9
}

test_none_that_calls_cpp_is_taken_for_safe_rust() {
    expect_equal "$(json_lines "$PORT/ferry.port" | sed -nE 's/^kernels\.[0-9]+\.(port|track)=//p' | xargs)" \
        "draw calls draw_anywhere calls load_by_pointer unsafe named calls no_copies unsafe \
scan_warps calls shared_by_reference unsafe sort_and_scan calls standard owned"
    expect_equal "$(grep -cE '^// ferry: kernel \w+ contract mixed ' "$PORT/target/port.ptx")" 8
    expect_in "$PORT/target/port.ptx" \
        '// ferry: calls "block_radix_sort_sort, block_scan_inclusive_sum, block_merge_sort_strategy_sort" '
    expect_json "$PORT/ferry.port" calls.0=gas::flux
}

run_tests "$@"
