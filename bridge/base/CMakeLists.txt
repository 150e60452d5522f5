find_path(FERRY_XXHASH_INCLUDE xxhash.h REQUIRED)
ferry_library(ferry_base USES Threads::Threads m)
target_compile_definitions(ferry_base PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
set_source_files_properties(system/toolkit.c PROPERTIES
                            COMPILE_DEFINITIONS FERRY_CUDA_ROOT="${FERRY_CUDA_ROOT}")
target_include_directories(ferry_base SYSTEM PRIVATE ${FERRY_XXHASH_INCLUDE})
