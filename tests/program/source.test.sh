#!/usr/bin/env bash
# --source sees what nvcc saw.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

set_up_script() {
    need_clang
}

# compile FLAG...: k.o from k.cu, with no debug information, so only --source shows names.
compile() {
    nvcc -arch=compute_80 "$@" -c k.cu
}

tree() {
    "$BUILD/libexec/ferry/ferry-inspect" tree "$@"
}

test_flags_count_in_each_form_that_nvcc_takes() {
    mkdir first second
    echo 'typedef double real;' >first/real.h
    echo '#define IN_HEADER 64' >second/early.h
    printf -- '-DIN_FILE=16\r\n--pre-include early.h\r\n' >options
    cat >k.cu <<'END'
#include <omp.h>
#include <real.h>
#if defined __NVCC__ && __CUDACC_VER_MAJOR__ >= 12 && __CUDA_ARCH__ == 800 && \
    !defined __clang__ && !defined __PTX__
#define AS_NVCC 128
#else
#define AS_NVCC 0
#endif
#ifdef GONE
#error
#endif
struct Par { real dt; char flags[FIRST + LISTED + LONG + HOST + IN_FILE + IN_HEADER + AS_NVCC]; };
__global__ void step(const Par *par, double *u) { *u = par->dt; }
END
    local flags=('-DFIRST=1,LISTED=2,GONE' --define-macro LONG=4 -UGONE '-Xcompiler=-fPIC,-DHOST=8'
        '-Ifirst,second' --options-file options)
    compile "${flags[@]}"
    printf '\xef\xbb\xbf[{"directory": "%s", "file": "k.cu",\r\n"command": "ccache nvcc %s -c k.cu"}]' \
        "$PWD" "${flags[*]}" >compile_commands.json
    expect_exit 0 ferry new k.o step --source compile_commands.json -o port
    expect_no_output warning
    expect_in port/src/types.rs "pub dt: f64" "; 223]"
}

test_kernels_are_found_however_they_are_declared() {
    cat >k.hpp <<'END'
static __global__ void in_header(float *first) {}
namespace { __global__ void unnamed(const float *const __restrict__ second, const volatile int n) {} }
#include <type_traits>
template <class T, int N, std::enable_if_t<(N > 0), int> = 0>
__global__ void __launch_bounds__(64, 8) generic(T *third) { *third = N; }
#define DEFINE(name) __global__ void pasted_##name(int *fourth) {}
DEFINE(one)
extern "C" __global__ void plain(int *fifth) {}
struct __attribute__((packed)) Knob { float gain; int steps; };
struct Consts { double G, g; };
__global__ void fall(char band, Knob knob, Consts c, double T, double t) {}
template <class F> __global__ void each(F f) { f(); }
static void hidden(int *sixth) { each<<<1, 1>>>([=] __device__() { *sixth = 1; }); }
inline void go() { hidden(0); in_header<<<1, 1>>>(0); unnamed<<<1, 1>>>(0, 0); generic<double, 3><<<1, 1>>>(0); }
END
    printf '#include "k.hpp"\nint main() { go(); }\n' >k.cu
    compile -g --extended-lambda
    expect_exit 0 ferry new k.o '*' --source . -o port
    expect_no_output warning lacks
    cat port/src/*.rs >all
    expect_in all {first,second,third,fourth,fifth,sixth}: "launch_bounds = (64, 8)" "N: i32 = 3" packed
    expect_equal "$(grep -oE '\b[gt](_[a-z0-9]+)?: f64' all | sort -s -k1.1,1.1 | xargs)" \
        "g_upper: f64 g: f64 t_upper: f64 t: f64"
    expect_exit 0 ferry build port -o port.ptx
    expect_exit 0 ferry scan k.o --kernels port.ptx
    expect_equal "$(grep -c ^FITS "$OUTPUT")" 7
}

test_a_parse_error_shows_clangs_message_and_macros_and_folders_mend_it() {
    mkdir 'my headers' src
    printf '#if WIDTH == 8\ntypedef double number;\n#endif\n' >'my headers/number.h'
    printf '#include "number.h"\n__global__ void grow(number *field) { *field *= 2; }\n' >k.cu
    compile -DWIDTH=8 '-Imy headers'
    expect_exit 0 ferry new k.o grow --source k.cu -o first
    expect_output "includes number.h, which is not found" "with -I"
    expect_no_output "Give --source"
    expect_exit 0 ferry new k.o grow --source k.cu -I 'my headers' -o second
    expect_output "k.cu:2:22: error: unknown type name 'number'" "with -D"
    expect_exit 0 ferry new k.o grow --source k.cu -I 'my headers' -DWIDTH=8 -o third
    expect_no_output warning
    expect_in third/src/grow.rs "field: &mut [f64]"
}

test_a_database_that_cannot_be_read_is_trouble() {
    printf '\xff\xfe[\0]\0' >wide.json
    expect_exit 2 ferry new "$APP" tune --source wide.json -o port
    expect_output UTF-16
    echo "-optf options" >options
    echo '[{"directory": ".", "file": "k.cu", "command": "nvcc -optf options"}]' >loop.json
    expect_exit 2 ferry new "$APP" tune --source loop.json -o port
    expect_output "name each other"
    [[ ! -e port ]]
}

test_a_lambda_that_thrust_runs_is_read_and_its_port_names_no_architecture() {
    cat >k.cu <<'END'
#include <thrust/complex.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
struct Kick { double *v, dt; __device__ void operator()(int i) const { v[i] += dt; } };
void drift(double *place, double speed, int n) {
    thrust::counting_iterator<int> first(0);
    thrust::for_each_n(thrust::device, first, n, [=] __device__(int i) { place[i] += speed; });
    thrust::for_each_n(thrust::device, first, n, Kick{place, speed});
}
__global__ void k(thrust::complex<float> *waves) {}
END
    compile --extended-lambda
    expect_exit 0 ferry new k.o k 'drift::{lambda#1}' '*Kick*' --source k.cu -o port
    cat port/src/*.rs >all
    expect_in all "waves: &" "pub speed: f64" "place[i] += speed" "pub dt: f64" "v[i] += dt"
    expect_equal "$(grep replaces all | matching -c _SM_)" 0
}

test_the_tree_has_what_decides_the_bits() {
    # What the C++ library calls the type of pow depends on its release.
    tree "$ROOT/tests/program/tree.cu" |
        sed -E 's/(std::pow <)\w+ = /\1/; s|(lambda at )[^>]*/|\1|g' >printed
    diff -u "$ROOT/tests/program/tree.txt" printed
}

run_tests "$@"
