add_executable(run_passes run_passes.c)
target_link_libraries(run_passes PRIVATE ferry_compile)
target_compile_definitions(run_passes PRIVATE
                           DEVICE_SOURCE="${PROJECT_SOURCE_DIR}/kernels/ferry/src")

file(GLOB llvm_tools /usr/lib/llvm-*/bin)
find_program(FERRY_FILECHECK FileCheck HINTS ${llvm_tools} PATH_SUFFIXES libexec/llvm)

ferry_cuda_program(promises promises.cu)
ferry_rust_kernels(promises.ptx promises.rs)
