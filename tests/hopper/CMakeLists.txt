ferry_cuda_program(clusters clusters.cu -arch=sm_90)
ferry_cuda_program(dependent dependent.cu -gencode=arch=compute_75,code=compute_75
                   -gencode=arch=compute_90,code=[sm_90,compute_90])
ferry_rust_kernels(clusters.ptx clusters.rs)
ferry_rust_kernels(dependent.ptx dependent.rs)

add_executable(needs needs.c)
target_link_libraries(needs PRIVATE ferry_kernel)

if(TARGET ferry-clang)
  foreach(name clusters dependent)
    add_custom_command(OUTPUT ${name}-port/target/${name}-port.ptx VERBATIM
                       DEPENDS ${name} ferry ferry-inspect ferry-clang ${device_crates}
                       COMMAND ${CMAKE_COMMAND} -E rm -rf ${name}-port
                       COMMAND ${CMAKE_COMMAND} -E env XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache
                               $<TARGET_FILE:ferry> port ./${name} -o ${name}-port
                               --source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu)
    ferry_always_build(${name}-port/target/${name}-port.ptx)
  endforeach()
endif()
