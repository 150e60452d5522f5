#!/usr/bin/env bash
# Atomics whose order the original repeats.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_a_sum_in_another_order_differs_and_the_atomics_are_named() {
    echo '__global__ void add(float *sum, float a) { atomicAdd(sum, 1.f); atomicAdd(sum, a); atomicAdd(sum, a); }
          int main() {
              float *sum;
              cudaMalloc(&sum, 4);
              cudaMemset(sum, 0, 4);
              add<<<1, 1>>>(sum, 0x1p-24f);
          }' >app.cu
    nvcc -cudart shared app.cu -o app
    echo 'use ferry::prelude::*;
          #[kernel] fn add(#[len(1)] sum: &[Atomic<f32>], a: f32) { sum[0].fetch_add(a + a + 1.0); }
          #[kernel(replaces = "add")]
          fn wrong(#[len(1)] sum: &[Atomic<f32>], a: f32) { sum[0].fetch_add(a + 1.001); }' >add.rs
    expect_exit 0 ferry build add.rs -o add.ptx
    local verify=(ferry verify --device cpu --shadow --kernels add.ptx)
    expect_exit 1 "${verify[@]}" --only add --tolerance noise -- ./app
    expect_output "the order of the original's atomic additions"
    expect_exit 0 "${verify[@]}" --only add --ulp 1 -- ./app
    expect_exit 1 "${verify[@]}" --only wrong -- ./app
    expect_no_output atomic
}

run_tests "$@"
