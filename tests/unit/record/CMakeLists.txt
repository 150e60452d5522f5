ferry_unit_test(record ferry_record)
ferry_unit_test(capture ferry_record)
