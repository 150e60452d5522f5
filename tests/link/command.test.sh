#!/usr/bin/env bash
# ferry link and ferry_add_kernels, where they must refuse or look further.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

HERE=$BUILD/tests/link

test_a_port_that_does_not_fit_a_declaration_is_not_linked() {
    expect_exit 1 ferry link --kernels "$HERE/ports.ptx" --only misfit "$HERE/app.o" -o ports.c
    expect_output "cannot link misfit"
    [[ ! -e ports.c ]]
}

test_a_struct_that_nothing_shows_is_not_guessed() {
    strip --strip-debug -o app.o "$HERE/app.o"
    expect_exit 1 ferry link --kernels "$HERE/ports.ptx" --only mix app.o -o ports.c
    expect_output Small -g
}

test_a_struct_that_may_be_passed_by_reference_is_not_guessed() {
    echo 'struct X { X(); X(const X &, int = 0); double a; };
          __global__ void k(X);
          void go() { k<<<1, 1>>>(X()); }' >k.cu
    echo 'use ferry::prelude::*;
          #[repr(C)] #[derive(Clone, Copy, DeviceCopy)] pub struct X { a: f64 }
          #[kernel] fn k(_x: X) {}' >k.rs
    nvcc -g -c k.cu
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_exit 1 ferry link --kernels k.ptx k.o -o k.c
    expect_output "copy constructor"
}

# declared DECLARATION LAUNCH: k.o launches a kernel that has no body, and k.ptx has its port.
declared() {
    mkdir -p include
    printf '%s\n' "$1" >include/k.cuh
    echo "#include <k.cuh>
          int main() { int *x; cudaMalloc(&x, 256); k<<<$2>>>(x); return cudaDeviceSynchronize(); }" >k.cu
    nvcc -g -O2 -arch=sm_90 -Iinclude -c k.cu
    echo 'use ferry::prelude::*;
          #[kernel] fn k(#[len(64)] x: &mut [i32]) { x[thread::index_1d()] = 1; }' >k.rs
    [[ -e k.ptx ]] || expect_exit 0 ferry build k.rs -o k.ptx
}

test_a_block_or_cluster_size_is_not_lost_with_the_body() {
    declared $'__global__ void __cluster_dims__(2, 1, 1) // two; no more\n k(int *);' "2, 32"
    expect_exit 1 ferry link --kernels k.ptx k.o -o k.c
    expect_output "it is declared with __cluster_dims__" "empty body"

    # The object file is the same for each of these.
    echo '__block_size__((1 << 6, 1, 1)) __global__ void k(int *);' >include/k.cuh
    expect_exit 1 ferry link --kernels k.ptx k.o -o k.c
    expect_output "it is declared with __block_size__"
    printf '%s\r\n' "#define SIZED \\" '__block_size__((64, 1, 1))' \
        'SIZED __global__ void k(int *);' >include/k.cuh
    expect_exit 1 ferry link --kernels k.ptx k.o -o k.c
    expect_output "a macro has __block_size__"
    printf '%s\n' '__block_size__((64, 1, 1)) __global__ void other(int *k);' \
        '/* no __block_size__ */ __global__ void k(int *);' >include/k.cuh
    expect_exit 0 ferry link --kernels k.ptx k.o -o k.c
}

test_one_thread_is_refused_only_where_the_declaration_was_not_read() {
    declared '__global__ void k(int *);' 1
    local status
    for status in 0 125; do
        expect_exit 0 ferry link --kernels k.ptx k.o -o k.c
        nvcc -cudart shared k.o k.c "$BUILD/lib/libferry_link.a" -o app
        expect_exit $status ferry run --device cpu -- ./app
        rm -f include/k.cuh
    done
    expect_output "blocks of one thread" "empty body"
}

test_a_kernel_of_the_same_name_that_link_never_saw_is_left_alone() {
    echo '#include <cstdio>
          namespace other { __global__ void twice(double *x, int) { *x = 7; } }
          static struct Early { Early() {
              double *x;
              cudaMallocManaged(&x, 8);
              other::twice<<<1, 1>>>(x, 1);
              cudaDeviceSynchronize();
              printf("other %g ", *x);
          } } early;' >other.cu
    nvcc -cudart shared other.cu "$HERE"/{ports.c,app.o} "$BUILD/lib/libferry_link.a" -o app
    expect_exit 0 ferry run --device cpu -- ./app
    expect_output "other 7" "result 2643"
}

test_a_file_of_the_users_is_not_overwritten() {
    echo "int mine;" >ports.c
    expect_exit 2 ferry link --kernels "$HERE/ports.ptx" --only mix "$HERE/app.o" -o ports.c
    expect_equal "$(<ports.c)" "int mine;"
}

test_cmake_covers_a_programs_libraries_and_templates_and_follows_edits() {
    mkdir "my code"
    cd "my code"
    cat >solver.cu <<'END'
template <class T> __global__ void fill(T *x, int n);
void solve(double *x) { fill<<<1, 4>>>(x, 4); }
END
    cat >main.cu <<'END'
#include <cstdio>
void solve(double *x);
int main() {
    double *x;
    cudaMallocManaged(&x, 32);
    solve(x);
    return cudaDeviceSynchronize() || printf("%g\n", x[3]) < 0;
}
END
    cat >fill.rs <<'END'
use ferry::prelude::*;
#[kernel(replaces = "fill<double>")]
pub fn fill(#[len(n)] x: &mut [f64], n: i32) { x[thread::index_1d()] = 41.0; }
END
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(code CXX CUDA)
find_package(ferry 0.1 REQUIRED)
add_executable(code main.cu)
ferry_add_kernels(code CRATE fill.rs)
add_library(solver STATIC solver.cu)
target_link_libraries(code solver)
END
    expect_exit 0 cmake -B build -G "Unix Makefiles" -DCMAKE_PREFIX_PATH="$BUILD" \
        -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared -DCMAKE_CUDA_ARCHITECTURES=75
    local value
    for value in 41 42; do
        sed -i "s/= 41/= $value/" fill.rs
        expect_exit 0 cmake --build build
        expect_exit 0 ferry run --device cpu -- build/code
        expect_equal "$(<"$OUTPUT")" $value
    done
}

test_cmake_refuses_a_port_that_is_known_to_differ() {
    cp "$ROOT/tests/evidence/app.cu" "$BUILD/tests/evidence/wrong.rs" .
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(code CUDA)
find_package(ferry 0.1 REQUIRED)
add_executable(app app.cu)
ferry_add_kernels(app CRATE wrong.rs ONLY scale ${MORE})
END
    expect_exit 1 ferry verify --device cpu --shadow --kernels "$BUILD/tests/evidence/wrong.ptx" \
        --only scale -- "$BUILD/tests/evidence/first-shared" 200
    expect_exit 0 cmake -B build -G "Unix Makefiles" -DCMAKE_PREFIX_PATH="$BUILD" \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=75
    expect_exit 2 cmake --build build
    expect_output "cannot link scale: it is known to differ"
    expect_exit 0 cmake -B build -DMORE=ALLOW_DIFFERING
    expect_exit 0 cmake --build build
}

run_tests "$@"
