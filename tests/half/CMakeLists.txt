ferry_cuda_program(program program.cu -arch=sm_90 -g)
ferry_rust_kernels(ports.ptx ports.rs)
