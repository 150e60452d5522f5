/* From a pair's names to two files, and their formats. */
#include "base/file.h"
#include "diff/engine/walk.h"

#include <stdlib.h>
#include <string.h>

const char *ferry_diff_walk_file_name(const ferry_diff_walk *walk, int side)
{
    bool named = walk->job->folders[0] || walk->job->sides[0].mode == FERRY_DIFF_RELOCATED;
    return named ? walk->pair->name : walk->pair->paths[side];
}

/* A layout for one of two files of different names serves for both. */
static const ferry_raw_layout *layout_of(const ferry_diff_walk *walk, int side)
{
    const ferry_raw_layouts *layouts = &walk->job->layouts;
    const ferry_raw_layout *own =
        ferry_raw_layouts_find(layouts, ferry_diff_walk_file_name(walk, side));
    return own ? own : ferry_raw_layouts_find(layouts, ferry_diff_walk_file_name(walk, !side));
}

static bool is_at(const ferry_diff_file *file, const char *path)
{
    if (!path || strcmp(ferry_path_name(path), ferry_path_name(file->origin)) != 0) {
        return false;
    }
    char *own = ferry_path_resolve(file->origin, NULL);
    char *other = ferry_diff_path_canonical(file->side->folder, path);
    bool same = strcmp(own, other) == 0;
    free(own);
    free(other);
    return same;
}

/* Parts are compared with their heads, if those are a pair too. */
static void pass_over_parts(ferry_diff_walk *walk, ferry_diff_file *const *files)
{
    const ferry_diff_job *job = walk->job;
    for (size_t i = 0; files[0]->head && files[1]->head && i < job->pair_count; i++) {
        const ferry_diff_pair *pair = &job->pairs[i];
        if (is_at(files[0]->head, pair->paths[0]) && is_at(files[1]->head, pair->paths[1])) {
            ferry_diff_walk_say(walk, FERRY_DIFF_MATCH, "part", "", "is compared as a part of %s",
                                pair->name);
            return;
        }
    }
    const ferry_diff_file *part = files[!files[0]->head];
    ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "part", "",
                        "%s is only a part of %s\nName that file, which stands for the whole.",
                        part->path, ferry_path_name(part->head->origin));
}

static bool holds_arrays(const ferry_diff_format *format)
{
    return format->tree && format != &ferry_diff_bytes;
}

bool ferry_diff_walk_find_files(ferry_diff_walk *walk, ferry_diff_file **files)
{
    ferry_diff_pair *pair = walk->pair;
    bool found = true;
    for (int side = 0; side < 2; side++) {
        ferry_status status =
            ferry_diff_side_top(&walk->job->sides[side], pair->paths[side], &files[side]);
        if (status == FERRY_OK) {
            files[side]->format = pair->format;
            files[side]->layout = layout_of(walk, side);
            status = ferry_diff_format_choose(files[side]);
        }
        found &= ferry_diff_walk_check(walk, "", status);
    }
    if (!found) {
        return false;
    }
    const ferry_diff_format *a = files[0]->format, *b = files[1]->format;
    pair->format = a;
    if (files[0]->head || files[1]->head) {
        pass_over_parts(walk, files);
        return false;
    }
    if (a != b && !(holds_arrays(a) && holds_arrays(b))) {
        ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "format", "", "%s is %s, and %s is %s",
                            files[0]->path, a->noun, files[1]->path, b->noun);
        return false;
    }
    if (a == &ferry_diff_bytes) {
        ferry_diff_walk_say(walk, FERRY_DIFF_NOTE, "bytes", "",
                            "has no type, and is compared by its bytes, with no tolerance");
    }
    return true;
}
