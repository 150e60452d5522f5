ferry_unit_test(guard ferry_verify)
ferry_unit_test(journal ferry_verify)
ferry_unit_test(judge ferry_verify)
ferry_unit_test(pattern ferry_verify)
