#!/usr/bin/env bash
# cg, whose own kernels are ported while cuBLAS and NCCL run beside them.
# shellcheck source=physics.sh
. "$(dirname "$0")/physics.sh"

CG=$BUILD/legacy/cg/cg
PORT=$BUILD/tests/legacy/cg.ptx

need_cublas() {
    [[ $DEVICE == gpu ]] || skip "cuBLAS needs a GPU"
    [[ -e $CG ]] || skip "cg was not built, for lack of cuBLAS"
}

test_it_converges_to_the_known_solution() {
    need_cublas
    simulate cg 2 --size 64
    expect_between "the error" 0 "$(printed error)" 1000000
}

test_the_ports_give_the_same_bits_in_a_graph_and_on_two_ranks() {
    need_cublas
    local ranks
    for ranks in 1 2; do
        expect_exit 0 ferry verify --kernels "$PORT" --output cg.h5 -- \
            mpirun -n $ranks "$CG" --size 64
        expect_output bit-identical
    done
}

test_each_launch_is_the_same_and_the_outputs_depend_on_it() {
    need_cublas
    expect_exit 0 ferry verify --kernels "$PORT" --shadow -- "$CG" --size 64 --iterations 20
    [[ $(<"$OUTPUT") =~ \ ([0-9]+)\ of\ ([0-9]+)\ launches ]]
    expect_equal "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
    expect_output 20/20
    expect_exit 0 ferry verify --kernels "$PORT" --canary --output cg.h5 -- \
        "$CG" --size 64 --iterations 20
}

test_a_fault_in_a_kernel_of_the_graph_is_located() {
    need_cublas
    # The solution starts at zero, so that losing it first shows in the second iteration.
    expect_exit 1 ferry verify --kernels "$BUILD/tests/legacy/cg_wrong.ptx" --shadow \
        --only advance_solution -- "$CG" --size 64 --iterations 20
    expect_output "launch 2" "y[777]"
}

run_tests "$@"
