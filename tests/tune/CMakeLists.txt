ferry_cuda_program(program program.cu)
ferry_rust_kernels(ports.ptx ports.rs)

add_executable(add_forms add_forms.c)
target_link_libraries(add_forms PRIVATE ferry_compile)

add_executable(rigged_search rigged.c ${PROJECT_SOURCE_DIR}/bridge/tune/part/main.c)
target_link_libraries(rigged_search PRIVATE ferry_tune_search)
target_link_options(rigged_search PRIVATE LINKER:--wrap=ferry_tune_bench_time
                    LINKER:--wrap=ferry_tune_bench_write)
