# Programs that load and launch a Rust kernel themselves, in C and in Fortran.
cmake_minimum_required(VERSION 3.22)
project(triad LANGUAGES C CXX)

find_package(ferry REQUIRED)
find_package(CUDAToolkit REQUIRED)

add_custom_command(OUTPUT triad.ptx DEPENDS triad.rs VERBATIM
                   COMMAND ${FERRY_COMMAND} build ${PROJECT_SOURCE_DIR}/triad.rs -o triad.ptx)
add_custom_target(kernels ALL DEPENDS triad.ptx)

add_executable(triad-c triad.c)
target_link_libraries(triad-c PRIVATE ferry::ferry CUDA::cudart)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_executable(triad-fortran triad.f90 ${FERRY_FORTRAN})
  target_link_libraries(triad-fortran PRIVATE ferry::ferry CUDA::cudart)
endif()
