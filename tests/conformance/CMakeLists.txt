add_library(conformance_cases STATIC cases.c)
target_link_libraries(conformance_cases PUBLIC ferry_protocol)

# With no RPATH, it gets whichever driver the test puts it on.
add_executable(conform conform.c device.c values.c)
target_link_libraries(conform PRIVATE conformance_cases ferry_cpu_driver ferry::cuda_headers)
set_target_properties(conform PROPERTIES SKIP_BUILD_RPATH ON)

add_executable(conformance_coverage coverage.c)
target_link_libraries(conformance_coverage PRIVATE conformance_cases ferry_cpu_machine)

ferry_nvcc(libdevice.ptx libdevice.cu -ptx -rdc=true -arch=compute_75)
