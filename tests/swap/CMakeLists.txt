ferry_cuda_program(runtime_app runtime_app.cu)
ferry_cuda_program(per_thread_app runtime_app.cu --default-stream per-thread)
ferry_nvcc(module.ptx module.cu -ptx)
ferry_nvcc(hopper.fatbin hopper.cu -fatbin -arch=sm_90)
ferry_nvcc(hopper.ptx hopper.cu -ptx -arch=sm_90)
ferry_rust_kernels(ports.ptx ports.rs)

# Linked against the toolkit's stub, with no path to it, as programs that use -lcuda are.
foreach(app driver_app attribute_app)
  add_executable(${app} ${app}.c)
  target_link_libraries(${app} PRIVATE ferry::cuda_headers ${FERRY_CUDA_STUB} ${CMAKE_DL_LIBS} m)
  set_target_properties(${app} PROPERTIES SKIP_BUILD_RPATH ON)
endforeach()

add_executable(no_cuda no_cuda.c)
target_link_libraries(no_cuda PRIVATE ${CMAKE_DL_LIBS})

add_library(spy MODULE spy.c)
target_link_libraries(spy PRIVATE ferry::cuda_headers ${CMAKE_DL_LIBS})

# Drivers that cannot do the job: one that is too old, and one that finds no GPU.
foreach(driver old:12020 idle:13000)
  string(REPLACE ":" ";" driver ${driver})
  list(POP_FRONT driver name version)
  add_library(${name}_driver SHARED broken_driver.c)
  target_compile_definitions(${name}_driver PRIVATE VERSION=${version})
  set_target_properties(${name}_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
endforeach()

add_custom_command(OUTPUT foreign.ptx DEPENDS foreign.rs plain-rustc.sh tests_swap_ports_ptx VERBATIM
                   COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/plain-rustc.sh ${PROJECT_BINARY_DIR}/cache
                           ${CMAKE_CURRENT_SOURCE_DIR}/foreign.rs foreign.ptx)
ferry_always_build(foreign.ptx)
