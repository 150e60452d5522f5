#!/usr/bin/env bash
# A part that the build cannot make stops it, unless the user has turned that part off.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

configure() {
    cmake -S "$ROOT" -B build -DFERRY_TESTS=OFF "$@"
}

# A variable that is OFF stands for a search that found nothing.
test_a_part_that_cannot_be_made_is_an_error_that_names_its_option() {
    expect_exit 1 configure -DFERRY_RUSTC=OFF
    expect_output "need rustc" -DFERRY_SHADOW=OFF
    expect_exit 1 configure -DFERRY_SHADOW=OFF -DFERRY_NVTX_INCLUDE=OFF
    expect_output -DFERRY_NVTX=OFF
    expect_exit 1 configure -DFERRY_NVTX=OFF -DFERRY_lz4_LIBRARY=/lib/liblz4.so
    expect_output -DFERRY_STATIC_COMPRESSORS=OFF
    expect_exit 1 configure -DFERRY_STATIC_COMPRESSORS=OFF -DFERRY_CLANG_LIBRARY=OFF
    expect_output libclang-cpp22-dev -DFERRY_CLANG=OFF
    expect_exit 0 configure -DFERRY_CLANG=OFF
    expect_exit 1 grep -e shadow.ptx -e ferry-clang build/cmake_install.cmake
    expect_exit 1 configure -DFERRY_TESTS=ON -DFERRY_NVCC=OFF
    expect_output "need nvcc" -DFERRY_TESTS=OFF
}

run_tests "$@"
