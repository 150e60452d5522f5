/* What the machine lacks stops a launch before any of it runs. */
#include "unit/machine/kernel.h"

static void expect_refused(const char *statement, const char *message)
{
    uint32_t word = 0;
    char *body = ferry_format("st.global.u32 [%%words], 1; setp.eq.u32 %%p0, %%id, 9;\n@%%p0 %s\n",
                              statement);
    unit_log_clear();
    CU_ASSERT(run_kernel(body, 1, 1, &word, 1) == FERRY_FAULT_UNSUPPORTED);
    CU_ASSERT_EQUAL(word, 0);
    UNIT_LOGGED(message);
    UNIT_LOGGED("at PTX line 3");
    free(body);
}

UNIT_TEST(what_is_lacking_is_named_even_if_no_thread_would_reach_it)
{
    expect_refused("pmevent 1;", "it lacks the instruction pmevent");
    expect_refused("min.xorsign.abs.f16x2 %r0, %r1, %r2;",
                   "it lacks the instruction min.xorsign.abs.f16x2");
    expect_refused("mov.u32 %r0, %pm0;", "it lacks the register or symbol %pm0");
    expect_refused("cp.async.bulk.commit_group;",
                   "it lacks the instruction cp.async.bulk.commit_group");
}

UNIT_TEST(a_suffix_that_is_unknown_or_doubled_is_not_passed_over)
{
    expect_refused("max.relu.s32 %r0, %r1, %r2;", "it lacks the instruction max.relu.s32");
    expect_refused("add.rn.rz.f32 %r0, %r1, %r2;", "it lacks the instruction add.rn.rz.f32");
}

UNIT_TEST(a_malformed_instruction_is_refused)
{
    expect_refused("add.u32 %r0, %r1;", "add.u32 has the wrong number of operands");
    expect_refused("cp.async.ca.shared.global [%r0], [%words], 32;", "must copy 4, 8 or 16 bytes");
}
