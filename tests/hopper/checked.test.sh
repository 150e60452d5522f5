#!/usr/bin/env bash
# Kernels that use clusters, under the CPU device's checks.
NAME=clusters TEST_DEVICE=cpu
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_correct_kernels_have_no_finding() {
    expect_exit 0 ferry run --device cpu --check --results records -- "$PROGRAM" sum count pass places
    expect_no_output "check:"
    ported 0 count histogram --check
    ported 0 together mix --check
}

test_a_race_between_blocks_is_found() {
    ported 1 pass pass_racing --check
    expect_output "nothing orders two accesses to shared memory" "of block (1, 0, 0)" "of block (0, 0, 0)"
}

test_the_memory_of_a_block_that_has_ended_is_a_fault() {
    ported 125 pass pass_too_late
    expect_output "a read of the shared memory of a block that has ended"
}

test_a_host_s_launches_get_their_clusters_and_are_cooperative() {
    cat >k.rs <<'END'
use ferry::prelude::*;
#[kernel(block = 32, cluster = 2)]
fn ranks(#[len(n)] x: &mut [i32], n: i32) {
    let i = thread::index_1d();
    x[i] += cluster::rank();
    let reading = grid::sync(x);
    let last = reading.all()[n as usize - 1];
    grid::sync(reading)[i] += 10 * last;
}
END
    cat >host.c <<'END'
#include "k.h"
#include <ferry/ferry.h>
#include <stdio.h>
int main(void)
{
    CUcontext context;
    CUlibrary library;
    CUdeviceptr x;
    ferry_kernels *kernels;
    int n = 128, first;
    unsigned grid[] = {4, 1, 1}, block[] = {32, 1, 1};
    return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
           cuMemAlloc(&x, 512) || cuMemsetD8(x, 0, 512) ||
           cuLibraryLoadFromFile(&library, "k.ptx", NULL, NULL, 0, NULL, NULL, 0) ||
           ranks_launch(library, NULL, (int32_t *)x, n) || ferry_kernels_load("k.ptx", &kernels) ||
           ferry_kernels_launch(kernels, "ranks", grid, block, 0, NULL, (void *[]){&x, &n}, 2) ||
           ferry_kernels_wait(kernels, NULL) || cuMemcpyDtoH(&first, x, 4) ||
           printf("first %d.\n", first) < 0;
}
END
    expect_exit 0 ferry build k.rs -o k.ptx --header k.h
    build_host
    expect_exit 0 ferry run --device cpu --check --results records -- ./host
    expect_output "first 130."
}

run_tests "$@"
