ferry_unit_test(forms ferry_ptx)
ferry_unit_test(times ferry_base)
target_sources(unit_tune_times PRIVATE ${PROJECT_SOURCE_DIR}/bridge/tune/part/times.c)
