add_executable(run_passes run_passes.c)
target_link_libraries(run_passes PRIVATE ferry_toolchain)
target_compile_definitions(run_passes PRIVATE
                           DEVICE_SOURCE="${PROJECT_SOURCE_DIR}/kernels/ferry/src")
