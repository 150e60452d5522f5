/* From the command line, or from verify's map, to pairs of files. */
#include "base/file.h"
#include "base/path.h"
#include "diff/engine/result.h"
#include "diff/readers/text/lines.h"
#include "protocol/diff.h"
#include "record/record.h"

#include <errno.h>
#include <fnmatch.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_FOLDER_DEPTH = 32
};

/* What a job, Slurm and ferry itself write about a run. No two runs have the same. */
static bool is_log(const char *path)
{
    static const char *const names[] = {"*.log", "slurm-*.out", ("*" FERRY_RECORD_SUFFIX),
                                        FERRY_LOG_CLAIMS};
    for (size_t i = 0; i < FERRY_COUNT_OF(names); i++) {
        if (fnmatch(names[i], ferry_path_name(path), 0) == 0) {
            return true;
        }
    }
    return false;
}

/* The files of a folder, by their paths within it. */
typedef struct {
    ferry_strings known;
    ferry_strings plain;
    size_t logs;
} contents;

/* By its path within a folder, or by its name. */
static bool is_named_as_text(const ferry_diff_job *job, const char *path)
{
    for (size_t i = 0; job->texts && i < job->texts->count; i++) {
        if (ferry_rules_name_file(job->texts->items[i], path)) {
            return true;
        }
    }
    return false;
}

static const ferry_diff_format *text_format(const ferry_diff_job *job)
{
    return job->interleaved ? &ferry_diff_interleaved : &ferry_diff_text;
}

static bool is_known(const ferry_diff_job *job, const char *path, const char *name)
{
    return ferry_diff_format_guess(path) || ferry_raw_layouts_find(&job->layouts, name);
}

/* Two files that the user names need no --text if they look like it. One may be empty. */
static bool are_text(const ferry_diff_job *job, const char *a, const char *b)
{
    if (job->interleaved || is_named_as_text(job, a) || is_named_as_text(job, b)) {
        return true;
    }
    return !is_known(job, a, a) && !is_known(job, b, b) && ferry_diff_look_like_text(a, b);
}

static ferry_status list_folder(const ferry_diff_job *job, const char *root, const char *prefix,
                                int depth, contents *files)
{
    char *folder = ferry_format("%s/%s", root, prefix);
    ferry_strings names = {0};
    int error = depth < MAX_FOLDER_DEPTH ? ferry_folder_list(folder, &names) : ELOOP;
    ferry_status status =
        error ? ferry_fail(FERRY_SYSTEM, "cannot list %s: %s", folder, strerror(error)) : FERRY_OK;
    for (size_t i = 0; i < names.count && status == FERRY_OK; i++) {
        const char *name = names.items[i];
        char *path = ferry_format("%s%s", folder, name);
        const char *within = path + strlen(root) + 1;
        if (ferry_path_is_folder(path) && strcmp(name, FERRY_LOG_CLAIMS) != 0) {
            char *inner = ferry_format("%s%s/", prefix, name);
            status = list_folder(job, root, inner, depth + 1, files);
            free(inner);
        } else if (is_known(job, path, within) || is_named_as_text(job, within)) {
            ferry_strings_printf(&files->known, "%s%s", prefix, name);
        } else if (is_log(path)) {
            files->logs++;
        } else {
            ferry_strings_printf(&files->plain, "%s%s", prefix, name);
        }
        free(path);
    }
    ferry_strings_free(&names);
    free(folder);
    return status;
}

/* `a` and `b` are sorted. A file whose namesake is of the other kind pairs with it as a known one,
 * which is trouble, and not merely absent. */
static void pair_names(ferry_diff_job *job, const ferry_strings *a, const ferry_strings *b,
                       bool plain)
{
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        int order = ferry_diff_merge_order(i < a->count ? a->items[i] : NULL,
                                           j < b->count ? b->items[j] : NULL);
        const char *name = order <= 0 ? a->items[i] : b->items[j];
        char *paths[] = {ferry_path_join(job->folders[0], name),
                         ferry_path_join(job->folders[1], name)};
        const char *other = paths[order < 0];
        struct stat about;
        bool both = !order || stat(other, &about) == 0;
        if (!plain || !order || !both || ferry_path_is_folder(other)) {
            ferry_diff_job_add_pair(job, name, both || order < 0 ? paths[0] : NULL,
                                    both || order > 0 ? paths[1] : NULL)
                ->plain = plain;
            job->plain_count += plain;
        }
        free(paths[0]);
        free(paths[1]);
        i += order <= 0;
        j += order >= 0;
    }
}

static ferry_status pair_folders(ferry_diff_job *job)
{
    contents files[2] = {0};
    ferry_status status = FERRY_OK;
    for (int side = 0; side < 2 && status == FERRY_OK; side++) {
        status = list_folder(job, job->folders[side], "", 0, &files[side]);
        ferry_diff_names_sort(&files[side].known);
        ferry_diff_names_sort(&files[side].plain);
    }
    pair_names(job, &files[0].known, &files[1].known, false);
    for (ferry_diff_pair *pair = job->pairs; pair < job->pairs + job->pair_count; pair++) {
        if (is_named_as_text(job, pair->name) &&
            !ferry_diff_format_guess(pair->paths[!pair->paths[0]])) {
            pair->format = text_format(job);
        }
    }
    if (status == FERRY_OK && !job->pair_count) {
        status = ferry_fail(FERRY_NOT_FOUND,
                            "neither %s nor %s holds an HDF5, NetCDF or .npy file\n"
                            "  Name any text files with --text, and raw data in ferry.yaml.",
                            job->folders[0], job->folders[1]);
    }
    /* Whoever names an object asks about nothing else. */
    if (!job->objects[0]) {
        pair_names(job, &files[0].plain, &files[1].plain, true);
        job->logs = files[0].logs + files[1].logs;
    }
    for (int side = 0; side < 2; side++) {
        ferry_strings_free(&files[side].known);
        ferry_strings_free(&files[side].plain);
    }
    return status;
}

ferry_status ferry_diff_job_from_operands(ferry_diff_job *job, const ferry_strings *operands)
{
    const char *a = operands->items[0], *b = operands->items[1];
    job->sides[0].folder = ferry_path_absolute(".");
    job->sides[1].folder = ferry_path_absolute(".");
    if (operands->count > 2) {
        job->objects[0] = operands->items[2];
        job->objects[1] = operands->items[operands->count - 1];
    }
    if (ferry_path_is_folder(a) != ferry_path_is_folder(b)) {
        return ferry_fail(FERRY_INVALID,
                          "%s is a folder and %s is not; give two files or two folders",
                          ferry_path_is_folder(a) ? a : b, ferry_path_is_folder(a) ? b : a);
    }
    if (ferry_path_is_folder(a)) {
        job->folders[0] = a;
        job->folders[1] = b;
        return pair_folders(job);
    }
    const char *names[] = {ferry_path_name(a), ferry_path_name(b)};
    char *name = strcmp(names[0], names[1]) == 0 ? ferry_strdup(names[0])
                                                 : ferry_format("%s and %s", names[0], names[1]);
    char *paths[] = {ferry_diff_format_resolve(a), ferry_diff_format_resolve(b)};
    ferry_diff_job_add_pair(job, name, paths[0], paths[1])->format =
        are_text(job, paths[0], paths[1]) ? text_format(job) : NULL;
    free(paths[0]);
    free(paths[1]);
    free(name);
    return FERRY_OK;
}

static int by_was(const void *a, const void *b)
{
    return strcmp(((const ferry_diff_move *)a)->was, ((const ferry_diff_move *)b)->was);
}

static void add_move(ferry_diff_side *side, const char *was, const char *now, bool shared)
{
    *FERRY_APPEND(side->moves, side->move_count) =
        (ferry_diff_move){.was = ferry_diff_path_canonical(side->folder, was),
                          .now = ferry_diff_path_canonical(side->folder, now),
                          .shared = shared};
}

/* Returns NULL, or what is wrong. */
static const char *read_side(json_t *entry, json_t *shared, ferry_diff_side *side)
{
    const char *folder, *was, *now;
    json_t *files;
    if (json_unpack(entry, "{s:s, s:o}", "folder", &folder, "files", &files) != 0) {
        return "a side lacks its folder or its files";
    }
    side->mode = FERRY_DIFF_RELOCATED;
    side->needs_targets = true;
    side->folder = ferry_path_absolute(folder);
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (json_unpack(json_array_get(files, i), "{s:s, s:s}", "was", &was, "now", &now) != 0) {
            return "a file lacks 'was' or 'now'";
        }
        add_move(side, was, now, false);
    }
    for (size_t i = 0; i < json_array_size(shared); i++) {
        if (!(was = json_string_value(json_array_get(shared, i)))) {
            return "a shared file is not a string";
        }
        add_move(side, was, was, true);
    }
    ferry_sort(side->moves, side->move_count, sizeof *side->moves, by_was);
    /* Of an input that a run changed, the run's own copy counts. */
    for (size_t i = 1; i < side->move_count; i++) {
        ferry_diff_move *before = &side->moves[i - 1], *move = &side->moves[i];
        if (by_was(before, move) == 0 && strcmp(before->now, move->now) != 0) {
            if (before->shared == move->shared) {
                return "one file is kept in two places";
            }
            ferry_diff_move *input = move->shared ? move : before;
            free(input->now);
            input->now = ferry_strdup((move->shared ? before : move)->now);
            input->shared = false;
        }
    }
    return NULL;
}

typedef struct {
    dev_t device;
    ino_t inode;
    int side;
    ferry_diff_move *move;
} identity;

static int by_inode(const void *first, const void *second)
{
    const identity *a = first, *b = second;
    return a->device != b->device ? (a->device > b->device) - (a->device < b->device)
                                  : (a->inode > b->inode) - (a->inode < b->inode);
}

static void mark_aliases(ferry_diff_side *sides)
{
    identity *files = ferry_alloc(sides[0].move_count + sides[1].move_count + 1, sizeof *files);
    size_t count = 0;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side].move_count; i++) {
            struct stat about;
            if (stat(sides[side].moves[i].now, &about) == 0) {
                files[count++] =
                    (identity){about.st_dev, about.st_ino, side, &sides[side].moves[i]};
            }
        }
    }
    qsort(files, count, sizeof *files, by_inode);
    for (size_t start = 0, end; start < count; start = end) {
        bool both = false, shared = false;
        for (end = start; end < count && by_inode(&files[start], &files[end]) == 0; end++) {
            both |= files[end].side != files[start].side;
            shared |= files[end].move->shared;
        }
        for (size_t i = start; i < end; i++) {
            files[i].move->shared = shared;
            files[i].move->aliased = both && !shared;
        }
    }
    free(files);
}

static const char *read_map(json_t *root, ferry_diff_job *job)
{
    json_t *sides[2], *pairs, *shared = json_object_get(root, "shared");
    if (json_integer_value(json_object_get(root, "version")) != FERRY_DIFF_MAP_VERSION) {
        return "it is of another version";
    }
    if (json_unpack(root, "{s:[oo!], s:o}", "sides", &sides[0], &sides[1], "pairs", &pairs) != 0) {
        return "it lacks two sides, or the pairs";
    }
    const char *problem = read_side(sides[0], shared, &job->sides[0]);
    problem = problem ? problem : read_side(sides[1], shared, &job->sides[1]);
    for (size_t i = 0; i < json_array_size(pairs) && !problem; i++) {
        const char *name, *a, *b;
        if (json_unpack(json_array_get(pairs, i), "{s:s, s:s, s:s}", "name", &name, "a", &a, "b",
                        &b) != 0) {
            return "a pair lacks 'name', 'a' or 'b'";
        }
        const char *format = json_string_value(json_object_get(json_array_get(pairs, i), "format"));
        ferry_diff_pair *pair = ferry_diff_job_add_pair(job, name, a, b);
        if (format && !(pair->format = ferry_diff_format_named(format))) {
            return "a pair has an unknown 'format'";
        }
    }
    return problem || job->pair_count ? problem : "it has no pairs";
}

ferry_status ferry_diff_job_from_map(ferry_diff_job *job, const char *path)
{
    json_error_t error;
    json_t *root = json_load_file(path, 0, &error);
    const char *problem = root ? read_map(root, job) : error.text;
    json_decref(root);
    if (problem) {
        return ferry_fail(FERRY_INVALID, "cannot use the map %s: %s", path, problem);
    }
    mark_aliases(job->sides);
    job->follow = job->read_all = true;
    return FERRY_OK;
}
