cmake_minimum_required(VERSION 3.22)
project(ferry VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Moves a CUDA C++ simulation to Rust, one kernel at a time")

option(FERRY_TESTS "Build the tests, the benchmarks and the legacy codes" ON)
option(FERRY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(FERRY_WERROR "Treat compiler warnings as errors" OFF)

include(bridge/packaging/build.cmake)
include(bridge/packaging/hdf5.cmake)
include(bridge/packaging/kernels.cmake)

add_subdirectory(bridge)
find_program(FERRY_RUSTC rustc)
if(FERRY_RUSTC)
  ferry_rust_kernels(share/ferry/shadow.ptx kernels/ferry-shadow)
else()
  message(WARNING "Without rustc, this ferry will lack --shadow and --canary.")
endif()
include(bridge/packaging/install.cmake)
include(bridge/packaging/archives.cmake)

if(FERRY_TESTS)
  enable_testing()
  if(FERRY_NVCC AND NOT FERRY_SANITIZE)
    add_subdirectory(legacy)
  endif()
  add_subdirectory(tests)
endif()
