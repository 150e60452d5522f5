ferry_cuda_program(app app.cu)
ferry_rust_kernels(ports.ptx ports.rs)
ferry_rust_kernels(debug.ptx ports.rs --debug)
