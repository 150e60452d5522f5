# Simulations that know nothing of ferry, built as their labs would build them: by nvcc -O3 -g.

include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${ferry_hdf5_includes})
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h FERRY_HDF5_IS_PARALLEL)
if(NOT FERRY_HDF5_IS_PARALLEL)
  unset(FERRY_HDF5_IS_PARALLEL CACHE)
  message(FATAL_ERROR "The legacy codes need MPI and parallel HDF5 (on Debian: libopenmpi-dev and "
                      "libhdf5-openmpi-dev). Install them, or configure with -DFERRY_TESTS=OFF.")
endif()

set(compile_flags ${ferry_hdf5_includes} ${MPI_C_INCLUDE_DIRS})
list(REMOVE_DUPLICATES compile_flags)
list(TRANSFORM compile_flags PREPEND -I)
list(APPEND compile_flags -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)

list(GET ferry_hdf5_libraries 0 hdf5_library)
set(link_flags -Xlinker --enable-new-dtags)
foreach(library ${hdf5_library} ${MPI_C_LIBRARIES})
  cmake_path(GET library PARENT_PATH folder)
  list(APPEND link_flags -Xlinker ${library} -Xlinker -rpath=${folder})
endforeach()

# legacy_program(NAME SOURCE...): links NAME with nvcc's default static runtime, and NAME-shared
# with the shared one.
function(legacy_program name)
  foreach(source ${ARGN})
    add_custom_command(OUTPUT ${source}.o DEPENDS ${source} DEPFILE ${source}.d VERBATIM
                       COMMAND ${FERRY_NVCC} -O3 -g ${compile_flags} -MD -MF ${source}.d
                               -MT ${source}.o
                               -c -o ${CMAKE_CURRENT_BINARY_DIR}/${source}.o
                               ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${source}.o)
  endforeach()
  add_custom_command(OUTPUT ${name} ${name}-shared DEPENDS ${objects} VERBATIM
                     COMMAND ${FERRY_NVCC} -o ${name} ${objects} ${link_flags}
                     COMMAND ${FERRY_NVCC} -o ${name}-shared ${objects} ${link_flags} -cudart shared)
  add_custom_target(legacy_${name} ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name})
endfunction()

add_subdirectory(heat3d)
add_subdirectory(euler2d)
add_subdirectory(md)
add_subdirectory(cg)
add_subdirectory(slab)
