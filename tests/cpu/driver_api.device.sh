#!/usr/bin/env bash
# The driver API behaves alike on the CPU device and on a GPU. The cases are in driver_api.c.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

holds() {
    expect_exit 0 ferry run --device "$DEVICE" -- "$BUILD/tests/cpu/driver_api" "$1"
    expect_output finished
}

test_parameters_pass_one_by_one_or_packed() { holds launches; }
test_kernel_and_function_handles_are_distinct() { holds handles; }
test_a_function_belongs_to_its_context() { holds contexts; }
test_address_ranges_are_exact() { holds addresses; }
test_malformed_ptx_fills_the_error_log() { holds bad_ptx; }
test_entry_points_follow_the_version_and_the_stream_flag() { holds versions; }

run_tests "$@"
