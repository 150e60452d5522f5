#include "core/file.h"
#include "core/log.h"
#include "record/fields.h"
#include "record/record.h"

#include <dirent.h>
#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define RECORD_LIMIT ((size_t)64 << 20)

typedef struct {
    ferry_arena *arena;
    const char *bad_key; /* the first field that was missing or of the wrong type */
} reader;

static bool read_field(reader *from, const json_t *value, ferry_record_field_type type, void *out)
{
    json_int_t number = json_integer_value(value);
    if (type == FERRY_FIELD_BOOL) {
        *(bool *)out = json_is_true(value);
        return json_is_boolean(value);
    }
    if (type == FERRY_FIELD_INT) {
        *(int *)out = (int)number;
        return json_is_integer(value) && number >= -1 && number <= INT_MAX;
    }
    if (type == FERRY_FIELD_COUNT) {
        *(int64_t *)out = number;
        return json_is_integer(value) && number >= 0;
    }
    if (type == FERRY_FIELD_REAL) {
        *(double *)out = json_number_value(value);
        return json_is_number(value) && json_number_value(value) >= 0;
    }
    if (type == FERRY_FIELD_HISTOGRAM) {
        bool whole = json_array_size(value) == FERRY_ULP_BUCKETS;
        for (size_t i = 0; i < FERRY_ULP_BUCKETS && whole; i++) {
            whole =
                read_field(from, json_array_get(value, i), FERRY_FIELD_COUNT, (int64_t *)out + i);
        }
        return whole;
    }
    if (json_is_string(value)) {
        *(char **)out = ferry_arena_strndup(from->arena, json_string_value(value), SIZE_MAX);
        return true;
    }
    return type == FERRY_FIELD_TEXT_OR_NULL && json_is_null(value);
}

static void read_fields(reader *from, const json_t *object, const ferry_record_field *fields,
                        void *out)
{
    for (const ferry_record_field *field = fields; field->key && !from->bad_key; field++) {
        const json_t *value = json_object_get(object, field->key);
        if (!read_field(from, value, field->type, (char *)out + field->offset)) {
            from->bad_key = field->key;
        }
    }
}

static void *read_list(reader *from, const json_t *root, const char *key,
                       const ferry_record_field *fields, size_t size, size_t *count)
{
    const json_t *list = json_object_get(root, key);
    if (!json_is_array(list) && !from->bad_key) {
        from->bad_key = key;
    }
    *count = json_array_size(list);
    char *items = ferry_arena_alloc(from->arena, *count, size);
    for (size_t i = 0; i < *count; i++) {
        read_fields(from, json_array_get(list, i), fields, items + i * size);
        const json_t *shadow = json_object_get(json_array_get(list, i), "shadow");
        if (shadow && fields == ferry_record_kernel_fields) {
            ferry_shadow_record *found = ferry_arena_alloc(from->arena, 1, sizeof *found);
            read_fields(from, shadow, ferry_record_shadow_fields, found);
            ((ferry_record_kernel *)items)[i].shadow = found;
        }
    }
    return items;
}

static ferry_status decode(const json_t *root, ferry_arena *arena, ferry_record *record)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (!format || strcmp(format, FERRY_RECORD_FORMAT) != 0 || version < 1) {
        return ferry_fail(FERRY_INVALID, "%s is not a run record", record->path);
    }
    if (version > FERRY_RECORD_VERSION) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "%s is a run record of version %lld, and this ferry reads up to %d\n"
                          "  Use the ferry that wrote it, or a later one.",
                          record->path, (long long)version, FERRY_RECORD_VERSION);
    }
    reader from = {arena, NULL};
    read_fields(&from, root, ferry_record_process_fields, record);
    record->gpus = read_list(&from, root, "gpus", ferry_record_gpu_fields, sizeof *record->gpus,
                             &record->gpu_count);
    record->kernels = read_list(&from, root, "kernels", ferry_record_kernel_fields,
                                sizeof *record->kernels, &record->kernel_count);
    if (from.bad_key) {
        return ferry_fail(FERRY_INVALID, "run record %s is damaged: \"%s\" is missing or wrong",
                          record->path, from.bad_key);
    }
    return FERRY_OK;
}

static ferry_status read_record(ferry_arena *arena, ferry_record *record)
{
    ferry_text text;
    ferry_status status = ferry_file_read(record->path, "run record", RECORD_LIMIT, &text);
    if (status != FERRY_OK) {
        return status;
    }
    json_error_t error;
    json_t *root = json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES, &error);
    free(text.data);
    if (!root) {
        return ferry_fail(FERRY_INVALID, "run record %s is cut or damaged: line %d: %s",
                          record->path, error.line, error.text);
    }
    status = decode(root, arena, record);
    json_decref(root);
    return status;
}

static int compare_records(const void *left, const void *right)
{
    const ferry_record *a = left;
    const ferry_record *b = right;
    int order = strcmp(a->job, b->job);
    if (!order) {
        order = (a->rank > b->rank) - (a->rank < b->rank);
    }
    return order ? order : strcmp(a->path, b->path);
}

ferry_status ferry_record_set_salvage(const char *folder, ferry_record_set *set)
{
    *set = (ferry_record_set){0};
    DIR *listing = opendir(folder);
    if (!listing && errno != ENOENT) {
        return ferry_fail(FERRY_SYSTEM, "cannot list %s: %s", folder, strerror(errno));
    }
    ferry_status status = FERRY_OK;
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        if (ferry_ends_with(entry->d_name, FERRY_RECORD_SUFFIX)) {
            char *path = ferry_format("%s/%s", folder, entry->d_name);
            ferry_record record = {.path = ferry_arena_strndup(&set->arena, path, SIZE_MAX)};
            free(path);
            ferry_status outcome = read_record(&set->arena, &record);
            if (outcome == FERRY_OK) {
                *FERRY_APPEND(set->records, set->count) = record;
            }
            status = status == FERRY_OK ? outcome : status;
        }
    }
    if (listing) {
        closedir(listing);
    }
    if (set->count) {
        qsort(set->records, set->count, sizeof *set->records, compare_records);
    }
    return status;
}

ferry_status ferry_record_set_read(const char *folder, ferry_record_set *set)
{
    ferry_record_set found;
    ferry_status status = ferry_record_set_salvage(folder, &found);
    if (status == FERRY_OK) {
        *set = found;
    } else {
        ferry_record_set_free(&found);
    }
    return status;
}

void ferry_record_set_free(ferry_record_set *set)
{
    free(set->records);
    ferry_arena_free(&set->arena);
    *set = (ferry_record_set){0};
}
