#!/usr/bin/env bash
# ferry.lock: a verdict belongs to one build of the program, and one of the kernel file.
# shellcheck disable=SC2016 # for the shell of the job
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

export FERRY_DEVICE=cpu FERRY_KERNELS=ports.ptx FERRY_ONLY=tune

pass() {
    cp "$KERNELS" ports.ptx
    expect_exit 0 ferry verify --shadow -- "$APP" tune
}

# expect_doubt ARGUMENT...: run warns and goes on, or stops if it is told to.
expect_doubt() {
    expect_exit 0 ferry run "$@"
    expect_output warning "not verified" "mean "
    expect_exit 125 ferry run --require-verified "$@"
    expect_output "not verified"
    expect_no_output "mean "
}

test_the_pairing_that_passed_runs_in_silence() {
    pass
    expect_json ferry.lock format=ferry-lock version=2 entries.0.{port=tune,outcome=match}
    expect_exit 0 ferry run --require-verified -- "$APP" tune
    expect_equal "$(<"$OUTPUT")" "mean 9.5"
    strip -o moved "$APP"
    expect_exit 0 ferry run --require-verified -- ./moved tune
}

test_another_build_of_the_program_is_doubted() {
    pass
    expect_doubt -- "$COMMUTED" tune
}

test_another_kernel_file_is_doubted() {
    pass
    sed 's/t.on.get()/true/' "$ROOT/tests/program/ports.rs" >ports.rs
    expect_exit 0 ferry build ports.rs -o ports.ptx
    expect_doubt -- "$APP" tune
}

test_a_kernel_that_was_left_out_is_doubted() {
    pass
    expect_doubt --only tune,blend -- "$APP" tune blend
    expect_exit 0 ferry verify --shadow --only blend -- "$APP" blend
    expect_exit 0 ferry run --require-verified --only tune,blend -- "$APP" tune blend
}

test_a_difference_is_refused() {
    pass
    expect_exit 1 ferry verify --shadow --only shift -- "$APP" shift
    expect_exit 125 ferry run --only shift -- "$APP" shift
    expect_output "known to differ"
}

test_a_later_difference_takes_a_pass_back() {
    pass
    expect_exit 0 ferry verify --shadow --only shift --abs 101 -- "$APP" shift
    expect_exit 0 ferry run --require-verified --only shift -- "$APP" shift
    expect_exit 1 ferry verify --shadow --only shift -- "$APP" shift
    expect_doubt --only shift -- "$APP" shift
}

test_a_later_panic_takes_a_pass_back() {
    echo 'use ferry::prelude::*;
          #[kernel] fn light(#[len(rest)] x: &mut [f64], n: i32) {
              let i = thread::index_1d();
              assert!(x[i] < 2.0);
              x[i] += f64::from(n);
          }' >ports.rs
    export FERRY_ONLY=light
    expect_exit 0 ferry build ports.rs -o ports.ptx
    expect_exit 0 ferry verify --shadow -- "$APP" light
    expect_exit 0 ferry run --require-verified -- "$APP" light
    expect_exit 2 ferry verify --output out.h5 -- bash -c \
        '"$APP" light light && "$BUILD/tests/verify/job" write out.h5'
    expect_output panicked
    expect_exit 125 ferry run -- "$APP" light
    expect_output "it panicked"

    echo >>ports.rs
    expect_exit 0 ferry verify --shadow -- "$APP" light
    expect_output "ports.rs has changed, and has not been built"
}

# Two source files, each with a kernel `k` and a struct `P` whose fields are $1 in the second.
twins() {
    local name fields="a, b"
    for name in first second; do
        echo "struct P { float $fields; };
              static __global__ void k(float *x, P p) { *x = p.a + sizeof \"$name\"; }
              void $name(float *x) { k<<<1, 1>>>(x, {1, 2}); }" >$name.cu
        fields=$1
    done
    echo 'void first(float *), second(float *);
          int main(int count, char **) {
              float *x;
              cudaMalloc(&x, 4);
              (count > 1 ? second : first)(x);
          }' >>second.cu
    nvcc -g -cudart shared first.cu second.cu -o twins
    echo 'use ferry::prelude::*;
          #[repr(C)] #[derive(Clone, Copy, DeviceCopy)] pub struct P { a: f32, b: f32 }
          #[kernel] fn k(#[len(1)] x: &mut [f32], p: P) { x[thread::index_1d()] = p.a + 6.0; }' >k.rs
    expect_exit 0 ferry build k.rs -o ports.ptx
    export FERRY_ONLY=k
}

test_a_pass_does_not_cover_a_kernel_of_that_name_in_another_file() {
    twins "a, b"
    expect_exit 2 ferry verify --shadow -- ./twins
    expect_output "the name k is ambiguous"
    # A program for each kernel, so that neither is ambiguous.
    local name
    for name in first second; do
        { head -n 3 $name.cu; echo "int main() { float *x; cudaMalloc(&x, 4); $name(x); }"; } >$name-alone.cu
        nvcc -g -cudart shared $name-alone.cu -o $name
    done
    expect_exit 0 ferry verify --shadow -- ./first
    expect_exit 0 ferry run --require-verified -- ./first
    expect_exit 125 ferry run --require-verified -- ./second
    expect_output "another source file"
}

test_kernels_of_one_symbol_with_other_structs_are_refused() {
    twins "b, a"
    expect_exit 1 ferry scan twins
    expect_exit 125 ferry run -- ./twins second
    expect_output "their structs differ"
}

test_a_report_is_stale_once_the_port_has_run_in_a_new_build() {
    cp "$KERNELS" ports.ptx
    cp "$APP" app
    expect_exit 0 ferry verify --shadow -- ./app tune
    expect_exit 0 ferry run -- ./app tune
    expect_exit 0 ferry report ferry-results
    cp "$COMMUTED" app
    expect_exit 0 ferry run -- ./app tune
    expect_exit 2 ferry report ferry-results
    expect_output STALE "another build of its C++ kernel"
}

test_without_a_lock_file_only_a_demand_fails() {
    cp "$KERNELS" ports.ptx
    expect_exit 0 ferry run -- "$APP" tune
    expect_output "not verified"
    expect_exit 125 ferry run --require-verified -- "$APP" tune
    expect_output "there is no ferry.lock"
}

test_a_file_that_is_no_lock_file_is_kept_and_vouches_for_nothing() {
    echo "<<<<<<< HEAD" >ferry.lock
    pass
    expect_output "does not have this verdict"
    expect_equal "$(<ferry.lock)" "<<<<<<< HEAD"
    expect_exit 125 ferry run -- "$APP" tune
    expect_doubt --allow-differing -- "$APP" tune
}

run_tests "$@"
