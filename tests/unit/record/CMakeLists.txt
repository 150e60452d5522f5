ferry_unit_test(record ferry_record)
