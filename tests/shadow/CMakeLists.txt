ferry_cuda_program(program program.cu)
ferry_nvcc(program-no-ptx program.cu -gencode arch=compute_80,code=sm_80
           -gencode arch=compute_90,code=sm_90)
ferry_rust_kernels(ports.ptx ports.rs)
ferry_cuda_program(graphs graphs.cu -Xcompiler -O0)

ferry_cuda_program(observed observed.cu -Xcompiler -g)
ferry_nvcc(observed-stripped observed.cu -cudart shared)
ferry_rust_kernels(observed.ptx observed.rs)

ferry_cuda_program(idle idle.cu)
ferry_rust_kernels(idle.ptx idle.rs)

# Give another seed to try other hiding places.
set(FERRY_HIDING_SEED 1 CACHE STRING "The seed of the programs that hide their buffers")
cmake_path(GET FERRY_CUDA_STUB PARENT_PATH stubs)
function(hiding_program name seed)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${stem}.cu ${stem}.rs DEPENDS hide.sh VERBATIM
                     COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/hide.sh ${seed} ${stem})
  ferry_cuda_program(${name} ${stem}.cu -I${CMAKE_CURRENT_SOURCE_DIR} -L${stubs} -lcuda ${ARGN})
  ferry_rust_kernels(${name}.ptx ${stem}.rs)
endfunction()
hiding_program(hidden ${FERRY_HIDING_SEED})
hiding_program(hidden-debug ${FERRY_HIDING_SEED}1 -G)
