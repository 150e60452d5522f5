ferry_unit_test(forms ferry_ptx)
ferry_unit_test(times ferry_tune_search)
