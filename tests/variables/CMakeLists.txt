ferry_nvcc(program.o program.cu -c)
ferry_nvcc(second.o second.cu -c)
add_custom_command(OUTPUT program program-shared DEPENDS program.o second.o VERBATIM
                   COMMAND ${FERRY_NVCC} -o program program.o second.o
                   COMMAND ${FERRY_NVCC} -o program-shared program.o second.o -cudart shared)
ferry_always_build(program)
add_dependencies(tests_variables_program tests_variables_program_o tests_variables_second_o)
ferry_rust_kernels(ports.ptx ports.rs)
