#include "record/coverage.h"

#include "base/file.h"
#include "numeric/compare.h"

#include <stdlib.h>
#include <string.h>

void ferry_branches_add(ferry_branches *total, const ferry_branches *part, ferry_arena *arena)
{
    if (!part->taken) {
        return;
    }
    bool fits = total->taken && strlen(total->taken) == strlen(part->taken);
    if (!ferry_same_text(total->taken, part->taken)) {
        char *both = ferry_arena_strndup(arena, part->taken, SIZE_MAX);
        for (size_t i = 0; fits && both[i]; i++) {
            both[i] = both[i] == '1' || total->taken[i] == '1' ? '1' : '0';
        }
        total->taken = both;
    }
    total->places = fits ? total->places : NULL;
    if (part->places && !ferry_same_text(total->places, part->places)) {
        total->places = ferry_arena_strndup(arena, part->places, SIZE_MAX);
    }
}

void ferry_record_coverage_add(ferry_record_coverage *total, const ferry_record_coverage *part,
                               ferry_arena *arena)
{
    ferry_branches_add(&total->port, &part->port, arena);
    ferry_branches_add(&total->original, &part->original, arena);
    ferry_count_add(&total->launches, part->launches, 1);
    if (part->why_not && !total->why_not) {
        total->why_not = ferry_arena_strndup(arena, part->why_not, SIZE_MAX);
    }
}

void ferry_branches_count(const ferry_branches *branches, ferry_branch_count *count)
{
    for (const char *way = branches->taken; way && *way; way++) {
        count->taken += *way == '1';
        count->all++;
    }
}

double ferry_branch_count_percent(ferry_branch_count count)
{
    return count.all ? 100.0 * (double)count.taken / (double)count.all : 100;
}

ferry_branch_place *ferry_branches_places(const ferry_branches *branches, ferry_arena *arena,
                                          size_t *count)
{
    *count = branches->taken ? strlen(branches->taken) : 0;
    ferry_branch_place *places = ferry_arena_alloc(arena, *count + 1, sizeof *places);
    const char *at = branches->places ? branches->places : "";
    for (size_t i = 0; i < *count; i++) {
        size_t length = strcspn(at, "\n");
        char *rest = ferry_arena_strndup(arena, at, length);
        places[i].line = (unsigned)strtoul(rest, &rest, 10);
        places[i].leads_to = (unsigned)strtoul(rest, &rest, 10);
        places[i].path = rest + (*rest == ' ');
        places[i].taken = branches->taken[i] == '1';
        at += length + (at[length] != '\0');
    }
    return places;
}

void ferry_branches_name_untested(const ferry_branches *branches, ferry_strings *names)
{
    ferry_arena arena = {0};
    size_t count;
    const ferry_branch_place *places = ferry_branches_places(branches, &arena, &count);
    for (const ferry_branch_place *at = places; at < places + count; at++) {
        if (at->taken || !*at->path) {
            continue;
        }
        const char *file = ferry_path_name(at->path);
        char *name = at->leads_to
                         ? ferry_format("%s:%u -> %s:%u", file, at->line, file, at->leads_to)
                         : ferry_format("%s:%u", file, at->line);
        ferry_strings_add_once(names, name);
        free(name);
    }
    ferry_arena_free(&arena);
}
