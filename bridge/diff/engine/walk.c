#include "diff/engine/walk.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 1000,
    MAX_VISITS = 1000 /* to one group, by paths that the rules tell apart */
};

typedef struct {
    unsigned visits;
    bool entered;
} visit;

static visit *visit_of(ferry_diff_walk *walk, const ferry_diff_object *objects)
{
    const ferry_diff_file *a = objects[0].file, *b = objects[1].file;
    uint64_t key[] = {a->device, a->inode, objects[0].address,
                      b->device, b->inode, objects[1].address};
    return ferry_hashmap_enter(&walk->seen, key, sizeof key, sizeof(visit));
}

const ferry_tolerance *ferry_diff_walk_rules(ferry_diff_walk *walk, const char *path,
                                             const char *attribute)
{
    ferry_rules *rules = &walk->job->rules;
    const ferry_tolerance *tolerance =
        ferry_rules_apply(rules, ferry_diff_walk_file_name(walk, 0), path, attribute);
    size_t root = *path && walk->roots[0] ? strlen(walk->roots[0]) : 0;
    if (tolerance && root && ferry_starts_with(path, walk->roots[0]) && path[root] == '/' &&
        ferry_rules_exclude_by_flag(rules, path + root, attribute)) {
        tolerance = NULL;
    }
    walk->pair->counts.excluded += walk->owner && !tolerance;
    walk->pair->counts.excluded_objects += walk->owner && !tolerance && !attribute;
    return tolerance;
}

bool ferry_diff_walk_is_partial(const ferry_diff_walk *walk, const ferry_diff_object *objects)
{
    return walk->job->objects[0] || objects[0].foreign || objects[1].foreign;
}

static void take_step(ferry_diff_walk *walk, const char *path, ferry_diff_share share)
{
    /* In twos: a dataset's values are a step of their own. */
    walk->step = (walk->step | 1) + 1;
    walk->owner = walk->step / 2 % (uint64_t)walk->team.size == (uint64_t)walk->team.rank;
    ferry_diff_library_at(walk->label, path);
    ferry_diff_progress_enter(share, path);
}

static const char *noun_of(const ferry_diff_object *object)
{
    return object->type == FERRY_DIFF_GROUP     ? "a group"
           : object->type == FERRY_DIFF_DATASET ? "a dataset"
                                                : "a named type";
}

static void compare_links(ferry_diff_walk *walk, const char *path, const ferry_diff_object *groups,
                          const ferry_diff_link *const *links, ferry_diff_share share);

static bool is_excluded(ferry_diff_walk *walk, const char *path)
{
    return !ferry_diff_walk_rules(walk, path, NULL);
}

static void compare_member(ferry_diff_walk *walk, const ferry_diff_place *at,
                           const ferry_diff_link *const *links, ferry_diff_share share)
{
    char *path = ferry_format("%s/%s", at->path[1] ? at->path : "", links[!links[0]]->name);
    take_step(walk, path, share);
    if (links[0] && links[1]) {
        compare_links(walk, path, at->objects, links, share);
    } else if (!is_excluded(walk, path)) {
        ferry_diff_walk_say(walk, FERRY_DIFF_DIFFERENCE, links[0] ? "only_in_a" : "only_in_b", path,
                            "only in %s", at->objects[!links[0]].file->path);
    }
    free(path);
}

static void compare_groups(ferry_diff_walk *walk, const ferry_diff_place *at,
                           ferry_diff_share share)
{
    ferry_diff_links a = {0}, b = {0};
    bool listed =
        ferry_diff_walk_check(walk, at->path, ferry_diff_object_links(&at->objects[0], &a)) &&
        ferry_diff_walk_check(walk, at->path, ferry_diff_object_links(&at->objects[1], &b));
    for (size_t i = 0, j = 0; listed && (i < a.count || j < b.count);) {
        int order = ferry_diff_merge_order(i < a.count ? a.items[i].name : NULL,
                                           j < b.count ? b.items[j].name : NULL);
        double each = share.length / (double)(a.count + b.count);
        ferry_diff_share part = {share.start + each * (double)(i + j), order ? each : 2 * each};
        const ferry_diff_link *links[] = {order <= 0 ? &a.items[i++] : NULL,
                                          order >= 0 ? &b.items[j++] : NULL};
        compare_member(walk, at, links, part);
    }
    ferry_diff_links_free(&a);
    ferry_diff_links_free(&b);
}

/* Whether these groups were compared by a path below which the rules say the same. */
static bool *done_at(ferry_diff_walk *walk, const visit *groups, const char *path)
{
    ferry_text progress = {0};
    ferry_text_printf(&progress, "%p ", (const void *)groups);
    ferry_rules_describe_progress(&walk->job->rules, path, &progress);
    size_t root = strlen(walk->roots[0]);
    if (root && ferry_starts_with(path, walk->roots[0]) && path[root] == '/') {
        ferry_rules_describe_progress(&walk->job->rules, path + root, &progress);
    }
    bool *done = ferry_hashmap_enter(&walk->done, progress.data, progress.length, sizeof *done);
    free(progress.data);
    return done;
}

static void enter_groups(ferry_diff_walk *walk, const ferry_diff_place *at, ferry_diff_share share)
{
    visit *seen = visit_of(walk, at->objects);
    walk->cycles += seen->entered;
    if (seen->entered || (seen->visits && !walk->job->rules.count)) {
        return;
    }
    bool *done = walk->job->rules.count ? done_at(walk, seen, at->path) : &(bool){false};
    if (*done) {
        return;
    }
    if (walk->depth == MAX_DEPTH || ++seen->visits > MAX_VISITS) {
        if (seen->visits <= MAX_VISITS + 1) {
            ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "limit", at->path,
                                "this group is over the limit of 1,000 %s\n"
                                "Leave it out with --exclude-path.",
                                walk->depth == MAX_DEPTH ? "levels" : "paths that lead to it");
        }
        return;
    }
    size_t cycles = walk->cycles;
    seen->entered = true;
    walk->depth++;
    ferry_diff_compare_attributes(walk, at);
    compare_groups(walk, at, share);
    walk->depth--;
    seen->entered = false;
    /* By another path, a link back may lead to a group that the walk is not in. */
    *done = walk->cycles == cycles;
}

static void compare_objects(ferry_diff_walk *walk, const ferry_diff_place *at,
                            ferry_diff_share share)
{
    const ferry_diff_object *a = &at->objects[0], *b = &at->objects[1];
    if (a->type != b->type) {
        ferry_diff_walk_say(walk, FERRY_DIFF_DIFFERENCE, "object", at->path, "%s against %s",
                            noun_of(a), noun_of(b));
    } else if (a->foreign && b->foreign && !walk->one_file && !a->file->shared &&
               ferry_diff_file_same(a->file, b->file) && a->address == b->address) {
        ferry_diff_walk_refuse_alias(walk, at->path, a->file);
    } else if (a->type == FERRY_DIFF_GROUP) {
        enter_groups(walk, at, share);
    } else {
        if (ferry_diff_walk_is_partial(walk, at->objects)) {
            visit_of(walk, at->objects)->visits++;
        }
        ferry_diff_compare_attributes(walk, at);
        (a->type == FERRY_DIFF_DATASET ? ferry_diff_compare_datasets
                                       : ferry_diff_compare_types)(walk, at);
    }
}

static char *describe_link(const ferry_diff_link *link, const ferry_diff_object *target,
                           bool dangling)
{
    if (target->id > 0) {
        return ferry_strdup(noun_of(target));
    }
    return ferry_format("%s link to %s%s%s",
                        dangling     ? "a dangling"
                        : link->file ? "an external"
                                     : "a soft",
                        link->file ? link->file : "", link->file ? ":" : "", link->path);
}

static bool same_text(const ferry_diff_link *a, const ferry_diff_link *b)
{
    return a->type == b->type && a->path && strcmp(a->path, b->path) == 0 &&
           (!a->file || strcmp(a->file, b->file) == 0);
}

/* At least one of the two is a link that was not followed, or that leads nowhere. */
static void compare_texts(ferry_diff_walk *walk, const ferry_diff_place *at,
                          const ferry_diff_link *const *links, bool followed)
{
    char *texts[] = {describe_link(links[0], &at->objects[0], followed),
                     describe_link(links[1], &at->objects[1], followed)};
    walk->pair->counts.others += walk->owner;
    if (walk->job->no_dangling) {
        int side = at->objects[0].id > 0;
        ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "dangling", at->path, "%s in %s", texts[side],
                            walk->pair->paths[side]);
    } else if (strcmp(texts[0], texts[1]) != 0 || links[0]->type != links[1]->type) {
        ferry_diff_walk_say(
            walk, FERRY_DIFF_DIFFERENCE, "link", at->path, "%s against %s%s", texts[0], texts[1],
            followed ? "" : "\n--follow-symlinks compares only what links lead to.");
    } else if (followed) {
        ferry_diff_walk_say(walk, FERRY_DIFF_NOTE, "dangling", at->path, "both are %s", texts[0]);
    } else {
        ferry_diff_walk_say(walk, FERRY_DIFF_MATCH, "link", at->path, "both are %s", texts[0]);
    }
    free(texts[0]);
    free(texts[1]);
}

/* Links whose texts differ are a difference already. Of those that agree, only a soft link in a
 * file that is compared as a whole leads to nothing that the walk would miss. */
static bool should_follow(const ferry_diff_walk *walk, const ferry_diff_object *groups,
                          const ferry_diff_link *const *links)
{
    return walk->job->follow || (same_text(links[0], links[1]) &&
                                 (links[0]->file || ferry_diff_walk_is_partial(walk, groups)));
}

static void compare_links(ferry_diff_walk *walk, const char *path, const ferry_diff_object *groups,
                          const ferry_diff_link *const *links, ferry_diff_share share)
{
    ferry_diff_place at = {.path = path, .tolerance = ferry_diff_walk_rules(walk, path, NULL)};
    bool sound = at.tolerance;
    bool follow = should_follow(walk, groups, links);
    for (int side = 0; side < 2 && sound; side++) {
        if (follow || !links[side]->path) {
            ferry_status status =
                ferry_diff_link_follow(&groups[side], links[side], &at.objects[side]);
            sound = status == FERRY_NOT_FOUND || ferry_diff_walk_check(walk, path, status);
        }
    }
    if (sound && at.objects[0].id > 0 && at.objects[1].id > 0) {
        compare_objects(walk, &at, share);
    } else if (sound) {
        compare_texts(walk, &at, links, follow);
    }
    ferry_diff_object_close(&at.objects[0]);
    ferry_diff_object_close(&at.objects[1]);
}

/* Finds the last link of `path`, and the group that holds it. The root gets a hard link. */
static ferry_status find_link(const ferry_diff_object *root, const char *path,
                              ferry_diff_object *group, ferry_diff_link *link)
{
    char *parent = ferry_path_parent(path);
    ferry_status status = ferry_diff_object_find(root, parent, group);
    free(parent);
    if (status == FERRY_OK && (!*path || !path[1])) {
        *link = (ferry_diff_link){.type = FERRY_DIFF_HARD, .address = root->address};
    } else if (status == FERRY_OK) {
        status = ferry_diff_link_read(group, ferry_path_name(path), link);
    }
    if (status == FERRY_NOT_FOUND) {
        return ferry_fail(FERRY_INVALID, "%s has no object %s\n  %s", root->file->path, path,
                          strchr(path, '[') ? "ferry compares whole datasets; leave out the [...]."
                          : root->file->format == &ferry_diff_hdf5
                              ? "h5ls -r lists what it has."
                              : "ferry diff -v lists what it has.");
    }
    return status;
}

/* With `once`, objects that were compared already are left alone. */
static void compare_paths(ferry_diff_walk *walk, const ferry_diff_object *roots, char *const *paths,
                          bool once, ferry_diff_share share)
{
    const char *path = *paths[0] ? paths[0] : "/";
    ferry_diff_object groups[2] = {{0}}, targets[2];
    ferry_diff_link links[2] = {{0}};
    bool found = true;
    take_step(walk, path, share);
    for (int side = 0; side < 2 && found; side++) {
        found = ferry_diff_walk_check(
            walk, path, find_link(&roots[side], paths[side], &groups[side], &links[side]));
        targets[side] =
            (ferry_diff_object){.file = groups[side].file, .address = links[side].address};
    }
    if (found && !(once && visit_of(walk, targets)->visits)) {
        compare_links(walk, path, groups, (const ferry_diff_link *[]){&links[0], &links[1]}, share);
    }
    for (int side = 0; side < 2; side++) {
        ferry_diff_link_free(&links[side]);
        ferry_diff_object_close(&groups[side]);
    }
}

/* Frees the target's paths. `tops` are the roots of the two files that are compared. */
static void compare_target(ferry_diff_walk *walk, const ferry_diff_object *tops,
                           ferry_diff_target target, ferry_diff_share share)
{
    ferry_diff_object roots[2] = {{0}};
    bool open = true;
    for (int side = 0; side < 2; side++) {
        open &= ferry_diff_walk_check(walk, target.paths[0],
                                      ferry_diff_object_root(target.files[side], &roots[side]));
        roots[side].foreign = !ferry_diff_file_same(target.files[side], tops[side].file);
    }
    if (open && ferry_diff_walk_is_partial(walk, roots)) {
        compare_paths(walk, roots, target.paths, true, share);
    }
    for (int side = 0; side < 2; side++) {
        ferry_diff_object_close(&roots[side]);
        free(target.paths[side]);
    }
}

/* "/a/b" for "a//./b/", and "" for the root. */
static char *tidy_path(const char *path)
{
    ferry_text tidy = {0};
    while (path && *(path += strspn(path, "/"))) {
        int length = (int)strcspn(path, "/");
        if (length != 1 || *path != '.') {
            ferry_text_printf(&tidy, "/%.*s", length, path);
        }
        path += length;
    }
    return ferry_text_take(&tidy);
}

/* Two runs whose folders lead to one file have lost the first run's. Two names in one folder are
 * only one file that is named twice. */
static bool is_overwritten(const ferry_diff_walk *walk, const ferry_diff_file *a,
                           const ferry_diff_file *b)
{
    char *folders[] = {ferry_path_parent(a->origin), ferry_path_parent(b->origin)};
    bool two_folders = walk->job->folders[0] || strcmp(folders[0], folders[1]) != 0;
    free(folders[0]);
    free(folders[1]);
    return two_folders && !a->shared && !b->shared;
}

static void compare_trees(ferry_diff_walk *walk, ferry_diff_file *const *files,
                          ferry_diff_share share)
{
    ferry_diff_object roots[2] = {{0}};
    bool open = true;
    for (int side = 0; side < 2; side++) {
        open &= ferry_diff_walk_check(walk, "", ferry_diff_object_root(files[side], &roots[side]));
    }
    if (open) {
        ferry_diff_compare_user_blocks(walk, roots);
        compare_paths(walk, roots, walk->roots, false, share);
    }
    for (size_t i = 0; i < walk->targets.count; i++) {
        compare_target(walk, roots, walk->targets.items[i],
                       (ferry_diff_share){share.start + share.length, 0});
    }
    ferry_diff_object_close(&roots[0]);
    ferry_diff_object_close(&roots[1]);
}

static void compare_found(ferry_diff_walk *walk, ferry_diff_file *const *files,
                          ferry_diff_share share)
{
    walk->one_file = ferry_diff_file_same(files[0], files[1]);
    if (walk->one_file && strcmp(walk->roots[0], walk->roots[1]) == 0) {
        if (is_overwritten(walk, files[0], files[1])) {
            ferry_diff_walk_refuse_alias(walk, "", files[0]);
            return;
        }
        ferry_diff_walk_say(walk, FERRY_DIFF_NOTE, "one_file", "", "both sides are one file");
    }
    if (files[0]->format->tree) {
        compare_trees(walk, files, share);
    } else if (walk->owner) {
        files[0]->format->compare(walk, files);
    }
}

static void compare_files(ferry_diff_walk *walk, ferry_diff_share share)
{
    ferry_diff_file *files[2];
    for (int side = 0; side < 2; side++) {
        walk->roots[side] = tidy_path(walk->job->objects[side]);
    }
    if (ferry_diff_walk_find_files(walk, files)) {
        compare_found(walk, files, share);
    }
    for (int side = 0; side < 2; side++) {
        ferry_diff_side_clear(&walk->job->sides[side]);
        free(walk->roots[side]);
    }
}

static void compare_pair(ferry_diff_job *job, ferry_diff_pair *pair, ferry_diff_team team,
                         ferry_diff_share share)
{
    ferry_diff_walk walk = {.job = job, .pair = pair, .team = team};
    bool both = pair->paths[0] && pair->paths[1];
    walk.label =
        both ? ferry_format("%s and %s", pair->paths[0], pair->paths[1]) : ferry_strdup(pair->name);
    ferry_diff_walk_listen(&walk);
    take_step(&walk, "", share);
    if (is_excluded(&walk, "")) {
        ferry_diff_walk_say(&walk, FERRY_DIFF_NOTE, "excluded", "", "is excluded");
    } else if (pair->plain) {
        ferry_diff_compare_plain(&walk);
    } else if (both) {
        compare_files(&walk, share);
    } else {
        ferry_diff_walk_say(&walk, FERRY_DIFF_DIFFERENCE,
                            pair->paths[0] ? "only_in_a" : "only_in_b", "", "is only in %s",
                            job->folders[!pair->paths[0]]);
    }
    ferry_log_redirect(NULL, NULL);
    ferry_hashmap_free(&walk.seen);
    ferry_hashmap_free(&walk.done);
    free(walk.targets.items);
    free(walk.message.data);
    free(walk.label);
}

void ferry_diff_job_run(ferry_diff_job *job, ferry_diff_team team)
{
    /* With files to spare, each rank opens only its own. */
    bool many = job->pair_count - job->plain_count >= 4 * (size_t)team.size;
    for (size_t i = 0; i < job->pair_count; i++) {
        bool by_file = many || job->pairs[i].plain;
        double each = 1 / (double)job->pair_count;
        if (!by_file || i % (size_t)team.size == (size_t)team.rank) {
            compare_pair(job, &job->pairs[i], by_file ? (ferry_diff_team){0, 1} : team,
                         (ferry_diff_share){each * (double)i, each});
        }
    }
    ferry_diff_progress_end();
}
