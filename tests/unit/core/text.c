#include "base/text.h"

#include "unit/unit.h"

#include <stdlib.h>

UNIT_TEST(counts_are_grouped_in_thousands)
{
    UNIT_EQUAL(ferry_grouped(0).digits, "0");
    UNIT_EQUAL(ferry_grouped(999).digits, "999");
    UNIT_EQUAL(ferry_grouped(16777216).digits, "16,777,216");
    UNIT_EQUAL(ferry_grouped(UINT64_MAX).digits, "18,446,744,073,709,551,615");
}

UNIT_TEST(json_strings_stay_text_and_are_always_utf8)
{
    ferry_text text = {0};
    ferry_text_add_json(&text, "\"\\\x01\xe2\x82\xac \xc0\x80 \xed\xa0\x80 \xe2\x82");
    UNIT_EQUAL(text.data, "\"\\\"\\\\\\u0001\xe2\x82\xac \\ufffd\\ufffd \\ufffd\\ufffd\\ufffd "
                          "\\ufffd\\ufffd\"");
    free(text.data);
}

UNIT_TEST(a_list_of_any_length_ends_in_null)
{
    ferry_strings list = {0};
    for (int i = 0; i < 70; i++) {
        ferry_strings_printf(&list, "%d", i);
        CU_ASSERT_PTR_NULL(list.items[list.count]);
    }
    UNIT_EQUAL(list.items[69], "69");
    ferry_strings_free(&list);
}

UNIT_TEST(only_a_close_name_is_suggested)
{
    ferry_strings names = {(char *[]){"kernels", "results", NULL}, 2};
    UNIT_EQUAL(ferry_suggest("Kernal", &names), "kernels");
    CU_ASSERT_PTR_NULL(ferry_suggest("rest", &names));
    UNIT_EQUAL(ferry_nearest("rest", &names), "results");
}
