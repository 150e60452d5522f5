add_library(diff_fixtures STATIC ../../diff/typed_text.c ../../diff/random_storage.c
            ../../diff/random_pair.c)
target_link_libraries(diff_fixtures PUBLIC ferry_diff ferry::jansson)

ferry_unit_test(engine diff_fixtures)
ferry_unit_test(parts ferry_diff ferry::png ferry::zlib)
ferry_unit_test(numerals ferry_diff)
