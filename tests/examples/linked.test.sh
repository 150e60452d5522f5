#!/usr/bin/env bash
# examples/linked and examples/api, on the CPU device.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

export CMAKE_PREFIX_PATH=$BUILD${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
export PKG_CONFIG_PATH=$BUILD/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
OLD=$BUILD/legacy/heat3d/heat3d-shared

# against STATUS NEW [OLD]
against() {
    local flags=(--size 12 --steps 3)
    expect_exit "$1" ferry verify --device cpu --output heat.h5 \
        --against "mpirun -n 2 '${3:-$OLD}' ${flags[*]}" -- mpirun -n 2 "$2" "${flags[@]}"
}

test_heat3d_without_its_cpp_kernels_is_bit_identical_and_a_wrong_port_is_not() {
    expect_exit 0 cmake -S "$ROOT/examples/linked" -B build -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared
    expect_exit 0 cmake --build build
    against 0 build/heat3d
    expect_output MATCH bit-identical "step (6)" "the outputs notice a fault in"
    expect_no_output "ferry["

    # Neither a program against itself, nor one with no port, proves anything.
    against 2 build/heat3d build/heat3d
    against 2 "$OLD"

    # The Makefile, with the same objects.
    cp "$ROOT"/examples/linked/Makefile .
    find build -name '*.c[pu]*.o' -path '*heat3d.dir*' | while read -r object; do
        cp "$object" "$(basename "${object%.*.o}").o"
    done
    ln -s "$ROOT" checkout # make splits paths at spaces
    local make=(make here=checkout/examples/linked/ "NVCCFLAGS=-cudart shared")
    expect_exit 0 "${make[@]}"
    FERRY_OUTPUTS_ONLY=1 against 0 ./heat3d
    expect_exit 0 ferry build "$ROOT/kernels/heat3d" --features wrong-coefficient -o port.ptx
    expect_exit 0 "${make[@]}"
    against 1 ./heat3d
    # Nor does a port that both programs have.
    against 2 ./heat3d build/heat3d
}

test_the_c_and_fortran_examples_launch_a_kernel() {
    expect_exit 0 cmake -S "$ROOT/examples/api" -B .
    expect_exit 0 cmake --build .
    expect_exit 0 ferry run --device cpu -- ./triad-c
    expect_equal "$(<"$OUTPUT")" "sum 7000.0"
    [[ -e triad-fortran ]] || skip "no Fortran compiler"
    expect_exit 0 ferry run --device cpu -- ./triad-fortran
    expect_equal "$(<"$OUTPUT")" "sum 7000.0"
}

run_tests "$@"
