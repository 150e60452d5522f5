ferry_cuda_program(pairs pairs.cu -std=c++17 -arch=sm_90)
ferry_rust_kernels(pairs.ptx pairs.rs)
