find_path(FERRY_XXHASH_INCLUDE xxhash.h REQUIRED)
ferry_find_library(ferry::yaml yaml.h yaml libyaml-dev)
ferry_find_library(ferry::jansson jansson.h jansson libjansson-dev)

# An archive: a program takes only the objects that it calls, so libferry.so gets no libyaml
# or Jansson.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_core STATIC ${sources})
target_compile_definitions(ferry_core PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
set_source_files_properties(toolkit.c PROPERTIES
                            COMPILE_DEFINITIONS FERRY_CUDA_ROOT="${FERRY_CUDA_ROOT}")
target_include_directories(ferry_core SYSTEM PRIVATE ${FERRY_XXHASH_INCLUDE})
target_link_libraries(ferry_core PUBLIC ferry::yaml ferry::jansson Threads::Threads m)
