# heat3d at the end of its migration. kernels.cu, which held the C++ kernels, is gone. Their
# declarations and every <<<...>>> call are as they were.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The oldest GPU to run on")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(heat3d LANGUAGES C CXX CUDA)

find_package(MPI REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_search_module(HDF5 REQUIRED IMPORTED_TARGET hdf5-openmpi hdf5)

set(sources solver.cu domain.cpp io.cpp options.cpp main.cpp)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/../../legacy/heat3d/)
add_executable(heat3d ${sources})
target_compile_definitions(heat3d PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(heat3d PRIVATE MPI::MPI_C PkgConfig::HDF5)

# All that the migration adds:
find_package(ferry REQUIRED)
ferry_add_kernels(heat3d CRATE ../../kernels/heat3d)
