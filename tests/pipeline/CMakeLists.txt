ferry_cuda_program(tiles tiles.cu -arch=sm_80 -lineinfo)
ferry_rust_kernels(tiles.ptx tiles.rs)
ferry_rust_kernels(wrong.ptx wrong.rs)
