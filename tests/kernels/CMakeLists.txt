if(FERRY_NVCC)
  ferry_cuda_program(cases cases.cu -std=c++17)
  ferry_rust_kernels(port.ptx port)
endif()
