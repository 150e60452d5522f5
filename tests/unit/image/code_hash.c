#include "program/binary/code_hash.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define MODULE                                                                                     \
    ".version 8.0\n.target sm_70\n"                                                                \
    ".const .b8 gain[4] = {1, 2, 3, 4};\n.const .b8 bias[4] = {1, 2, 3, 4};\n"                     \
    ".global .b8 $str$1[2] = {65};\n.func helper();\n"                                             \
    ".entry other() { mov.u32 %r1, 7; }\n"                                                         \
    ".entry step() {\n.loc 1 10 2\n$L__tmp3:\nld.const.u32 %r1, [gain];\nmov.u64 %rd1, $str$1;\n"  \
    "$L__BB1_2:\ncall helper;\nld.u64 %rd7, [ferry_panic];\nst.u32 [%rd7], 31;\n"                  \
    "selp.b32 %r8, 41, 42, %p1;\nmov.b32 %r9, %r8;\nst.u32 [%rd7], %r9;\nmov.b32 %r2, 43;\n"       \
    "st.u32 [%rd1], 32;\nbra $L__BB1_2;\n}\n"                                                      \
    ".func helper() { add.u32 %r1, %r1, 5; }\n.section .debug_str { .b8 9 }\n"

/* Whether replacing each `old` in the module changes the hash of `step`. */
static bool changes(const char *old, const char *new)
{
    ferry_text edited = {0};
    const char *at = MODULE;
    for (const char *next; (next = strstr(at, old)); at = next + strlen(old)) {
        ferry_text_printf(&edited, "%.*s%s", (int)(next - at), at, new);
    }
    CU_ASSERT(edited.length > 0);
    ferry_text_add(&edited, at);
    ferry_hash before = ferry_code_hash(MODULE, strlen(MODULE), "step");
    ferry_hash after = ferry_code_hash(edited.data, edited.length, "step");
    free(edited.data);
    CU_ASSERT(*before.hex && *after.hex);
    return strcmp(before.hex, after.hex) != 0;
}

UNIT_TEST(all_that_a_kernel_reaches_counts)
{
    CU_ASSERT(changes("%r1, 5", "%r1, 6"));
    CU_ASSERT(changes("gain[4] = {1", "gain[4] = {2"));
    CU_ASSERT(changes("[gain]", "[bias]"));
    CU_ASSERT(changes("{65}", "{66}"));
    CU_ASSERT(changes("%r2, 43", "%r2, 44"));
    CU_ASSERT(changes("], 32", "], 33"));
}

UNIT_TEST(its_place_in_the_file_does_not)
{
    CU_ASSERT_FALSE(changes("%r1, 7", "%r1, 8"));
    CU_ASSERT_FALSE(changes(".loc 1 10 2\n$L__tmp3:", ""));
    CU_ASSERT_FALSE(changes("BB1_", "BB4_"));
    CU_ASSERT_FALSE(changes("$str$1", "$str$7"));
    CU_ASSERT_FALSE(changes("], 31", "], 3"));
    CU_ASSERT_FALSE(changes("41, 42", "6, 7"));
    CU_ASSERT_FALSE(changes("sm_70", "sm_90"));
    UNIT_EQUAL(ferry_code_hash(MODULE, strlen(MODULE), "absent").hex, "");
}
