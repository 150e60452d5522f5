# heat3d as its lab builds it. docs/start/tutorial.md starts from here.
cmake_minimum_required(VERSION 3.22)
project(heat3d LANGUAGES C CXX CUDA)

find_package(PkgConfig REQUIRED)
pkg_search_module(HDF5 REQUIRED IMPORTED_TARGET hdf5-openmpi hdf5)
find_package(MPI REQUIRED COMPONENTS C)

file(GLOB sources heat3d/*.cu heat3d/*.cpp)
add_executable(heat3d ${sources})
target_link_libraries(heat3d PRIVATE PkgConfig::HDF5 MPI::MPI_C)
add_compile_definitions(OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
