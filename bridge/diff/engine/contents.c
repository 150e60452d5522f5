/* Comparing one pair of datasets, named types, or sets of attributes. */
#include "diff/engine/marks.h"
#include "diff/engine/scan.h"
#include "diff/engine/walk.h"

#include <stdlib.h>
#include <string.h>

/* Returns whether there are values to compare. If not, says why. */
static bool line_up(ferry_diff_walk *walk, const char *path, const ferry_diff_shape *const *shapes,
                    const ferry_diff_type *const *types, const ferry_tolerance *tolerance,
                    ferry_diff_plan *plan)
{
    if (shapes && !ferry_diff_shape_equal(shapes[0], shapes[1])) {
        ferry_text text = {0};
        ferry_diff_shape_describe(shapes[0], &text);
        ferry_text_add(&text, " against ");
        ferry_diff_shape_describe(shapes[1], &text);
        ferry_diff_walk_say(walk, FERRY_DIFF_DIFFERENCE, "shape", path, "the shapes differ: %s",
                            text.data);
        free(text.data);
        return false;
    }
    ferry_status status = ferry_diff_plan_make(types[0], types[1], tolerance, plan);
    if (status == FERRY_MISMATCH) {
        ferry_diff_walk_say(walk, FERRY_DIFF_DIFFERENCE, "type", path, "the types differ: %s",
                            plan->mismatch.data);
        return false;
    }
    if (tolerance->of_largest > 0) {
        ferry_diff_marks_add_defaults(plan);
    }
    return ferry_diff_walk_check(walk, path, status);
}

static ferry_diff_task make_task(ferry_diff_walk *walk, const ferry_diff_place *at,
                                 const ferry_diff_shape *shape, ferry_diff_plan *plan)
{
    bool partial = ferry_diff_walk_is_partial(walk, at->objects);
    return (ferry_diff_task){.plan = plan,
                             .shape = shape,
                             .first = walk->job->first,
                             .worst = walk->job->worst,
                             .files = {at->objects[0].file, at->objects[1].file},
                             .roots = {walk->roots[0], walk->roots[1]},
                             .targets = partial ? &walk->targets : NULL};
}

static void compare_loaded(ferry_diff_walk *walk, const char *path,
                           const ferry_diff_attribute *both, ferry_diff_task task)
{
    ferry_diff_box box = ferry_diff_box_whole(task.shape);
    ferry_diff_stretch all = {&box, both[0].values, both[1].values, 0, task.shape->elements, true};
    ferry_status status = FERRY_OK;
    for (int passes = 1 + ferry_diff_task_needs_measure(&task); passes && status == FERRY_OK;
         passes--) {
        ferry_diff_outcome outcome =
            ferry_diff_outcome_make(task.plan->field_count, task.first, task.worst);
        task.measuring = passes > 1;
        status = ferry_diff_values_compare(&task, &all, &outcome);
        for (size_t i = 0; i < outcome.count; i++) {
            task.plan->fields[i].how.largest = outcome.scores[i].largest;
        }
        if (ferry_diff_walk_check(walk, path, status) && !task.measuring) {
            ferry_diff_walk_judge(walk, path, false, &task, &outcome);
        }
        ferry_diff_outcome_free(&outcome);
    }
}

/* `order` is negative for an attribute that only the first has, and positive for the second. */
static void compare_attribute(ferry_diff_walk *walk, const ferry_diff_place *at, const char *name,
                              int order)
{
    const ferry_tolerance *tolerance = ferry_diff_walk_rules(walk, at->path, name);
    if (!tolerance) {
        return;
    }
    char *path = ferry_format("%s@%s", at->path, name);
    ferry_diff_attribute both[2] = {0};
    ferry_diff_plan plan = {0};
    if (order) {
        ferry_diff_walk_say(walk, FERRY_DIFF_DIFFERENCE, order < 0 ? "only_in_a" : "only_in_b",
                            path, "this attribute is only in %s",
                            at->objects[order > 0].file->path);
    } else if (ferry_diff_walk_check(walk, path,
                                     ferry_diff_attribute_read(&at->objects[0], name, &both[0])) &&
               ferry_diff_walk_check(walk, path,
                                     ferry_diff_attribute_read(&at->objects[1], name, &both[1])) &&
               line_up(walk, path, (const ferry_diff_shape *[]){&both[0].shape, &both[1].shape},
                       (const ferry_diff_type *[]){&both[0].type, &both[1].type}, tolerance,
                       &plan)) {
        compare_loaded(walk, path, both, make_task(walk, at, &both[0].shape, &plan));
    }
    ferry_diff_plan_free(&plan);
    ferry_diff_attribute_free(&both[0]);
    ferry_diff_attribute_free(&both[1]);
    free(path);
}

void ferry_diff_compare_attributes(ferry_diff_walk *walk, const ferry_diff_place *at)
{
    /* In a part of a file, references lead the walk on, and so all ranks must read them. */
    ferry_strings a = {0}, b = {0};
    bool listed =
        (walk->owner || ferry_diff_walk_is_partial(walk, at->objects)) &&
        ferry_diff_walk_check(walk, at->path, ferry_diff_object_attributes(&at->objects[0], &a)) &&
        ferry_diff_walk_check(walk, at->path, ferry_diff_object_attributes(&at->objects[1], &b));
    for (size_t i = 0, j = 0; listed && (i < a.count || j < b.count);) {
        int order = ferry_diff_merge_order(i < a.count ? a.items[i] : NULL,
                                           j < b.count ? b.items[j] : NULL);
        compare_attribute(walk, at, order <= 0 ? a.items[i] : b.items[j], order);
        ferry_diff_library_tick();
        i += order <= 0;
        j += order >= 0;
    }
    ferry_strings_free(&a);
    ferry_strings_free(&b);
}

static int by_storage(const void *first, const void *second)
{
    const ferry_diff_origin *a = first, *b = second;
    uint64_t keys[2][3] = {{a->file->device, a->file->inode, a->address},
                           {b->file->device, b->file->inode, b->address}};
    return memcmp(keys[0], keys[1], sizeof keys[0]);
}

/* A file from which both sides take the same values, or NULL. */
static const ferry_diff_file *common_storage(ferry_diff_source *a, ferry_diff_source *b)
{
    for (int side = 0; side < 2; side++) {
        ferry_diff_source *source = side ? b : a;
        if (source->object.foreign) {
            ferry_diff_source_add_origin(
                source, (ferry_diff_origin){source->object.file, source->object.address});
        }
    }
    if (!a->origin_count || !b->origin_count) {
        return NULL;
    }
    qsort(b->origins, b->origin_count, sizeof *b->origins, by_storage);
    for (size_t i = 0; i < a->origin_count; i++) {
        if (bsearch(&a->origins[i], b->origins, b->origin_count, sizeof *b->origins, by_storage)) {
            return a->origins[i].file;
        }
    }
    return NULL;
}

static void compare_values(ferry_diff_walk *walk, const ferry_diff_place *at,
                           ferry_diff_source *const *sources, ferry_diff_task task)
{
    const ferry_diff_job *job = walk->job;
    ferry_diff_tiling tiling = ferry_diff_tiling_make(sources[0], sources[1]);
    bool together = tiling.large && !task.plan->references;
    ferry_diff_scan scan = {.sources = {sources[0], sources[1]},
                            .tiling = &tiling,
                            .team = together ? walk->team : (ferry_diff_team){0, 1},
                            .step = ((uint64_t)(walk->pair - job->pairs) << 40 | walk->step) ^
                                    tiling.count << 20,
                            .threads = job->threads,
                            .read_all = job->read_all};
    walk->owner = together ? walk->team.rank == 0 : walk->owner;
    if (together || walk->owner || (task.targets && task.plan->references)) {
        ferry_diff_map map = {0};
        if (job->plots_left && task.shape->elements > 1) {
            map = ferry_diff_map_make(task.shape);
            task.map = &map;
        }
        ferry_diff_outcome outcome = ferry_diff_scan_run(&scan, &task);
        ferry_diff_walk_listen(walk);
        if (!outcome.trouble.length) {
            ferry_diff_walk_judge(walk, at->path, true, &task, &outcome);
        } else if (scan.team.rank == 0) {
            ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "unreadable", at->path, "%s",
                                outcome.trouble.data);
        }
        ferry_diff_outcome_free(&outcome);
        free(map.errors);
    }
    free(tiling.listed.items);
}

static void compare_sources(ferry_diff_walk *walk, const ferry_diff_place *at,
                            ferry_diff_source *const *sources, ferry_diff_plan *plan)
{
    ferry_diff_task task = make_task(walk, at, &sources[0]->shape, plan);
    task.hint = sources[0]->hint;
    const ferry_diff_file *common = walk->one_file ? NULL : common_storage(sources[0], sources[1]);
    bool unwritten[] = {sources[0]->unwritten, sources[1]->unwritten};
    const ferry_diff_source *blank = sources[unwritten[1]];
    uint64_t values = 0;
    for (size_t i = 0; i < plan->field_count; i++) {
        ferry_count_add(&values, plan->fields[i].per_element, task.shape->elements);
    }
    if (common) {
        ferry_diff_walk_refuse_alias(walk, at->path, common);
    } else if (values == INT64_MAX) {
        ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "limit", at->path,
                            "it is over the limit of 2^63 values");
    } else if (!task.shape->elements) {
        ferry_diff_walk_judge(walk, at->path, true, &task, &(ferry_diff_outcome){0});
    } else if (unwritten[0] != unwritten[1] && !blank->fill) {
        ferry_diff_walk_say(walk, FERRY_DIFF_DIFFERENCE, "unwritten", at->path,
                            "it was never written in %s", blank->object.file->path);
    } else if (!ferry_diff_task_needs_measure(&task) ||
               ferry_diff_walk_check(walk, at->path, ferry_diff_marks_find(sources, task))) {
        if (unwritten[0] || unwritten[1]) {
            ferry_diff_walk_say(walk, FERRY_DIFF_NOTE, "unwritten", at->path,
                                "it was never written in %s, and holds fill values",
                                unwritten[0] == unwritten[1] ? "either file"
                                                             : blank->object.file->path);
        }
        walk->step++; /* whose owner may be another */
        compare_values(walk, at, sources, task);
    }
}

void ferry_diff_compare_datasets(ferry_diff_walk *walk, const ferry_diff_place *at)
{
    ferry_diff_source *sources[2] = {0};
    ferry_diff_plan plan = {0};
    if (ferry_diff_walk_check(walk, at->path,
                              ferry_diff_source_open(&at->objects[0], &sources[0])) &&
        ferry_diff_walk_check(walk, at->path,
                              ferry_diff_source_open(&at->objects[1], &sources[1])) &&
        line_up(walk, at->path,
                (const ferry_diff_shape *[]){&sources[0]->shape, &sources[1]->shape},
                (const ferry_diff_type *[]){&sources[0]->type, &sources[1]->type},
                sources[0]->exact || sources[1]->exact ? &(ferry_tolerance){0} : at->tolerance,
                &plan)) {
        compare_sources(walk, at, sources, &plan);
    }
    ferry_diff_plan_free(&plan);
    ferry_diff_source_close(sources[0]);
    ferry_diff_source_close(sources[1]);
}

static bool same_labels(const ferry_diff_plan *plan, const ferry_diff_node *node)
{
    const ferry_diff_type *a = node->types[0], *b = node->types[1];
    bool same = a->label_count == b->label_count;
    for (size_t i = 0; i < a->label_count && same; i++) {
        const ferry_comparison *how = &plan->fields[node->field].how;
        size_t j = 0;
        while (j < b->label_count && strcmp(a->labels[i].name, b->labels[j].name) != 0) {
            j++;
        }
        same =
            j < b->label_count && strcmp(ferry_number_show(&how->a, a->labels[i].value).text,
                                         ferry_number_show(&how->b, b->labels[j].value).text) == 0;
    }
    return same;
}

/* A named type has no values, so its widths and labels are all that there is to compare. */
static bool same_definition(const ferry_diff_plan *plan, const ferry_diff_node *node)
{
    bool same = node->types[0]->bits == node->types[1]->bits && same_labels(plan, node) &&
                (node->kind != FERRY_DIFF_STRING || node->types[0]->size == node->types[1]->size);
    for (size_t i = 0; i < node->child_count && same; i++) {
        same = same_definition(plan, &node->children[i]);
    }
    return same;
}

void ferry_diff_compare_types(ferry_diff_walk *walk, const ferry_diff_place *at)
{
    ferry_diff_plan plan = {0};
    walk->pair->counts.others += walk->owner;
    ferry_diff_type types[2] = {0};
    bool read = true;
    for (int side = 0; side < 2 && read; side++) {
        const ferry_diff_object *object = &at->objects[side];
        read = ferry_diff_walk_check(walk, at->path,
                                     object->file->format->tree->named_type(object, &types[side]));
    }
    if (read &&
        line_up(walk, at->path, NULL, (const ferry_diff_type *[]){&types[0], &types[1]},
                at->tolerance, &plan) &&
        (plan.remark.length || !same_definition(&plan, &plan.root))) {
        ferry_diff_walk_say(walk, FERRY_DIFF_DIFFERENCE, "type", at->path, "the types differ: %s",
                            plan.remark.length ? plan.remark.data
                                               : "in a width or an enum's members");
    }
    ferry_diff_plan_free(&plan);
    ferry_diff_type_free(&types[0]);
    ferry_diff_type_free(&types[1]);
}
