ferry_cuda_program(products products.cu -std=c++17 -arch=sm_80 -gencode=arch=compute_90,code=sm_90)
ferry_rust_kernels(products.ptx products.rs)
