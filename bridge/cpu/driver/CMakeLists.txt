ferry_cpu_exports(HEADERS cuda.h cudaProfiler.h cudaGL.h cudaEGL.h cudaVDPAU.h
                  NAMES cuCtxCreate_v3 cuCtxGetDevice_v2 cuCtxSynchronize_v2 cuEventElapsedTime_v2
                        cuStreamGetDevice cuStreamGetDevice_ptsz cuProfilerStart cuProfilerStop
                        cuProfilerInitialize cuLaunchHostFunc_v2 cuLaunchHostFunc_v2_ptsz)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
ferry_cpu_objects(ferry_cpu_driver_objects ${sources})
ferry_cpu_stand_in(ferry_cpu_driver libcuda.so.1 ferry_cpu_driver_objects)
target_link_libraries(ferry_cpu_driver PRIVATE ferry_cpu_machine ferry_program)
