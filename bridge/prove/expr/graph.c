#include "prove/expr/expr.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    FIRST_CAPACITY = 1 << 10,
    SLOTS_A_NODE = 2
};

static double processor_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool ferry_expr_spend(ferry_expr_graph *graph, uint64_t bytes)
{
    if (bytes <= graph->bytes_left) {
        graph->bytes_left -= bytes;
    } else if (!graph->exhausted) {
        graph->exhausted = FERRY_EXPR_OUT_OF_MEMORY;
    }
    return !graph->exhausted;
}

bool ferry_expr_in_time(ferry_expr_graph *graph)
{
    if (!graph->exhausted && processor_seconds() > graph->deadline) {
        graph->exhausted = FERRY_EXPR_OUT_OF_TIME;
    }
    return !graph->exhausted;
}

static uint32_t hash_of(const ferry_expr_node *node)
{
    uint64_t words[3];
    _Static_assert(sizeof words == sizeof *node, "a node has no padding");
    memcpy(words, node, sizeof words);
    uint64_t hash = 0;
    for (size_t i = 0; i < FERRY_COUNT_OF(words); i++) {
        hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * 0x9e3779b97f4a7c15 >> 32);
}

static bool grow(ferry_expr_graph *graph)
{
    /* walk.c has a number for each node too. */
    const size_t each = sizeof *graph->nodes + SLOTS_A_NODE * sizeof *graph->slots + sizeof(int);
    if (!ferry_expr_spend(graph,
                          graph->capacity > INT32_MAX / 2 ? UINT64_MAX : graph->capacity * each)) {
        return false;
    }
    graph->capacity *= 2;
    graph->nodes = ferry_resize(graph->nodes, graph->capacity, sizeof *graph->nodes);
    size_t count = (size_t)graph->capacity * SLOTS_A_NODE;
    uint64_t *slots = ferry_alloc(count, sizeof *slots);
    for (size_t i = 0; i < graph->slot_count; i++) {
        size_t at = graph->slots[i] >> 32;
        while (graph->slots[i] && slots[at & (count - 1)]) {
            at++;
        }
        slots[at & (count - 1)] |= graph->slots[i];
    }
    free(graph->slots);
    graph->slots = slots;
    graph->slot_count = count;
    return true;
}

/* Constants of each width come first, so that one can stand in once the graph is full. */
static ferry_expr zero_of(unsigned bits)
{
    return bits == 1 ? FERRY_EXPR_FALSE : bits + 1;
}

ferry_expr ferry_expr_intern(ferry_expr_graph *graph, ferry_expr_node node)
{
    if (graph->count == graph->capacity && !grow(graph)) {
        return zero_of(node.bits);
    }
    uint64_t hash = hash_of(&node);
    for (size_t at = hash;; at++) {
        uint64_t *slot = &graph->slots[at & (graph->slot_count - 1)];
        if (!*slot) {
            graph->nodes[graph->count] = node;
            *slot = hash << 32 | graph->count;
            return graph->count++;
        }
        if (*slot >> 32 == hash &&
            memcmp(&graph->nodes[(uint32_t)*slot], &node, sizeof node) == 0) {
            return (uint32_t)*slot;
        }
    }
}

ferry_expr ferry_expr_constant(ferry_expr_graph *graph, uint64_t value, unsigned bits)
{
    value &= ferry_expr_mask(bits);
    ferry_expr_node node = {FERRY_EXPR_CONSTANT, bits, .choices = 1, .settled = true,
                            .in = {(uint32_t)value, value >> 32}};
    return ferry_expr_intern(graph, node);
}

ferry_expr ferry_expr_undefined(ferry_expr_graph *graph, unsigned bits)
{
    return ferry_expr_intern(graph,
                             (ferry_expr_node){FERRY_EXPR_UNDEFINED, bits, .detail = graph->count});
}

void ferry_expr_graph_open(ferry_expr_graph *graph, double seconds, uint64_t bytes)
{
    *graph = (ferry_expr_graph){.count = 1,
                                .capacity = FIRST_CAPACITY,
                                .slot_count = (size_t)FIRST_CAPACITY * SLOTS_A_NODE,
                                .bytes_left = bytes,
                                .deadline = processor_seconds() + seconds};
    graph->nodes = ferry_alloc(graph->capacity, sizeof *graph->nodes);
    graph->slots = ferry_alloc(graph->slot_count, sizeof *graph->slots);
    ferry_expr_constant(graph, false, 1);
    ferry_expr_constant(graph, true, 1);
    for (unsigned bits = 2; bits <= 64; bits++) {
        ferry_expr_constant(graph, 0, bits);
    }
}

void ferry_expr_graph_close(ferry_expr_graph *graph)
{
    free(graph->nodes);
    free(graph->slots);
    free(graph->operations);
    free(graph->memos);
    free(graph->places);
}
