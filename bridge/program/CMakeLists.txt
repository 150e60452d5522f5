pkg_check_modules(LIBDW IMPORTED_TARGET GLOBAL libdw libelf)
if(NOT LIBDW_FOUND)
  message(FATAL_ERROR "libdw was not found. Install it (on Debian: libdw-dev), or add its prefix "
                      "to CMAKE_PREFIX_PATH.")
endif()
ferry_find_library(ferry::zstd zstd.h zstd libzstd-dev)
ferry_find_library(ferry::lz4 lz4.h lz4 liblz4-dev)

# Only ferry-inspect links libdw.
ferry_library(ferry_program USES ferry_kernel ferry::zstd ferry::lz4 ferry::jansson ${CMAKE_DL_LIBS})
target_include_directories(ferry_program SYSTEM PUBLIC ${LIBDW_INCLUDE_DIRS})

# nvcc sees the host compiler's own headers, of which Clang lacks some.
find_path(FERRY_OPENMP_INCLUDE omp.h PATHS ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH)
set_property(SOURCE source/parse.c PROPERTY COMPILE_DEFINITIONS ${ferry_has_clang}
             $<$<BOOL:${FERRY_OPENMP_INCLUDE}>:FERRY_OPENMP_INCLUDE="${FERRY_OPENMP_INCLUDE}">)
if(FERRY_CLANG)
  add_subdirectory(exporter)
endif()
