ferry_find_library(ferry::deflate libdeflate.h deflate libdeflate-dev)
ferry_find_library(ferry::png png.h png libpng-dev)
ferry_find_library(ferry::zlib zlib.h z zlib1g-dev)

# HDF5 and MPI, for ferry-diff and for the programs that test it.
add_library(ferry_diff_hdf5 INTERFACE)
target_link_libraries(ferry_diff_hdf5 INTERFACE ${ferry_hdf5_libraries} MPI::MPI_C)
target_include_directories(ferry_diff_hdf5 SYSTEM INTERFACE ${ferry_hdf5_includes})
target_compile_definitions(ferry_diff_hdf5 INTERFACE H5_USE_110_API)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(ferry_diff STATIC ${sources})
target_link_libraries(ferry_diff PUBLIC ferry_core ferry_diff_hdf5
                      PRIVATE ferry::jansson ferry::deflate ferry::png ferry::zlib)

add_executable(ferry-diff main.c)
target_link_libraries(ferry-diff PRIVATE ferry_diff)
# HDF5 and its plugins keep the zlib that they were built with.
target_link_options(ferry-diff PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(ferry-diff PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ferry)

# The loops that run over every value are written for the vectoriser.
set_source_files_properties(filter.c PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(../core/compare.c ../core/compare_number.c
                            TARGET_DIRECTORY ferry_core PROPERTIES COMPILE_OPTIONS -O3)
