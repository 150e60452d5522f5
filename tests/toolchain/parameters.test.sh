#!/usr/bin/env bash
# scan, new, link and --header take the parameters that C++ kernels take.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

DECLARATIONS='struct alignas(32) Quad { double x, y, z, w; };
              __global__ void put(double *out, Quad quad, __int128 wide, int n)'

# port ALIGNMENT
port() {
    cat >k.rs <<END
use ferry::prelude::*;
#[repr(C, align($1))] #[derive(Clone, Copy, DeviceCopy)] pub struct Quad { x: f64, y: f64, z: f64, w: f64 }
#[kernel] pub fn put(#[len(n)] out: &mut [f64], quad: Quad, wide: i128, n: i32) {
    out[thread::index_1d()] = quad.w + (wide >> 64) as f64;
}
END
    expect_exit 0 ferry build k.rs -o k.ptx --header k.h
}

# The struct lies at offset 32 on the first, and at 16 on the second.
test_an_over_aligned_struct_fits_on_each_architecture() {
    echo "$DECLARATIONS { *out = quad.w + n; } int main() {}" >app.cu
    nvcc -g -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 app.cu -o both
    nvcc -g -arch sm_90 app.cu -o app
    port 32
    expect_exit 0 ferry scan ./both --kernels k.ptx
    expect_exit 0 ferry scan ./app --kernels k.ptx
    expect_exit 0 ferry new ./app put -o stub
    grep -q ': i128' stub/src/put.rs
    port 8
    expect_exit 1 ferry scan ./app --kernels k.ptx
    expect_output "parameter 2 differs"
    sed -i 's/align(8)/align(32)/; s/i128/u128/' k.rs
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_exit 1 ferry scan ./app --kernels k.ptx
    expect_output "Change the Rust type to i128"
}

test_what_link_and_build_write_is_c_and_cpp() {
    local compiler strict=(-Wall -Wextra -Wpedantic -Werror)
    cat >app.cu <<END
$DECLARATIONS;
int main() {
    double *out;
    cudaMallocManaged(&out, sizeof *out);
    put<<<1, 1>>>(out, Quad{1, 2, 3, 4}, (__int128)7 << 64, 1);
    return cudaDeviceSynchronize() || *out != 11;
}
END
    nvcc -g -c app.cu
    port 32
    expect_exit 0 ferry link --kernels k.ptx app.o -o ports.c
    for compiler in "cc -std=c11 -x c" "c++ -std=c++11 -x c++"; do
        read -ra compiler <<<"$compiler"
        expect_exit 0 "${compiler[@]}" "${strict[@]}" -c ports.c
        nvcc -cudart shared app.o ports.o "$BUILD/lib/libferry_link.a" -o app
        expect_exit 0 ferry run --device cpu -- ./app
        expect_exit 0 "${compiler[@]}" -Wall -Werror -fsyntax-only \
            -isystem "$(cmake_path FERRY_CUDA_INCLUDE)" -include k.h /dev/null
    done
    expect_exit 0 nvcc -x cu -c ports.c
}

run_tests "$@"
