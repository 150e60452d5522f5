#include "kernel/kernel_file.h"

#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define HEADER ".version 8.0\n.target sm_70\n"

static const char two_kernels[] =
    "\xef\xbb\xbf// .entry commented(\r\n" HEADER ".file 1 \"{.entry\"\n"
    ".global .b8 table[2] = {1, 2};\n"
    ".extern .entry declared(.param .u32 a);\n"
    ".visible .entry _Z4stepPf4Grid(.param .u64 .ptr .align 4 a, .param .align 8 .b8 b[24])\n"
    ".maxntid 64 { { ret; } }\n"
    ".visible .entry scale(.param .f32 a) { ret; }";

static ferry_status read_text(const char *text, ferry_kernel_file *file)
{
    unit_write_file("k.ptx", text);
    return ferry_kernel_file_read("k.ptx", file);
}

UNIT_TEST(entries_without_a_manifest_are_named_from_their_symbols)
{
    ferry_kernel_file file;
    UNIT_REQUIRE(read_text(two_kernels, &file) == FERRY_OK && file.port_count == 2);
    UNIT_EQUAL(file.ports[0].name, "step");
    UNIT_EQUAL(file.ports[0].target, "_Z4stepPf4Grid");
    UNIT_REQUIRE(file.ports[0].parameter_count == 2);
    UNIT_EQUAL(file.ports[0].parameters[0].declaration, ".u64");
    UNIT_EQUAL(file.ports[0].parameters[1].declaration, ".b8[24]");
    UNIT_EQUAL(file.ports[1].target, "scale");
    CU_ASSERT(file.ports[1].parameters[0].is_float && !file.ports[1].kernel);
    CU_ASSERT_EQUAL(file.text.data[0], '/');
    ferry_kernel_file_free(&file);
}

UNIT_TEST(a_file_cut_inside_a_kernel_is_refused)
{
    char *text = ferry_strdup(two_kernels);
    const char *last = strstr(text, ".visible .entry scale") + strlen(".visible");
    for (char *end = text + strlen(text) - 1; end >= last; end--) {
        *end = '\0';
        ferry_kernel_file file;
        unit_log_clear();
        CU_ASSERT_EQUAL(read_text(text, &file), FERRY_INVALID);
        UNIT_LOGGED("k.ptx is cut");
    }
    free(text);
}

UNIT_TEST(a_file_with_no_kernel_or_too_many_parameters_is_refused)
{
    ferry_kernel_file file;
    CU_ASSERT_EQUAL(read_text(HEADER, &file), FERRY_INVALID);
    UNIT_LOGGED("has no kernel");

    ferry_text text = {0};
    ferry_text_add(&text, HEADER ".entry wide(");
    for (int i = 0; i < 512; i++) {
        ferry_text_printf(&text, ".param .u8 p%d,", i);
    }
    ferry_text_add(&text, ".param .u8 last) {}");
    CU_ASSERT_EQUAL(read_text(text.data, &file), FERRY_TOO_LARGE);
    UNIT_LOGGED("limit of 512 parameters");
    free(text.data);
}
