ferry_library(ferry_job EXCEPT pmix/main.c USES ferry_evidence ferry_cpu_machine)
ferry_helper(ferry-pmix SOURCES pmix/main.c USES ${CMAKE_DL_LIBS})
add_dependencies(ferry_job ferry_preload ferry-pmix)
