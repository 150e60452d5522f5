ferry_cuda_program(kernels kernels.cu -std=c++17)
ferry_rust_kernels(ports.ptx ports.rs)
