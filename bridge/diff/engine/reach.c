/* Listing the files that an output reaches. */
#include "base/file.h"
#include "diff/out/report.h"
#include "diff/readers/reader.h"
#include "protocol/diff.h"
#include "protocol/document.h"

#include <stdlib.h>
#include <string.h>

/* Gives NULL for a part of another file. Telling a format looks at other files, which must not
 * count as reached. */
static ferry_status find_format(ferry_diff_side *side, const char *path,
                                const ferry_diff_format **format)
{
    ferry_diff_file *file;
    ferry_status status = ferry_diff_side_top(side, path, &file);
    if (status == FERRY_OK && (status = ferry_diff_format_choose(file)) == FERRY_OK) {
        *format = file->head ? NULL : file->format;
    }
    ferry_diff_side_clear(side);
    return status;
}

/* The side gathers each file that is found, so its list grows while it is gone through. */
static ferry_status survey(ferry_diff_side *side, const char *path, ferry_strings *hollow)
{
    ferry_diff_file *top;
    const ferry_diff_format *format = NULL;
    ferry_status status = find_format(side, path, &format);
    if (format && (status = ferry_diff_side_top(side, path, &top)) == FERRY_OK) {
        top->format = format;
    }
    for (size_t i = 0; i < side->file_count && status == FERRY_OK; i++) {
        ferry_diff_file *file = side->files[i];
        ferry_diff_object root = {0};
        bool stores_values = true;
        ferry_diff_library_at(file->path, "");
        if (file->raw || !file->format->tree ||
            (status = ferry_diff_object_root(file, &root)) != FERRY_OK) {
            continue;
        }
        if (file->format->tree->survey) {
            status = file->format->tree->survey(&root, &stores_values);
        }
        if (!stores_values) {
            ferry_strings_add(hollow, file->path);
        }
        ferry_diff_object_close(&root);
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
