#include "ptx/rewrite/branches.h"
#include "ptx/rewrite/reductions.h"
#include "ptx/rewrite/repeat.h"
#include "ptx/rewrite/stores.h"
#include "ptx/rewrite/table.h"

#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define INDEX "mov.u32 %r1, %tid.x;\nld.param.b32 %r2, [n];\n"
#define DATA "ld.global.b32 %r3, [%rd1];\nsetp.eq.u32 %p2, %r3, 0;\n"
#define CHECK "setp.ge.u32 %p1, %r1, %r2;\n@%p1 bra $panic;\n"

static char *module_with(const char *body)
{
    return ferry_format(".version 8.0\n.global .u64 ferry_panic;\n.shared .u32 tile;\n"
                        ".visible .entry k(.param .u32 n, .param .align 8 .b8 s[16]) {\n"
                        ".reg .b32 %%r<9>;\n.reg .b64 %%rd<9>;\n.reg .pred %%p<9>;\n%s\n"
                        "$end:\nret;\n$panic:\nld.volatile.global.b64 %%rd8, [ferry_panic];\n"
                        "membar.sys;\nexit;\n}\n",
                        body);
}

/* `inputs` lists them as "parameter+offset:size", or is "stays". */
static void expect_inputs(const char *body, const char *inputs)
{
    char *ptx = module_with(body);
    ferry_ptx_repeat repeat = {0};
    ferry_text found = {0};
    if (ferry_ptx_repeat_write(ptx, strlen(ptx), "k", true, NULL, &repeat) && repeat.drops_checks) {
        CU_ASSERT_PTR_NULL(strstr(repeat.text.data, "@%p1 bra"));
        for (size_t i = 0; i < repeat.decided.input_count; i++) {
            ferry_text_printf(&found, "%s%u+%u:%u", i ? " " : "",
                              repeat.decided.inputs[i].parameter, repeat.decided.inputs[i].offset,
                              repeat.decided.inputs[i].size);
        }
    } else {
        ferry_text_add(&found, "stays");
    }
    UNIT_EQUAL(ferry_text_view(&found), inputs);
    free(found.data);
    ferry_ptx_repeat_free(&repeat);
    free(ptx);
}

UNIT_TEST(a_check_depends_only_on_the_parameters_that_reach_it_or_a_branch)
{
    expect_inputs(INDEX "ld.param.b32 %r4, [s];\nst.global.b32 [%rd1], %r4;\n" CHECK, "0+0:4");
    expect_inputs(INDEX "mov.b64 %rd2, s;\nld.param.b32 %r4, [%rd2+12];\n"
                        "setp.eq.u32 %p2, %r4, 0;\n@%p2 bra $end;\n" CHECK,
                  "0+0:4 1+12:4");
    expect_inputs(INDEX "mov.b64 %rd2, s;\nmad.wide.u32 %rd3, %r1, 4, %rd2;\n"
                        "ld.param.b32 %r2, [%rd3];\n" CHECK,
                  "0+0:4 1+0:16");
}

UNIT_TEST(a_check_stays_if_data_decides_it_or_whether_it_is_reached)
{
    expect_inputs(INDEX "ld.global.b32 %r1, [%rd1];\n" CHECK, "stays");
    expect_inputs(INDEX DATA "@%p2 bra $end;\n" CHECK, "stays");
    expect_inputs(INDEX DATA "@%p2 ret;\n" CHECK, "stays");
    expect_inputs(INDEX DATA "@%p2 bra $join;\nadd.u32 %r1, %r1, 1;\n$join:\n" CHECK, "stays");
    expect_inputs(INDEX "$loop:\n" CHECK "add.u32 %r1, %r1, 1;\n" DATA "@%p2 bra $loop;", "stays");
    expect_inputs(INDEX "mov.u32 %r1, %clock;\n" CHECK, "stays");
    expect_inputs(INDEX "mov.u32 %r1, tile;\n" CHECK, "stays");
}

static bool has_copy(const char *body, bool is_safe)
{
    char *ptx = module_with(body);
    ferry_ptx_repeat repeat = {0};
    bool written = ferry_ptx_repeat_write(ptx, strlen(ptx), "k", is_safe, NULL, &repeat);
    ferry_ptx_repeat_free(&repeat);
    free(ptx);
    return written;
}

UNIT_TEST(only_a_kernel_whose_stores_a_shadow_can_foresee_has_a_copy)
{
    const char *fixed = INDEX CHECK DATA "st.global.b32 [%rd1], %r3;\n";
    const char *by_data = INDEX CHECK DATA "@%p2 st.global.b32 [%rd1], %r3;\n";
    const char *by_order = INDEX CHECK "atom.global.add.u64 %rd2, [%rd1], 4;\n"
                                       "st.global.b32 [%rd2], %r1;\n";
    CU_ASSERT(has_copy(fixed, false));
    CU_ASSERT(has_copy(by_data, true));
    CU_ASSERT_FALSE(has_copy(by_data, false));
    CU_ASSERT_FALSE(has_copy(by_order, true));
}

UNIT_TEST(a_safe_kernel_that_reads_unordered_memory_has_a_copy_if_its_buffers_can_be_moved)
{
#define RACY_STORE                                                                                 \
    "ld.relaxed.gpu.shared.b32 %r3, [tile];\nsetp.eq.u32 %p2, %r3, 0;\n@%p2 st.global.b32 "        \
    "[%rd1], %r3;\n"
    const char *direct = INDEX CHECK "ld.param.b64 %rd1, [s];\n" RACY_STORE;
    const char *indirect =
        INDEX CHECK "ld.param.b64 %rd2, [s];\nld.global.b64 %rd1, [%rd2];\n" RACY_STORE;
#undef RACY_STORE
    CU_ASSERT(has_copy(direct, true));
    CU_ASSERT_FALSE(has_copy(direct, false));
    CU_ASSERT_FALSE(has_copy(indirect, true));
}

UNIT_TEST(a_check_that_data_decides_goes_only_for_launches_that_are_proved_to_pass_it)
{
    char *ptx = module_with(INDEX DATA "selp.b32 %r4, 2, 0, %p2;\nadd.s32 %r1, %r1, %r4;\n" CHECK);
    unsigned grid[] = {1, 1, 1}, block[] = {32, 1, 1}, length = 34, others[4] = {0};
    ferry_ptx_launch launch = {grid, block, 0, (void *[]){&length, others}};
    ferry_ptx_repeat proved = {0}, unproved = {0};
    UNIT_REQUIRE(ferry_ptx_repeat_write(ptx, strlen(ptx), "k", true, &launch, &proved));
    CU_ASSERT_PTR_NULL(strstr(proved.text.data, "@%p1 bra"));
    CU_ASSERT_EQUAL(ferry_ptx_repeat_admits(&proved, &launch), FERRY_PTX_REPEAT_AT_ONCE);
    length = 33;
    CU_ASSERT_EQUAL(ferry_ptx_repeat_admits(&proved, &launch), FERRY_PTX_REPEAT_NEVER);
    UNIT_REQUIRE(ferry_ptx_repeat_write(ptx, strlen(ptx), "k", true, &launch, &unproved));
    UNIT_CONTAINS(unproved.text.data, CHECK);
    ferry_ptx_repeat_free(&unproved);
    ferry_ptx_repeat_free(&proved);
    free(ptx);
}

/* The least n for which a launch of 4 blocks of 32 is proved to pass CHECK; or 0. */
static unsigned least_proved(const char *body)
{
    char *ptx = module_with(body);
    unsigned grid[] = {4, 1, 1}, block[] = {32, 1, 1}, length = 1, others[4] = {100, 7};
    ferry_ptx_launch launch = {grid, block, 0, (void *[]){&length, others}};
    ferry_ptx_repeat repeat = {0};
    UNIT_REQUIRE(ferry_ptx_repeat_write(ptx, strlen(ptx), "k", true, NULL, &repeat));
    while (length < 500 && ferry_ptx_repeat_admits(&repeat, &launch) != FERRY_PTX_REPEAT_AT_ONCE) {
        length++;
    }
    ferry_ptx_repeat_free(&repeat);
    free(ptx);
    return length % 500;
}

UNIT_TEST(the_usual_indices_are_proved_for_the_shortest_buffer_that_holds_them)
{
#define GUARDED                                                                                    \
    INDEX "mov.u32 %r3, %ctaid.x;\nmad.lo.s32 %r1, %r3, 32, %r1;\n"                                \
          "ld.param.v2.b32 {%r4, %r5}, [s];\nsetp.ge.s32 %p2, %r1, %r4;\n@%p2 bra $end;\n"
#define AGAIN "add.s32 %r1, %r1, 3;\nsetp.lt.s32 %p2, %r1, %r4;\n@%p2 bra $top;\n"
    CU_ASSERT_EQUAL(least_proved(GUARDED CHECK), 100);
    CU_ASSERT_EQUAL(least_proved(GUARDED "$top:\n" CHECK AGAIN), 100);
    /* 99 is cell 1 of row 14, and the rows are 10 apart. */
    CU_ASSERT_EQUAL(least_proved(GUARDED "div.u32 %r6, %r1, %r5;\nrem.u32 %r7, %r1, %r5;\n"
                                         "mad.lo.s32 %r1, %r6, 10, %r7;\n" CHECK),
                    142);
    CU_ASSERT_EQUAL(least_proved(INDEX "mov.b32 %r3, %r1;\nmov.b32 %r4, 16;\n$top:\n"
                                       "add.s32 %r1, %r3, %r4;\n" CHECK "shr.u32 %r4, %r4, 1;\n"
                                       "setp.ne.u32 %p2, %r4, 0;\n@%p2 bra $top;\n"),
                    48);
    /* A loop with two ways in. */
    CU_ASSERT_EQUAL(least_proved(GUARDED "setp.eq.u32 %p3, %r1, 5;\n@%p3 bra $in;\n$top:\n" CHECK
                                         "$in:\n" AGAIN),
                    0);
#undef GUARDED
#undef AGAIN
}

UNIT_TEST(a_check_goes_once_the_ways_that_data_parted_have_joined)
{
    expect_inputs(INDEX DATA "@%p2 bra $join;\nst.global.b32 [%rd1], %r1;\n$join:\n" CHECK,
                  "0+0:4");
}

static void expect_rewrite(void (*rewrite)(ferry_text *), const char *body, const char *wanted)
{
    char *ptx = module_with(body);
    ferry_text text = {0};
    ferry_text_add(&text, ptx);
    rewrite(&text);
    UNIT_CONTAINS(text.data, wanted);
    free(text.data);
    free(ptx);
}

UNIT_TEST(an_atomic_becomes_a_reduction_only_if_nothing_waits_for_it)
{
#define ADD "atom.global.add.u32 %r5, [%rd1+4], %r1;\n"
    expect_rewrite(ferry_ptx_write_reductions, INDEX CHECK ADD,
                   "red.global.add.u32 \t[%rd1+4], %r1;");
    expect_rewrite(ferry_ptx_write_reductions, INDEX CHECK ADD "st.global.b32 [%rd1], %r5;", ADD);
    expect_rewrite(ferry_ptx_write_reductions, INDEX CHECK ADD "membar.gl;", ADD);
    expect_rewrite(ferry_ptx_write_reductions, INDEX CHECK "atom.global.exch.b32 %r5, [%rd1], %r1;",
                   "atom.global.exch");
#undef ADD
}

UNIT_TEST(the_fields_of_a_struct_are_stored_from_the_latest_value_on)
{
#define VALUES "mov.b64 %rd2, 1;\nmov.b64 %rd3, 2;\nst.global.b64 [%rd1], %rd2;\n"
#define REST "st.global.b64 [%rd1+16], %rd3;\nst.global.b64 [%rd1+24], 7;\n"
    expect_rewrite(ferry_ptx_group_stores, VALUES "st.global.b64 [%rd1+8], %rd2;\n" REST,
                   "st.relaxed.gpu.global.b64 [%rd1+16], %rd3;\n"
                   "st.relaxed.gpu.global.b64 [%rd1+24], 7;\n"
                   "st.relaxed.gpu.global.b64 [%rd1], %rd2;\n"
                   "st.relaxed.gpu.global.b64 [%rd1+8], %rd2;\n");
    expect_rewrite(ferry_ptx_group_stores, VALUES "st.global.b64 [%rd4+8], %rd2;\n" REST, REST);
    expect_rewrite(ferry_ptx_group_stores,
                   "@%p1 bra $in;\n" VALUES "$in:\nst.global.b64 [%rd1+8], %rd2;\n" REST, REST);
#undef VALUES
#undef REST
}

UNIT_TEST(fields_are_stored_in_pairs_only_at_an_aligned_address)
{
    expect_rewrite(
        ferry_ptx_group_stores,
        "mov.b64 %rd5, 1;\nst.global.b64 [%rd1+8], %rd2;\nst.global.b64 [%rd1+16], %rd3;\n"
        "st.global.b64 [%rd1+24], %rd4;\nst.global.b64 [%rd1+32], %rd5;\n",
        "and.b64 %ferry_low, %rd1, 15;\nsetp.eq.b64 %ferry_aligned, %ferry_low, 8;\n"
        "@%ferry_aligned st.relaxed.gpu.global.v2.b64 [%rd1+24], {%rd4, %rd5};\n"
        "@%ferry_aligned st.relaxed.gpu.global.v2.b64 [%rd1+8], {%rd2, %rd3};\n"
        "@!%ferry_aligned st.relaxed.gpu.global.b64 [%rd1+32], %rd5;\n");
}

static void write_branches(ferry_text *ptx)
{
    ferry_ptx_write_branches(ptx);
}

UNIT_TEST(a_select_becomes_a_branch_only_if_nothing_else_needs_its_operand)
{
#define SUB "sub.rn.f64 %rd3, %rd1, %rd2;\n"
#define SELECT "selp.f64 %rd4, %rd2, %rd3, %p1;\n"
    expect_rewrite(write_branches, SUB SELECT,
                   "mov.b64 %rd4, %rd2;\n@%p1 bra $ferry_past0;\nsub.rn.f64 %rd4, %rd1, %rd2;\n"
                   "$ferry_past0:");
    expect_rewrite(write_branches, SUB SELECT "mov.b64 %rd5, %rd3;", SELECT);
    expect_rewrite(write_branches, "@%p2 bra $in;\n" SUB "$in:\n" SELECT, SELECT);
    expect_rewrite(write_branches, SUB "selp.f64 %rd1, %rd2, %rd3, %p1;", SUB);
#undef SUB
#undef SELECT
}

static void write_table(ferry_text *ptx)
{
    ferry_ptx_table_write(ptx, "k", &(ferry_ptx_table_part){1, 0, 24}, 1, 24, 1e6);
}

static void write_table_for_few(ferry_text *ptx)
{
    const ferry_ptx_table_part parts[] = {{0, 0, 8}, {1, 40, 24}};
    ferry_ptx_table_write(ptx, "k", parts, FERRY_COUNT_OF(parts), 64, 4096);
}

UNIT_TEST(only_fixed_places_within_a_table_that_is_read_often_become_constants)
{
#define POINTER "ld.param.b64 %rd1, [s];\ncvta.to.global.u64 %rd2, %rd1;\n"
#define LOAD "ld.global.nc.b64 %rd3, [%rd2+16];\n"
#define FOUR(text) text text text text
#define MANY FOUR(FOUR(LOAD LOAD))
#define OTHERS                                                                                     \
    "ld.global.nc.b64 %rd3, [%rd2+24];\nld.global.nc.b64 %rd3, [%rd2+-8];\n"                       \
    "ld.global.nc.v2.b64 {%rd3, %rd4}, [%rd2+16];\nld.global.b64 %rd3, [%rd2];\n"                  \
    "ld.global.nc.b64 %rd3, [%rd4];\n"
    expect_rewrite(write_table, POINTER MANY OTHERS,
                   "ld.const.b64 %rd3, [ferry_table+16];\n" OTHERS);
    expect_rewrite(write_table, POINTER MANY, "ferry_table[24];\n.visible .entry k(");
    expect_rewrite(write_table, POINTER FOUR(LOAD), FOUR(LOAD));
    expect_rewrite(write_table, POINTER "add.s64 %rd2, %rd2, 8;\n" MANY, MANY);
    expect_rewrite(write_table, "ld.param.b64 %rd1, [s+8];\ncvta.to.global.u64 %rd2, %rd1;\n" MANY,
                   MANY);
    expect_rewrite(write_table_for_few, POINTER MANY, MANY);
    expect_rewrite(write_table_for_few, POINTER "$again:\n" MANY "@%p1 bra $again;\n",
                   "ld.const.b64 %rd3, [ferry_table+56];\n@%p1 bra");
#undef POINTER
#undef LOAD
#undef FOUR
#undef MANY
#undef OTHERS
}
