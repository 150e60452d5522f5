ferry_cuda_program(speed_app app.cu -arch=sm_75)
ferry_rust_kernels(speed.ptx ports.rs)

add_library(spoilt SHARED spoilt.c $<TARGET_OBJECTS:ferry_preload_objects>)
target_link_libraries(spoilt PRIVATE ferry_program ferry_record ${CMAKE_DL_LIBS})
target_link_options(spoilt PRIVATE LINKER:--wrap=ferry_ptx_group_stores LINKER:--exclude-libs,ALL
                    LINKER:-Bsymbolic)
