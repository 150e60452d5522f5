ferry_cuda_program(pairs pairs.cu -std=c++17)
ferry_rust_kernels(kernels.ptx kernels.rs)
