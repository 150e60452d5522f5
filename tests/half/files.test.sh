#!/usr/bin/env bash
# Halves and complex numbers in what ferry writes, and in the files that it compares.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

PROGRAM=$BUILD/tests/half/program-shared
PORTS=$BUILD/tests/half/ports.ptx

test_stubs_name_the_types() {
    expect_exit 0 ferry new "$PROGRAM" axpy axpy_pairs weigh turn -o port
    cat port/src/*.rs >all.rs
    expect_in all.rs ": Half" ": BFloat162" ": Complex32" "pub high: BFloat16," "pub pair: Half2,"
    expect_exit 0 ferry build port -o stubs.ptx
}

test_launchers_take_cudas_types() {
    cat >scale.rs <<'END'
#![no_std]
use ferry::prelude::*;
#[kernel]
pub fn scale(#[len(n)] y: &mut [BFloat162], a: Half, n: i32) {
    for i in thread::grid_stride(n) {
        y[i] *= BFloat162::splat(BFloat16::from_f32(a.to_f32()));
    }
}
END
    expect_exit 0 ferry build scale.rs -o scale.ptx --header scale.h
    expect_in scale.h "ferry_bfloat162 *y" "ferry_half a" "typedef __half ferry_half;"
    local cuda
    cuda=$(dirname "$(command -v nvcc)")/../include
    expect_exit 0 cc -fsyntax-only -x c -I"$cuda" scale.h
    expect_exit 0 c++ -fsyntax-only -x c++ -I"$cuda" scale.h
}

test_a_kernel_is_built_for_the_oldest_architecture_that_is_named() {
    cat >add.rs <<'END'
#![no_std]
use ferry::prelude::*;
#[kernel]
pub fn add(#[len(1)] sum: &[Unordered<BFloat16>], x: f32) {
    sum[0].fetch_add(BFloat16::from_f32(x));
}
END
    expect_exit 0 ferry build add.rs -o add.ptx
    expect_in add.ptx ".target sm_80" "atom.cas.b16"
    expect_exit 0 ferry build add.rs -o add.ptx --arch sm_90
    expect_in add.ptx ".target sm_90" "add.noftz.bf16"
    expect_exit 0 ferry build add.rs -o add.ptx --arch sm_75,sm_90
    expect_in add.ptx ".target sm_70" "atom.cas.b16"
}

test_saved_buffers_are_compared_as_their_type() {
    expect_exit 0 ferry capture --device cpu -o c --kernel store -- "$PROGRAM"
    expect_exit 1 ferry replay --device cpu --kernels "$PORTS" --only store_truncated c --save wrong.h5
    expect_exit 0 ferry replay --device cpu --kernels "$PORTS" --only store c --save right.h5
    expect_exit 1 ferry diff right.h5 wrong.h5 /port
    expect_output "/port/out" "1.2890625 against 1.28125"
    expect_exit 0 ferry diff --ulp 1 right.h5 wrong.h5 /port
}

test_raw_files_can_hold_bf16() {
    printf '\x80\x3f\x00\x40' >a.bin
    printf '\x80\x3f\x01\x40' >b.bin
    printf "raw:\n  - file: '*.bin'\n    type: bf16\n" >ferry.yaml
    expect_exit 1 ferry diff a.bin b.bin
    expect_output 2.015625
    expect_exit 1 ferry diff --rel 0.002 a.bin b.bin
    sed -i s/bf16/f16/ ferry.yaml
    expect_exit 0 ferry diff --rel 0.002 a.bin b.bin
}

run_tests "$@"
