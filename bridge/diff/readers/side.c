#include "diff/readers/side.h"

#include "base/file.h"
#include "diff/readers/reader.h"

#include <errno.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
    const char *noun;
    const char *variable;
} reasons[] = {
    [FERRY_DIFF_EXTERNAL_LINK] = {"link target", "HDF5_EXT_PREFIX"},
    [FERRY_DIFF_VIRTUAL_SOURCE] = {"virtual source", "HDF5_VDS_PREFIX"},
    [FERRY_DIFF_RAW_STORAGE] = {"external storage", "HDF5_EXTFILE_PREFIX"},
};

char *ferry_diff_path_canonical(const char *folder, const char *path)
{
    char *absolute = ferry_path_from(folder, path);
    char *real = ferry_path_resolve(absolute, NULL);
    free(absolute);
    return real;
}

/* Files and moves both begin with the string that they are sorted by. */
static int by_first_string(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool is_declared_shared(const ferry_diff_side *side, const char *real)
{
    bool shared = false;
    for (size_t i = 0; side->shared && i < side->shared->count && !shared; i++) {
        char *pattern = ferry_diff_path_canonical(side->folder, side->shared->items[i]);
        shared = strcmp(pattern, real) == 0 || fnmatch(pattern, real, 0) == 0 ||
                 fnmatch(side->shared->items[i], ferry_path_name(real), 0) == 0;
        free(pattern);
    }
    return shared;
}

static ferry_status locate(const ferry_diff_side *side, const char *real, ferry_diff_file *file)
{
    const ferry_diff_move *move = side->move_count ? bsearch(&real, side->moves, side->move_count,
                                                             sizeof *move, by_first_string)
                                                   : NULL;
    const char *path = move ? move->now : real;
    struct stat about;
    if (side->mode == FERRY_DIFF_RELOCATED && !move) {
        return FERRY_NOT_FOUND;
    }
    if (stat(path, &about) != 0) {
        return move || (errno != ENOENT && errno != ENOTDIR)
                   ? ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", path, strerror(errno))
                   : FERRY_NOT_FOUND;
    }
    if (!S_ISREG(about.st_mode)) {
        return ferry_fail(FERRY_INVALID, "cannot read %s: it is not a regular file", path);
    }
    if (move && move->aliased) {
        return ferry_fail(FERRY_INVALID,
                          "both sides resolve to one file, %s, so comparing it proves nothing\n"
                          "  Let each run write its own, or declare it an input.",
                          path);
    }
    file->path = ferry_strdup(path);
    file->device = about.st_dev;
    file->inode = about.st_ino;
    file->size = about.st_size;
    file->shared = move ? move->shared : is_declared_shared(side, real);
    return FERRY_OK;
}

/* Looks for `name` in `folder`, which may be relative to the side's. */
static ferry_status try_path(ferry_diff_side *side, const char *folder, const char *name,
                             ferry_diff_file **file)
{
    char *path = ferry_path_from(folder, name);
    char *parent = ferry_path_parent(path);
    char *real_parent = ferry_diff_path_canonical(side->folder, parent);
    ferry_diff_file found = {.origin = ferry_path_from(real_parent, ferry_path_name(path)),
                             .side = side};
    free(real_parent);
    free(parent);
    free(path);
    ferry_diff_file **known = tfind(&found, &side->by_origin, by_first_string);
    ferry_status status = FERRY_OK;
    if (!known) {
        char *real = ferry_path_resolve(found.origin, NULL);
        status = locate(side, real, &found);
        free(real);
    }
    if (known || status != FERRY_OK) {
        free(found.origin);
    } else {
        known = FERRY_APPEND(side->files, side->file_count);
        *known = memcpy(ferry_alloc(1, sizeof found), &found, sizeof found);
        tsearch(*known, &side->by_origin, by_first_string);
    }
    if (status == FERRY_OK) {
        *file = *known;
    }
    return status;
}

ferry_status ferry_diff_side_top(ferry_diff_side *side, const char *path, ferry_diff_file **file)
{
    struct stat about;
    if (side->mode == FERRY_DIFF_IN_PLACE && stat(path, &about) == 0 && S_ISFIFO(about.st_mode)) {
        return ferry_fail(
            FERRY_INVALID,
            "cannot read %s: it is a pipe, and not a regular file\n  Save it to a file first.",
            path);
    }
    ferry_status status = try_path(side, ".", path, file);
    if (status == FERRY_NOT_FOUND) {
        return ferry_fail(FERRY_INVALID, "cannot read %s: %s", path,
                          side->mode == FERRY_DIFF_RELOCATED ? "it is not among the kept files"
                                                             : strerror(ENOENT));
    }
    if (status == FERRY_OK && side->mode != FERRY_DIFF_RELOCATED) {
        free((*file)->path);
        (*file)->path = ferry_strdup(path);
    }
    return status;
}

static void list_folders(const ferry_diff_file *from, ferry_diff_reason reason,
                         ferry_strings *folders)
{
    char *beside = ferry_path_parent(from->origin);
    if (reason == FERRY_DIFF_PART_OF_FILE) {
        ferry_strings_add(folders, beside);
        free(beside);
        return;
    }
    for (const char *at = getenv(reasons[reason].variable); at && *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        int skip = ferry_starts_with(at, "${ORIGIN}") ? (int)strlen("${ORIGIN}") : 0;
        if (length) {
            ferry_strings_printf(folders, "%s%.*s", skip ? beside : "", length - skip, at + skip);
        }
        at += length;
    }
    /* HDF5 looks for raw storage in the working folder only. That is where a job put it; but two
     * files that a user names have theirs beside them, as they cannot both have it here. */
    if (reason == FERRY_DIFF_RAW_STORAGE && from->side->mode != FERRY_DIFF_IN_PLACE) {
        ferry_strings_add(folders, ".");
    }
    ferry_strings_add(folders, beside);
    ferry_strings_add(folders, ".");
    char *real = ferry_path_resolve(from->origin, NULL);
    ferry_strings_printf(folders, "%.*s", (int)(ferry_path_name(real) - real), real);
    free(real);
    free(beside);
}

ferry_status ferry_diff_side_find(const ferry_diff_file *from, ferry_diff_reason reason,
                                  const char *name, ferry_diff_file **file)
{
    ferry_status status = FERRY_NOT_FOUND;
    if (*name == '/') {
        status = try_path(from->side, "/", name, file);
        name = ferry_path_name(name);
    }
    ferry_strings folders = {0};
    list_folders(from, reason, &folders);
    for (size_t i = 0; i < folders.count && status == FERRY_NOT_FOUND; i++) {
        status = try_path(from->side, folders.items[i], name, file);
    }
    ferry_strings_free(&folders);
    if (status == FERRY_OK &&
        (reason == FERRY_DIFF_RAW_STORAGE || reason == FERRY_DIFF_PART_OF_FILE)) {
        (*file)->raw = true;
    } else if (status == FERRY_OK && !(*file)->format) {
        (*file)->format = from->format;
    }
    return status;
}

ferry_status ferry_diff_side_miss(const ferry_diff_file *from, ferry_diff_reason reason,
                                  const char *name)
{
    if (from->side->mode == FERRY_DIFF_SURVEY) {
        ferry_strings_add_once(&from->side->missing, name);
        return FERRY_OK;
    }
    if (from->side->mode == FERRY_DIFF_RELOCATED) {
        return ferry_fail(FERRY_INVALID, "the %s %s of %s is missing from the kept files",
                          reasons[reason].noun, name, from->path);
    }
    return ferry_fail(FERRY_INVALID,
                      "the %s %s of %s is missing\n  Put it beside that file, or name its folder "
                      "in %s.",
                      reasons[reason].noun, name, from->path, reasons[reason].variable);
}

void ferry_diff_side_clear(ferry_diff_side *side)
{
    for (size_t i = 0; i < side->file_count; i++) {
        ferry_diff_file *file = side->files[i];
        tdelete(file, &side->by_origin, by_first_string);
        if (file->state) {
            file->format->tree->close_file(file);
        }
        free(file->origin);
        free(file->path);
        free(file);
    }
    free(side->files);
    side->files = NULL;
    side->file_count = side->open_count = 0;
    ferry_strings_free(&side->missing);
}

void ferry_diff_side_free(ferry_diff_side *side)
{
    ferry_diff_side_clear(side);
    for (size_t i = 0; i < side->move_count; i++) {
        free(side->moves[i].was);
        free(side->moves[i].now);
    }
    free(side->moves);
    free(side->folder);
    *side = (ferry_diff_side){0};
}

bool ferry_diff_file_same(const ferry_diff_file *a, const ferry_diff_file *b)
{
    return a->device == b->device && a->inode == b->inode;
}
