ferry_cuda_program(program program.cu -lineinfo)
ferry_rust_kernels(ports.ptx ports.rs)
