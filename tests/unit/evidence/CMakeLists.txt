ferry_unit_test(rule ferry_evidence)
