#!/usr/bin/env bash
# What ferry build cannot compile is an error at its kernel, file and line. What it can, it compiles
# in silence, and its readers take.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# source_of LINE...: k.rs, in which they are the lines from 3 on.
source_of() {
    printf '%s\n' 'use ferry::prelude::*;' '#[kernel] pub fn fine(_n: i32) {}' "$@" >k.rs
}

expect_refused() {
    expect_exit 2 ferry build k.rs -o k.ptx
    expect_output "$@"
    [[ ! -e k.ptx ]] || fail "a file was written"
}

test_what_llvm_cannot_compile_is_traced_to_its_line() {
    source_of 'use core::sync::atomic::{compiler_fence, fence, Ordering::SeqCst};' \
        '#[inline(never)] unsafe fn publish(flag: *mut u8) { fence(SeqCst); *flag = 1;' \
        'compiler_fence(SeqCst); *flag = 2; }' \
        '#[kernel] pub unsafe fn signal(flag: *mut u8) { publish(flag) }'
    expect_refused "k.rs:5:1: kernel signal: this cannot be compiled for the GPU"
}

test_inline_ptx_that_ptxas_rejects_is_traced_to_its_line() {
    source_of '#[kernel] pub unsafe fn sum(out: *mut u32) {' \
        'ptx!("redux.sync.max.f32 {}, 1.0, 0xffffffff;", out(reg32) *out); }'
    expect_refused "k.rs:4: kernel sum: ptxas does not take this PTX" sm_90
    source_of '#[inline(never)] unsafe fn odd() { ptx!("no ] ptx;") }' \
        '#[kernel] pub unsafe fn call() { odd() }'
    expect_refused "k.rs:3: kernel call: ptxas does not take this PTX"
}

test_a_function_of_libdevice_must_be_declared_as_it_is() {
    source_of 'extern "C" { fn __nv_sin(x: f32) -> f32; }' \
        '#[kernel] pub unsafe fn wave(x: *mut f32) { *x = __nv_sin(*x) }'
    expect_refused "k.rs:4:50: kernel wave: \`__nv_sin\` is declared with other types"
}

test_a_word_of_ptx_is_no_name_for_a_kernel() {
    source_of '#[kernel] pub fn function_name() {}'
    expect_refused "k.rs:3: kernel function_name: the name function_name is taken in PTX"
}

test_each_limit_is_named_at_its_kernel() {
    source_of "#[kernel] pub fn many($(printf '_a%d: u8, ' {1..511}) #[len(rest)] _b: &[u8]) {}"
    expect_refused "k.rs:3: kernel many: 513 parameters are past the limit of 512"
    source_of "#[repr(C)] #[derive(Clone, Copy, DeviceCopy)] pub struct S($(printf 'u8,%.0s' {0..1024}));" \
        '#[kernel] pub fn wide(_s: S) {}'
    expect_refused "k.rs:4: kernel wide: a struct is past the limit of 1,024 fields"
    source_of "#[kernel] pub fn long(#[len(n$(printf ' + 1%.0s' {1..128}))] _a: &[u8], n: i32) {}"
    expect_refused "k.rs:3: kernel long: an expression is past the limit of 256 terms"
    expect_no_output "this release"
    source_of '#[kernel(block = (64, 32))] pub fn crowd() {}'
    expect_refused "k.rs:3: kernel crowd: a block takes from 1 to 1,024 threads"
}

test_what_is_just_within_the_limits_assembles() {
    source_of '#[kernel] pub unsafe fn full(out: *mut u8, bytes: [u8; 32756]) {' \
        'let tile = raw::shared!([u8; 49152]).cast::<u8>(); *tile.add(*out as usize) = bytes[32755];' \
        'raw::sync_threads(); *out = *tile; }'
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_exit 0 ptxas -O0 -arch sm_90 k.ptx -o k.cubin
}

test_correct_code_gets_no_warning() {
    cat >k.rs <<'END'
#![deny(warnings, unused, nonstandard_style)]
use ferry::prelude::*;
#[kernel] pub fn bump(t: &Atomic<i32>) { if block::leader().is_some() { t.fetch_add(1); } }
#[kernel] pub unsafe fn set(p: *mut i32) { *p = 1 }
#[kernel] fn empty() {}
#[kernel] pub fn inner(t: &Atomic<i32>) { #![allow(unused_variables)] let x = 1; t.store(1) }
#[kernel] pub fn viewed(#[len(n, n)] #[view(u.window([1, 1], [2, 2]))] u: &mut [f32], n: i32, v: f32) {
    u[thread::index_2d()] = v
}
macro_rules! define { ($name:ident $body:block) => { #[kernel] pub fn $name() $body } }
define!(stop { panic!() });
END
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_equal "$(<"$OUTPUT")" ""
    source_of '#[kernel] pub fn idle(t: &Atomic<i32>) { let x = (1); }'
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_output "unused variable: \`x\`" "unnecessary parentheses"
}

run_tests "$@"
