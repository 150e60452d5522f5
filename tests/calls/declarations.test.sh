#!/usr/bin/env bash
# What ferry build refuses of #[cxx] and #[device].
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

write_header() {
    cat >gas.cuh <<'END'
struct Gas { float gamma; int phase; };
__constant__ float scale = 2;
__device__ float elsewhere(float);
__device__ inline double pressure(const Gas &gas, double e) { return gas.gamma * e; }
__device__ inline void heat(Gas *gas, unsigned times) { gas->gamma *= times; }
__device__ inline float twice(float x) { return 2 * x; }
__device__ inline double twice(double x) { return 2 * x; }
__device__ inline float scaled(float x) { return scale * x; }
__device__ inline float linked(float x) { return elsewhere(x); }
__device__ inline int anyone(int x) { return __syncthreads_or(x); }
END
}

# write_kernel DECLARATIONS BODY: the declarations begin on line 6.
write_kernel() {
    write_header
    cat >k.rs <<END
#![allow(unused)] use ferry::prelude::*;
#[repr(C)] #[derive(Clone, Copy, DeviceCopy)] pub struct Gas { gamma: f32, phase: i32 }
#[repr(C)] #[derive(Clone, Copy, DeviceCopy)] pub struct Swapped { phase: i32, gamma: f32 }
#[repr(C)] #[derive(Clone, Copy, DeviceCopy)] pub struct Retyped { gamma: f32, phase: f32 }
#[cxx(include = "gas.cuh")] unsafe extern "C++" {
$1
}
#[kernel] fn k(mut gas: Gas, swapped: Swapped, retyped: Retyped, out: &[Atomic<i32>]) { $2 }
END
}

test_each_wrong_signature_is_refused_at_its_line() {
    write_kernel '#[link_name = "pressure"] safe fn a(gas: &Gas, e: f32) -> f64;
        #[link_name = "pressure"] safe fn b(gas: &Gas, e: f64) -> f32;
        #[link_name = "pressure"] safe fn c(gas: &Gas) -> f64;
        #[link_name = "pressure"] safe fn d(gas: &Swapped, e: f64) -> f64;
        #[link_name = "pressure"] safe fn e(gas: &Retyped, e: f64) -> f64;
        #[link_name = "heat"] safe fn f(gas: &Gas, times: u32);
        #[link_name = "heat"] safe fn g(gas: &mut Gas, times: i32);
        safe fn twice(x: f32) -> f32;
        safe fn missing();
        safe fn pressure(gas: &Gas, e: f64) -> f64;' \
        'a(&gas, 1.0); b(&gas, 1.0); c(&gas); d(&swapped, 1.0); e(&retyped, 1.0); f(&gas, 1);
         g(&mut gas, 1); twice(1.0); missing(); pressure(&gas, 1.0);'
    expect_exit 2 ferry build k.rs -o k.ptx
    sed -nE 's/^ferry: k.rs:([0-9]+): (the signature of \w+ differs: )?/\1 /p' "$OUTPUT" |
        sort -n >errors
    expect_equal "$(<errors)" '6 e is f32 in Rust, and not in C++
7 result is f32 in Rust, and not in C++
8 it has 1 parameter in Rust, and not in C++
9 gas.phase is at byte 0 in Rust, and not in C++
10 gas.phase is f32 in Rust, and not in C++
11 gas is a & in Rust, and no pointer or reference to const in C++
12 times is i32 in Rust, and not in C++
13 twice does not name one C++ function
14 nvcc cannot compile the call of missing: error: identifier "missing" is undefined'
    [[ ! -e k.ptx ]]
}

test_a_function_may_not_use_what_the_port_would_only_have_a_copy_of() {
    write_kernel 'safe fn scaled(x: f32) -> f32; safe fn linked(x: f32) -> f32;' 'scaled(linked(1.0));'
    expect_exit 2 ferry build k.rs -o k.ptx
    expect_output "scaled uses the variable scale, which the program may change" \
        "linked needs elsewhere(float), which is only declared"
}

test_a_safe_function_with_a_barrier_needs_the_whole_block() {
    write_kernel 'safe fn anyone(x: i32) -> i32;' 'if block::thread().rank() < 3 { anyone(1); }'
    expect_exit 2 ferry build k.rs -o k.ptx
    expect_output "some threads of a block may get here without the rest"
}

test_only_an_instruction_that_needs_a_newer_gpu_raises_the_target() {
    cat >k.rs <<'END'
use ferry::prelude::*;
#[cxx(arch = "sm_90", source = "__device__ int total(int x) { return __reduce_add_sync(~0u, x); }")]
unsafe extern "C++" { safe fn total(x: i32) -> i32; }
#[kernel] unsafe fn k(out: *mut i32) { *out = total(*out); ptx!("membar.gl;"); }
END
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_in k.ptx ".target sm_80" redux.sync
}

test_a_header_replaces_no_file_of_the_users_and_has_only_what_can_be_inlined() {
    write_header
    echo 'use ferry::prelude::*; #[device] fn show(x: i32) { printf!("%d", x); }' >f.rs
    expect_exit 2 ferry build f.rs --device-header gas.cuh
    expect_in gas.cuh "struct Gas"
    expect_exit 2 ferry build f.rs --device-header f.cuh
    expect_output "f.rs:1: C++ cannot call show, since it prints"
}

run_tests "$@"
