#include "preload/shadow/tally.h"

#include <stdio.h>

enum {
    AT_ONCE = FERRY_RESULT_BYTES / sizeof(ferry_preload_piece_tally)
};

static void run(ferry_workspace *workspace, const char *tool, const ferry_preload_piece *piece,
                void **arguments)
{
    char type[8];
    snprintf(type, sizeof type, "%s%d",
             piece->is_bfloat                  ? "bf"
             : piece->kind == FERRY_TYPE_FLOAT ? "f"
                                               : "u",
             8 * piece->size);
    ferry_workspace_run(workspace, tool, type, piece->count, arguments);
}

bool ferry_preload_tally_is_clean(ferry_workspace *workspace, const ferry_pieces *pieces)
{
    if (workspace->sparse) {
        return false;
    }
    uint64_t found = FERRY_STATE_AT(workspace, answer);
    for (size_t i = 0; i < pieces->count; i++) {
        ferry_preload_piece piece = pieces->items[i];
        uint64_t other = ferry_workspace_place(workspace, FERRY_SIDE_OTHER, piece.address);
        run(workspace, "screen", &piece,
            (void *[]){&piece.address, &other, &piece.count, &piece.stride, &found});
    }
    return !ferry_workspace_take_answer(workspace) && !workspace->error;
}

static void compare(ferry_workspace *workspace, ferry_preload_piece piece, ferry_side side,
                    ferry_tolerance given, uint64_t tally)
{
    struct {
        double absolute, relative, least;
        uint64_t ulp, by_value, padding, bounded, nans_alike;
    } limits = {
        given.absolute, given.relative,
        piece.least,    given.ulp,
        given.by_value, piece.padding,
        piece.bounded,  ferry_session_current->plan.shadow.nans_alike || workspace->poisoned};
    uint64_t other = ferry_workspace_place(workspace, side, piece.address);
    uint64_t before = ferry_workspace_place(workspace, FERRY_SIDE_BEFORE, piece.address);
    ferry_mask_place marks = ferry_workspace_marks(workspace, piece.address);
    run(workspace, "compare", &piece,
        (void *[]){&piece.address, &other, &before, &marks, &piece.count, &piece.stride, &limits,
                   &tally});
}

void ferry_preload_tally_compare(ferry_workspace *workspace, const ferry_pieces *pieces,
                                 ferry_side side, const ferry_tolerance *tolerances,
                                 ferry_preload_piece_tally *tallies)
{
    uint64_t found = FERRY_STATE_AT(workspace, results);
    for (size_t first = 0; first < pieces->count; first += AT_ONCE) {
        size_t count = pieces->count - first < AT_ONCE ? pieces->count - first : AT_ONCE;
        FERRY_WORKSPACE_DO(workspace,
                           cuMemsetD8Async(found, 0, count * sizeof *tallies, workspace->stream));
        for (size_t i = 0; i < count; i++) {
            compare(workspace, pieces->items[first + i], side,
                    tolerances ? tolerances[first + i] : (ferry_tolerance){0},
                    found + i * sizeof *tallies);
        }
        ferry_workspace_fetch(workspace, tallies + first, found, count * sizeof *tallies);
    }
}

void ferry_preload_tally_perturb(ferry_workspace *workspace, const ferry_pieces *pieces)
{
    for (size_t i = 0; i < pieces->count; i++) {
        ferry_preload_piece piece = pieces->items[i];
        uint64_t before = ferry_workspace_place(workspace, FERRY_SIDE_BEFORE, piece.address);
        ferry_mask_place marks = ferry_workspace_marks(workspace, piece.address);
        run(workspace, "perturb", &piece,
            (void *[]){&piece.address, &before, &marks, &piece.count, &piece.stride});
    }
}

void ferry_preload_tally_poison(ferry_workspace *workspace, const ferry_pieces *pieces,
                                size_t index, bool gently)
{
    ferry_preload_piece piece = pieces->items[index];
    ferry_mask_place marks = ferry_workspace_marks(workspace, piece.address);
    uint64_t seed = index + 1, is_gentle = gently;
    run(workspace, "poison", &piece,
        (void *[]){&piece.address, &marks, &piece.count, &piece.stride, &seed, &is_gentle});
}
