#!/usr/bin/env bash
# Helpers that both languages call, on the CPU device.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

export FERRY_DEVICE=cpu

test_the_example_shares_a_helper_in_each_direction() {
    cp -r "$ROOT/examples/shared" gas
    expect_exit 0 cmake -S gas -B build -DCMAKE_PREFIX_PATH="$BUILD" -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared
    expect_exit 0 cmake --build build
    # At the critical point, the pressure is 1 and the stress 0.03 / 1.7 - 1.
    expect_exit 0 ferry run -- build/gas
    expect_output "density 1.00, pressure 1.000000, stress -0.982353"

    expect_exit 0 ferry build gas/gas.rs --like build/gas -o gas.ptx
    expect_exit 0 ferry verify --shadow --kernels gas.ptx --results right -- build/gas
    expect_output MATCH bit-identical
    expect_exit 0 ferry report right
    expect_output " mixed " "still C++: " "PTX instructions, in viscosity"

    # The port has the C++ as it was when the port was built.
    sed -i 's/(1 + law/(2 + law/' gas/viscosity.cuh
    expect_exit 2 ferry report right
    expect_output STALE "viscosity.cuh has changed"
    expect_exit 0 ferry build gas/gas.rs -o gas.ptx
    expect_exit 1 ferry verify --shadow --kernels gas.ptx -- build/gas
}

test_a_port_calls_the_rust_that_its_original_calls() {
    need_clang
    mkdir -p port/src
    printf '[package]\nname = "gas-port"\nedition = "2021"\n\n[dependencies]\nferry = { path = "%s" }\n' \
        "$ROOT/kernels/ferry" >port/Cargo.toml
    printf '#![no_std]\npub mod eos;\n' >port/src/lib.rs
    cat >port/src/eos.rs <<'END'
use ferry::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Cell { pub phase: u8, pub energy: [f32; 2], pub is_hot: bool }

#[device]
pub fn pressure(density: f64, calls: &mut i32) -> f64 {
    *calls += 1;
    1.4 * (1e9 * density).sin()
}

#[device]
pub fn cool(cell: Cell, table: &[f32; 100]) -> Cell {
    let lost = table[usize::from(cell.phase)];
    Cell { phase: cell.phase + 1, energy: [cell.energy[1], lost], is_hot: !cell.is_hot }
}
END
    cat >app.cu <<'END'
#include "eos.cuh"
#include <cstdio>
struct Table { float values[100]; };
__global__ void step(double *out, Table table, int phase)
{
    int calls = 2;
    const rust::Cell cell = rust::cool({uint8_t(phase), {1, 2}, false}, table.values);
    const double p = rust::pressure(threadIdx.x, calls);
    out[threadIdx.x] = p + calls + cell.phase + cell.energy[0] + cell.energy[1] + cell.is_hot;
}
int main(int argc, char **)
{
    double *out;
    cudaMallocManaged(&out, 32 * sizeof *out);
    step<<<1, 32>>>(out, {{0, 0, 0, 100}}, argc > 1 ? 100 : 3);
    return cudaDeviceSynchronize() || printf("%g %.6f\n", out[0], out[1]) < 0;
}
END
    expect_exit 0 ferry build port --device-header eos.cuh
    expect_exit 0 nvcc -cudart shared app.cu -o app
    expect_exit 0 ferry run -- ./app
    expect_output "110 110.764181"
    expect_exit "[12]" ferry run -- ./app out-of-bounds

    expect_exit 2 ferry port ./app --source app.cu -o port --call rust::presure
    expect_output "these kernels call no function rust::presure" "such as rust::pressure"
    expect_exit 0 ferry port ./app --source app.cu -o port
    expect_in port/src/app.rs "crate::eos::pressure(" "safe fn cool("
    expect_exit 0 ferry verify --shadow --kernels port/target/port.ptx -- ./app
}

run_tests "$@"
