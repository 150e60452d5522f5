ferry_cuda_program(runtime_api runtime_api.cu)
ferry_cuda_program(runtime_api_per_thread runtime_api.cu --default-stream per-thread)

# With no RPATH, it gets whichever driver the test puts it on.
add_executable(cpu_driver_api driver_api.c)
target_link_libraries(cpu_driver_api PRIVATE ferry_cpu_driver ferry::cuda_headers)
set_target_properties(cpu_driver_api PROPERTIES OUTPUT_NAME driver_api SKIP_BUILD_RPATH ON)

add_executable(cpu_runtime12 runtime12.c)
target_link_libraries(cpu_runtime12 PRIVATE ferry_cpu_runtime12)
set_target_properties(cpu_runtime12 PROPERTIES OUTPUT_NAME runtime12 SKIP_BUILD_RPATH ON)

ferry_cuda_program(small small.cu -lineinfo)
ferry_cuda_program(wide_integers wide_integers.cu)
