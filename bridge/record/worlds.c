#include "record/worlds.h"

#include "protocol/rank_marks.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A rank's first trace in this order says what became of it. */
typedef enum {
    RECORD,
    STARTED,
    ENDED
} trace_kind;

typedef struct {
    int size;
    const char *job;
    int rank;
    trace_kind kind;
    bool cut_short;
} trace;

static int compare_launches(const trace *a, const trace *b)
{
    int order = (a->size > b->size) - (a->size < b->size);
    return order ? order : strcmp(a->job, b->job);
}

static int compare_traces(const void *left, const void *right)
{
    const trace *a = left, *b = right;
    int order = compare_launches(a, b);
    order = order ? order : (a->rank > b->rank) - (a->rank < b->rank);
    return order ? order : (int)a->kind - (int)b->kind;
}

static bool read_mark(const char *name, ferry_arena *arena, trace *found)
{
    char *at;
    long size = strtol(name, &at, 10);
    long rank = *at == ',' ? strtol(at + 1, &at, 10) : -1;
    const char *end = *at == ',' ? strchr(at + 1, ',') : NULL;
    if (!end || rank < 0 || rank >= size || size > INT_MAX) {
        return false;
    }
    *found = (trace){.size = (int)size,
                     .job = ferry_arena_strndup(arena, at + 1, (size_t)(end - at - 1)),
                     .rank = (int)rank,
                     .kind = strcmp(end + 1, FERRY_RANK_MARKS_ENDED) == 0 ? ENDED : STARTED};
    return true;
}

/* Adds the ranks from `from` up to `to`, which follow those in the list. */
static void add_ranks(ferry_strings *list, int64_t from, int64_t to)
{
    if (to <= from) {
        return;
    }
    char *last = list->count ? list->items[list->count - 1] : NULL;
    const char *dash = last ? strchr(last, '-') : NULL;
    if (last && strtol(dash ? dash + 1 : last, NULL, 10) == from - 1) {
        list->items[list->count - 1] = ferry_format("%ld-%d", strtol(last, NULL, 10), (int)to - 1);
        free(last);
    } else if (to - from == 1) {
        ferry_strings_printf(list, "%d", (int)from);
    } else {
        ferry_strings_printf(list, "%d-%d", (int)from, (int)to - 1);
    }
}

static ferry_record_world describe(const trace *traces, size_t count)
{
    ferry_record_world world = {.size = traces->size};
    bool cut_short = false, repeats = false, both = false;
    for (size_t i = 0; i < count; i++) {
        cut_short |= traces[i].cut_short;
    }
    int64_t next = 0;
    const trace *first = traces; /* of this rank */
    for (const trace *at = traces; at < traces + count; at++) {
        world.processes += at->kind == RECORD;
        if (at->rank < next) {
            repeats |= at->kind == RECORD;
            both |= at->kind == ENDED && first->kind == RECORD;
            continue;
        }
        first = at;
        add_ranks(&world.missing, next, at->rank < world.size ? at->rank : world.size);
        next = (int64_t)at->rank + 1;
        if (at->kind != RECORD) {
            add_ranks(at->kind == ENDED || cut_short ? &world.without_cuda : &world.lost, at->rank,
                      next);
        }
    }
    add_ranks(&world.missing, next, world.size);
    world.pooled =
        world.size > 1 && !*traces->job && (repeats || (both && world.without_cuda.count));
    return world;
}

ferry_record_worlds ferry_record_worlds_find(const ferry_record_set *set)
{
    ferry_arena arena = {0};
    trace *traces = ferry_arena_alloc(&arena, set->count + set->marks.count, sizeof *traces);
    size_t count = 0;
    for (; count < set->count; count++) {
        const ferry_record *record = &set->records[count];
        traces[count] = (trace){record->world, record->job, record->rank, RECORD,
                                record->progress == FERRY_RECORD_CUT_SHORT};
    }
    for (size_t i = 0; i < set->marks.count; i++) {
        count += read_mark(set->marks.items[i], &arena, &traces[count]);
    }
    ferry_sort(traces, count, sizeof *traces, compare_traces);

    ferry_record_worlds worlds = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_launches(&traces[first], &traces[end]) == 0) {
            end++;
        }
        *FERRY_APPEND(worlds.items, worlds.count) = describe(&traces[first], end - first);
    }
    ferry_arena_free(&arena);
    return worlds;
}

void ferry_record_worlds_free(ferry_record_worlds *worlds)
{
    for (size_t i = 0; i < worlds->count; i++) {
        ferry_strings_free(&worlds->items[i].without_cuda);
        ferry_strings_free(&worlds->items[i].lost);
        ferry_strings_free(&worlds->items[i].missing);
    }
    free(worlds->items);
    *worlds = (ferry_record_worlds){0};
}
