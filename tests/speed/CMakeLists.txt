ferry_cuda_program(speed_app app.cu -arch=sm_75)
ferry_rust_kernels(speed.ptx ports.rs)
