ferry_cuda_program(program program.cu)
ferry_nvcc(program-no-ptx program.cu -gencode arch=compute_80,code=sm_80
           -gencode arch=compute_90,code=sm_90)
ferry_rust_kernels(ports.ptx ports.rs)
