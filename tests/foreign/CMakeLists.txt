ferry_cuda_program(program program.cu -g)

# cuda-oxide ends in LLVM's PTX back end, as rustc does. rust-cuda ends in libNVVM, as nvcc does.
add_custom_command(OUTPUT oxide.ptx VERBATIM
  DEPENDS oxide.rs ../swap/plain-rustc.sh share_ferry_shadow_ptx
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/../swap/plain-rustc.sh ${PROJECT_BINARY_DIR}/cache
          ${CMAKE_CURRENT_SOURCE_DIR}/oxide.rs oxide.ptx -C target-cpu=sm_80)
ferry_always_build(oxide.ptx)
ferry_nvcc(rust_cuda.ptx rust_cuda.cu -ptx -lineinfo)
