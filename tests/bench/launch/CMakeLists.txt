ferry_cuda_program(overhead overhead.cu -ldl)
ferry_rust_kernels(triad.ptx triad.rs)
ferry_cuda_program(resident resident.cu)
ferry_rust_kernels(resident.ptx resident.rs)
