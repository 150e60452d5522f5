#!/usr/bin/env bash
# The launchers of ferry build --header, in a plain driver-API program.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

holds() {
    expect_exit 0 ferry run --device "$DEVICE" -- "$BUILD/tests/toolchain/launchers" \
        "$BUILD/tests/toolchain/launchers.ptx" "$1"
    expect_output "finished $1"
}

test_the_grid_covers_what_is_written() { holds infer; }
test_every_kind_of_parameter_arrives() { holds pass; }
test_an_unsound_launch_is_refused() { holds refuse; }

run_tests "$@"
