#include "ptx/module.h"
#include "ptx/target.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define MODULE                                                                                     \
    ".version 8.1\n.target sm_90\n.address_size 64\n"                                              \
    ".func outer();\n"                                                                             \
    ".func inner() { .reg .b32 %r; redux.sync.add.u32 %r, 1, -1; }\n"                              \
    ".global .u64 table[1] = {inner};\n"                                                           \
    ".entry plain(.param .u32 mapa) { ret; }\n"                                                    \
    ".entry calls() { call outer, (); }\n"                                                         \
    ".entry looks_up() { .reg .b64 %a; ld.global.u64 %a, [table]; }\n"                             \
    ".entry asks() {\n" FERRY_PTX_TARGET_MARK "86\nret; }\n"                                       \
    ".entry paired(.param .u32 n)\n.explicitcluster\n.reqnctapercluster 2, 1, 1\n{ ret; }\n"       \
    ".func outer() { call inner, (); }\n"

UNIT_TEST(a_kernel_needs_what_all_that_it_names_needs)
{
    static const unsigned expected[] = {70, 80, 80, 86, 90};
    ferry_ptx_target *targets;
    size_t count = ferry_ptx_targets_find(MODULE, &targets);
    CU_ASSERT_EQUAL_FATAL(count, FERRY_COUNT_OF(expected));
    for (size_t i = 0; i < count; i++) {
        CU_ASSERT_EQUAL(targets[i].architecture, expected[i]);
    }
    CU_ASSERT_STRING_EQUAL(targets[1].reason, "redux.sync.add.u32");
    CU_ASSERT_PTR_NULL(targets[3].reason);
    ferry_ptx_targets_free(targets, count);
}

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; (text = strchr(text, '\n')); text++) {
        lines++;
    }
    return lines;
}

/* `trapping` has the kernels that are emptied, each between spaces. */
static void expect_fitted(unsigned architecture, unsigned target, const char *trapping)
{
    char *fitted = ferry_ptx_target_fit(MODULE, architecture);
    ferry_ptx_module module = {0};
    CU_ASSERT_EQUAL_FATAL(ferry_ptx_module_parse(fitted, strlen(fitted), &module), FERRY_OK);
    CU_ASSERT_EQUAL(module.target, target);
    CU_ASSERT_EQUAL(count_lines(fitted), count_lines(MODULE));
    CU_ASSERT_EQUAL(strstr(fitted, "redux") != NULL, architecture >= 80);
    CU_ASSERT_PTR_NULL(strstr(fitted, "cluster"));
    CU_ASSERT_EQUAL(ferry_ptx_kernel_find(&module, "paired")->slot_count, 1);
    for (size_t i = 0; i < module.function_count; i++) {
        const ferry_ptx_function *function = &module.functions[i];
        char *word = ferry_format(" %s ", function->name);
        CU_ASSERT_EQUAL(FERRY_PTX_IS(function->instructions->opcode, "trap"),
                        strstr(trapping, word) != NULL);
        free(word);
    }
    ferry_ptx_module_free(&module);
    free(fitted);
}

UNIT_TEST(an_older_gpu_gets_the_kernels_that_it_can_run)
{
    expect_fitted(75, 70, " calls looks_up asks paired ");
    expect_fitted(80, 80, " asks paired ");
    expect_fitted(89, 86, " paired ");
    CU_ASSERT_PTR_NULL(ferry_ptx_target_fit(MODULE, 90));
    CU_ASSERT_PTR_NULL(ferry_ptx_target_fit(MODULE, 120));
}

UNIT_TEST(the_shortest_instructions_have_their_architectures)
{
    static const struct {
        const char *word;
        unsigned architecture;
    } words[] = {{"max.f16", 80}, {"min.f16", 80}, {"max.f32", 70}, {"mapa.u32", 90}, {"mapa", 70}};
    for (size_t i = 0; i < FERRY_COUNT_OF(words); i++) {
        CU_ASSERT_EQUAL(ferry_ptx_target_of_word(words[i].word, strlen(words[i].word)),
                        words[i].architecture);
    }
}
