#!/usr/bin/env bash
# ferry build --like follows the architecture and the flags that a program in half precision has.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# like FLAG...: the program with those flags, and ports of it that were written for none.
like() {
    cat >app.cu <<'END'
#include <cuda_bf16.h>
#include <cuda_fp16.h>
__global__ void square(__nv_bfloat16 *x) { x[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x] - x[32]; }
__global__ void root(__half *x, float by) { x[threadIdx.x] = (float)hsqrt(hsqrt(x[threadIdx.x])) * by; }
int main()
{
    __nv_bfloat16 *x;
    cudaMallocManaged(&x, 33 * sizeof *x);
    for (int i = 0; i <= 32; i++) x[i] = 1 + i / 29.0f;
    square<<<1, 32>>>(x);
    root<<<1, 32>>>((__half *)x, 0.3f);
    return cudaDeviceSynchronize();
}
END
    cat >port.rs <<'END'
#![no_std]
use ferry::prelude::*;
#[kernel]
pub fn square(#[len(33)] x: &[Unordered<BFloat16>]) {
    x[thread::index_1d().get()].update(|own| own * own - x[32].get());
}
#[kernel]
pub fn root(#[len(32)] x: &mut [Half], by: f32) {
    let i = thread::index_1d();
    x[i] = Half::from_f32(x[i].sqrt().sqrt().to_f32() * by);
}
END
    expect_exit 0 nvcc -cudart shared "$@" app.cu -o app
    expect_exit 0 ferry build port.rs --like app -o port.ptx
    expect_no_output warning
    expect_exit 0 ferry run --device cpu --shadow --kernels port.ptx -- ./app
    expect_equal "$(grep -c '1 of 1 launches compared here, and 0 differed' "$OUTPUT")" 2
}

test_sm_90_fuses_bf16_and_later_builds_do_too() {
    like -arch=sm_90
    expect_in port.choices "target sm_90" "fuse " "kernel contract keep root"
    expect_exit 0 ferry build port.rs -o again.ptx
    expect_in again.ptx ".target sm_90" "fma.rn.bf16"
    sed -i 's/sm_90/sm_9/' port.choices
    expect_exit 2 ferry build port.rs -o again.ptx
    expect_output "this is not a line of stored choices"
}

test_sm_80_has_only_fma() {
    like -arch=sm_80
    expect_in port.ptx ".target sm_80"
    expect_not_in port.choices "fuse "
}

test_fmad_false_reaches_inline_ptx() {
    like -arch=sm_90 -fmad=false
    expect_not_in port.choices "fuse "
}

run_tests "$@"
