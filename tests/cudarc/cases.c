/* cases SEED COUNT: prints random contracts and launches, as numbers for agree.rs, each with what
 * checks.h and launch.h make of it. Most of a case is sound, so that one fault decides it. */
#include "ferry/launch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST = 3, /* buffers, conditions and extents */
    INTEGERS = 4,
    TERMS = 7,
    ALLOCATION = 256 /* all memory is allocations of this size */
};

static uint64_t state;

static uint64_t below(uint64_t limit)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
}

static bool rarely(void)
{
    return below(16) == 0;
}

static int64_t say(int64_t value)
{
    printf("%" PRId64 " ", value);
    return value;
}

static int64_t any_integer(void)
{
    static const int64_t edges[] = {-1,
                                    -2,
                                    255,
                                    65535,
                                    INT32_MAX,
                                    INT32_MIN,
                                    UINT32_MAX,
                                    INT64_MAX,
                                    INT64_MIN,
                                    INT64_C(1) << 61,
                                    INT64_C(1) << 39};
    return rarely() ? edges[below(sizeof edges / sizeof *edges)] : (int64_t)below(9);
}

static ferry_expression any_expression(ferry_term terms[TERMS])
{
    size_t count = (size_t)say(below(2) ? 1 : 1 + 2 * (int64_t)below(4)), depth = 0;
    for (size_t i = 0; i < count; i++) {
        bool operates = depth > 1 && (depth > count - i || below(2));
        depth += operates ? -(size_t)1 : 1;
        ferry_term *term = &terms[i];
        term->kind = (ferry_term_kind)say((int64_t)(operates ? 2 + below(4) : below(2)));
        term->constant = say(any_integer());
        term->parameter = (uint32_t)say((int64_t)below(INTEGERS));
        term->size = (uint8_t)say(1 << below(4));
        term->offset = (uint32_t)say(rarely() ? 8 - term->size : 0);
        term->is_signed = say((int64_t)below(2));
    }
    return (ferry_expression){NULL, terms, count};
}

static bool find(void *unused, uint64_t address, ferry_range *allocation)
{
    (void)unused;
    *allocation = (ferry_range){address / ALLOCATION * ALLOCATION, ALLOCATION};
    return true;
}

static void any_buffer(uint32_t i, ferry_term *terms, ferry_contract_buffer *buffer, int64_t *start)
{
    *buffer = (ferry_contract_buffer){.parameter = i, .argument = INTEGERS + i};
    buffer->length = any_expression(terms);
    buffer->align = (uint64_t)say(1 << below(4));
    buffer->size = (uint64_t)say((int64_t)(buffer->align * (1 + below(3))));
    buffer->in_place = (uint32_t)say(below(3) ? UINT32_MAX : (int64_t)below(MOST));
    buffer->written = say((int64_t)below(2));
    buffer->nullable = say(below(4) == 0);
    buffer->unordered = say(below(3) == 0);
    uint64_t address = ALLOCATION + 8 * (below(2) ? below(4) : below(64));
    address += rarely() ? below(8) : 0;
    *start = say(rarely() ? 0 : (int64_t)address);
    say(*start ? (int64_t)(ALLOCATION - address % ALLOCATION) : 0);
}

static void any_shape(ferry_contract *contract, ferry_checked_launch *launch)
{
    bool fixed = below(4) == 0;
    contract->max_block_threads = (uint32_t)say(below(4) ? 0 : 1 + (int64_t)below(80));
    for (int axis = 0; axis < 3; axis++) {
        contract->max_threads[axis] = (uint64_t)say(below(4) ? 0 : (int64_t)below(17));
        contract->block[axis] = (uint32_t)say(fixed ? 1 + (int64_t)below(4) : 0);
        launch->grid[axis] = (unsigned)say(rarely() ? UINT32_MAX : (int64_t)below(4));
        launch->block[axis] =
            (unsigned)say(fixed && !rarely() ? contract->block[axis] : 1 + (int64_t)below(4));
    }
}

static void any_case(void)
{
    ferry_term terms[3][MOST][TERMS];
    ferry_contract_buffer buffers[MOST];
    ferry_condition conditions[MOST];
    ferry_launcher_extent extents[MOST];
    ferry_launcher_table table = {.contract = {.buffers = buffers, .conditions = conditions},
                                  .extents = extents};
    ferry_contract *contract = &table.contract;
    int64_t values[INTEGERS + MOST];
    void *arguments[INTEGERS + MOST];
    for (size_t i = 0; i < INTEGERS + MOST; i++) {
        arguments[i] = &values[i];
        values[i] = i < INTEGERS ? say(any_integer()) : 0;
    }
    ferry_checked_launch launch = {.arguments = arguments, .find = find};
    any_shape(contract, &launch);
    contract->buffer_count = (size_t)say((int64_t)below(MOST + 1));
    for (uint32_t i = 0; i < contract->buffer_count; i++) {
        any_buffer(i, terms[0][i], &buffers[i], &values[INTEGERS + i]);
    }
    contract->condition_count = (size_t)say(below(2) ? 0 : (int64_t)below(MOST));
    for (size_t i = 0; i < contract->condition_count; i++) {
        conditions[i].value = any_expression(terms[1][i]);
        conditions[i].minimum = say(below(2) ? INT64_MIN : (int64_t)below(3));
        conditions[i].maximum = say(below(2) ? INT64_MAX : 4 + (int64_t)below(5));
    }
    table.extent_count = (size_t)say((int64_t)below(MOST + 1));
    for (size_t i = 0; i < table.extent_count; i++) {
        extents[i].axis = (uint32_t)say((int64_t)below(3));
        extents[i].threads = any_expression(terms[2][i]);
    }

    ferry_grid grid = {{1, 1, 1}, {1, 1, 1}, 0};
    bool has_grid = say(ferry_launcher_infer(&table, arguments, &grid));
    for (int axis = 0; axis < 3 && has_grid; axis++) {
        say(grid.blocks[axis]);
        say(grid.threads[axis]);
    }
    ferry_range ranges[MOST];
    ferry_checker checker = {contract, &launch, ranges, NULL};
    bool sound = say(ferry_check_launch(&checker, false));
    for (size_t i = 0; i < contract->buffer_count && sound; i++) {
        say((int64_t)(ferry_check_dangles(&checker, i) ? buffers[i].align : ranges[i].start));
    }
    puts("");
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return EXIT_FAILURE;
    }
    state = strtoull(argv[1], NULL, 10);
    for (unsigned long count = strtoul(argv[2], NULL, 10); count; count--) {
        any_case();
    }
    return EXIT_SUCCESS;
}
