# Without fusion, every device and both compilers give the same bits.
ferry_cuda_program(program program.cu -fmad=false -lineinfo)
ferry_rust_kernels(ports.ptx ports.rs --float strict)

set(euler2d ${PROJECT_SOURCE_DIR}/kernels/euler2d/src)
set(inputs ${CMAKE_CURRENT_SOURCE_DIR}/gas.edits ${euler2d}/gas.rs ${euler2d}/lib.rs)
add_custom_command(OUTPUT gas.rs DEPENDS edit_gas.awk ${inputs} VERBATIM
                   COMMAND awk -f ${CMAKE_CURRENT_SOURCE_DIR}/edit_gas.awk ${inputs} > gas.rs)
ferry_rust_kernels(gas.ptx ${CMAKE_CURRENT_BINARY_DIR}/gas.rs)
