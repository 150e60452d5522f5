#!/usr/bin/env bash
# What the translator makes of threads that work together.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

PORT=$BUILD/tests/port/threads-port

set_up_script() {
    [[ -d $PORT ]] || skip "ferry was built without Clang"
}

# body FUNCTION
body() {
    sed -n "/^pub fn $1(/,/^}/p" "$PORT/src/threads.rs" | grep .
}

test_only_lockstep_gets_warp_syncs() {
    body finish_in_step >lockstep
    body two_sums >barriers
    expect_in lockstep "warp::ALL.sync();"
    expect_in barriers "block::barrier();"
    expect_not_in barriers "warp::"
}

test_only_lockstep_is_reported_as_a_race() {
    json_lines "$PORT/ferry.port" >lines
    awk -F= '/^kernels\.[0-9]+\.port=/ { port = $2 } /no __syncwarp/ { print port }' lines >racy
    expect_equal "$(xargs <racy)" "among_some_lanes lockstep_sum nested_maximum"
}

test_a_port_that_lacks_a_barrier_differs() {
    {
        echo 'use ferry::prelude::*; #[kernel]'
        body lockstep_sum | sed '0,/block::barrier();/s///'
        body finish_in_step
    } >wrong.rs
    expect_exit 0 ferry build wrong.rs -o wrong.ptx
    expect_exit 1 ferry verify --device cpu --shadow --kernels wrong.ptx -- "$BUILD/tests/port/threads"
    expect_output DIFFERS lockstep_sum
}

run_tests "$@"
