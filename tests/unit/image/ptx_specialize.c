#include "ptx/rewrite/specialize.h"

#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

static char *module_with(const char *body)
{
    return ferry_format(".version 8.0\n.global .u32 static$port__COUNT$1;\n"
                        ".visible .entry other(.param .u32 n) {\n"
                        "mul.f32 %%f1, %%f1, %%f1;\nadd.f32 %%f1, %%f1, %%f1;\n}\n"
                        ".visible .entry k(.param .u32 n, .param .align 8 .b8 s[16]) {\n"
                        ".reg .b16 %%rs<9>;\n.reg .b32 %%r<9>;\n.reg .b64 %%rd<9>;\n"
                        ".reg .pred %%p<9>;\n.loc 1 2 3\n%s\n}\n",
                        body);
}

/* n is -2, and s holds 5, then 7, then four unknown bytes, then the byte 0x80. */
static void expect_rewrite(const char *line, const char *added)
{
    static const ferry_ptx_constant constants[] = {
        {0, 0, 4, 0xfffffffe}, {1, 0, 4, 5}, {1, 4, 4, 7}, {1, 12, 1, 0x80}};
    char *ptx = module_with(line);
    ferry_text variant = {0};
    ferry_ptx_specialize(ptx, strlen(ptx), "k", constants, 4, (unsigned[]){32, 4, 1}, &variant);
    char *expected = ferry_format("\n%s%s\n}\n", line, added);
    UNIT_CONTAINS(variant.data, expected);
    CU_ASSERT_PTR_NULL(strstr(variant.data, "other"));
    free(expected);
    free(variant.data);
    free(ptx);
}

static const char *obstacle(const char *body)
{
    char *ptx = module_with(body);
    const char *found = ferry_ptx_specialize_obstacle(ptx, strlen(ptx), "k");
    free(ptx);
    return found ? found : "none";
}

UNIT_TEST(a_constant_is_extended_as_its_load_would_have)
{
    expect_rewrite("ld.param.b32 %r1, [n];", " mov.b32 %r1, 0xfffffffe;");
    expect_rewrite("ld.param.s32 %rd1, [n];", " mov.b64 %rd1, 0xfffffffffffffffe;");
    expect_rewrite("ld.param.u32 %rd1, [n];", " mov.b64 %rd1, 0xfffffffe;");
    expect_rewrite("ld.param.s8 %rs1, [s+12];", " mov.b16 %rs1, 0xff80;");
    expect_rewrite("ld.param.b16 %rs1, [n+2];", " mov.b16 %rs1, 0xffff;");
    expect_rewrite("ld.param.b64 %rd1, [s];", " mov.b64 %rd1, 0x700000005;");
    expect_rewrite("$L1:\nmov.u32 %r1, %ntid.y;", " mov.u32 %r1, 4;");
}

UNIT_TEST(only_bytes_that_are_all_known_become_constants)
{
    expect_rewrite("ld.param.v2.b32 {%r1, %r2}, [s+4];", " mov.b32 %r1, 0x7;");
    expect_rewrite("ld.param.b32 %r1, [s+12];", "");
    expect_rewrite("ld.param.b32 %r1, [retval0];", "");
    expect_rewrite("ld.param.b32 %r1, [%rd1+4];", "");
    expect_rewrite("@!%p1 ld.param.b32 %r1, [n];", "");
    expect_rewrite("mov.u32 %r1, %nctaid.x;", "");
}

UNIT_TEST(a_kernel_whose_bits_could_change_is_not_specialised)
{
    UNIT_EQUAL(obstacle("mul.f32 %r1, %r2, %r3;\nfma.rn.f32 %r1, %r2, %r3, %r1;"), "none");
    UNIT_EQUAL(obstacle("mul.rn.f32 %r1, %r2, %r3;\nadd.f32 %r4, %r1, %r2;"), "none");
    UNIT_CONTAINS(obstacle("mul.f32 %r1, %r2, %r3;\n@%p1 sub.f32 %r4, %r2, %r1;"), "fuse");
    UNIT_CONTAINS(obstacle("add.f64 %rd4, %rd5, %rd2;\nmov.b64 %rd5, %rd1;\n"
                           "mul.f64 %rd1, %rd2, %rd3;"),
                  "fuse");
    UNIT_CONTAINS(obstacle("cvt.rn.f32.s32 %r1, %r2;\nrcp.approx.f32 %r1, %r1;"), "approximate");
    UNIT_CONTAINS(obstacle("mov.b64 %rd1, static$port__COUNT$1;"), "static");
}

UNIT_TEST(a_loop_is_worth_a_variant_only_if_an_argument_sets_its_length)
{
#define LOOP "$L1:\nadd.s32 %r2, %r2, 1;\nsetp.lt.s32 %p1, %r2, %r1;\n@%p1 bra $L1;\n"
    UNIT_EQUAL(obstacle("ld.param.b32 %r1, [n];\n" LOOP), "none");
    UNIT_CONTAINS(obstacle("ld.param.b64 %rd1, [s];\nld.global.b32 %r1, [%rd1];\n" LOOP), "loops");
    UNIT_EQUAL(obstacle("ld.param.b32 %r3, [n];\n" LOOP "rem.s32 %r4, %r2, %r3;"), "none");
#undef LOOP
}
