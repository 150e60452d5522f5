# app has lost the bodies of two kernels, and is linked with its ports. old has them all.
ferry_cuda_program(old app.cu -g --extended-lambda -DBODIES)
ferry_nvcc(app.o app.cu -c -g --extended-lambda)
ferry_rust_kernels(ports.ptx ports.rs)
set(link ports.c app.o ${PROJECT_BINARY_DIR}/lib/libferry_link.a)
add_custom_command(OUTPUT app app-shared VERBATIM
  DEPENDS ferry_link ferry-inspect tests_link_app_o tests_link_ports_ptx app.o ports.ptx
          ${PROJECT_BINARY_DIR}/lib/libferry_link.a
  COMMAND ferry link --kernels ports.ptx --except misfit app.o -o ports.c
  COMMAND ${FERRY_NVCC} ${link} -o app
  COMMAND ${FERRY_NVCC} ${link} -o app-shared -cudart shared)
ferry_always_build(app)

# kept and drifted have all their bodies, and ports for two. One body of drifted has been edited.
ferry_nvcc(drifted.o app.cu -c -g --extended-lambda -DBODIES -DDRIFT)
function(linked_with_bodies name object target)
  set(link ${name}.c ${object} ${PROJECT_BINARY_DIR}/lib/libferry_link.a)
  add_custom_command(OUTPUT ${name} ${name}-shared VERBATIM
    DEPENDS ferry_link ferry-inspect ${target} tests_link_ports_ptx ${ARGN} ports.ptx
            ${PROJECT_BINARY_DIR}/lib/libferry_link.a
    COMMAND ferry link --kernels ports.ptx --only mix,twice ${object} -o ${name}.c
    COMMAND ${FERRY_NVCC} ${link} -o ${name}
    COMMAND ${FERRY_NVCC} ${link} -o ${name}-shared -cudart shared)
  ferry_always_build(${name})
endfunction()
linked_with_bodies(kept old.o tests_link_old old)
linked_with_bodies(drifted drifted.o tests_link_drifted_o drifted.o)

# The C API.
ferry_rust_kernels(triad.ptx ${PROJECT_SOURCE_DIR}/examples/api/triad.rs)
add_executable(api api.c)
target_link_libraries(api PRIVATE ferry_preload ferry::cuda_headers ${FERRY_CUDA_STUB})
set_target_properties(api PROPERTIES SKIP_BUILD_RPATH ON LINK_FLAGS [[-Wl,-rpath,'$ORIGIN/../../lib']])

# Tells clang-tidy the example's flags.
add_library(api_example OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/api/triad.c)
target_link_libraries(api_example PRIVATE ferry_preload ferry::cuda_headers)
