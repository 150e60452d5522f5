# A code in the middle of its migration. Its equation of state has moved to Rust, and its viscosity
# has not. Kernels in either language call both.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The oldest GPU to run on")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(gas LANGUAGES CUDA)

add_executable(gas main.cu)

# Writes gas.rs.cuh, through which main.cu calls Rust.
find_package(ferry REQUIRED)
ferry_add_device_functions(gas CRATE gas.rs)
