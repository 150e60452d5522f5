# Without fusion, every device and both compilers give the same bits.
ferry_cuda_program(program program.cu -fmad=false)
ferry_rust_kernels(ports.ptx ports.rs --float strict)
