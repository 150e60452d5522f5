#!/usr/bin/env bash
# The module that a replay makes of -rdc units, for a GPU that their machine code does not fit.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_ptxas_takes_the_joined_units() {
    local compile=(nvcc -rdc=true -ptx -arch=sm_80 "$ROOT/tests/jit/separate.cu")
    "${compile[@]}" -o caller.ptx
    "${compile[@]}" -DCALLEE -o callee.ptx
    "$BUILD/tests/jit/join" caller.ptx >alone.ptx
    expect_exit 255 nvcc -cubin -arch=sm_90 alone.ptx
    "$BUILD/tests/jit/join" caller.ptx callee.ptx >joined.ptx
    expect_exit 0 nvcc -cubin -arch=sm_90 joined.ptx
}

run_tests "$@"
