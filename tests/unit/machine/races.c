/* --check on seeded programs, against the definition of a race applied to every pair of accesses.
 */
#include "unit/machine/kernel.h"

#include <stdio.h>

enum {
    PROGRAMS = 2000,
    STEPS = 14,
    BLOCKS = 2,
    THREADS = 64
};

typedef enum {
    READ,
    ATOMIC_READ,
    UPDATE,
    WRITE,
    WARP_BARRIER,
    BLOCK_BARRIER
} step_kind;

/* An access is by one thread, to `size` bytes at `offset`. */
typedef struct {
    step_kind kind;
    unsigned id, offset, size;
} step;

static step random_step(unsigned blocks)
{
    static const step_kind kinds[] = {READ,   READ,  READ,         ATOMIC_READ,   UPDATE,
                                      UPDATE, WRITE, WARP_BARRIER, BLOCK_BARRIER, BLOCK_BARRIER};
    static const unsigned ids[] = {0, 0, 1, 31, 32, 63, 64};
    step s = {.kind = kinds[unit_random() % FERRY_COUNT_OF(kinds)]};
    s.id = ids[unit_random() % (FERRY_COUNT_OF(ids) - (blocks == 1))];
    s.size = s.kind == UPDATE ? 4 : 1U << unit_random() % 4;
    s.offset = unit_random() % 8 / s.size * s.size;
    return s;
}

/* No write stores what is there already, which would be excused. */
static void add_step(ferry_text *ptx, const char *space, unsigned at, step s)
{
    if (s.kind >= WARP_BARRIER) {
        ferry_text_add(ptx, s.kind == WARP_BARRIER ? "bar.warp.sync -1;\n" : "bar.sync 0;\n");
        return;
    }
    ferry_text_printf(ptx, "setp.eq.u32 %%p0, %%id, %u; @%%p0 ", s.id);
    if (s.kind < UPDATE) {
        ferry_text_printf(ptx, "ld.%s.%s.u%u %%x1, [%%x0+%u];\n",
                          s.kind == READ ? "weak" : "relaxed.gpu", space, 8 * s.size, s.offset);
    } else if (s.kind == UPDATE) {
        ferry_text_printf(ptx, "red.%s.or.b32 [%%x0+%u], 0;\n", space, s.offset);
    } else {
        ferry_text_printf(ptx, "st.%s.u%u [%%x0+%u], 0x%llx;\n", space, 8 * s.size, s.offset,
                          (at + 1) * 0x0101010101010101ULL >> (64 - 8 * s.size));
    }
}

static bool is_atomic(const step *s)
{
    return s->kind == ATOMIC_READ || s->kind == UPDATE;
}

static bool pair_races(const step *first, const step *second)
{
    bool both_read = first->kind < UPDATE && second->kind < UPDATE;
    bool both_atomic = is_atomic(first) && is_atomic(second);
    if (first->kind > WRITE || second->kind > WRITE || first->id == second->id || both_read ||
        both_atomic || first->offset >= second->offset + second->size ||
        second->offset >= first->offset + first->size) {
        return false;
    }
    for (const step *between = first + 1; between < second; between++) {
        unsigned group = between->kind == WARP_BARRIER ? FERRY_MACHINE_WARP : THREADS;
        if (between->kind > WRITE && first->id / group == second->id / group) {
            return false;
        }
    }
    return true;
}

static uint64_t findings(void)
{
    ferry_protocol_cpu_report report;
    ferry_machine_get_report(&report);
    return report.findings;
}

static void try_programs(const char *space, unsigned blocks, const char *start)
{
    unsigned racy_count = 0;
    unsigned wrong = 0;
    UNIT_REQUIRE(ferry_machine_check_enable(NULL, NULL) == FERRY_OK);
    for (unsigned i = 0; i < PROGRAMS; i++) {
        step steps[STEPS];
        ferry_text body = {0};
        bool racy = false;
        ferry_text_add(&body, start);
        /* Only the last step may race, or one finding would hide the lack of another. */
        for (unsigned at = 0; at < STEPS; at++) {
            do {
                steps[at] = random_step(blocks);
                racy = false;
                for (unsigned earlier = 0; earlier < at; earlier++) {
                    racy |= pair_races(&steps[earlier], &steps[at]);
                }
            } while (at + 1 < STEPS ? racy : steps[at].kind > WRITE);
            add_step(&body, space, at, steps[at]);
        }
        uint32_t words[2] = {0};
        uint64_t before = findings();
        CU_ASSERT(run_kernel(body.data, blocks, THREADS, words, 2) == FERRY_FAULT_NONE);
        if ((findings() > before) != racy && wrong++ == 0) {
            printf("\nThis has %s race:\n%s", racy ? "a" : "no", body.data);
        }
        racy_count += racy;
        free(body.data);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(racy_count > PROGRAMS / 5 && racy_count < PROGRAMS * 4 / 5);
}

UNIT_TEST(a_race_in_global_memory_is_found_if_and_only_if_there_is_one)
{
    try_programs("global", BLOCKS, "mov.u64 %x0, %words;\n");
}

UNIT_TEST(a_race_in_shared_memory_is_found_if_and_only_if_there_is_one)
{
    try_programs("shared", 1,
                 ".shared .b64 word; mov.u64 %x0, word; st.shared.u64 [%x0], 0; bar.sync 0;\n");
}
