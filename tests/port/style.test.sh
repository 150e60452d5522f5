#!/usr/bin/env bash
# What the translation looks like, and what it reports. To accept a change of style, run this with
# TEST_ACCEPT=1, and review the change to style.rs.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

set_up_script() {
    need_clang
}

# translate FILE: its module goes to module.rs, and the findings to findings.
translate() {
    "$BUILD/tests/port/print_rust" "$1" 2>findings | sed '1,/^\/\/\/\/ src\/[^l]/d' |
        rustfmt --edition 2021 --config-path "$ROOT" >module.rs
}

test_the_translation_is_the_golden_file() {
    translate "$ROOT/tests/port/style.cu"
    [[ -z ${TEST_ACCEPT:-} ]] || cp module.rs "$ROOT/tests/port/style.rs"
    diff -u "$ROOT/tests/port/style.rs" module.rs
    expect_in findings "line 78: \`first\` may be read before it is set"
    expect_equal "$(grep -c "before it is set" findings)" 1
}

test_namesakes_are_told_apart_by_scope_or_value() {
    cat >names.cu <<'END'
namespace gas { constexpr int Q = 3; __device__ int f(int x) { return x + Q; } }
namespace ice { constexpr int Q = 4; __device__ int f(int x) { return x * Q; } }
template <int N> __device__ int tower(int x) { return tower<N - 1>(x) * N; }
template <> __device__ int tower<0>(int x) { return x; }
__global__ void k(int *out) { out[threadIdx.x] = gas::f(1) + ice::f(2) + tower<2>(3); }
END
    translate names.cu
    expect_in module.rs "f(1) + ice_f(2) + tower_2(3)" "x * ICE_Q" "tower_1(x) * N"
}

test_rewritten_conversions_outlast_a_translation() {
    cat >again.cu <<'END'
#include <cuda_fp16.h>
__global__ void k(int *out, const half *in) { out[threadIdx.x] = __half2int_ru(in[0]); }
END
    MALLOC_PERTURB_=1 translate again.cu
    expect_in module.rs ".to_i32(Round::Up)"
}

test_each_refusal_names_its_line_and_construct() {
    cat >refused.cu <<'END'
struct Flags { unsigned on : 1; };
struct Shape { __device__ virtual int sides() const { return 0; } };
struct Guard { int *p; __device__ ~Guard() { *p = 0; } };
__device__ int elsewhere(int);
__global__ void bits(Flags *flags) { flags->on = 1; }
__global__ void dispatch(Shape *shape, int *out) { *out = shape->sides(); }
__global__ void cleans_up(int *out) { Guard guard{out}; }
__global__ void undefined(int *out) { *out = elsewhere(1); }
__global__ void indirect(int (*f)(int), int *out) { *out = f(1); }
__global__ void backwards(int *out) { again: if (--*out) goto again; }
__global__ void fine(int *out) { out[threadIdx.x] = 1; }
END
    translate refused.cu
    expect_in module.rs "refused.cu:5: cannot translate the bit-fields of \`Flags\`" \
        "refused.cu:6: cannot translate the virtual functions of \`Shape\`" \
        "refused.cu:7: cannot translate the destructor of \`Guard\`" \
        "refused.cu:8: cannot translate a call of \`elsewhere\`, which no source defines" \
        "refused.cu:9: cannot translate a call through a function pointer" \
        "refused.cu:10: cannot translate a \`goto\` backwards" "pub fn fine("
    expect_equal "$(grep -c '^pub .*fn' module.rs)" 1
}

run_tests "$@"
