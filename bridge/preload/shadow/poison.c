#include "preload/shadow/poison.h"

#include "preload/shadow/memory/sides.h"
#include "preload/shadow/twin/observe.h"
#include "ptx/analysis/steering.h"

#include <stdlib.h>

/* One of the two kernels, and some memory that it may read. */
typedef struct {
    const ferry_preload_trial *trial;
    bool is_port;
    const ferry_region *region; /* NULL for all that is written */
} reader;

static bool is_meant(const reader *r, const ferry_region *region)
{
    return region && region->written && (!r->region || region == r->region);
}

/* A pointer that lies outside its allocation, or is encoded, may lead anywhere. */
static bool leads_there(const ferry_ptx_root *root, const void *context)
{
    const reader *r = context;
    const ferry_footprint *footprint = &r->trial->footprint;
    ferry_range range;
    if (root->variable) {
        return !r->is_port && ferry_origin_variable(r->trial->origin, root->variable, &range) &&
               is_meant(r, ferry_footprint_find(footprint, range.start));
    }
    uint64_t word = ferry_preload_trial_word(r->trial, r->is_port, root->offset);
    const ferry_region *region = ferry_footprint_find(footprint, word);
    if (region) {
        return is_meant(r, region);
    }
    return root->whole && word >> 32 && !ferry_call_find_allocation(NULL, word, &range);
}

static const ferry_ptx_survey *survey_of(const reader *r)
{
    return &(r->is_port ? r->trial->rust : r->trial->cpp).twins->survey;
}

static bool may_read(const reader *r)
{
    const ferry_ptx_effects *effects = r->is_port ? r->trial->port_effects : r->trial->effects;
    bool may = effects->reads_opaque || (effects->lost && survey_of(r)->reads);
    for (size_t i = 0; i < effects->root_count && !may; i++) {
        const ferry_ptx_root *root = &effects->roots[i];
        may = root->reads && !ferry_same_text(root->variable, FERRY_PANIC_SYMBOL) &&
              (root->reads & FERRY_DEPTH_INDIRECT || leads_there(root, r));
    }
    return may;
}

static bool is_steered(const ferry_preload_trial *trial, bool is_port)
{
    reader r = {trial, is_port, NULL};
    unsigned steers =
        may_read(&r) ? ferry_ptx_steering(survey_of(&r), (ferry_ptx_memory){leads_there, &r}) : 0;
    /* Safe code on a copy can do no harm with a wrong index. */
    return steers & (is_port && trial->relocated ? FERRY_PTX_STEERS_PROGRESS : ~0U);
}

/* Another thread may be waiting for a flag there. */
static bool is_host_memory(const ferry_region *region)
{
    unsigned type = 0;
    ferry_driver.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                       region->range.start);
    return region->unplaced || type == CU_MEMORYTYPE_HOST;
}

static void explain(ferry_text *why, const char *name, const char *cause)
{
    if (!why->length) {
        ferry_text_printf(why, "%s cannot be poisoned, since %s", name, cause);
    }
}

/* Whether some store left a value as it was, so that a port could have left it out. */
static bool has_idle_stores(const ferry_preload_piece_tally *found)
{
    return found->written > found->changed;
}

static bool choose(const ferry_preload_trial *trial, const ferry_preload_piece_tally *found,
                   bool steered, ferry_poison_kind *kinds, ferry_text *why)
{
    bool any = false;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        const ferry_preload_piece *piece = &trial->pieces.items[i];
        kinds[i] = FERRY_POISON_NONE;
        if (!has_idle_stores(&found[i]) || piece->padding) {
            continue;
        }
        const ferry_region *region = ferry_footprint_find(&trial->footprint, piece->address);
        bool read =
            may_read(&(reader){trial, false, region}) || may_read(&(reader){trial, true, region});
        if (is_host_memory(region)) {
            explain(why, piece->buffer, "it is host memory");
        } else if (read && steered) {
            explain(why, piece->buffer, "its values may decide an address, an access or a loop");
        } else {
            kinds[i] = read ? FERRY_POISON_READ : FERRY_POISON_UNREAD;
            any = true;
        }
    }
    return any;
}

static bool can_run_again(const ferry_preload_trial *trial, ferry_text *why)
{
    if (!trial->observed) {
        explain(why, "its memory", trial->cpp.twins->survey.obstacle);
    } else if (trial->rust.twins->survey.obstacle) {
        explain(why, "its memory", "ferry cannot see where the port writes");
    } else if (!trial->cpp.twins->survey.repeatable) {
        explain(why, "its memory",
                "where it writes depends on rounding or on the order of threads");
    }
    return !why->length && !trial->cpp_prints.threads.count;
}

static void run_both(ferry_preload_trial *trial, ferry_text *why)
{
    ferry_workspace *workspace = trial->workspace;
    ferry_prints_free(&trial->cpp_prints);
    ferry_prints_free(&trial->rust_prints);
    ferry_text failure = {0};
    ferry_workspace_note(workspace, ferry_preload_trial_run_port(trial, &failure));
    if (failure.length) {
        explain(why, "its memory", failure.data);
    } else if (!workspace->error) {
        ferry_workspace_note(workspace,
                             ferry_twins_launch(&trial->cpp, workspace, FERRY_RUN_AS_IT_IS, 0));
    }
    trial->workspace->poisoned = !failure.length;
    free(failure.data);
}

bool ferry_poison_run(ferry_preload_trial *trial, const ferry_preload_piece_tally *found,
                      bool changed, ferry_poison_kind *kinds, ferry_text *why)
{
    ferry_workspace *workspace = trial->workspace;
    bool writes = false;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        writes |= has_idle_stores(&found[i]);
    }
    if (!writes || !can_run_again(trial, why)) {
        return false;
    }
    bool steered = changed || is_steered(trial, false) || is_steered(trial, true);
    if (!choose(trial, found, steered, kinds, why) ||
        !ferry_workspace_make_room(workspace, FERRY_ROOM_TRUE, workspace->side_bytes, why)) {
        return false;
    }
    ferry_sides_keep(workspace, FERRY_SIDE_TRUE);
    /* A port on a copy has had no twin, so the mask lacks what only it writes. */
    if (trial->relocated &&
        !ferry_preload_trial_experiment(trial, &trial->rust, FERRY_RUN_WATCHED, 0)) {
        explain(why, "its memory", "ferry cannot see where the port writes");
    } else {
        ferry_sides_settle(workspace, (ferry_settling){.restore = FERRY_SIDE_TRUE});
        ferry_preload_tally_compare(workspace, &trial->pieces, FERRY_SIDE_BEFORE, NULL,
                                    trial->tallies);
        choose(trial, trial->tallies, steered, kinds, why);
        ferry_preload_trial_undo(trial);
        for (size_t i = 0; i < trial->pieces.count; i++) {
            if (kinds[i]) {
                ferry_preload_tally_poison(workspace, &trial->pieces, i,
                                           kinds[i] == FERRY_POISON_READ);
            }
        }
        run_both(trial, why);
    }
    if (!workspace->poisoned) {
        ferry_poison_end(trial);
    }
    return workspace->poisoned;
}

void ferry_poison_end(ferry_preload_trial *trial)
{
    ferry_sides_settle(trial->workspace, (ferry_settling){.restore = FERRY_SIDE_TRUE});
    trial->workspace->poisoned = false;
}
