#include "tune/part/candidates.h"

#include <string.h>

enum {
    WARP = 32,
    BLOCK_REGISTERS = 64 << 10,
    MOST_REGISTERS = 255,
    PROCESSOR_THREADS = 2048
};

static unsigned most_registers(const ferry_ptx_form *form)
{
    unsigned threads = form->block[0] * form->block[1] * form->block[2];
    unsigned each = BLOCK_REGISTERS / ((threads + 127) / 128 * 128) / 8 * 8;
    return each < MOST_REGISTERS ? each : MOST_REGISTERS;
}

static void add(ferry_ptx_form form, ferry_tune_candidates *found)
{
    form.registers =
        form.registers < most_registers(&form) ? form.registers : most_registers(&form);
    *FERRY_APPEND(found->forms, found->count) = form;
}

static uint64_t thread_count(const ferry_tune_facts *facts)
{
    return facts->threads[0] * facts->threads[1] * facts->threads[2];
}

/* Too few threads to hide the time of a load behind each other. */
static bool is_sparse(const ferry_tune_facts *facts)
{
    return thread_count(facts) < (uint64_t)facts->processors * PROCESSOR_THREADS / 2;
}

static void list_loads(ferry_ptx_form best, const ferry_tune_facts *facts,
                       ferry_tune_candidates *found)
{
    static const unsigned rounds[] = {0, 1, 4, 16, 32};
    for (size_t i = 0; i < FERRY_COUNT_OF(rounds) - !is_sparse(facts); i++) {
        ferry_ptx_form form = best;
        form.unroll = rounds[i];
        form.uniform = true;
        form.registers = is_sparse(facts) && form.unroll > 1 ? MOST_REGISTERS : best.registers;
        form.wide = false;
        add(form, found);
        form.wide = form.unroll;
        add(form, found);
    }
    best.uniform = false;
    add(best, found);
}

/* Each processor keeps a warp. */
static void list_elements(ferry_ptx_form best, const ferry_tune_facts *facts,
                          ferry_tune_candidates *found)
{
    uint64_t most = thread_count(facts) / facts->processors / WARP;
    best.uniform = true;
    for (unsigned axis = 0; axis < 3; axis++) {
        for (unsigned count = 2; count <= 8 && count <= most && count <= facts->threads[axis];
             count *= 2) {
            ferry_ptx_form form = best;
            form.axis = axis;
            form.elements = count;
            form.unroll = best.unroll > 4 && !is_sparse(facts) ? 4 : best.unroll ? best.unroll : 1;
            form.wide &= axis != 0;
            add(form, found);
            form.wide |= axis == 0;
            add(form, found);
        }
    }
}

/* A block of so many threads and that width, which is no larger along an axis than the launch. */
static void add_block(ferry_ptx_form form, const ferry_tune_facts *facts, unsigned threads,
                      unsigned width, ferry_tune_candidates *found)
{
    static const unsigned longest[3] = {1024, 1024, 64};
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t extent = facts->threads[axis] / (form.axis == axis ? form.elements : 1);
        unsigned most = axis ? longest[axis] : width;
        for (form.block[axis] = 1;
             threads > 1 && form.block[axis] < most && form.block[axis] < extent; threads /= 2) {
            form.block[axis] *= 2;
        }
    }
    if (threads == 1) {
        add(form, found);
    }
}

/* Small blocks spread a small launch over more processors. Narrow ones turn a warp along y. */
static void list_blocks(ferry_ptx_form best, const ferry_tune_facts *facts,
                        ferry_tune_candidates *found)
{
    static const unsigned full[][2] = {{128, 128}, {256, 256}, {512, 512}, {128, 32}, {256, 32},
                                       {256, 64},  {512, 32},  {512, 128}, {256, 8},  {128, 4}};
    static const unsigned small[][2] = {{64, 64}, {32, 32}, {16, 16}, {8, 8}, {64, 8}, {32, 1}};
    for (size_t i = 0; i < FERRY_COUNT_OF(small) && is_sparse(facts); i++) {
        add_block(best, facts, small[i][0], small[i][1], found);
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(full); i++) {
        add_block(best, facts, full[i][0], full[i][1], found);
    }
}

/* Each cap lets a processor hold more warps than the next. A cap above what a form uses tells the
 * driver's compiler that it need not save any. */
static void list_registers(ferry_ptx_form best, const ferry_tune_facts *facts,
                           ferry_tune_candidates *found)
{
    static const unsigned caps[] = {0, 32, 40, 48, 64, 80, 96, 128, 168, MOST_REGISTERS};
    for (size_t i = 0; i < FERRY_COUNT_OF(caps); i++) {
        best.registers = caps[i];
        if (!caps[i] || caps[i] == MOST_REGISTERS ||
            (2 * caps[i] >= facts->registers && caps[i] <= facts->registers + WARP)) {
            add(best, found);
        }
    }
}

const ferry_tune_round ferry_tune_rounds[FERRY_TUNE_ROUNDS] = {
    {"loads ahead", list_loads},
    {"elements a thread", list_elements},
    {"block shapes", list_blocks},
    {"registers", list_registers},
};
