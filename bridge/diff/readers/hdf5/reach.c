/* Listing the files that an output reaches. */
#include "base/file.h"
#include "diff/out/report.h"
#include "diff/readers/hdf5/source.h"
#include "protocol/diff.h"
#include "protocol/document.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_diff_object root;
    bool stores_values;
    ferry_status status;
} search;

static ferry_status look_at(search *within, const char *path, const H5L_info_t *info)
{
    const ferry_diff_object *root = &within->root;
    ferry_status status = FERRY_OK;
    if (info->type == H5L_TYPE_HARD) {
        ferry_diff_object object = {0};
        ferry_diff_source source = {0};
        status = ferry_diff_object_at(root->file, info->u.address, &object);
        if (status == FERRY_OK && object.type == H5O_TYPE_DATASET) {
            status = ferry_diff_source_open(&object, &source);
            within->stores_values |= source.data == object.id && source.way != FERRY_DIFF_VIRTUAL &&
                                     source.way != FERRY_DIFF_UNWRITTEN;
        }
        ferry_diff_source_close(&source);
        ferry_diff_close(&object.id);
    } else if (info->type == H5L_TYPE_EXTERNAL) {
        ferry_diff_link link = {0};
        ferry_diff_file *file;
        status = ferry_diff_link_read(root, path, &link);
        if (status == FERRY_OK &&
            (status = ferry_diff_side_find(root->file, FERRY_DIFF_EXTERNAL_LINK, link.file,
                                           &file)) == FERRY_NOT_FOUND) {
            status = ferry_diff_side_miss(root->file, FERRY_DIFF_EXTERNAL_LINK, link.file);
        }
        ferry_diff_link_free(&link);
    }
    return status;
}

static herr_t on_link(hid_t group, const char *path, const H5L_info_t *info, void *context)
{
    (void)group;
    search *within = context;
    ferry_diff_library_at(within->root.file->path, path);
    within->status = look_at(within, path, info);
    return within->status != FERRY_OK;
}

/* The side gathers each file that is found, so its list grows while it is gone through. */
static ferry_status survey(ferry_diff_side *side, const char *path, ferry_strings *hollow)
{
    ferry_diff_file *top;
    ferry_status status = ferry_diff_side_top(side, path, &top);
    for (size_t i = 0; i < side->file_count && status == FERRY_OK; i++) {
        search within = {0};
        ferry_diff_library_at(side->files[i]->path, "");
        if (side->files[i]->raw ||
            (status = ferry_diff_object_root(side->files[i], &within.root)) != FERRY_OK) {
            continue;
        }
        status = H5Lvisit(within.root.id, H5_INDEX_NAME, H5_ITER_NATIVE, on_link, &within) < 0
                     ? ferry_diff_unreadable(side->files[i]->path, "the links")
                     : within.status;
        if (!within.stores_values) {
            ferry_strings_add(hollow, side->files[i]->path);
        }
        ferry_diff_close(&within.root.id);
    }
    return status;
}

static json_t *encode_set(ferry_strings *names)
{
    json_t *set = json_array();
    ferry_diff_names_sort(names);
    for (size_t i = 0; i < names->count; i++) {
        if (!i || strcmp(names->items[i - 1], names->items[i]) != 0) {
            json_array_append_new(set, ferry_document_text(names->items[i]));
        }
    }
    return set;
}

static ferry_status add_file(const char *path, json_t *files)
{
    ferry_diff_side side = {.mode = FERRY_DIFF_SURVEY, .folder = ferry_path_absolute(".")};
    ferry_text trouble = {0};
    ferry_strings hollow = {0};
    ferry_log_redirect(ferry_diff_keep_message, &trouble);
    ferry_status status = survey(&side, path, &hollow);
    ferry_log_redirect(NULL, NULL);
    char *self = ferry_diff_path_canonical(side.folder, path);
    ferry_strings reached = {0};
    for (size_t i = 1; i < side.file_count; i++) {
        if (strcmp(side.files[i]->path, self) != 0) {
            ferry_strings_add(&reached, side.files[i]->path);
        }
    }
    const char *problem = status == FERRY_OK ? NULL : ferry_text_view(&trouble);
    json_array_append_new(files, json_pack("{so so so so so}", "path", ferry_document_text(path),
                                           "reaches", encode_set(&reached), "missing",
                                           encode_set(&side.missing), "hollow", encode_set(&hollow),
                                           "trouble", ferry_document_text(problem)));
    ferry_strings_free(&hollow);
    ferry_strings_free(&reached);
    free(self);
    free(trouble.data);
    ferry_diff_side_free(&side);
    return status;
}

int ferry_diff_reach(const ferry_strings *paths, const char *output)
{
    json_t *files = json_array();
    bool sound = true;
    for (size_t i = 0; i < paths->count; i++) {
        sound &= add_file(paths->items[i], files) == FERRY_OK;
    }
    json_t *root = json_pack("{ss si so}", "format", "ferry-reach", "version",
                             FERRY_DIFF_REACH_VERSION, "files", files);
    sound &= ferry_document_save(root, output, FERRY_DOCUMENT_EXACT) == FERRY_OK;
    return sound ? FERRY_EXIT_MATCH : FERRY_EXIT_TROUBLE;
}
