#!/usr/bin/env bash
# Static kernels of two source files that have one symbol.
source "$(dirname "$0")/common.sh"

# program FIRST SECOND [FLAG...]: each file's `bump` adds an element of its table. The second file
# has another kernel before it, and so other labels and lines.
program() {
    local part tables=("$1" "$2") before=""
    for part in 0 1; do
        echo "$before
              static __device__ float table[] = {0, ${tables[part]}};
              static __global__ void bump(float *out, const float *in, int n) {
                  for (int i = 0; i < n; i++) out[i] += table[n] + in[i];
              }
              void part$part(float *x) { bump<<<1, 1>>>(x, x + 1, 1); }" >$part.cu
        before='#include <cstdio>
                __global__ void other(int *n) { while (*n % 7) ++*n; }'
    done
    printf '%s\n' 'void part0(float *);
          int main() {
              float *x;
              cudaMallocManaged(&x, 8);
              x[0] = 0, x[1] = 1;
              part0(x), part1(x);
              cudaDeviceSynchronize();
              printf("mean %g\n", *x);
          }' >>1.cu
    nvcc -cudart shared "${@:3}" 0.cu 1.cu -o app
}

test_different_kernels_of_one_symbol_are_ambiguous() {
    program 1 5
    swap 125 bump ./app
    expect_output "the name bump is ambiguous" "rename all but one"
    expect_no_output "mean "
    expect_record kernels.0.launches=0
    swap 0 bump --on-refusal original ./app
    expect_mean 8
    expect_exit 1 ferry scan --kernels "$KERNELS" --only bump app
    expect_output "the name bump is ambiguous"
}

test_copies_of_one_kernel_are_all_swapped() {
    program 1 1 -lineinfo
    swap 0 bump ./app
    expect_mean 200
    expect_exit 0 ferry scan --kernels "$KERNELS" --only bump app
}

run_tests "$@"
