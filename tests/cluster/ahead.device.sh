#!/usr/bin/env bash
# A kernel file from ferry build --arch sm_80,sm_90.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

AHEAD=$BUILD/tests/cluster/heat3d-arch.ptx
PLAIN=$BUILD/tests/toolchain/heat3d.ptx
HEAT3D=(mpirun -n 1 "$(cuda_program legacy/heat3d/heat3d)" --size 12 --steps 10)

test_it_is_bit_identical_and_has_the_ports_of_the_plain_file() {
    expect_exit 0 ferry verify --device "$DEVICE" --kernels "$AHEAD" --output heat.h5 \
        --results ahead -- "${HEAT3D[@]}"
    expect_output bit-identical
    expect_exit 0 ferry verify --device "$DEVICE" --kernels "$PLAIN" --output heat.h5 \
        --results plain --baseline ahead -- "${HEAT3D[@]}"
    codes=$(json_lines ahead/verdict.json | grep 'ports\.[0-9]*\.code=')
    expect_equal "$(json_lines plain/verdict.json | grep 'ports\.[0-9]*\.code=')" "$codes"
}

# compiled_after FLAG...: how many modules the driver has compiled and cached, after one more run.
compiled_after() {
    expect_exit 0 ferry run "$@" -- "${HEAT3D[@]}"
    find "$CUDA_CACHE_PATH" -mindepth 2 -type f | wc -l
}

test_the_driver_compiles_nothing_for_it() {
    [[ $DEVICE == gpu ]] || skip "the CPU device always runs the PTX"
    [[ $(nvidia-smi --query-gpu=compute_cap --format=csv,noheader) == @(8.?|9.0)* ]] ||
        skip "the file has no code for this GPU"
    unset CUDA_CACHE_DISABLE CUDA_FORCE_PTX_JIT
    export CUDA_CACHE_PATH=$PWD/cache
    mkdir cache
    own=$(compiled_after) # the program's own kernels
    ahead=$(compiled_after --kernels "$AHEAD" --results ahead)
    expect_equal "$ahead" "$own"
    [[ $(json_lines ahead/*.record.json) == *swaps=10* ]] || fail "step was not swapped"
    plain=$(compiled_after --kernels "$PLAIN")
    ((plain > own)) || fail "the cache does not show that the plain file was compiled"
}

run_tests "$@"
