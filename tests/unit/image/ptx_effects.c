#include "ptx/analysis/effects.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

/* %a, %b and %c hold the three parameters. */
static const char FRAME[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".global .u64 table;\n.global .u64 ferry_panic;\n"
    ".extern .func unknown(.param .b64 p);\n"
    ".func put(.param .b64 p) { .reg .b64 %%p; ld.param.u64 %%p, [p]; st.f32 [%%p], 0f00000000; "
    "ret; }\n"
    ".visible .entry k(.param .u64 a, .param .u64 b, .param .u64 c) {\n"
    ".reg .b64 %%a, %%b, %%c, %%x, %%y; .reg .b32 %%r; .reg .f32 %%f; .reg .f64 %%d; .reg .pred "
    "%%q;\n"
    ".local .align 8 .b8 stack[8]; .shared .align 8 .b8 tile[8];\n"
    "ld.param.u64 %%a, [a]; ld.param.u64 %%b, [b]; ld.param.u64 %%c, [c];\n%s\nret; }\n";

/* As in "a:w1 table:w2": each root that is written through, and at what depths. */
static void expect_writes(const char *body, const char *expected, unsigned stores)
{
    char *text = ferry_format(FRAME, body);
    ferry_ptx_module module;
    ferry_ptx_effects effects;
    UNIT_REQUIRE(ferry_ptx_module_parse(text, strlen(text), &module) == FERRY_OK);
    UNIT_REQUIRE(ferry_ptx_effects_find(&module, "k", &effects));
    ferry_text found = {0};
    unsigned stored = 0;
    for (size_t i = 0; i < effects.root_count; i++) {
        const ferry_ptx_root *root = &effects.roots[i];
        const char parameter[] = {(char)('a' + root->offset / 8), '\0'};
        if (root->writes) {
            ferry_text_printf(&found, "%s%s:w%d", found.length ? " " : "",
                              root->variable ? root->variable : parameter, root->writes);
        }
        stored |= root->stores[0] | root->stores[1];
    }
    ferry_text_add(&found, effects.lost ? "lost" : effects.writes_opaque ? "opaque" : "");
    UNIT_EQUAL(ferry_text_view(&found), expected);
    CU_ASSERT(!stores || stored == stores);
    free(found.data);
    free(effects.roots);
    ferry_ptx_module_free(&module);
    free(text);
}

UNIT_TEST(only_what_is_stored_through_is_written)
{
    expect_writes("ld.global.f64 %d, [%a]; st.global.f64 [%b+8], %d;", "b:w1", FERRY_STORES_F64);
    expect_writes("atom.add.u32 %r, [%c], 1;", "c:w1", FERRY_STORES_INTEGERS | FERRY_STORES_COUNTS);
    expect_writes("st.shared.u64 [tile], 1; st.local.u64 [stack], 1;", "", 0);
}

UNIT_TEST(a_matrix_is_written_by_its_store_and_not_by_its_load)
{
    expect_writes("wmma.load.c.sync.aligned.row.m8n8k4.f64 {%d, %d}, [%a], 8;"
                  "ldmatrix.sync.aligned.m8n8.x1.b16 {%r}, [%c];"
                  "wmma.store.d.sync.aligned.col.m8n8k4.f64 [%b], {%d, %d}, %r;",
                  "b:w1", FERRY_STORES_F64);
}

UNIT_TEST(a_member_is_found_through_the_address_of_its_struct)
{
    expect_writes("mov.b64 %x, a; add.s64 %y, %x, 8; ld.param.u64 %a, [%y+8]; st.u32 [%a], 1;",
                  "a:w1 c:w1", 0);
}

UNIT_TEST(a_scaled_index_is_no_address_and_either_side_of_a_choice_is)
{
    expect_writes("shl.b64 %x, %c, 3; add.s64 %x, %a, %x; st.u32 [%x], 1;", "a:w1", 0);
    expect_writes("selp.b64 %x, %a, %b, %q; st.u32 [%x], 1;", "a:w1 b:w1", 0);
    expect_writes("again: st.u32 [%x], 1; mov.b64 %x, %c; @%q bra again;", "c:w1", 0);
}

UNIT_TEST(an_asynchronous_copy_only_reads_its_source_and_may_move_an_address)
{
    expect_writes("cp.async.ca.shared.global [%r], [%a], 8;", "", 0);
    expect_writes("st.shared.u64 [tile], %b; cp.async.ca.shared.global [tile], [%a], 8;"
                  "ld.shared.u64 %x, [tile]; st.u32 [%x], 1;",
                  "a:w2 b:w1", 0);
    expect_writes("cp.async.bulk.global.shared::cta.bulk_group [%a], [%r], 16;", "a:w1", 0);
}

UNIT_TEST(addresses_pass_through_private_memory_and_calls)
{
    expect_writes("st.local.u64 [stack], %b; ld.local.u64 %x, [stack]; st.u32 [%x], 1;", "b:w1", 0);
    expect_writes("st.shared.u64 [tile], %c; ld.shared.u64 %x, [tile]; st.u32 [%x], 1;", "c:w1", 0);
    expect_writes("{ .param .b64 p0; st.param.b64 [p0], %b; call put, (p0); }", "b:w1",
                  FERRY_STORES_F32);
}

UNIT_TEST(loaded_pointers_are_counted_by_depth)
{
    expect_writes("ld.u64 %x, [%a]; st.u32 [%x], 1;", "a:w2", 0);
    expect_writes("ld.u64 %x, [%a]; ld.u64 %y, [%x]; st.u32 [%y], 1;", "a:w4", 0);
    expect_writes("ld.global.u64 %x, [table]; st.u32 [%x], 1;", "table:w2", 0);
}

UNIT_TEST(an_address_that_the_kernel_stores_and_loads_again_is_written)
{
    expect_writes("st.u64 [%a], %b; ld.u64 %x, [%a]; st.u32 [%x], 1;", "a:w3 b:w7", 0);
}

UNIT_TEST(a_panic_report_does_not_make_copied_words_pointers)
{
    expect_writes("ld.u64 %y, [%b]; st.u64 [%a], %y; ld.u64 %x, [ferry_panic]; st.u32 [%x], 1;",
                  "a:w1 ferry_panic:w2", 0);
    expect_writes("ld.u64 %y, [%b]; st.u64 [%a], %y; ld.u64 %x, [table]; st.u32 [%x], 1;",
                  "a:w1 b:w6 table:w2", 0);
}

UNIT_TEST(what_cannot_be_followed_is_admitted)
{
    expect_writes("mul.lo.s64 %x, %a, 2; st.u32 [%x], 1;", "lost", 0);
    expect_writes("{ .param .b64 p0; st.param.b64 [p0], %b; call unknown, (p0); }", "lost", 0);
    expect_writes("sust.b.1d.b32.trap [%a, {%r}], {%r};", "opaque", 0);
}

UNIT_TEST(a_float_that_is_stored_as_an_integer_is_still_a_float)
{
    expect_writes("add.f32 %f, %f, %f; mov.b32 %r, %f; st.v2.u32 [%a], {%r, 7};", "a:w1",
                  FERRY_STORES_F32 | FERRY_STORES_INTEGERS);
    expect_writes("cvt.rzi.s32.f32 %r, %f; st.u32 [%a], %r;", "a:w1",
                  FERRY_STORES_INTEGERS | FERRY_STORES_COUNTS);
}
