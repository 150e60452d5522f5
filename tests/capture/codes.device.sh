#!/usr/bin/env bash
# Every kernel of heat3d and euler2d is captured, and its port replayed without the program or MPI.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_heat3d_on_two_ranks() {
    expect_exit 0 ferry capture --device "$DEVICE" -o c --ranks 1 \
        --kernel={initialise,pack_face,unpack_face,step,sum_squares} -- \
        mpirun -n 2 "$(cuda_program legacy/heat3d/heat3d)" --size 12 --steps 2
    expect_exit 0 ferry replay c --device "$DEVICE" --kernels "$BUILD/tests/toolchain/heat3d.ptx"
    expect_output "MATCH    5 captures" "bit-identical"
    expect_exit 1 ferry replay c --device "$DEVICE" --only step \
        --kernels "$BUILD/tests/toolchain/heat3d-wrong.ptx"
    expect_output "first at step, launch 1, rank 1: next[["
}

test_euler2d_with_its_templates_and_no_launcher() {
    expect_exit 0 ferry capture --device "$DEVICE" -o c \
        --kernel={initialise,primitives,signal_speed,reflect,flux,update} -- \
        "$(cuda_program legacy/euler2d/euler2d)" --nx 20 --ny 14 --steps 1
    expect_output "c/flux_0.launch-1.capture" "c/flux_1.launch-1.capture"
    expect_exit 0 ferry replay c --device "$DEVICE" --kernels "$BUILD/tests/legacy/euler2d.ptx"
    expect_output "MATCH    9 captures" "bit-identical"
}

run_tests "$@"
