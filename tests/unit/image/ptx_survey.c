#include "ptx/analysis/survey.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

/* %a is a parameter's pointer. `body` goes on from there. */
static ferry_ptx_survey survey(const char *body, ferry_ptx_module *module)
{
    char *text =
        ferry_format(".version 8.0\n.target sm_80\n.address_size 64\n"
                     ".extern .func __assertfail();\n"
                     ".entry k(.param .u64 a, .param .u32 n) {\n"
                     ".reg .b64 %%a, %%b; .reg .b32 %%i, %%n; .reg .f64 %%x, %%y;\n"
                     ".reg .pred %%p, %%data, %%shape;\n"
                     "ld.param.u64 %%a, [a]; ld.param.u32 %%n, [n];\n"
                     "ld.global.f64 %%x, [%%a]; setp.gt.f64 %%data, %%x, 0d0000000000000000;\n"
                     "setp.gt.u32 %%shape, %%n, %%tid.x;\n%s\nret;\n}\n",
                     body);
    CU_ASSERT_EQUAL(ferry_ptx_module_parse(text, strlen(text), module), FERRY_OK);
    free(text);
    return ferry_ptx_survey_of(module, "k");
}

/* `expected` lists what holds of it. */
static void expect(const char *body, const char *expected)
{
    ferry_ptx_module module = {0};
    ferry_ptx_survey found = survey(body, &module);
    char *facts = ferry_format(
        "%s%s%s%s", found.oblivious ? "oblivious " : "", found.repeatable ? "repeatable " : "",
        found.takes_turns ? "takes turns " : "", found.obstacle ? found.obstacle : "");
    UNIT_EQUAL(facts, expected);
    free(facts);
    ferry_ptx_survey_free(&found);
    ferry_ptx_module_free(&module);
}

#define STORE "st.global.f64 [%a], %x;"
#define FUSED "mul.f64 %y, %x, %x; add.f64 %y, %y, %x; setp.gt.f64 %p, %y, %x;"

UNIT_TEST(data_may_decide_what_is_stored_and_not_where)
{
    expect("@%shape " STORE, "oblivious repeatable ");
    expect("@%data bra join; neg.f64 %x, %x; join: " STORE, "oblivious repeatable ");
    expect("@%data " STORE, "repeatable ");
    expect("ld.global.u64 %a, [%a]; " STORE, "repeatable ");
    expect("@%data bra join; add.s64 %a, %a, 8; join: " STORE, "repeatable ");
    expect("@%data call __assertfail, (); " STORE, "repeatable ");
}

UNIT_TEST(stores_that_depend_on_fusion_or_on_other_threads_are_not_repeatable)
{
    expect(FUSED "@%p " STORE, "");
    expect(FUSED "@%data " STORE, "repeatable ");
    expect("atom.global.add.u64 %b, [%a], 8; add.s64 %a, %b, 0; " STORE, "takes turns ");
    expect("atom.global.add.u64 %b, [%a], 8; " STORE, "oblivious repeatable ");
    expect("mov.u32 %i, %smid; setp.eq.u32 %p, %i, 0; @%p " STORE, "");
}

#define STORE_MATRIX(shape) "wmma.store.d.sync.aligned.row." shape ".f64 [%a], {%x, %x}"

UNIT_TEST(a_matrix_is_placed_by_its_address_and_its_stride)
{
    expect(STORE_MATRIX("m8n8k4") ";", "oblivious repeatable ");
    expect(STORE_MATRIX("m8n8k4") ", %n;", "oblivious repeatable ");
    expect("ld.global.u32 %n, [%a]; " STORE_MATRIX("m8n8k4") ", %n;", "repeatable ");
    expect("@%data " STORE_MATRIX("m8n8k4") ";", "repeatable ");
    expect("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%i, %n}, {%n, %n}, {%n}, {%n, %n};"
           "setp.eq.u32 %p, %i, 0; @%p " STORE,
           "repeatable ");
    expect(STORE_MATRIX("m64n64k4") ";",
           "it writes with wmma.store.d.sync.aligned.row.m64n64k4.f64");
}

UNIT_TEST(an_instruction_that_takes_an_address_writes_unless_it_is_known_not_to)
{
    expect("frobnicate.global [%a];", "it writes with frobnicate.global");
    expect("cp.async.bulk.global.shared::cta.bulk_group [%a], [%i], 16;",
           "it writes with cp.async.bulk.global.shared::cta.bulk_group");
    expect("cp.async.ca.shared.global [%i], [%a], 16;", "oblivious repeatable ");
    expect("call %a, (), signature;", "it calls a function through a pointer");
}

enum {
    BLOCKS = 7,
    END = BLOCKS
};

/* A block may store, and then may branch, on the data or on the launch's shape. */
typedef struct {
    bool stores;
    bool on_data;
    int target; /* -1 if it only goes on to the next */
} block;

/* Marks the blocks on paths from `at` that do not go through `barrier`. */
static void walk(const block *blocks, int at, int barrier, bool *seen)
{
    if (at < 0 || at == barrier || seen[at]) {
        return;
    }
    seen[at] = true;
    if (at != END) {
        walk(blocks, at + 1, barrier, seen);
        walk(blocks, blocks[at].target, barrier, seen);
    }
}

static void walk_on(const block *blocks, int from, int barrier, bool *seen)
{
    walk(blocks, from + 1, barrier, seen);
    walk(blocks, blocks[from].target, barrier, seen);
}

/* By the definition: a store depends on a branch if it can come before all that the branch's ways
 * have in common. */
static bool controls_a_store(const block *blocks, int branch)
{
    bool before_all[BLOCKS + 1] = {false};
    walk_on(blocks, branch, END, before_all);
    for (int common = 0; common < BLOCKS; common++) {
        bool seen[BLOCKS + 1] = {false};
        walk_on(blocks, branch, common, seen);
        for (int i = 0; i < BLOCKS && !seen[END]; i++) {
            before_all[i] &= seen[i];
        }
    }
    bool any = false;
    for (int i = 0; i < BLOCKS; i++) {
        any |= before_all[i] && blocks[i].stores;
    }
    return any;
}

UNIT_TEST(random_control_flow_is_oblivious_just_when_no_branch_on_data_controls_a_store)
{
    int oblivious = 0;
    for (int round = 0; round < 3000; round++) {
        block blocks[BLOCKS];
        ferry_text body = {0};
        for (int i = 0; i < BLOCKS; i++) {
            blocks[i] = (block){unit_random() % 4 == 0, unit_random() % 2,
                                unit_random() % 2 ? (int)(unit_random() % (BLOCKS + 1)) : -1};
            ferry_text_printf(&body, "L%d: neg.f64 %%y, %%x; %s\n", i,
                              blocks[i].stores ? STORE : "");
            if (blocks[i].target >= 0) {
                ferry_text_printf(&body, "@%%%s bra L%d;\n", blocks[i].on_data ? "data" : "shape",
                                  blocks[i].target);
            }
        }
        ferry_text_printf(&body, "L%d:", END);
        bool depends = false;
        for (int i = 0; i < BLOCKS; i++) {
            depends |= blocks[i].on_data && blocks[i].target >= 0 && controls_a_store(blocks, i);
        }
        expect(body.data, depends ? "repeatable " : "oblivious repeatable ");
        oblivious += !depends;
        free(body.data);
    }
    CU_ASSERT(oblivious > 500 && oblivious < 2500);
}
