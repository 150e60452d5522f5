ferry_find_library(ferry::deflate libdeflate.h deflate libdeflate-dev)
find_path(FERRY_lzf_INCLUDE lzf.h PATH_SUFFIXES liblzf)
ferry_find_library(ferry::lzf lzf.h lzf liblzf-dev)
ferry_find_library(ferry::png png.h png libpng-dev)
# HDF5 loads a shared zlib anyway. Beside a static one, it does not link with conda-forge's flags.
find_library(FERRY_z_LIBRARY z)
ferry_find_library(ferry::zlib zlib.h z zlib1g-dev)

# libnetcdf loads an HDF5 too, which has to be the same. Debian has a build for its parallel one.
find_path(FERRY_NETCDF_INCLUDE netcdf.h PATH_SUFFIXES ${CMAKE_LIBRARY_ARCHITECTURE}/netcdf/mpi/include
          PATHS /usr/lib)
find_library(FERRY_NETCDF_LIBRARY NAMES netcdf_mpi netcdf NAMES_PER_DIR)
if(NOT FERRY_NETCDF_INCLUDE OR NOT FERRY_NETCDF_LIBRARY)
  message(FATAL_ERROR "libnetcdf was not found. Install it (on Debian: libnetcdf-mpi-dev), "
                      "or add its prefix to CMAKE_PREFIX_PATH.")
endif()
# It is loaded by the name that its releases keep, such as libnetcdf.so.22.
file(REAL_PATH ${FERRY_NETCDF_LIBRARY} netcdf)
string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" netcdf "${netcdf}")
set_source_files_properties(readers/netcdf/calls.c PROPERTIES
                            COMPILE_DEFINITIONS "FERRY_NETCDF_PATH=\"${netcdf}\"")

# HDF5 and MPI, for ferry-diff and for the programs that test it.
add_library(ferry_diff_hdf5 INTERFACE)
target_link_libraries(ferry_diff_hdf5 INTERFACE ${ferry_hdf5_libraries} MPI::MPI_C)
target_include_directories(ferry_diff_hdf5 SYSTEM INTERFACE ${ferry_hdf5_includes})
target_compile_definitions(ferry_diff_hdf5 INTERFACE H5_USE_110_API)

ferry_library(ferry_diff EXCEPT main.c
              USES ferry_protocol ferry_diff_hdf5 ferry::deflate ferry::lzf ferry::png
                   ferry::zlib ${CMAKE_DL_LIBS})
target_include_directories(ferry_diff SYSTEM PRIVATE ${FERRY_NETCDF_INCLUDE})
# The loops that run over every value are written for the vectoriser.
set_source_files_properties(readers/hdf5/filter.c PROPERTIES COMPILE_OPTIONS -O3)

ferry_helper(ferry-diff SOURCES main.c USES ferry_diff)
# HDF5 and its plugins keep the libraries that they were built with.
target_link_options(ferry-diff PRIVATE LINKER:--exclude-libs,ALL)
