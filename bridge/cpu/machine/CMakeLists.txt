ferry_library(ferry_cpu_machine USES ferry_numeric ferry_program)
# None of these changes a result. They let the loops over a warp's lanes become vector code.
target_compile_options(ferry_cpu_machine PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math
                       $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
