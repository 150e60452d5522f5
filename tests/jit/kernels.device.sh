#!/usr/bin/env bash
# Kernels that a program compiles with NVRTC, and kernels that were linked with -rdc.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

export FERRY_KERNELS=$BUILD/tests/jit/ports.ptx FERRY_DEVICE=$DEVICE

# right_passes_and_wrong_fails COMMAND...: in the job, and in a replay of its capture.
right_passes_and_wrong_fails() {
    expect_exit 0 ferry verify --shadow --only right -- "$@"
    expect_output "last 96.5" "1 of 1 launch"
    expect_exit 1 ferry verify --shadow --only wrong -- "$@"
    expect_exit 0 ferry capture --kernel step -o saved -- "$@"
    expect_exit 0 ferry replay saved --only right --vary 4
    expect_exit 1 ferry replay saved --only wrong
    expect_output "a[0]" "3.5" "3.25"
}

# The CPU device runs a capture from a GPU too, if it has PTX.
replays_and_is_proved_on_the_cpu_device() {
    export FERRY_DEVICE=cpu
    expect_exit 0 ferry replay saved --only right
    expect_exit 0 ferry prove saved --only right
    expect_exit 1 ferry prove saved --only wrong
}

compiling() {
    [[ -x $BUILD/tests/jit/compiling ]] || skip "this toolkit has no NVRTC"
    right_passes_and_wrong_fails "$BUILD/tests/jit/compiling" "$1"
}

test_ptx_from_nvrtc() {
    compiling ptx
    replays_and_is_proved_on_the_cpu_device
}

test_machine_code_from_nvrtc() {
    compiling cubin
}

test_pieces_from_nvrtc_that_the_driver_links() {
    compiling linked
}

test_a_worker_beside_a_rank_that_has_the_driver_and_never_starts_it() {
    [[ -x $BUILD/tests/jit/compiling ]] || skip "this toolkit has no NVRTC"
    # shellcheck disable=SC2016 # the ranks' shells expand these
    local job=(mpirun -n 2 sh -c '[ $OMPI_COMM_WORLD_RANK = 0 ] || exec "$0" ptx worker; "$0"; true'
        "$BUILD/tests/jit/compiling")
    expect_exit 0 ferry verify --shadow --only right -- "${job[@]}"
    expect_output "rank 0 of 2 used no CUDA"
    expect_exit 1 ferry verify --shadow --only wrong -- "${job[@]}"
}

test_files_that_were_linked_with_rdc() {
    right_passes_and_wrong_fails "$(cuda_program tests/jit/separate)"
    replays_and_is_proved_on_the_cpu_device
}

test_files_with_rdc_and_no_machine_code() {
    right_passes_and_wrong_fails "$(cuda_program tests/jit/virtual)"
}

run_tests "$@"
