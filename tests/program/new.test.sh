#!/usr/bin/env bash
# ferry new
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# expect_fit PROGRAM COUNT [FLAG...]: the crate builds without a warning, and so many stubs fit.
expect_fit() {
    expect_exit 0 ferry build port -o port.ptx
    expect_no_output warning
    expect_exit 0 ferry scan "$1" --kernels port.ptx "${@:3}"
    expect_equal "$(grep -c ^FITS "$OUTPUT")" "$2"
}

test_every_kernel_of_the_legacy_codes_gets_a_stub_that_fits() {
    local code program count
    for code in heat3d euler2d md cg; do
        program=$BUILD/legacy/$code/$code
        [[ $code != cg || -e $program ]] || continue
        [[ $(ferry scan "$program") =~ :\ ([0-9]+)\ kernels ]]
        count=${BASH_REMATCH[1]}
        rm -rf port
        expect_exit 0 ferry new "$program" '*' -o port
        expect_no_output "lacks the type"
        expect_fit "$program" "$count"
        expect_no_output "not checked"
    done
}

test_the_source_gives_names_bodies_and_lambdas() {
    need_clang
    strip -o app "$APP"
    cat >compile_commands.json <<END
[{"directory": "${SOURCE%/*}", "file": "app.cu",
  "command": "nvcc -O3 --extended-lambda -DCOMMUTED -c app.cu"}]
END
    expect_exit 0 ferry new app '*' --source compile_commands.json -o port
    expect_in port/src/tune.rs "tuning: Tuning" "//     if (i < count && tuning.on) {" "offset: &f64"
    expect_in port/src/types.rs "pub const WALL: Self = Self(5);" "offset_of!(Tuning, edge) == 10"
    expect_in port/src/blend_1.rs "offset_of!(Captures, b) == 16"
    expect_fit "$COMMUTED" 8
}

test_the_ptx_tells_what_is_written_and_a_profile_what_is_null() {
    expect_exit 0 ferry new "$APP" gather -o before
    expect_equal "$(grep -o '&.*' before/src/gather.rs | xargs)" "&mut [f64], &[f64], &[f64],"
    expect_exit 0 ferry profile --device cpu -- "$APP" gather
    expect_exit 0 ferry new "$APP" gather -o port
    expect_equal "$(grep -c 'Option<&\[f64\]>' port/src/gather.rs)" 1
}

test_a_stub_for_threads_along_y_passes_the_launch_checks() {
    echo '__global__ void k(int *y) { y[blockIdx.x * blockDim.y + threadIdx.y] += 1; }
          int main() { int *y; cudaMalloc(&y, 1024); k<<<2, dim3(1, 128)>>>(y); }' >k.cu
    nvcc -cudart shared -arch=sm_80 k.cu -o app
    expect_exit 0 ferry profile --device cpu -- ./app
    expect_exit 0 ferry new app k -o port
    sed -i 's/todo!.*/arg1[thread::along_y()] += 1;/' port/src/k.rs
    expect_exit 0 ferry build port/src/k.rs -o k.ptx
    expect_exit 0 ferry verify --device cpu --shadow --kernels k.ptx -- ./app
}

test_the_ptx_tells_the_float_policy() {
    echo '__global__ void k(float *x) { x[0] = x[1] * x[2] + x[3] / x[4]; }' >k.cu
    local case
    for case in -fmad=false:strict --use_fast_math:fast; do
        nvcc "${case%:*}" -c k.cu
        expect_exit 0 ferry new k.o k -o "${case#*:}"
        expect_in "${case#*:}/src/k.rs" "float = \"${case#*:}\""
    done
}

test_an_unfinished_stub_fails_loudly() {
    expect_exit 0 ferry new "$APP" tune --raw -o port
    expect_in port/src/tune.rs "pub unsafe fn tune" "*mut f64"
    expect_fit "$APP" 1
    expect_exit 125 ferry run --device cpu --kernels port.ptx -- "$APP" tune
    expect_output "has not been ported yet" tune.rs
}

test_a_second_call_extends_the_crate_and_keeps_edits() {
    expect_exit 0 ferry new "$APP" tune -o port
    echo "// mine" | tee -a port/src/{tune,types,lib}.rs >/dev/null
    cp -r port edited
    expect_exit 0 ferry new "$APP" tune 'blend::*' -o port
    expect_output kept
    cmp edited/src/tune.rs port/src/tune.rs
    expect_equal "$(diff -r edited/src port/src | grep -c '^<' || true)" 0
    expect_fit "$APP" 2
}

test_awkward_names_build_and_what_cannot_be_checked_is_said() {
    cat >k.cu <<'END'
struct State { double T, t; };
struct Float4 { float a, b; };
struct Bits { unsigned low : 4, high : 4; };
__global__ void heat(State, Float4, float4) {}
__global__ void flags(Bits) {}
END
    nvcc -g -c k.cu
    expect_exit 0 ferry new k.o '*' -o port
    expect_fit k.o 2
    expect_output "not checked: the order of the fields with like names" \
        "not checked: the unions and bit-fields"
}

test_a_struct_that_has_changed_is_not_taken_for_the_one_in_the_crate() {
    echo 'struct P { float a, b; }; __global__ void one(P) {} __global__ void same(P) {}' >one.cu
    echo 'struct P { float b, a; }; __global__ void two(P) {}' >two.cu
    nvcc -g -c one.cu two.cu
    expect_exit 0 ferry new one.o one -o port
    expect_exit 0 ferry new one.o same -o port
    expect_exit 0 ferry new two.o two -o port
    expect_equal "$(grep -c 'pub struct' port/src/types.rs)" 2
    expect_fit one.o 3 two.o
}

test_an_input_stays_one_across_a_barrier_of_the_grid() {
    cat >k.cu <<'END'
#include <cooperative_groups.h>
__global__ void k(float *to, float *from) {
    to[threadIdx.x] = from[0];
    cooperative_groups::this_grid().sync();
    to[threadIdx.x] += from[1];
}
END
    nvcc -arch=compute_80 -c k.cu
    expect_exit 0 ferry new k.o k -o port
    expect_in port/src/k.rs "arg1: &mut [f32]" "arg2: &[f32]"
}

test_without_debug_information_a_stub_says_what_it_lacks() {
    strip -o app "$APP"
    expect_exit 0 ferry new app tune -o port
    expect_output "it lacks the type of arg2" -g
    expect_fit app 1
}

test_a_wrong_name_or_folder_writes_nothing() {
    expect_exit 2 ferry new "$APP" tun -o port
    expect_output "The nearest is" tune
    expect_exit 2 ferry new "$APP" clear -o port
    expect_output ambiguous "clear<double>" "clear<float>"
    [[ ! -e port ]]
    echo mine >port
    expect_exit 2 ferry new "$APP" tune -o port
    expect_equal "$(<port)" mine
}

run_tests "$@"
