ferry_cpu_exports(
  HEADERS cuda_runtime_api.h cuda_profiler_api.h cuda_gl_interop.h cuda_egl_interop.h
          cuda_vdpau_interop.h
  NAMES __cudaGetProcAddress __cudaRegisterHostVar __cudaRegisterUnifiedTable
        # Only in CUDA 12.
        cudaGraphAddNode_v2 cudaLaunchCooperativeKernelMultiDevice cudaSetDoubleForDevice
        cudaSetDoubleForHost cudaSignalExternalSemaphoresAsync_v2
        cudaSignalExternalSemaphoresAsync_v2_ptsz cudaThreadGetCacheConfig cudaThreadSetCacheConfig
        cudaWaitExternalSemaphoresAsync_v2 cudaWaitExternalSemaphoresAsync_v2_ptsz
        # Only in later toolkits than the oldest that ferry builds with.
        cudaDeviceGetHostAtomicCapabilities cudaDeviceGetP2PAtomicCapabilities
        cudaKernelSetAttributeForDevice cudaLibraryGetUnifiedFunction cudaLogsCurrent
        cudaLogsDumpToFile cudaLogsDumpToMemory cudaLogsRegisterCallback cudaLogsUnregisterCallback
        cudaMemDiscardAndPrefetchBatchAsync cudaMemDiscardAndPrefetchBatchAsync_ptsz
        cudaMemDiscardBatchAsync cudaMemDiscardBatchAsync_ptsz cudaMemGetDefaultMemPool
        cudaMemGetMemPool cudaMemPrefetchBatchAsync cudaMemPrefetchBatchAsync_ptsz cudaMemSetMemPool
        cudaMemcpy3DBatchAsync cudaMemcpy3DBatchAsync_ptsz cudaMemcpyBatchAsync
        cudaMemcpyBatchAsync_ptsz)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/version[^/]*$")
ferry_cpu_objects(ferry_cpu_runtime_objects ${sources})

# As in NVIDIA's, every symbol has the library's name as its version.
foreach(major 12 13)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/version${major}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "libcudart.so.${major} { global: *cuda*; local: *; };\n")
  ferry_cpu_stand_in(ferry_cpu_runtime${major} libcudart.so.${major} ferry_cpu_runtime_objects
                     version${major}.c)
  target_link_options(ferry_cpu_runtime${major} PRIVATE LINKER:--version-script=${script})
endforeach()
