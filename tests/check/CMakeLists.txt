ferry_cuda_program(faults faults.cu -lineinfo)
ferry_cuda_program(idioms idioms.cu -lineinfo)
ferry_rust_kernels(faults.ptx faults.rs)
