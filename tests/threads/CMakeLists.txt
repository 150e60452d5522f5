# libferry.so and the CPU device's driver once more, with ThreadSanitizer. What no two threads share,
# such as the parsers and the arithmetic, is taken from the ordinary build.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
check_c_source_compiles("int main(void) { return 0; }" FERRY_HAS_TSAN)
if(NOT FERRY_HAS_TSAN OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU)
  return()
endif()
add_compile_options(-fsanitize=thread -O1 -g1)
add_link_options(-fsanitize=thread)
link_libraries(ferry::cuda_headers ${CMAKE_DL_LIBS})
set(bridge ${PROJECT_SOURCE_DIR}/bridge)

add_library(threads_core OBJECT ${bridge}/base/log.c ${bridge}/base/memory.c
            ${bridge}/base/number.c ${bridge}/base/text.c)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${bridge}/preload/*.c)
list(FILTER sources EXCLUDE REGEX "/timing\\.c$")
add_library(threads_swap OBJECT ${sources} ${bridge}/record/record_write.c)
# The sanitizer calls dlsym while it starts. That path touches no data that is written plainly.
set_source_files_properties(${bridge}/preload/hook/loader.c ${bridge}/preload/hook/hooks.c PROPERTIES
                            COMPILE_OPTIONS -fno-sanitize=thread)

add_library(threads_ferry SHARED ${bridge}/preload/timing/timing.c)
add_library(threads_ferry_racy SHARED ${bridge}/preload/timing/timing.c no_lock.c)
target_compile_definitions(threads_ferry_racy PRIVATE pthread_mutex_lock=no_lock
                           pthread_mutex_unlock=no_lock)
foreach(library threads_ferry threads_ferry_racy)
  target_link_libraries(${library} PRIVATE threads_swap threads_core ferry_program ferry_record)
  target_link_options(${library} PRIVATE LINKER:--exclude-libs,ALL,-Bsymbolic,-z,nodelete)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${bridge}/cpu/driver/*.c)
add_library(threads_driver SHARED ${sources} ${bridge}/cpu/api.c ${bridge}/cpu/exports.c
            ${bridge}/cpu/machine/run/launch.c ${bridge}/cpu/machine/memory.c
            ${bridge}/cpu/machine/module.c ${bridge}/cpu/machine/decode/program.c)
target_include_directories(threads_driver PRIVATE ${PROJECT_BINARY_DIR}/bridge/cpu/driver)
set_target_properties(threads_driver PROPERTIES PREFIX "" OUTPUT_NAME libcuda.so.1 SUFFIX "")
target_link_libraries(threads_driver PRIVATE threads_core ferry_cpu_driver_objects_per_thread
                      ferry_cpu_machine)
target_link_options(threads_driver PRIVATE LINKER:--exclude-libs,ALL,-Bsymbolic,-z,nodelete)

# Or clang-tidy would read those files twice.
set_target_properties(threads_core threads_swap threads_ferry threads_driver PROPERTIES
                      EXPORT_COMPILE_COMMANDS OFF)

ferry_nvcc(originals.ptx kernels.cu -ptx)
ferry_rust_kernels(ports.ptx ports.rs)
add_executable(threads_launcher launcher.c)
target_compile_definitions(threads_launcher PRIVATE
                           LAUNCHER_KERNELS="${CMAKE_CURRENT_BINARY_DIR}/originals.ptx")
target_link_libraries(threads_launcher PRIVATE ferry_cpu_driver Threads::Threads)
