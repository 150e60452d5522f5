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

test_fields_with_other_names_are_checked_by_position() {
    cat >ray.cuh <<'END'
struct Ray { float Weight; float2 Heading; int Cells[2]; };
struct Spaced { int A; alignas(8) int B; int C; };
class Closed { float hidden; int state; public: __device__ float get() const { return hidden; } };
template <class T> __device__ int take(const T &) { return sizeof(T); }
END
    local number=0 calls='' declaration
    echo '#![allow(unused)] use ferry::prelude::*;' >k.rs
    for declaration in 'Ray { weight: f32, heading: Float2, cells: [i32; 2] }' \
        'Ray(f32, Float2, [i32; 2]);' 'Closed { a: f32, b: i32 }' \
        'Ray { heading: Float2, weight: f32, cells: [i32; 2] }' \
        'Ray { weight: u32, heading: Float2, cells: [i32; 2] }' \
        'Ray { weight: f32, heading: Float2, first: i32, second: i32 }' \
        'Spaced { a: i32, b: i32, c: i32 }'; do
        local name=${declaration%%[ (]*} align=8
        [[ $name == Closed ]] && align=4
        echo "mod m$number { use super::*;" \
            "#[repr(C, align($align))] #[derive(Clone, Copy, Default, DeviceCopy)] pub struct $declaration" \
            "#[cxx(include = \"ray.cuh\")] unsafe extern \"C++\" {" \
            "#[link_name = \"take<$name>\"] pub safe fn take(x: &$name) -> i32; } }" >>k.rs
        calls+="m$((number++))::take(&Default::default()); "
    done
    echo "#[kernel] fn k() { $calls }" >>k.rs
    expect_exit 2 ferry build k.rs -o k.ptx
    sed -nE 's/^ferry: k.rs:([0-9]+): (the signature of \S+ differs: )?/\1 /p' "$OUTPUT" |
        sort -n >errors
    expect_equal "$(<errors)" '5 x.heading is Float2, plain data of 8 bytes that is aligned to 8 in Rust, and not in C++
6 x.weight is u32 in Rust, and not in C++
7 x has 4 fields in Rust, and not in C++
8 x.b is at byte 4 in Rust, and not in C++'
}

test_only_the_fields_that_cpp_may_change_are_stored() {
    cat >k.rs <<'END'
use ferry::prelude::*;
#[repr(C)] #[derive(Clone, Copy, DeviceCopy)] pub struct Row { a: f32, b: i64, c: f32, d: i64, e: i32 }
#[cxx(source = "struct Row { float a; long b; float c; long d; int e; };
    __device__ void change(Row &r) { float a = r.a; r.a = r.c; r.c = a; while (r.e % 7 > 2) r.e += r.d; }")]
unsafe extern "C++" { safe fn change(row: &mut Row); }
#[kernel] fn k(#[len(n)] rows: &mut [Row], n: i32) {
    let i = thread::index_1d();
    if i < n { change(&mut rows[i]) }
}
END
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_equal "$(sed -nE 's/.*st\.global.*\[%rd[0-9]+(\+([0-9]+))?\].*/@\2/p' k.ptx | sort | xargs)" \
        "@ @16 @32"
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
