ferry_nvcc(originals.ptx kernels.cu -ptx)
ferry_nvcc(port.ptx kernels.cu -ptx -DPORT)
ferry_nvcc(wrong.ptx kernels.cu -ptx -DPORT -DWRONG)

add_executable(verify_job job.c)
set_target_properties(verify_job PROPERTIES OUTPUT_NAME job)
target_compile_definitions(verify_job PRIVATE
                           JOB_KERNELS="${CMAKE_CURRENT_BINARY_DIR}/originals.ptx")
target_link_libraries(verify_job PRIVATE ferry_cpu_driver ferry::cuda_headers ferry_diff_hdf5)

add_library(other_node MODULE other_node.c)
add_executable(verify_writer writer.c)
set_target_properties(verify_writer PROPERTIES OUTPUT_NAME writer)
