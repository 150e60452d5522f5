ferry_cuda_program(triad triad.cu -g)

# A CUDA driver that goes wrong in the way that the variable FAULT names.
add_library(faulty_driver SHARED faulty_driver.c)
set_target_properties(faulty_driver PROPERTIES PREFIX "" OUTPUT_NAME libcuda.so.1 SUFFIX ""
                      LIBRARY_OUTPUT_DIRECTORY faulty C_VISIBILITY_PRESET default)
