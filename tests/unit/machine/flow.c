/* Seeded programs with tangled branches, against a reference that runs one thread at a time. This
 * tries the order of blocks, the joining of lanes and the sharing of rows. */
#include "unit/machine/kernel.h"

enum {
    PROGRAMS = 400,
    STEPS = 40,
    THREADS = 45,
    TURNS = 6 /* how often a thread may branch back */
};

typedef enum {
    DEFINE,    /* value[step] = value[a] * sum + value[b] */
    OVERWRITE, /* if the bit is set, value[a] = sum + step */
    FOLD,      /* sum = sum * 31 + value[a] */
    BRANCH,    /* if the bit is set, go to step b; to the last, which returns, without a result */
    KINDS
} step_kind;

typedef struct {
    step_kind kind;
    unsigned a, b;
    uint32_t bit; /* of the sum */
} step;

/* Mostly one of the last few that were defined. Step 0 defines the thread's index. */
static unsigned random_value(const step *steps, unsigned before)
{
    unsigned at = before - 1 - unit_random() % (unit_random() % 4 && before > 4 ? 4 : before);
    while (steps[at].kind != DEFINE) {
        at--;
    }
    return at;
}

static void add_step(ferry_text *ptx, unsigned at, step s)
{
    ferry_text_printf(ptx, "STEP%u: ", at);
    if (s.kind == DEFINE) {
        ferry_text_printf(ptx, "mad.lo.u32 %%r%u, %%r%u, %%sum, %%r%u;\n", at, s.a, s.b);
        return;
    }
    if (s.kind == FOLD) {
        ferry_text_printf(ptx, "mad.lo.u32 %%sum, %%sum, 31, %%r%u;\n", s.a);
        return;
    }
    ferry_text_printf(ptx, "{ .reg .b32 %%bit; .reg .pred %%set; and.b32 %%bit, %%sum, %u; ",
                      s.bit);
    ferry_text_add(ptx, "setp.ne.u32 %set, %bit, 0; ");
    if (s.kind == OVERWRITE) {
        ferry_text_printf(ptx, "@%%set add.u32 %%r%u, %%sum, %u; }\n", s.a, at);
        return;
    }
    if (s.b <= at) {
        ferry_text_add(ptx, "sub.s32 %turns, %turns, 1; setp.ge.and.s32 %set, %turns, 0, %set; ");
    }
    ferry_text_printf(ptx, "@%%set bra STEP%u; }\n", s.b);
}

static char *make_program(step steps[STEPS])
{
    ferry_text ptx = {0};
    ferry_text_printf(&ptx,
                      ".reg .b32 %%sum, %%turns; mov.u32 %%turns, %d; mov.u32 %%r0, %%id; "
                      "mul.lo.u32 %%sum, %%id, 0x9e3779b9;\n",
                      TURNS);
    steps[0] = (step){.kind = DEFINE};
    for (unsigned at = 1; at < STEPS; at++) {
        step s = {.kind = unit_random() % (KINDS + 1) % KINDS};
        s.a = random_value(steps, at);
        s.b = s.kind == BRANCH ? 1 + unit_random() % (at + 3) : random_value(steps, at);
        s.b = s.b > STEPS ? STEPS : s.b;
        s.bit = 1U << (8 + unit_random() % 24);
        add_step(&ptx, at, steps[at] = s);
    }
    ferry_text_printf(&ptx,
                      "mad.wide.u32 %%x0, %%id, 4, %%words; st.global.u32 [%%x0], %%sum; "
                      "STEP%d: ret;\n",
                      STEPS);
    return ptx.data;
}

/* False if the thread reads a value whose definition it has jumped over. */
static bool reference(const step steps[STEPS], uint32_t id, uint32_t *result)
{
    uint32_t values[STEPS] = {id};
    bool known[STEPS] = {true};
    uint32_t sum = id * 0x9e3779b9;
    int turns = TURNS;
    *result = 0;
    for (unsigned at = 1, next; at < STEPS; at = next) {
        step s = steps[at];
        next = at + 1;
        if (s.kind == DEFINE) {
            known[at] = known[s.a] && known[s.b];
            values[at] = values[s.a] * sum + values[s.b];
        } else if (s.kind == OVERWRITE && (sum & s.bit)) {
            known[s.a] = true;
            values[s.a] = sum + at;
        } else if (s.kind == FOLD) {
            if (!known[s.a]) {
                return false;
            }
            sum = sum * 31 + values[s.a];
        } else if (s.kind == BRANCH && (s.b > at || --turns >= 0) && (sum & s.bit)) {
            if ((next = s.b) == STEPS) {
                return true;
            }
        }
    }
    *result = sum;
    return true;
}

UNIT_TEST(lanes_that_part_and_meet_compute_what_lone_threads_do)
{
    unsigned compared = 0;
    unsigned wrong = 0;
    for (unsigned i = 0; i < PROGRAMS; i++) {
        step steps[STEPS];
        uint32_t found[2 * THREADS] = {0};
        char *body = make_program(steps);
        CU_ASSERT(run_kernel(body, 2, THREADS, found, FERRY_COUNT_OF(found)) == FERRY_FAULT_NONE);
        for (uint32_t id = 0, wanted; id < FERRY_COUNT_OF(found); id++) {
            if (reference(steps, id, &wanted)) {
                compared++;
                wrong += found[id] != wanted;
            }
        }
        free(body);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(compared > PROGRAMS * THREADS);
}
