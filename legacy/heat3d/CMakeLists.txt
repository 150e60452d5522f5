legacy_program(heat3d kernels.cu solver.cu domain.cpp io.cpp options.cpp main.cpp)
