ferry_cuda_program(cases cases.cu -std=c++17)
ferry_rust_kernels(port.ptx port)
ferry_rust_kernels(shapes.ptx shapes.rs)
