find_library(FERRY_NVRTC nvrtc HINTS ${FERRY_CUDA_INCLUDE}/../lib64 ${FERRY_CUDA_INCLUDE}/../lib)
if(FERRY_NVRTC)
  add_executable(jit_compiling compiling.c)
  cmake_path(GET FERRY_NVRTC PARENT_PATH nvrtc_folder)
  # NVRTC opens its other half by name, and the driver is whichever the test puts it on.
  target_link_options(jit_compiling PRIVATE LINKER:--disable-new-dtags,-rpath,${nvrtc_folder})
  target_link_libraries(jit_compiling PRIVATE ${FERRY_NVRTC} ferry_cpu_driver ferry::cuda_headers)
  set_target_properties(jit_compiling PROPERTIES OUTPUT_NAME compiling SKIP_BUILD_RPATH ON)
endif()

ferry_rust_kernels(ports.ptx ports.rs)

ferry_nvcc(callee.o separate.cu -rdc=true -DCALLEE -c -arch=sm_80)
ferry_nvcc(caller.o separate.cu -rdc=true -c -arch=sm_80)
add_custom_command(OUTPUT separate separate-shared DEPENDS caller.o callee.o VERBATIM
                   COMMAND ${FERRY_NVCC} -arch=sm_80 -o separate caller.o callee.o
                   COMMAND ${FERRY_NVCC} -arch=sm_80 -o separate-shared caller.o callee.o
                           -cudart shared)
ferry_always_build(separate)

# With no machine code, the driver links the files.
add_custom_command(OUTPUT virtual virtual-shared DEPENDS caller.o callee.o VERBATIM
                   COMMAND ${FERRY_NVCC} -arch=compute_80 -o virtual caller.o callee.o
                   COMMAND ${FERRY_NVCC} -arch=compute_80 -o virtual-shared caller.o callee.o
                           -cudart shared)
ferry_always_build(virtual)

add_executable(jit_join join.c)
target_link_libraries(jit_join PRIVATE ferry_ptx)
set_target_properties(jit_join PROPERTIES OUTPUT_NAME join)
