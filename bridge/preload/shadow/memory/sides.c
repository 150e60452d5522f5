#include "preload/shadow/memory/sides.h"

enum {
    LEAST_DUPLICATED = 1 << 16 /* bytes that are worth a kernel, which reads them only once */
};

static void copy(ferry_workspace *workspace, const ferry_span *span, uint64_t skipped,
                 ferry_side to, ferry_side from)
{
    ferry_range range = {span->region.range.start + skipped, span->region.range.size - skipped};
    ferry_stretch stretches[3];
    ferry_stretches_of(range, stretches);
    for (ferry_stretch *at = stretches; at < stretches + 3 && span->region.unplaced; at++) {
        uint64_t places[] = {ferry_workspace_place(workspace, from, at->address),
                             ferry_workspace_place(workspace, to, at->address)};
        ferry_workspace_run(workspace, "copy", at->type, at->count,
                            (void *[]){&places[0], &places[1], &at->count});
    }
    if (range.size && !span->region.unplaced) {
        FERRY_WORKSPACE_DO(workspace,
                           cuMemcpyAsync(ferry_workspace_place(workspace, to, range.start),
                                         ferry_workspace_place(workspace, from, range.start),
                                         range.size, workspace->stream));
    }
}

void ferry_sides_save(ferry_workspace *workspace, bool other_too)
{
    for (const ferry_span *span = workspace->spans; span < workspace->spans + workspace->span_count;
         span++) {
        ferry_range live = span->region.range;
        uint64_t places[] = {live.start,
                             ferry_workspace_place(workspace, FERRY_SIDE_BEFORE, live.start),
                             ferry_workspace_place(workspace, FERRY_SIDE_OTHER, live.start)};
        bool at_once = other_too && live.start % 16 == 0 && live.size >= LEAST_DUPLICATED;
        uint64_t count = at_once ? live.size / 16 : 0;
        ferry_workspace_run(workspace, "duplicate", "u128", count,
                            (void *[]){&places[0], &places[1], &places[2], &count});
        copy(workspace, span, 16 * count, FERRY_SIDE_BEFORE, FERRY_SIDE_LIVE);
        if (other_too) {
            copy(workspace, span, 16 * count, FERRY_SIDE_OTHER, FERRY_SIDE_BEFORE);
        }
    }
}

void ferry_sides_reset_other(ferry_workspace *workspace)
{
    for (size_t i = 0; i < workspace->span_count; i++) {
        copy(workspace, &workspace->spans[i], 0, FERRY_SIDE_OTHER, FERRY_SIDE_BEFORE);
    }
}

void ferry_sides_keep(ferry_workspace *workspace, ferry_side side)
{
    for (size_t i = 0; i < workspace->span_count; i++) {
        copy(workspace, &workspace->spans[i], 0, side, FERRY_SIDE_LIVE);
    }
}

static void settle(ferry_workspace *workspace, const ferry_region *region, ferry_stretch stretch,
                   ferry_settling how)
{
    ferry_side restore = region->own && how.spares_own ? FERRY_SIDE_NONE : how.restore;
    ferry_side before = how.save == FERRY_SIDE_BEFORE ? FERRY_SIDE_LIVE : FERRY_SIDE_BEFORE;
    uint64_t sides[] = {stretch.address, ferry_workspace_place(workspace, before, stretch.address),
                        ferry_workspace_place(workspace, how.save, stretch.address),
                        ferry_workspace_place(workspace, restore, stretch.address)};
    ferry_mask_place marks = ferry_workspace_marks(workspace, stretch.address);
    uint64_t unmarked = region->own || region->unplaced || workspace->sparse
                            ? FERRY_STATE_AT(workspace, results)
                        : how.marks_changes ? 0
                                            : FERRY_STATE_AT(workspace, answer);
    ferry_workspace_run(workspace, "settle", stretch.type, stretch.count,
                        (void *[]){sides, &marks, &stretch.count, &unmarked});
}

void ferry_sides_save_marked(ferry_workspace *workspace, bool other_too)
{
    if (workspace->sparse) {
        ferry_sides_settle(workspace, (ferry_settling){.save = FERRY_SIDE_BEFORE});
    } else {
        ferry_sides_save(workspace, other_too);
    }
}

bool ferry_sides_settle(ferry_workspace *workspace, ferry_settling how)
{
    for (size_t i = 0; i < workspace->span_count; i++) {
        ferry_stretch stretches[3];
        ferry_stretches_of(workspace->spans[i].region.range, stretches);
        for (size_t k = 0; k < FERRY_COUNT_OF(stretches); k++) {
            settle(workspace, &workspace->spans[i].region, stretches[k], how);
        }
    }
    return !workspace->sparse && ferry_workspace_take_answer(workspace);
}

void ferry_sides_add_checksum(ferry_workspace *workspace, ferry_range range)
{
    uint64_t sum = FERRY_STATE_AT(workspace, answer);
    ferry_stretch stretches[3];
    ferry_stretches_of(range, stretches);
    for (ferry_stretch *at = stretches; at < stretches + 3; at++) {
        ferry_workspace_run(workspace, "checksum", at->type, at->count,
                            (void *[]){&at->address, &at->count, &sum});
    }
}

uint64_t ferry_sides_read(ferry_workspace *workspace, ferry_side side, uint64_t address,
                          size_t size)
{
    uint64_t places[] = {ferry_workspace_place(workspace, side, address),
                         FERRY_STATE_AT(workspace, answer)};
    uint64_t count = size;
    ferry_workspace_run(workspace, "copy", "u8", count, (void *[]){&places[0], &places[1], &count});
    return ferry_workspace_take_answer(workspace);
}
