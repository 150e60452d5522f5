#!/usr/bin/env bash
# The launchers of ferry build --cudarc, in a Rust program. TEST_CUDARC_HOST names a build of host.rs
# with the real cudarc; the usual one has a stand-in for it.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

HOST=${TEST_CUDARC_HOST:-$BUILD/tests/cudarc/host}

# host CASE: such a program needs ferry only for the CPU device.
host() {
    if [[ $DEVICE == cpu ]]; then ferry run --device cpu -- "$HOST" "$@"; else "$HOST" "$@"; fi
}

holds() {
    expect_exit 0 host "$1"
    expect_output "finished $1"
}

test_the_grid_covers_what_is_written() { holds grids; }
test_every_kind_of_buffer_arrives() { holds buffers; }
test_awkward_names_and_layouts_arrive() { holds names; }
test_half_precision_arrives() { holds halves; }
test_an_unsafe_launcher_passes_raw_pointers() { holds raw; }
test_an_unsound_launch_is_refused() { holds refusals; }
test_clusters_and_grid_barriers_get_their_kind_of_launch() { holds groups; }
test_a_panic_keeps_its_message() { holds assertion; }

test_launches_on_several_streams_keep_their_order() { holds streams; }

test_a_panic_reaches_the_host_with_its_place() {
    holds index
    expect_output "vector_add panicked at " "kernels.rs:9: index out of bounds: the index is 299" \
        "the length is 299, in block [1, 0, 0], thread [43, 0, 0]"
}

run_tests "$@"
